"""One live connection to one MCP server, shared by concurrent calls.

Every wait has a deadline, every failure is one of our two errors and names the server, and no message holds a value
from its environment or headers. Leaving `connect` ends the server's process, however the block is left.
"""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import anyio
import httpx2
from anyio.abc import ObjectReceiveStream
from mcp import Client
from mcp.client.oauth import OAuthError
from mcp.shared.dispatcher import ProgressFnT
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp_types import CallToolResult, Tool, ToolListChangedNotification
from pydantic import ValidationError

from fracta_strategies.connections.mcp.call_errors import (
    INTERNAL_ERROR,
    MAX_MESSAGE_CHARACTERS,
    CallNotDeliveredError,
    LoginRequiredError,
    reply_too_large,
    timed_out,
)
from fracta_strategies.connections.mcp.oauth import SentTokens, oauth_failure
from fracta_strategies.connections.mcp.remote import DENIED, HttpRefusedError, ReplyTooLargeError, open_remote
from fracta_strategies.connections.mcp.servers import LocalServer, Server
from fracta_strategies.connections.mcp.stdio import ServerProcess
from fracta_strategies.connections.mcp.tool_listing import repaired_tools
from fracta_strategies.errors import FractaError, MCPGatewayConnectionError, MCPToolError
from fracta_strategies.util.text import clip
from fracta_strategies.util.validation_errors import describe_errors

# Long enough for npx or uvx to fetch a server on first use.
HANDSHAKE_SECONDS = 30.0
# A listing that never ends must not hang its caller.
MAX_TOOL_PAGES = 1000

# The library logs, with tracebacks, failures that are raised here as errors. Unhandled, they would reach the terminal.
logging.getLogger("mcp").addHandler(logging.NullHandler())

T = TypeVar("T")


@dataclass
class _IncomingMessages(ObjectReceiveStream[Any]):
    """A server's messages. The library would report their end only to the calls that are in flight."""

    messages: AsyncIterator[Any]
    on_end: Callable[[], None]

    async def receive(self) -> Any:
        try:
            return await anext(self.messages)
        except StopAsyncIteration:
            self.on_end()
            raise anyio.EndOfStream from None

    async def aclose(self) -> None:
        """The transport closes its own streams."""


class Connection:
    """A server that has answered its handshake. Made by `connect`."""

    _client: Client

    def __init__(self, server: Server, on_tools_changed: Callable[[], None] | None) -> None:
        self.server = server
        self.lost: MCPGatewayConnectionError | None = None
        self.tool_problems: dict[str, str] = {}
        """What was wrong with each invalid tool in the last listing."""
        self._tokens = SentTokens()
        self._label = f"MCP server {server.name!r}"
        self._on_tools_changed = on_tools_changed
        self._process: ServerProcess | None = None
        self._handshake_done = anyio.Event()
        self._ended = anyio.Event()

    async def list_tools(self, timeout: float = HANDSHAKE_SECONDS) -> list[Tool]:
        """Every tool, from every page of the listing."""
        return await self._request(f"Listing the tools of {self._label}", timeout, self._all_tools)

    async def call_tool(
        self, tool: str, arguments: dict[str, Any] | None, timeout: float, on_progress: ProgressFnT | None = None
    ) -> CallToolResult:
        """The server's own result, `isError` included. Cancelling the caller cancels the call."""

        async def report(progress: float, total: float | None, message: str | None) -> None:
            if on_progress:
                await on_progress(progress, total, message and self._tokens.masked(message))

        return await self._request(
            f"{self.server.name}.{tool}",
            timeout,
            lambda: self._client.call_tool(tool, arguments, progress_callback=report if on_progress else None),
        )

    async def wait_lost(self) -> MCPGatewayConnectionError:
        """Return the reason once the connection can carry no more calls."""
        await self._ended.wait()
        assert self.lost
        return self.lost

    async def _all_tools(self) -> list[Tool]:
        tools: list[Tool] = []
        if self._client.server_capabilities.tools is None:
            return tools
        cursor = None
        self.tool_problems = {}
        for _ in range(MAX_TOOL_PAGES):
            page = await self._client.list_tools(cursor=cursor)
            tools += page.tools
            if not (cursor := page.next_cursor):
                return tools
        raise MCPError(INTERNAL_ERROR, f"the listing has over {MAX_TOOL_PAGES} pages")

    async def _request(self, what: str, timeout: float, send: Callable[[], Awaitable[T]]) -> T:
        if self.lost:
            raise self.lost if isinstance(self.lost, LoginRequiredError) else CallNotDeliveredError(str(self.lost))
        try:
            with anyio.fail_after(timeout):
                return await send()
        except TimeoutError:
            raise timed_out(what, timeout) from None
        except OAuthError as error:
            failure = oauth_failure(self._label, error)
            if isinstance(failure, LoginRequiredError) and error.reason != "insufficient_scope":
                self._mark_lost("needs a login.", error)
            raise failure from None
        except (MCPError, ValidationError, RuntimeError) as error:
            raise self._failure(what, error) from None

    def _failure(self, what: str, error: Exception) -> FractaError:
        if self._overflowed(error):
            return reply_too_large(self._label)
        if isinstance(error, SessionNotFoundError):
            return CallNotDeliveredError(str(self._mark_lost("no longer knows this session; it may have restarted.")))
        if isinstance(error, ConnectionClosedError):
            return self._connection_error(error)
        if isinstance(error, MCPError):
            return MCPToolError(self._redact(f"{what} failed: {error}"), error.code)
        return MCPToolError(self._redact(f"{what} gave an answer that is not MCP: {_describe(error)}"), INTERNAL_ERROR)

    def _overflowed(self, error: Exception) -> bool:
        if isinstance(error, ConnectionClosedError):
            return isinstance(error.__cause__, ReplyTooLargeError) or bool(self._process and self._process.overflowed)
        return isinstance(error, MCPError) and "Server-sent event exceeded" in error.message

    def _connection_error(self, error: ConnectionClosedError) -> MCPGatewayConnectionError:
        cause = error.__cause__
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout):
            return CallNotDeliveredError(str(self._mark_lost(f"cannot be reached: {_describe(cause)}.")))
        if isinstance(self.lost, LoginRequiredError):
            return self.lost
        if self.lost:
            return MCPGatewayConnectionError(str(self.lost))
        return self._error(f"did not answer: {_describe(error)}.", cause)

    def _redact(self, message: str) -> str:
        return clip(self._tokens.masked(self.server.masked(message)), MAX_MESSAGE_CHARACTERS)

    def _error(self, reason: str, cause: BaseException | None = None) -> MCPGatewayConnectionError:
        if isinstance(cause, OAuthError):
            return oauth_failure(self._label, cause)
        if isinstance(cause, HttpRefusedError) and cause.asks_for_login:
            return LoginRequiredError(f"{self._label} needs a login.")
        message = f"{self._label} {self._redact(reason)}{self._process.output_tail() if self._process else ''}"
        denied = isinstance(cause, HttpRefusedError) and cause.status in DENIED
        permanent = denied or isinstance(cause, FileNotFoundError | PermissionError)
        hint = "Check its credentials." if denied else ""
        return MCPGatewayConnectionError(message, category="permanent" if permanent else "transient", hint=hint)

    def _mark_lost(self, reason: str, cause: BaseException | None = None) -> MCPGatewayConnectionError:
        """Mark the connection as ended. The first reason is kept: later ones follow from it."""
        self.lost = self.lost or self._error(reason, cause)
        self._ended.set()
        self._handshake_done.set()
        return self.lost

    async def _run(self) -> None:
        """Own the transport, in a task of its own so that its errors cancel nothing of the caller's."""
        # The SSE transport is older than the discovery request, which some of its servers never answer.
        sse = not isinstance(self.server, LocalServer) and self.server.transport == "sse"
        client = Client(
            self._transport(),
            mode="legacy" if sse else "auto",
            message_handler=self._on_message,
            validate_tool_results=False,
            cache=None,
            middleware=[self._clean_result],
        )
        try:
            async with client as self._client:
                self._handshake_done.set()
                await self._ended.wait()
        except Exception as error:
            cause = _root_cause(error)
            verb = "could not be started" if self._process else "cannot be reached"
            self._mark_lost(f"{verb}: {_describe(cause)}.", cause)

    @asynccontextmanager
    async def _transport(self) -> AsyncIterator[Any]:
        if isinstance(self.server, LocalServer):
            self._process = ServerProcess(self.server)
            transport = self._process.open()
        else:
            transport = open_remote(self.server, self._tokens)
        async with transport as (incoming, outgoing):
            yield _IncomingMessages(incoming, self._on_end), outgoing

    async def _clean_result(self, message: Any, send: Callable[[Any], Awaitable[dict[str, Any]]]) -> dict[str, Any]:
        """Runs before the library validates a result."""
        result = self._tokens.masked_result(await send(message))
        if message.method == "tools/list" and isinstance(result.get("tools"), list):
            tools = repaired_tools(result["tools"], self._client.protocol_version, self.tool_problems)
            return {**result, "tools": tools}
        return result

    def _on_end(self) -> None:
        if self._process and self._process.overflowed:
            self._mark_lost("was stopped after a reply over the limit of 64 MB.")
        elif self._process:
            self._mark_lost(f"{self._process.exit_reason()}.")
        elif self._handshake_done.is_set():
            # During the handshake, the transport's own exception follows and says more.
            self._mark_lost("closed the connection.")

    async def _on_message(self, message: object) -> None:
        if isinstance(message, ToolListChangedNotification) and self._on_tools_changed:
            self._on_tools_changed()

    async def _handshake(self, timeout: float) -> None:
        with anyio.move_on_after(timeout):
            await self._handshake_done.wait()
        if not self._handshake_done.is_set():
            self._mark_lost(f"timed out: it did not answer the handshake within {timeout:g}s.")
        if self.lost:
            raise self.lost


@asynccontextmanager
async def connect(
    server: Server, timeout: float = HANDSHAKE_SECONDS, on_tools_changed: Callable[[], None] | None = None
) -> AsyncIterator[Connection]:
    """Start or reach `server`, whose variables are already expanded. Enter and leave in one task."""
    connection = Connection(server, on_tools_changed)
    failure = None
    async with anyio.create_task_group() as owner:
        owner.start_soon(connection._run)
        try:
            await connection._handshake(timeout)
            yield connection
        except Exception as error:
            # Raised outside the task group, which would wrap it in an ExceptionGroup.
            failure = error
        finally:
            connection._mark_lost("was disconnected.")
            owner.cancel_scope.cancel()
    if failure:
        raise failure


def _root_cause(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error.__cause__ if isinstance(error, ConnectionClosedError) and error.__cause__ else error


def _describe(error: BaseException) -> str:
    error = _root_cause(error)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, httpx2.HTTPStatusError):
        return f"HTTP {error.response.status_code} {error.response.reason_phrase}"
    if isinstance(error, ValidationError):
        return describe_errors(error.errors()[:1])
    return str(error).rstrip(".") or type(error).__name__
