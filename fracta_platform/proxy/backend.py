"""One backend's connection, maintained by the one task that runs it.

Calls from any task share the connection. When it is lost or stops answering, that task ends it and reconnects with
exponential backoff, indefinitely. A call that may have run is repeated only if the backend marks the tool read-only.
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
from fracta_strategies.host import CallNotDeliveredError, Connection, LoginRequiredError, Server, connect

logger = logging.getLogger(__name__)

MIN_BACKOFF = 0.2
MAX_BACKOFF = 15.0
STABLE_AFTER = 10.0
"""A connection that lasted this long is not in a crash loop, so the backoff is reset."""
CHECK_INTERVAL = 30.0
"""How often the tools are listed again. That finds a backend that hangs, or whose tools changed without notice."""
HANDSHAKE_TIMEOUT = 60.0
"""Enough for npx or uvx to fetch a server on first use."""
CONNECT_WAIT = 10.0
"""How long a call waits for a backend that is starting, or starting again."""


class BackendState(StrEnum):
    CONNECTING = "connecting"
    READY = "ready"
    SLOW = "slow"
    """A call timed out, and nothing has been answered since."""
    DOWN = "down"
    NEEDS_LOGIN = "needs_login"


def login_advice(name: str, error: LoginRequiredError) -> str:
    """A model cannot log in, but it can pass the command on."""
    return f"{error.message} An operator must run: fracta registry login {name}{error.flags}"


def _login_error(advice: str) -> MCPGatewayConnectionError:
    return MCPGatewayConnectionError(advice, code=LoginRequiredError.code, category="permanent")


class Backend:
    def __init__(
        self,
        name: str,
        locate: Callable[[], Server],
        timeout: float,
        on_change: Callable[[], None],
        check_interval: float = CHECK_INTERVAL,
    ) -> None:
        """`locate` is called before each attempt, so a secret that was replaced is picked up."""
        self.name = name
        self.state = BackendState.CONNECTING
        self.was_tried = False
        self.last_error: str | None = None
        self.tools: dict[str, mcp_types.Tool] = {}
        """As last listed. They stay while it is down, because many clients list tools only once."""
        self.tool_problems: dict[str, str] = {}
        self._locate = locate
        self._needs_login = False
        self._attempt_scope = anyio.CancelScope()
        self._timeout = timeout
        self._on_change = on_change
        self._check_interval = check_interval
        self._connection: Connection | None = None
        self._attempt_ended = anyio.Event()
        self._wake = anyio.Event()
        self._cancel_scope = anyio.CancelScope()

    async def run(self) -> None:
        """Returns after `stop`, once the backend's process is gone."""
        backoff = MIN_BACKOFF
        with self._cancel_scope:
            while True:
                with anyio.CancelScope() as self._attempt_scope:
                    lasted = await self._connect_and_hold()
                    backoff = MIN_BACKOFF if lasted > STABLE_AFTER else backoff
                    # A backend that has just been working is worth a caller's wait.
                    self._set_state(self._state_between_attempts(bool(lasted) and backoff < CONNECT_WAIT / 2))
                    await self._sleep(backoff)
                backoff = MIN_BACKOFF if self._attempt_scope.cancel_called else min(backoff * 2, MAX_BACKOFF)
        self.last_error = "it was taken out of the registry or replaced"
        self._set_state(BackendState.DOWN)

    def stop(self) -> None:
        self._cancel_scope.cancel()

    def reconnect(self) -> None:
        """Connect afresh, now. Calls wait for that, and the tools stay listed."""
        self._attempt_scope.cancel()
        self.state, self.last_error, self._connection = BackendState.CONNECTING, None, None

    async def call_tool(self, tool: str, arguments: dict[str, Any], progress: Progress | None) -> CallToolResult:
        connection = await self.connection()
        try:
            return await self._call_once(connection, tool, arguments, progress)
        except MCPGatewayConnectionError as error:
            if error.code == LoginRequiredError.code:
                raise
            if not isinstance(error, CallNotDeliveredError) and not self._is_read_only(tool):
                raise MCPGatewayConnectionError(f"{error}\nThe call may have run, so it was not repeated.") from None
        return await self._call_once(await self.connection(), tool, arguments, progress)

    async def connection(self) -> Connection:
        if self._connection and not self._connection.lost:
            return self._connection
        with anyio.move_on_after(CONNECT_WAIT):
            while self.state not in (BackendState.DOWN, BackendState.NEEDS_LOGIN):
                await self._attempt_ended.wait()
                if self._connection and not self._connection.lost:
                    return self._connection
        if self.state is BackendState.NEEDS_LOGIN:
            raise _login_error(str(self.last_error))
        cause = self.last_error or "it is still starting"
        raise MCPGatewayConnectionError(f"{self.name} is unavailable, and is being tried again: {cause}")

    async def _call_once(
        self, connection: Connection, tool: str, arguments: dict[str, Any], progress: Progress | None
    ) -> CallToolResult:
        try:
            result = await connection.call_tool(tool, arguments, self._timeout, on_progress=progress)
        except LoginRequiredError as error:
            raise _login_error(login_advice(self.name, error)) from None
        except MCPToolError as error:
            if error.code == REQUEST_TIMEOUT and connection is self._connection:
                self.state, self.last_error = BackendState.SLOW, str(error)
                self._wake.set()
            raise
        if result.meta:
            result.meta.pop(SERVER_INFO_META_KEY, None)  # Passed on, the backend's name would be taken for ours.
        return result

    def _state_between_attempts(self, is_worth_waiting: bool) -> BackendState:
        if self._needs_login:
            return BackendState.NEEDS_LOGIN
        return BackendState.CONNECTING if is_worth_waiting else BackendState.DOWN

    def _is_read_only(self, tool: str) -> bool:
        annotations = self.tools[tool].annotations if tool in self.tools else None
        return bool(annotations and annotations.read_only_hint)

    async def _connect_and_hold(self) -> float:
        """Returns how many seconds the connection was usable."""
        since, timeout = None, min(self._timeout, HANDSHAKE_TIMEOUT)
        try:
            async with connect(self._locate(), timeout, lambda: self._wake.set()) as connection:
                await self._list_tools(connection)
                since = anyio.current_time()
                await self._hold(connection)
        except FractaError as error:
            self._record_error(error)
        except Exception as error:
            logger.exception("The connection to %s failed", self.name)
            self._record_error(f"{type(error).__name__} in the connection; the gateway's log has the details")
        return 0 if since is None else anyio.current_time() - since

    async def _hold(self, connection: Connection) -> None:
        logger.info("%s is ready, with %d tools", self.name, len(self.tools))
        self._connection = connection
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._check_health, connection, tasks.cancel_scope)
                self._set_state(BackendState.READY)
                self._record_error(await connection.wait_lost())
                tasks.cancel_scope.cancel()
        finally:
            self._connection = None
            self.state = BackendState.CONNECTING

    async def _check_health(self, connection: Connection, holding: anyio.CancelScope) -> None:
        """A listing has as long as any call, so a backend that is merely busy with one is not dropped."""
        try:
            while True:
                await self._sleep(self._check_interval)
                await self._list_tools(connection)
                self.state = BackendState.READY
        except FractaError as error:
            self._record_error(error)
            holding.cancel()

    async def _list_tools(self, connection: Connection) -> None:
        tools = {tool.name: tool for tool in await connection.list_tools(self._timeout)}
        self.tool_problems = dict(connection.tool_problems)
        if tools != self.tools:
            self.tools = tools
            self._on_change()

    async def _sleep(self, seconds: float) -> None:
        with anyio.move_on_after(seconds):
            await self._wake.wait()
        self._wake = anyio.Event()

    def _record_error(self, error: FractaError | str) -> None:
        self._needs_login = isinstance(error, LoginRequiredError)
        text = login_advice(self.name, error) if isinstance(error, LoginRequiredError) else str(error)
        if text != self.last_error or self._connection:
            logger.warning("%s", text)
        self.last_error = text

    def _set_state(self, state: BackendState) -> None:
        self.state, self.was_tried = state, True
        self._attempt_ended.set()
        self._attempt_ended = anyio.Event()
