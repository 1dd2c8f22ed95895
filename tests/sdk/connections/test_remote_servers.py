"""Servers behind a URL, and the gateway's own client, against the mcp library's server on loopback."""

import socket
import threading
from contextlib import contextmanager

import pytest

from fracta_strategies.connections.mcp.client import MCPGatewayClient, client_over
from fracta_strategies.connections.mcp.configured_tools import open_tools
from fracta_strategies.errors import MCPGatewayConnectionError, MCPToolError, UsageError
from tests.support.scripted_server import scripted, write_mcp_config
from tests.support.waiting import eventually, free_port

mcpserver = pytest.importorskip("mcp.server.mcpserver")
anyio = pytest.importorskip("anyio")
uvicorn = pytest.importorskip("uvicorn")

TOKEN = "synthetic-token"


def tool_server():
    server = mcpserver.MCPServer("remote", log_level="CRITICAL")

    @server.tool(name="siem.search")
    def search(query: str) -> dict:
        return {"hits": [query]}

    @server.tool()
    def long(size: int) -> str:
        return "x" * size

    @server.tool()
    async def stuck() -> str:
        await anyio.sleep_forever()

    return server


def needing_the_token(app):
    async def guarded(scope, receive, send):
        if scope["type"] != "http" or (b"authorization", f"Bearer {TOKEN}".encode()) in scope["headers"]:
            return await app(scope, receive, send)
        await send({"type": "http.response.start", "status": 401})
        return await send({"type": "http.response.body"})

    return guarded


@contextmanager
def listening(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(needing_the_token(app), log_config=None, timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        eventually(lambda: server.started)
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


@pytest.fixture(scope="module")
def urls():
    with listening(tool_server().streamable_http_app()) as http, listening(tool_server().sse_app()) as sse:
        yield {"http": f"{http}/mcp", "sse": f"{sse}/sse"}


@contextmanager
def remote(folder, kind, url, token=TOKEN):
    entry = {"type": kind, "url": url, "headers": {"Authorization": f"Bearer {token}"}}
    with open_tools(write_mcp_config(folder / "mcp.json", far=entry), None) as caller:
        yield client_over(caller)


@pytest.mark.parametrize("kind", ["http", "sse"])
class TestEachTransport:
    def test_lists_calls_and_carries_a_reply_of_several_megabytes(self, kind, urls, tmp_path):
        with remote(tmp_path, kind, urls[kind]) as mcp:
            assert "far.siem.search" in [tool["name"] for tool in mcp.list_tools()]
            assert mcp.call_tool("far.siem.search", {"query": "é\n"}) == {"hits": ["é\n"]}
            assert mcp.call_tool("far.long", {"size": 2_000_000}) == "x" * 2_000_000

    def test_a_wrong_token_is_a_lasting_fault_that_does_not_show_it(self, kind, urls, tmp_path):
        with remote(tmp_path, kind, urls[kind], "wrong-token") as mcp, pytest.raises(MCPGatewayConnectionError) as e:
            mcp.list_tools()
        assert "HTTP 401" in str(e.value)
        assert "wrong-token" not in str(e.value)
        assert e.value.category == "permanent"

    def test_a_closed_port_is_a_passing_fault(self, kind, tmp_path):
        url = f"http://127.0.0.1:{free_port()}/mcp"
        with remote(tmp_path, kind, url) as mcp, pytest.raises(MCPGatewayConnectionError, match="'far' cannot") as e:
            mcp.list_tools()
        assert e.value.category == "transient"


def test_the_gateway_client_lists_and_calls(urls):
    mcp = MCPGatewayClient(urls["http"].removesuffix("/mcp"), TOKEN)
    assert [tool["name"] for tool in mcp.list_tools()] == ["siem.search", "long", "stuck"]
    assert mcp.call_tool("siem.search", {"query": "é"}) == {"hits": ["é"]}
    assert len(mcp.call_tool("long", {"size": 2_000_000})) == 2_000_000


def test_the_gateway_client_raises_a_tools_failure_and_its_silence(urls):
    mcp = MCPGatewayClient(urls["http"], TOKEN)
    with pytest.raises(MCPToolError, match="nope"):
        mcp.call_tool("nope")
    with pytest.raises(MCPToolError, match="stuck timed out"):
        mcp.call_tool("stuck", timeout=0.2)


def test_the_gateway_client_refuses_a_reply_over_the_limit(urls, monkeypatch):
    monkeypatch.setattr("fracta_strategies.connections.mcp.gateway.MAX_REPLY_BYTES", 1000)
    with pytest.raises(MCPToolError, match="over the limit"):
        MCPGatewayClient(urls["http"], TOKEN).call_tool("long", {"size": 2_000_000})


def test_a_missing_token_names_the_variable(urls, monkeypatch):
    monkeypatch.delenv("FRACTA_GATEWAY_TOKEN", raising=False)
    with pytest.raises(MCPGatewayConnectionError, match="FRACTA_GATEWAY_TOKEN"):
        MCPGatewayClient(urls["http"]).list_tools()


def test_a_gateway_that_is_down_is_named():
    with pytest.raises(MCPGatewayConnectionError, match="cannot be reached"):
        MCPGatewayClient(f"http://127.0.0.1:{free_port()}").call_tool("any")


@pytest.mark.parametrize("url", ["localhost:1", "ftp://127.0.0.1", "http://", "http://127.0.0.1:x", "http://a b"])
def test_a_malformed_gateway_url_is_a_usage_error(url):
    with pytest.raises(UsageError, match="gateway URL"):
        MCPGatewayClient(url)


def test_configured_servers_and_the_gateway_serve_side_by_side(urls, tmp_path, monkeypatch):
    monkeypatch.setenv("FRACTA_GATEWAY_TOKEN", TOKEN)
    config = write_mcp_config(tmp_path / "mcp.json", near=scripted(tmp_path, {"hello": {"json": "near"}}))
    with open_tools(config, urls["http"]) as caller:
        mcp = client_over(caller)
        assert [tool["name"] for tool in mcp.list_tools()][:2] == ["near.hello", "siem.search"]
        assert mcp.call_tool("near.hello") == "near"
        assert mcp.call_tool("siem.search", {"query": "q"}) == {"hits": ["q"]}
