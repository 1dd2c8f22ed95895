"""The gateway's tools on standard input and output, for a person's own MCP client.

To the relay the gateway is one more backend, so it outlives a restart of the platform. The client is notified when the
list of tools changes.
"""

from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import anyio
from mcp import MCPError
from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp_types import INTERNAL_ERROR, CallToolRequestParams, CallToolResult, ListToolsResult
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS

from fracta_platform.errors import UnavailableError
from fracta_platform.proxy.backend import Backend
from fracta_platform.server.mcp_endpoint import for_transport, listing_for, progress_of
from fracta_platform.server.tools import INSTRUCTIONS, failure
from fracta_strategies.errors import FractaError, MCPToolError
from fracta_strategies.host import CAPTURE_HEADER, RemoteServer

CALL_SECONDS = 3600.0
"""The gateway bounds each call by its backend's own timeout, so this only ends one that it has forgotten."""
CHECK_SECONDS = 2.0
"""How soon the client hears of a change in the tools."""

Context = ServerRequestContext[Any, Any]


class Relay:
    def __init__(self, address: Callable[[], tuple[str, str]]) -> None:
        """`address` gives the gateway's MCP URL and a token, before each attempt to connect."""

        def locate() -> RemoteServer:
            url, token = address()
            return RemoteServer("gateway", url, {"Authorization": f"Bearer {token}", CAPTURE_HEADER: "on"})

        self._gateway = Backend("gateway", locate, CALL_SECONDS, lambda: self._changed.set(), CHECK_SECONDS)
        self._changed = anyio.Event()
        self._subscribers = InMemorySubscriptionBus()
        self._legacy_session: ServerSession | None = None
        """A client from before 2026, which is notified of changes without subscribing, once it has listed."""

    async def run(self) -> None:
        """Returns when the client closes our input."""
        server: Server[Any] = Server(
            "fracta",
            version=version("fracta-strategies"),
            instructions=INSTRUCTIONS,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_subscriptions_listen=ListenHandler(self._subscribers),
        )
        options = server.create_initialization_options(NotificationOptions(tools_changed=True))
        async with stdio_server() as (incoming, outgoing), anyio.create_task_group() as tasks:
            tasks.start_soon(self._gateway.run)
            tasks.start_soon(self._announce_changes)
            await server.run(incoming, outgoing, options)
            tasks.cancel_scope.cancel()

    async def _list_tools(self, context: Context, params: object) -> ListToolsResult:
        try:
            tools = await (await self._gateway.connection()).list_tools()
        except FractaError as error:
            raise MCPError(INTERNAL_ERROR, str(error)) from None
        finally:
            if context.protocol_version in HANDSHAKE_PROTOCOL_VERSIONS:
                self._legacy_session = context.session
        return listing_for(context, tools)

    async def _call_tool(self, context: Context, params: CallToolRequestParams) -> CallToolResult:
        try:
            return for_transport(
                await self._gateway.call_tool(params.name, params.arguments or {}, progress_of(context))
            )
        except MCPToolError as error:
            if isinstance(error.__context__, MCPError):  # the gateway's own protocol error, passed on unchanged
                raise error.__context__ from None
            raise MCPError(error.code or INTERNAL_ERROR, str(error)) from None
        except FractaError as error:
            return failure(UnavailableError(error.text("tool"), hint="Ask the user whether the platform is running."))

    async def _announce_changes(self) -> None:
        while True:
            await self._changed.wait()
            self._changed = anyio.Event()
            await self._subscribers.publish(ToolsListChanged())
            if self._legacy_session:
                await self._legacy_session.send_tool_list_changed()
