import json
import re
from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest
from mcp import MCPError
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp_types import SERVER_INFO_META_KEY

from fracta_platform.auth import tokens
from fracta_platform.server import mcp_endpoint
from fracta_strategies.connections.mcp.gateway import ENVELOPE
from fracta_strategies.errors import MCPToolError
from tests.platform.proxy.conftest import gateway_over
from tests.support.gateway import official_client
from tests.support.http_backend import HttpBackend, text_result
from tests.support.scripted_server import scripted
from tests.support.waiting import PATIENCE, eventually

CLIENTS = 50
MODES = ["legacy", "auto"]
DEFINITION = {
    "title": "Rich",
    "description": "Every kind of content",
    "inputSchema": {"type": "object", "properties": {"q": {"$ref": "#/$defs/q"}}, "$defs": {"q": {"type": "string"}}},
    "outputSchema": {"type": "object", "required": ["rows"]},
    "annotations": {"readOnlyHint": True, "openWorldHint": False},
}
RICH = {
    "content": [
        {"type": "text", "text": "héllo ☃", "annotations": {"audience": ["user"]}},
        {"type": "image", "data": "aGk=", "mimeType": "image/png"},
        {"type": "resource", "resource": {"uri": "test://a", "text": "a"}},
    ],
    "structuredContent": {"rows": [{"a": 1, "none": None, "large": 2**70}]},
}
LONG = "x" * 59


@pytest.fixture(scope="module")
def web():
    arrived = []

    async def when_all_have_come(context, arguments):
        arrived.append(arguments["n"])
        while len(arrived) < CLIENTS:
            await anyio.sleep(0.01)
        return text_result(str(arguments["n"]))

    async def in_steps(context, arguments):
        for step in (1, 2):
            await context.session.report_progress(step, 2, f"step {step}")
        await anyio.sleep(0.05)
        return text_result("done")

    async def never(context, arguments):
        await anyio.sleep_forever()

    answers = {"together": when_all_have_come, "steps": in_steps, "never": never}
    tools = {"rich": {**DEFINITION, "answer": RICH}} | {name: {"answer": answer} for name, answer in answers.items()}
    schema = {"type": "object", "properties": {"region": {"type": "string", "x-mcp-header": "Region"}}}
    tools["regional"] = {"inputSchema": schema, "answer": text_result("ok")}
    with HttpBackend(tools).running() as backend:
        yield backend


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, web):
    root = tmp_path_factory.mktemp("proxying")
    tools = {
        "echo": {"echo": True},
        "structured": {"result": {"content": [], "structuredContent": {"rows": [{"a": 1}]}}},
        "broken_text": {"result": {**text_result("a\ud800b"), "structuredContent": {"line": "a\ud800b"}}},
        "stamped": {"result": {"content": [], "_meta": {SERVER_INFO_META_KEY: {"name": "scripted", "version": "1"}}}},
        "quota": {"fail": "quota exceeded"},
        "refuses": {"error": {"code": -32602, "message": "no such index"}},
        "large": {"fill": 5_000_000},
        "noisy": {"print": "y" * 1_000_000, "text": "heard"},
    }
    with gateway_over(root, {"local": {"local": scripted(root / "local", tools)}, "web": web.entry}) as gateway:
        gateway.await_backends()
        yield gateway


def through_client(gateway, mode, use):
    async def session():
        async with official_client(gateway.url + "/mcp", gateway.token("agent"), mode) as client:
            return await use(client)

    return anyio.run(session)


def wire(model):
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


@pytest.mark.parametrize("mode", MODES)
def test_a_definition_and_a_result_come_through_unchanged(gateway, mode):
    async def use(client):
        return await client.list_tools(), await client.call_tool("web.rich", {"q": "x"})

    listing, result = through_client(gateway, mode, use)
    assert {"name": "web.rich", **DEFINITION} in map(wire, listing.tools)
    assert (wire(result)["content"], result.structured_content) == (RICH["content"], RICH["structuredContent"])


def headers_for(gateway, version):
    types = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    return gateway.headers() | types | {"MCP-Protocol-Version": version}


def post(gateway, version, method, params, path="/mcp"):
    headers = headers_for(gateway, version) | {"Mcp-Method": method, "Mcp-Name": params.get("name", "")}
    message = {"jsonrpc": "2.0", "id": "one", "method": method, "params": params}
    return gateway.http.post(path, json=message, headers=headers)


@pytest.mark.parametrize("version", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])
def test_each_older_protocol_version_is_served(gateway, version):
    hello = {"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    assert post(gateway, version, "initialize", hello).json()["result"]["protocolVersion"] == version
    answer = post(gateway, version, "tools/call", {"name": "local.echo", "arguments": {"a": 1}}).json()
    assert answer == {"jsonrpc": "2.0", "id": "one", "result": {**text_result('{"a": 1}'), "isError": False}}


def test_an_agents_own_path_serves_the_same_tools(gateway):
    listed = post(gateway, "2025-11-25", "tools/list", {}, "/agents/anyone/mcp").json()["result"]["tools"]
    assert [tool["name"] for tool in listed] == list(gateway.tools())


def test_a_result_with_only_structured_content_is_forwarded_whole(gateway):
    reply = gateway.call("local.structured")
    assert (reply.content, reply.structured, reply.is_error) == ([], {"rows": [{"a": 1}]}, False)


def test_text_that_is_not_unicode_is_passed_on_for_its_reader_to_judge(gateway):
    older = post(gateway, "2025-11-25", "tools/call", {"name": "local.broken_text"}).json()["result"]
    assert older["structuredContent"] == gateway.call("local.broken_text").structured == {"line": "a\ud800b"}


def test_in_an_event_stream_such_text_is_marked_and_the_rest_arrives(gateway):
    answer = post(gateway, "2025-11-25", "tools/call", {"name": "local.broken_text", "_meta": {"progressToken": 1}})
    assert '"structuredContent":{"line":"a?b"}' in answer.text


@pytest.mark.parametrize("version", ["2025-03-26", "2025-11-25", "2026-07-28"])
@pytest.mark.parametrize("tool", ["web.rich", "local.structured", "local.quota", "local.refuses", "local.stamped"])
def test_a_direct_call_is_answered_exactly_as_the_librarys_transport_would(gateway, monkeypatch, version, tool):
    params = {"name": tool, "arguments": {"q": "x"}} | ({"_meta": ENVELOPE} if version == "2026-07-28" else {})
    with monkeypatch.context() as patched:
        patched.setattr(StreamableHTTPSessionManager, "handle_request", None)
        plain = post(gateway, version, "tools/call", params)
    monkeypatch.setattr(mcp_endpoint, "direct_call", lambda *_: None)
    library = post(gateway, version, "tools/call", params)
    assert (plain.status_code, plain.json()) == (library.status_code, library.json())
    assert "scripted" not in plain.text


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[]",
        b'"tools/call"',
        b'{"jsonrpc": "2.0", "id": 1, "method": "tools/call"',
        b'{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": null}',
        b'{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": 5}}',
        b'{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "local.echo", "arguments": [1]}}',
    ],
)
def test_a_malformed_request_gets_a_json_rpc_error(gateway, body):
    answer = gateway.http.post("/mcp", content=body, headers=headers_for(gateway, "2025-11-25"))
    assert answer.status_code < 500
    assert answer.json()["error"]["code"] in (-32700, -32600, -32602)


def test_a_request_over_the_limit_is_refused(gateway):
    arguments = {"a": "z" * mcp_endpoint.MAX_REQUEST_BYTES}
    assert post(gateway, "2025-11-25", "tools/call", {"name": "local.echo", "arguments": arguments}).status_code == 413


def test_a_run_need_not_repeat_arguments_in_headers_as_other_clients_must(gateway):
    caller = tokens.authenticate(gateway.store, gateway.token())
    with gateway.store.write() as db:
        token = tokens.mint_run_token(db, caller, "session", gateway.store.now() + PATIENCE)
    assert gateway.text("web.regional", {"region": "eu"}, token) == "ok"
    with pytest.raises(MCPToolError, match="Mcp-Param-Region header is missing"):
        gateway.call("web.regional", {"region": "eu"})


def test_a_tools_own_error_stays_a_tool_error(gateway):
    assert gateway.error("local.quota") == "quota exceeded"


@pytest.mark.parametrize("mode", MODES)
def test_a_protocol_error_keeps_its_code_and_words(gateway, mode):
    async def use(client):
        with pytest.raises(MCPError, match="no such index") as caught:
            await client.call_tool("local.refuses")
        return caught.value.code

    assert through_client(gateway, mode, use) == -32602


@pytest.mark.parametrize("mode", MODES)
def test_a_reply_of_5_mb_arrives_whole(gateway, mode):
    assert (
        through_client(gateway, mode, lambda client: client.call_tool("local.large")).content[0].text == "x" * 5_000_000
    )


def test_a_stray_line_of_1_mb_harms_neither_that_call_nor_the_next(gateway):
    assert gateway.text("local.noisy") == "heard"
    assert gateway.json("local.echo", {"a": "z" * 1_000_000}) == {"a": "z" * 1_000_000}


def test_an_unknown_tool_is_answered_with_the_nearest(gateway):
    assert gateway.error("local.ecko") == "Unknown tool 'local.ecko'. Did you mean 'local.echo'?"


def test_fifty_clients_share_one_connection_at_once_and_each_gets_its_own_answer(gateway):
    gateway.token()
    with ThreadPoolExecutor(CLIENTS) as clients:
        answers = list(clients.map(lambda n: gateway.json("web.together", {"n": n}), range(CLIENTS)))
    assert answers == list(range(CLIENTS))


@pytest.mark.parametrize("mode", MODES)
def test_progress_reaches_the_caller(gateway, mode):
    heard = []

    async def note(*progress):
        heard.append(progress)

    through_client(gateway, mode, lambda client: client.call_tool("web.steps", progress_callback=note))
    assert heard == [(1, 2, "step 1"), (2, 2, "step 2")]


@pytest.mark.parametrize("mode", MODES)
def test_cancelling_a_call_cancels_it_in_the_backend(gateway, web, mode):
    web.calls.clear()
    web.cancelled.clear()

    async def use(client):
        async with anyio.create_task_group() as calls:
            calls.start_soon(client.call_tool, "web.never")
            await anyio.to_thread.run_sync(eventually, lambda: web.calls)
            calls.cancel_scope.cancel()
        return await anyio.to_thread.run_sync(eventually, lambda: web.cancelled, PATIENCE / 3)

    assert through_client(gateway, mode, use) == ["never"]


def test_one_client_cannot_cancel_the_call_of_another_with_the_same_token_and_number(gateway, web):
    web.calls.clear()

    def send(session, message):
        headers = headers_for(gateway, "2025-11-25") | {"Mcp-Session-Id": session}
        return gateway.http.post("/mcp", json={"jsonrpc": "2.0", **message}, headers=headers)

    cancel = {"method": "notifications/cancelled", "params": {"requestId": 1}}
    with ThreadPoolExecutor(1) as client:
        call = client.submit(send, "first", {"id": 1, "method": "tools/call", "params": {"name": "web.never"}})
        eventually(lambda: web.calls)
        send("second", cancel)
        gateway.text("local.echo")
        assert not call.done()
        send("first", cancel)
        assert call.result().json()["result"]["content"][0]["text"] == "The call was cancelled."


@pytest.mark.parametrize("style", ["dotted", "portable"])
def test_names_that_a_client_would_confuse_are_distinct_stable_and_routed_right(tmp_path, style):
    names = ["search.logs", "search_logs", LONG + "a", LONG + "b"]
    routes = []
    for order in (names, names[::-1]):
        server = {"local": scripted(tmp_path / "siem", {name: {"text": name} for name in order})}
        with gateway_over(tmp_path, {"siem": server}, gateway={"tool_names": style}) as gateway:
            gateway.await_backends()
            routes.append({name: gateway.text(name) for name in gateway.tools() if name.startswith("siem")})
            assert gateway.text("siem.search.logs") == "search.logs"
    assert routes[0] == routes[1]
    assert sorted(routes[0].values()) == sorted(names)
    assert len({name.replace(".", "_") for name in routes[0]}) == len(names)
    assert style == "dotted" or all(re.fullmatch(r"[\w-]{1,51}", name) for name in routes[0])


@pytest.mark.parametrize(
    ("auth", "header", "value"),
    [
        ({"type": "bearer", "token": {"env": "SIEM_TOKEN"}}, "authorization", "Bearer synthetic-token"),
        ({"type": "header", "header_name": "X-Key", "header_value": "${SIEM_TOKEN}"}, "x-key", "synthetic-token"),
        ({"type": "basic", "username": "u", "password": {"value": "p"}}, "authorization", "Basic dTpw"),
    ],
)
def test_a_backend_gets_its_own_credential_and_never_the_callers(start, web, monkeypatch, auth, header, value):
    monkeypatch.setenv("SIEM_TOKEN", "synthetic-token")
    gateway = start({"web": {"remote": {"url": web.url, "auth": auth}}})
    gateway.await_backends()
    gateway.text("web.rich")
    assert web.headers[header] == value
    assert gateway.token() not in json.dumps(web.headers)
