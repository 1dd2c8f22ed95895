"""One backend's connection, kept up by the one task that runs it.

Calls from any task share the connection. When it is lost or stops answering, that task ends it and connects again, ever
more slowly but without end. A call that may have run is repeated only if the backend marks the tool read-only.
"""

import logging
from collections.abc import Callable
from enum import StrEnum
from typing import Any

import anyio
import mcp_types
from mcp_types import REQUEST_TIMEOUT, SERVER_INFO_META_KEY, CallToolResult

from fracta_platform.server.tools import Progress
from fracta_strategies.errors import FractaError, MCPGatewayConnectionError, MCPToolError
from fracta_strategies.host import CallNotDeliveredError, Connection, Server, connect

logger = logging.getLogger(__name__)

FIRST_PAUSE = 0.2
LONGEST_PAUSE = 15.0
STEADY_AFTER = 10.0
"""A connection that lasted this long was no part of a crash loop, so the pauses start over."""
CHECK_INTERVAL = 30.0
"""How often the tools are listed again. That finds a backend that hangs, or whose tools changed without notice."""
LONGEST_HANDSHAKE = 60.0
"""Enough for npx or uvx to fetch a server on first use."""
CALL_PATIENCE = 10.0
"""How long a call waits for a backend that is starting, or starting again."""


class State(StrEnum):
    CONNECTING = "connecting"
    READY = "ready"
    SLOW = "slow"
    """A call timed out, and nothing has been answered since."""
    DOWN = "down"


class Backend:
    def __init__(
        self,
        name: str,
        locate: Callable[[], Server],
        timeout: float,
        on_change: Callable[[], None],
        check_interval: float = CHECK_INTERVAL,
    ) -> None:
        """`locate` is asked before each attempt, so a secret that was replaced is picked up."""
        self.name = name
        self.state = State.CONNECTING
        self.was_tried = False
        self.last_error: str | None = None
        self.tools: dict[str, mcp_types.Tool] = {}
        """As last listed. They stay while it is down, because many clients list tools only once."""
        self._locate = locate
        self._timeout = timeout
        self._on_change = on_change
        self._check_interval = check_interval
        self._connection: Connection | None = None
        self._attempt_ended = anyio.Event()
        self._prodded = anyio.Event()
        self._life = anyio.CancelScope()

    async def run(self) -> None:
        """Returns after `stop`, once the backend's process is gone."""
        pause = FIRST_PAUSE
        with self._life:
            while True:
                lasted = await self._connect_and_hold()
                pause = FIRST_PAUSE if lasted > STEADY_AFTER else pause
                # A backend that has just been working is worth a caller's wait.
                self._enter(State.CONNECTING if lasted and pause < CALL_PATIENCE / 2 else State.DOWN)
                await self._rest(pause)
                pause = min(pause * 2, LONGEST_PAUSE)
        self.last_error = "it was taken out of the registry or replaced"
        self._enter(State.DOWN)

    def stop(self) -> None:
        self._life.cancel()

    async def call_tool(self, tool: str, arguments: dict[str, Any], progress: Progress | None) -> CallToolResult:
        connection = await self.connection()
        try:
            return await self._call_once(connection, tool, arguments, progress)
        except MCPGatewayConnectionError as error:
            if not isinstance(error, CallNotDeliveredError) and not self._is_read_only(tool):
                raise MCPGatewayConnectionError(f"{error}\nThe call may have run, so it was not repeated.") from None
        return await self._call_once(await self.connection(), tool, arguments, progress)

    async def connection(self) -> Connection:
        if self._connection and not self._connection.lost:
            return self._connection
        with anyio.move_on_after(CALL_PATIENCE):
            while self.state is not State.DOWN:
                await self._attempt_ended.wait()
                if self._connection and not self._connection.lost:
                    return self._connection
        cause = self.last_error or "it is still starting"
        raise MCPGatewayConnectionError(f"{self.name} is unavailable, and is being tried again: {cause}")

    async def _call_once(
        self, connection: Connection, tool: str, arguments: dict[str, Any], progress: Progress | None
    ) -> CallToolResult:
        try:
            result = await connection.call_tool(tool, arguments, self._timeout, on_progress=progress)
        except MCPToolError as error:
            if error.code == REQUEST_TIMEOUT and connection is self._connection:
                self.state, self.last_error = State.SLOW, str(error)
                self._prodded.set()
            raise
        if result.meta:
            result.meta.pop(SERVER_INFO_META_KEY, None)  # Passed on, the backend's name would be taken for ours.
        return result

    def _is_read_only(self, tool: str) -> bool:
        annotations = self.tools[tool].annotations if tool in self.tools else None
        return bool(annotations and annotations.read_only_hint)

    async def _connect_and_hold(self) -> float:
        """The seconds for which it was usable."""
        since, patience = None, min(self._timeout, LONGEST_HANDSHAKE)
        try:
            async with connect(self._locate(), patience, lambda: self._prodded.set()) as connection:
                await self._list_tools(connection)
                since = anyio.current_time()
                await self._hold(connection)
        except FractaError as error:
            self._note(str(error))
        except Exception as error:
            logger.exception("The connection to %s failed", self.name)
            self._note(f"{type(error).__name__} in the connection; the gateway's log has the details")
        return 0 if since is None else anyio.current_time() - since

    async def _hold(self, connection: Connection) -> None:
        logger.info("%s is ready, with %d tools", self.name, len(self.tools))
        self._connection = connection
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._keep_checking, connection, tasks.cancel_scope)
                self._enter(State.READY)
                self._note(str(await connection.wait_lost()))
                tasks.cancel_scope.cancel()
        finally:
            self._connection = None
            self.state = State.CONNECTING

    async def _keep_checking(self, connection: Connection, holding: anyio.CancelScope) -> None:
        """A listing has as long as any call, so a backend that is merely busy with one is not given up."""
        try:
            while True:
                await self._rest(self._check_interval)
                await self._list_tools(connection)
                self.state = State.READY
        except FractaError as error:
            self._note(str(error))
            holding.cancel()

    async def _list_tools(self, connection: Connection) -> None:
        tools = {tool.name: tool for tool in await connection.list_tools(self._timeout)}
        if tools != self.tools:
            self.tools = tools
            self._on_change()

    async def _rest(self, seconds: float) -> None:
        with anyio.move_on_after(seconds):
            await self._prodded.wait()
        self._prodded = anyio.Event()

    def _note(self, error: str) -> None:
        if error != self.last_error or self._connection:
            logger.warning("%s", error)
        self.last_error = error

    def _enter(self, state: State) -> None:
        self.state, self.was_tried = state, True
        self._attempt_ended.set()
        self._attempt_ended = anyio.Event()
