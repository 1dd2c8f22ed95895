"""`ctx.mcp`: tool calls from inside a step."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fracta_strategies.connections.mcp.tools import ToolCaller

CALL_SECONDS = 30.0


class MCPGatewayClient:
    """Calls MCP tools, named `server.tool`. Safe to use from several threads.

    Steps are given one as `ctx.mcp`. Constructed directly, it talks to the gateway at `url`, with `token` or else
    the one in FRACTA_GATEWAY_TOKEN.
    """

    _caller: "ToolCaller"

    def __init__(self, url: str, token: str | None = None) -> None:
        from fracta_strategies.connections.mcp.gateway import GatewayCaller

        self._caller = GatewayCaller(url, token or os.environ.get("FRACTA_GATEWAY_TOKEN"))

    def list_tools(self) -> list[dict[str, Any]]:
        """Every tool that may be called, each with its `name`, `description` and `inputSchema`."""
        return self._caller.list_tools()

    def call_tool(self, name: str, arguments: Mapping[str, Any] | None = None, *, timeout: float = CALL_SECONDS) -> Any:
        """The reply: parsed where it is JSON, else its text, else its content blocks. A list is a list.

        Raises `MCPToolError` when the tool fails or takes over `timeout` seconds, and `MCPGatewayConnectionError` when
        it cannot be reached. A call is never repeated, since it may have had an effect.
        """
        from fracta_strategies.connections.mcp.payload import successful, value_of
        from fracta_strategies.util.json_values import jsonable

        return value_of(successful(name, self._caller.call(name, jsonable(dict(arguments or {})), timeout)))


def client_over(caller: "ToolCaller") -> MCPGatewayClient:
    """The client that a step sees, over whatever tools its run was given."""
    client = MCPGatewayClient.__new__(MCPGatewayClient)
    client._caller = caller
    return client
