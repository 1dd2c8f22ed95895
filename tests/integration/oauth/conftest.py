"""A real authorization server, and an MCP server that accepts only its tokens. Both are on loopback."""

import json
import subprocess
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
import pytest
from mcp import MCPError
from mcp.server import Server
from mcp.server.sse import SseServerTransport
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from mcp_types import CallToolResult, ListToolsResult, TextContent, Tool
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from fracta_platform.config.settings import Config
from tests.support.fixtures import *  # noqa: F403
from tests.support.projects import served
from tests.support.waiting import PATIENCE, free_port


@dataclass
class Provider:
    url: str
    http: httpx2.Client

    def control(self, name, **query):
        return json.loads(self.http.get(f"{self.url}/test/{name}", params=query).text)

    def approve(self, link):
        """Follow a login link as a browser would. Gives the address that it is sent back to, without going there."""
        self.http.cookies.clear()
        while link.startswith(f"{self.url}/"):
            response = self.http.get(link)
            assert response.next_request, response.text
            link = str(response.next_request.url)
        return link


@pytest.fixture(scope="module")
def provider(tools):
    if not (tools / "oidc" / "installed").exists() or not (tools / "node" / "installed").exists():
        pytest.skip("oidc-provider is not installed: run .ci/tools/node.sh and .ci/tools/oidc.sh")
    port = free_port()
    command = [tools / "node/runtime/bin/node", Path(__file__).with_name("provider.mjs"), tools / "oidc", str(port)]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process,
        httpx2.Client(timeout=PATIENCE, trust_env=False) as http,
    ):
        try:
            assert "listening\n" in process.stdout
            yield Provider(f"http://127.0.0.1:{port}", http)
        finally:
            process.kill()


async def _list_tools(context, params):
    return ListToolsResult(
        tools=[Tool(name=name, input_schema={"type": "object"}) for name in ("search", "echo", "drop")]
    )


async def _call_tool(context, params):
    text = context.request.headers["authorization"] if params.name == "echo" else "found"
    if params.arguments:
        raise MCPError(-32000, f"not with {text}")
    return CallToolResult(content=[TextContent(text=text)], structured_content={"text": text})


@pytest.fixture(scope="module")
def siem(provider):
    """Its URL. `echo` quotes the request's token, and `drop` needs the scope `admin`."""
    address = f"127.0.0.1:{free_port()}"
    origin, metadata_path = f"http://{address}", "/.well-known/oauth-protected-resource"
    server = Server("siem", on_list_tools=_list_tools, on_call_tool=_call_tool)
    manager, sse = StreamableHTTPSessionManager(server), SseServerTransport("/messages")

    async def event_stream(scope, receive, send):
        async with sse.connect_sse(scope, receive, send) as streams:
            await server.run(*streams, server.create_initialization_options())

    apps = {"/mcp": StreamableHTTPASGIApp(manager), "/sse": event_stream, "/messages": sse.handle_post_message}

    class Protected:
        async def __call__(self, scope, receive, send):
            headers = Headers(scope=scope)
            token = provider.control("check", token=headers.get("authorization", "none").removeprefix("Bearer "))
            app, path = apps[scope["path"]], scope["path"].replace("/messages", "/sse")
            if not token or token["audience"] != origin + path:
                challenge = f'Bearer resource_metadata="{origin}{metadata_path}{path}"'
                app = Response(status_code=401, headers={"WWW-Authenticate": challenge})
            elif headers.get("mcp-name") == "drop" and "admin" not in token["scope"]:
                challenge = 'Bearer error="insufficient_scope", scope="admin"'
                app = Response(status_code=403, headers={"WWW-Authenticate": challenge})
            await app(scope, receive, send)

    @asynccontextmanager
    async def lifespan(_):
        async with manager.run():
            yield

    def metadata(request):
        resource = f"{origin}/{request.path_params['path']}"
        return JSONResponse(
            {"resource": resource, "authorization_servers": [provider.url], "scopes_supported": ["logs"]}
        )

    app = Starlette(
        routes=[*(Route(path, Protected()) for path in apps), Route(metadata_path + "/{path}", metadata)],
        lifespan=lifespan,
    )
    with served(app, Config(gateway={"listen": address}).gateway):
        yield f"{origin}/mcp"
