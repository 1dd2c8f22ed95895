"""The tools that a run may call: the servers of an `mcpServers` file, and the gateway's for any other name.

Nothing is imported, started or reached before the first call that needs it, and nothing outlives the context.
"""

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fracta_strategies.connections.mcp.call_errors import INVALID_PARAMS
from fracta_strategies.connections.mcp.config_file import read_mcp_config
from fracta_strategies.connections.mcp.servers import Server
from fracta_strategies.connections.mcp.tools import ToolCaller, ToolReply
from fracta_strategies.errors import MCPGatewayConnectionError, MCPToolError, require_extra
from fracta_strategies.util.text import clip, listing

if TYPE_CHECKING:
    from fracta_strategies.connections.mcp.direct import DirectServers


class ConfiguredTools:
    """A `ToolCaller` that routes `server.tool` by its server."""

    def __init__(self, servers: Mapping[str, Server], gateway: ToolCaller | None) -> None:
        self._servers = servers
        self._gateway = gateway
        self._lock = threading.Lock()
        self._resources: ExitStack | None = ExitStack()
        self._direct: DirectServers | None = None

    def call(self, name: str, arguments: Mapping[str, Any], timeout: float) -> ToolReply:
        # A server's name may hold dots too, so the longest match wins.
        owner = max((server for server in self._servers if name.startswith(f"{server}.")), key=len, default=None)
        if owner is not None:
            return self._direct_servers().call(self._servers[owner], name[len(owner) + 1 :], arguments, timeout)
        if self._gateway:
            return self._gateway.call(name, arguments, timeout)
        advice = f"Tools are named server.tool, and the servers are: {listing(self._servers)}."
        raise MCPToolError(f"No MCP server offers {clip(name, 100)!r}. {advice}", INVALID_PARAMS)

    def list_tools(self) -> list[dict[str, Any]]:
        tools = [tool for server in self._servers.values() for tool in self._direct_servers().list_tools(server)]
        shadowed = tuple(f"{server}." for server in self._servers)
        remote = self._gateway.list_tools() if self._gateway else []
        return tools + [tool for tool in remote if not tool["name"].startswith(shadowed)]

    def close(self) -> None:
        with self._lock:
            resources, self._resources = self._resources, None
        if resources:
            resources.close()

    def _direct_servers(self) -> "DirectServers":
        require_extra("mcp", "mcp")
        from fracta_strategies.connections.mcp.direct import direct_servers

        with self._lock:
            if self._resources is None:
                raise MCPGatewayConnectionError("The run has ended, and its MCP servers with it.")
            self._direct = self._direct or self._resources.enter_context(direct_servers())
            return self._direct


@contextmanager
def open_tools(mcp_config: Path | str | None, gateway: str | None) -> Iterator[ToolCaller | None]:
    """None where neither is given. The gateway's token is read from FRACTA_GATEWAY_TOKEN."""
    through_gateway = None
    if gateway:
        from fracta_strategies.connections.mcp.gateway import GatewayCaller

        through_gateway = GatewayCaller(gateway, os.environ.get("FRACTA_GATEWAY_TOKEN"))
    if mcp_config is None:
        yield through_gateway
        return
    with closing(ConfiguredTools(read_mcp_config(Path(mcp_config)), through_gateway)) as tools:
        yield tools
