"""An MCP server on loopback, in a thread, for what a scripted one cannot do: sessions, headers, progress, overlap."""

from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field

import anyio
from mcp.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from mcp_types import CallToolResult, ListToolsResult, Tool
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.routing import Route

from fracta_platform.config.settings import Config
from tests.support.projects import served
from tests.support.waiting import free_port


@dataclass
class HttpBackend:
    """Each tool is its definition, with an `answer`: a complete result, or `async (context, arguments) -> result`."""

    tools: dict
    port: int = field(default_factory=free_port)
    calls: list = field(default_factory=list)
    cancelled: list = field(default_factory=list)
    headers: dict = field(default_factory=dict)

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/mcp"

    @property
    def entry(self):
        """For `mcp_servers.servers`."""
        return {"remote": {"url": self.url}}

    @contextmanager
    def running(self):
        """It speaks only the versions that have sessions, and each start forgets them."""
        manager = StreamableHTTPSessionManager(Server("test", on_list_tools=self._list, on_call_tool=self._call))

        @asynccontextmanager
        async def lifespan(_):
            async with manager.run():
                yield

        routes = [Route("/mcp", StreamableHTTPASGIApp(manager))]
        app = Starlette(routes=routes, lifespan=lifespan, middleware=[Middleware(_without_discovery)])
        with served(app, Config(gateway={"listen": f"127.0.0.1:{self.port}"}).gateway):
            yield self

    async def _list(self, context, params):
        about = {"description": "A synthetic tool", "inputSchema": {"type": "object"}}
        listed = [{"name": name, **about, **tool} for name, tool in self.tools.items()]
        return ListToolsResult(tools=[Tool.model_validate(_without(tool, "answer")) for tool in listed])

    async def _call(self, context, params):
        self.calls.append(params.name)
        self.headers = dict(context.request.headers)
        answer = self.tools[params.name]["answer"]
        try:
            return CallToolResult.model_validate(
                await answer(context, params.arguments) if callable(answer) else answer
            )
        except anyio.get_cancelled_exc_class():
            self.cancelled.append(params.name)
            raise


def text_result(text):
    return {"content": [{"type": "text", "text": text}]}


def _without(mapping, key):
    return {name: value for name, value in mapping.items() if name != key}


def _without_discovery(app):
    async def older(scope, receive, send):
        if dict(scope.get("headers", [])).get(b"mcp-method") == b"server/discover":
            await send({"type": "http.response.start", "status": 400})
            await send({"type": "http.response.body"})
        else:
            await app(scope, receive, send)

    return older
