"""The registered backends, and which of their tools are offered.

Policy is applied in one place, `_rebuild`. Listing, searching, calling and every run's fetches all go by the table that
it makes, so a tool that is left out of it is out of everyone's reach.
"""

import logging
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import anyio
import mcp_types
from anyio import to_thread
from anyio.abc import TaskGroup
from mcp_types import CallToolResult
from typing_extensions import TypedDict

from fracta_platform.config.secrets import secret_files
from fracta_platform.errors import NotFoundError
from fracta_platform.proxy.backend import Backend, BackendState
from fracta_platform.proxy.names import ToolKey, listed_names
from fracta_platform.proxy.registry import RegisteredServer, Registry
from fracta_platform.server.tools import Progress
from fracta_strategies.errors import FractaError
from fracta_strategies.host import Server, clip, find_preset

logger = logging.getLogger(__name__)

REFRESH_SECONDS = 0.5
"""How often the registry is read. A change must hold on every gateway within two seconds."""
START_SECONDS = 8.0
"""How long a new gateway is not ready while backends start. Many clients list tools only once."""
MAX_DESCRIPTION_CHARACTERS = 300
"""Of a tool, in a status."""


@dataclass(frozen=True)
class BackendTool:
    server: str
    name: str
    definition: mcp_types.Tool
    """The backend's own, but for the name."""

    @property
    def listed_name(self) -> str:
        return self.definition.name

    @property
    def full_name(self) -> str:
        return f"{self.server}.{self.name}"


class ToolStatus(TypedDict):
    name: str
    state: str
    listed_as: str | None
    description: str


class BackendStatus(TypedDict):
    name: str
    state: BackendState
    last_error: str | None
    idle_patterns: list[str]
    tool_problems: dict[str, str]
    tools: list[ToolStatus]


class Backends:
    def __init__(self, registry: Registry, *, portable: bool) -> None:
        self.registry = registry
        self._portable = portable
        self._reserved: Collection[str] = ()
        self._registered: dict[str, RegisteredServer] = {}
        self._disabled: set[ToolKey] = set()
        self._backends: dict[str, Backend] = {}
        self._offered: list[BackendTool] = []
        self._routes: dict[str, BackendTool] = {}
        self._withheld_as: dict[str, ToolKey] = {}
        self._started = 0.0
        self._refreshing = anyio.Lock()
        self._tasks: TaskGroup

    @asynccontextmanager
    async def running(self, reserved: Collection[str] = ()) -> AsyncIterator[None]:
        """No backend tool is given a `reserved` name. Leaving ends every backend's process."""
        self._reserved, self._started = reserved, anyio.current_time()
        async with anyio.create_task_group() as self._tasks:
            await self.refresh()
            self._tasks.start_soon(self._keep_refreshing)
            yield
            self._tasks.cancel_scope.cancel()

    def offered(self) -> list[BackendTool]:
        return self._offered

    def find(self, name: str) -> BackendTool | None:
        """By its listed name, or as `server.tool`."""
        return self._routes.get(name)

    async def resolve(self, name: str) -> BackendTool | None:
        """As `find`, but wait for a backend that is starting, and raise if it is down before it listed anything."""
        backend = self._backends.get(name.partition(".")[0])
        if name not in self._routes and "." in name and backend and not backend.tools:
            await backend.connection()
        return self.find(name)

    async def call_tool(
        self, tool: BackendTool, arguments: dict[str, Any], progress: Progress | None = None
    ) -> CallToolResult:
        return await self._backends[tool.server].call_tool(tool.name, arguments, progress)

    def preset_of(self, tool: BackendTool) -> str | None:
        """The preset that the tool's server was registered with."""
        registered = self._registered.get(tool.server)
        return registered.server.preset if registered and registered.server else None

    def is_read_only(self, tool: BackendTool) -> bool:
        """By the tool's own `readOnlyHint`, or by its server's preset."""
        annotations, preset = tool.definition.annotations, self.preset_of(tool)
        is_marked = bool(annotations and annotations.read_only_hint)
        return is_marked or bool(preset and find_preset(preset).is_read_only(tool.name))

    def withheld(self, name: str) -> str | None:
        """`disabled` or `denied`, if someone chose that a tool is not offered."""
        server, _, tool = name.partition(".")
        return self._why_withheld(*self._withheld_as.get(name, (server, tool)))

    async def not_ready(self) -> str | None:
        """Names the backends whose first connection attempt a new gateway is still waiting for."""
        if anyio.current_time() > self._started + START_SECONDS:
            return None
        starting = [name for name, backend in self._backends.items() if not backend.was_tried]
        return f"backends are starting: {', '.join(starting)}" if starting else None

    def secret_files(self) -> list[str]:
        """The files that backends take their secrets from, for keeping them from runs."""
        return sorted(secret_files([each.server for each in self._registered.values()], self.registry.project.root))

    def states(self) -> dict[str, BackendState]:
        return {name: backend.state for name, backend in self._backends.items()}

    def status(self) -> list[BackendStatus]:
        return [
            {
                "name": name,
                "state": backend.state,
                "last_error": backend.last_error,
                "idle_patterns": self._registered[name].idle_patterns(backend.tools),
                "tool_problems": {f"{name}.{tool}": problem for tool, problem in backend.tool_problems.items()},
                "tools": [self._tool_status(f"{name}.{tool}", each) for tool, each in backend.tools.items()],
            }
            for name, backend in sorted(self._backends.items())
        ]

    async def refresh(self) -> None:
        """Start, stop and replace backends to match the registry."""
        async with self._refreshing:
            registered, disabled = await to_thread.run_sync(self.registry.current)
            if (registered, disabled) == (self._registered, self._disabled):
                return
            for name, old in self._registered.items():
                if name not in registered or replace(registered[name], login=old.login) != old:
                    self._backends.pop(name).stop()
                elif registered[name].login != old.login:
                    self._backends[name].reconnect()
            for name in registered.keys() - self._backends.keys():
                locate = partial(self._locate, name)
                self._backends[name] = Backend(name, locate, registered[name].timeout, self._rebuild)
                self._tasks.start_soon(self._backends[name].run)
            self._registered, self._disabled = registered, disabled
            self._rebuild()

    def _locate(self, name: str) -> Server:
        if name not in self._registered:
            raise NotFoundError(f"{name} was taken out of the registry.")
        return self._registered[name].locate()

    async def _keep_refreshing(self) -> None:
        last_error = None
        while True:
            await anyio.sleep(REFRESH_SECONDS)
            try:
                await self.refresh()
                last_error = None
            except Exception as error:
                if str(error) != last_error:
                    logger.warning("Cannot read the registry: %s", error, exc_info=not isinstance(error, FractaError))
                last_error = str(error)

    def _rebuild(self) -> None:
        known = {
            (server, name): tool for server, backend in self._backends.items() for name, tool in backend.tools.items()
        }
        # Withheld tools are named too, so that switching one on or off renames no other.
        names = listed_names(known, servers=self._backends, reserved=self._reserved, portable=self._portable)
        self._withheld_as = {names[key]: key for key in known if self._why_withheld(*key)}
        self._offered = [
            BackendTool(*key, known[key].model_copy(update={"name": names[key]}))
            for key in sorted(known)
            if not self._why_withheld(*key)
        ]
        self._routes = {name: tool for tool in self._offered for name in (tool.full_name, tool.listed_name)}

    def _why_withheld(self, server: str, tool: str) -> str | None:
        if server not in self._registered or not tool:
            return None
        if not self._registered[server].allows(tool):
            return "denied"
        return "disabled" if (server, tool) in self._disabled else None

    def _tool_status(self, name: str, definition: mcp_types.Tool) -> ToolStatus:
        tool = self.find(name)
        return {
            "name": name,
            "state": self.withheld(name) or "enabled",
            "listed_as": tool.listed_name if tool else None,
            "description": clip(definition.description or "", MAX_DESCRIPTION_CHARACTERS),
        }
