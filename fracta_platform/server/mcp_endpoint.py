"""Streamable HTTP for a set of tools, in every protocol version that the mcp library serves.

No request depends on an earlier one, so any of several processes can answer it, and a restart ends no session. It must
be mounted behind `AuthMiddleware`, which checks Host, Origin and the token and identifies the caller.
"""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Hashable, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from importlib.metadata import version
from typing import Any
from uuid import uuid4

import anyio
from mcp import MCPError
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp_types import (
    INTERNAL_ERROR,
    CallToolRequestParams,
    CallToolResult,
    CancelledNotificationParams,
    ErrorData,
    ListToolsResult,
    RequestId,
    Tool,
)
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from fracta_platform.config.roles import Role
from fracta_platform.errors import PlatformError
from fracta_platform.server.auth_middleware import caller_of
from fracta_platform.server.direct_calls import VERSION_HEADER, DirectCall, direct_call
from fracta_platform.server.tools import Progress, ToolProvider, failure

logger = logging.getLogger(__name__)

MAX_REQUEST_BYTES = 16 * 2**20
"""Room for a page of rows that an agent stages."""
SESSION_HEADER = "mcp-session-id"
CANCELLED = PlatformError("The call was cancelled.", code="cancelled")
WATCH_AFTER_SECONDS = 0.05
"""A call that ends sooner is not worth a task that watches for a disconnect."""

Context = ServerRequestContext[Any, Request]


class McpEndpoint:
    """An ASGI application, which answers only inside `running()`."""

    def __init__(self, name: str, tools: ToolProvider, instructions: str | None = None) -> None:
        self._tools = tools
        self._cancellable: dict[Hashable, anyio.CancelScope] = {}
        self._info = {"name": name, "version": version("fracta-strategies")}
        server: Server[Any] = Server(
            name,
            version=self._info["version"],
            instructions=instructions,
            get_tool_input_schema=tools.input_schema,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )
        server.add_notification_handler("notifications/cancelled", CancelledNotificationParams, self._cancel)
        server.middleware.clear()  # No tracing: the audit records each call.
        manager = partial(StreamableHTTPSessionManager, server, stateless=True, max_request_body_size=MAX_REQUEST_BYTES)
        self._json_manager = manager(json_response=True, json_cancel_on_disconnect=True)
        self._sse_manager = manager(json_response=False)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self._json_manager.run(), self._sse_manager.run():
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Only a request that asks for progress gets an event stream, because clients cap the size of one event."""
        headers, read = Headers(scope=scope), await _body_messages(receive)
        body = b"".join(message.get("body", b"") for message in read)
        call = direct_call(headers, body) if scope["method"] == "POST" and len(body) <= MAX_REQUEST_BYTES else None
        # A run never lists tools, so it cannot know which arguments to repeat in headers.
        if call and (
            caller_of(scope).role is Role.RUN or call.agrees_with(headers, self._tools.input_schema(call.name))
        ):
            answer = await self._answer(call, scope, receive)
            await Response(answer, media_type="application/json")(scope, receive, send)
            return
        if SESSION_HEADER not in headers and headers.get(VERSION_HEADER) not in MODERN_PROTOCOL_VERSIONS:
            send = _with_session_id(send)
        wants_sse = b'"progressToken"' in body and "text/event-stream" in headers.get("accept", "")
        manager = self._sse_manager if wants_sse else self._json_manager
        await manager.handle_request(scope, _replay(read, receive), send)

    async def _answer(self, call: DirectCall, scope: Scope, receive: Receive) -> bytes:
        try:
            with self._until_cancelled(scope, call.id) as cancel_scope, _cancel_on_disconnect(cancel_scope, receive):
                return call.answer(await self._tools.call_tool(caller_of(scope), call.name, call.arguments), self._info)
            return call.answer(failure(CANCELLED), self._info)
        except MCPError as error:
            return call.answer(error.error, self._info)
        except Exception:
            logger.exception("A tool call failed")
            return call.answer(ErrorData(code=INTERNAL_ERROR, message="Internal error. See the log."), self._info)

    async def _list_tools(self, context: Context, params: object) -> ListToolsResult:
        return listing_for(context, self._tools.list_tools(caller_of(_scope(context))))

    async def _call_tool(self, context: Context, params: CallToolRequestParams) -> CallToolResult:
        caller = caller_of(_scope(context))
        with self._until_cancelled(_scope(context), context.request_id):
            result = await self._tools.call_tool(caller, params.name, params.arguments or {}, progress_of(context))
            return for_transport(result)
        return failure(CANCELLED)

    async def _cancel(self, context: Context, params: CancelledNotificationParams) -> None:
        """Before 2026, a client cancels in a request of its own. Since then it closes the connection."""
        if call := self._cancellable.get(_call_key(_scope(context), params.request_id)):
            call.cancel()

    @contextmanager
    def _until_cancelled(self, scope: Scope, request_id: RequestId | None) -> Iterator[anyio.CancelScope]:
        key = _call_key(scope, request_id)
        try:
            with anyio.CancelScope() as cancel_scope:
                self._cancellable[key] = cancel_scope
                yield cancel_scope
        finally:
            self._cancellable.pop(key, None)


def progress_of(context: ServerRequestContext[Any, Any]) -> Progress | None:
    return context.session.report_progress if "progress_token" in (context.meta or {}) else None


def listing_for(context: ServerRequestContext[Any, Any], tools: list[Tool]) -> ListToolsResult:
    """Before 2026 an output schema must be an object's, and one that is not would fail the listing of every tool."""
    if context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
        tools = [
            tool
            if tool.output_schema is None or tool.output_schema.get("type") == "object"
            else tool.model_copy(update={"output_schema": None})
            for tool in tools
        ]
    return ListToolsResult(tools=tools)


def for_transport(result: CallToolResult) -> CallToolResult:
    """With `?` for what is not valid Unicode, which the library's transports cannot write."""
    try:
        result.model_dump_json()
    except ValueError:
        text = json.dumps(result.model_dump(by_alias=True, exclude_none=True), ensure_ascii=False)
        return CallToolResult.model_validate_json(text.encode(errors="replace"))
    return result


def _scope(context: Context) -> Scope:
    assert context.request is not None
    return context.request.scope


def _call_key(scope: Scope, request_id: RequestId | None) -> Hashable:
    return caller_of(scope).token, Headers(scope=scope).get(SESSION_HEADER), request_id


async def _body_messages(receive: Receive) -> list[Message]:
    """All of the body, or enough to show that it is too large."""
    read, size = [await receive()], 0
    while read[-1].get("more_body") and (size := size + len(read[-1]["body"])) <= MAX_REQUEST_BYTES:
        read.append(await receive())
    return read


def _replay(read: list[Message], receive: Receive) -> Receive:
    async def replaying() -> Message:
        return read.pop(0) if read else await receive()

    return replaying


@contextmanager
def _cancel_on_disconnect(cancel_scope: anyio.CancelScope, receive: Receive) -> Iterator[None]:
    async def watch() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        cancel_scope.cancel()

    loop = asyncio.get_running_loop()
    watchers: list[asyncio.Task[None]] = []
    timer = loop.call_later(WATCH_AFTER_SECONDS, lambda: watchers.append(loop.create_task(watch())))
    try:
        yield
    finally:
        timer.cancel()
        for watcher in watchers:
            watcher.cancel()


def _with_session_id(send: Send) -> Send:
    """Hand out a session id that is stored nowhere.

    Clients that share a token number their requests alike, and only this keeps one from cancelling another's call.
    """

    async def send_with_id(message: Message) -> None:
        if message["type"] == "http.response.start" and message["status"] == 200:
            MutableHeaders(scope=message)[SESSION_HEADER] = uuid4().hex
        await send(message)

    return send_with_id
