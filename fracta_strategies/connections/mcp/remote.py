"""An MCP server behind a URL, over streamable HTTP or SSE.

The mcp library reports every HTTP refusal in the same words and reads a JSON reply of any size. Here a refusal keeps
its status, and reading stops at the reply limit.
"""

import math
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from email.utils import parsedate_to_datetime
from functools import partial
from http import HTTPStatus
from typing import Any

import httpx2
from mcp.client.oauth import Challenge
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from fracta_strategies.connections.mcp.call_errors import MAX_REPLY_BYTES
from fracta_strategies.connections.mcp.oauth import SentTokens
from fracta_strategies.connections.mcp.servers import RemoteServer

# Only the connection attempt: each call has its own deadline, and an idle event stream has none.
CONNECT_SECONDS = 10.0

DENIED = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
# Other statuses are left to the library, which reads them to detect the protocol version.
_REFUSALS = (
    *DENIED,
    HTTPStatus.TOO_MANY_REQUESTS,
    HTTPStatus.BAD_GATEWAY,
    HTTPStatus.SERVICE_UNAVAILABLE,
    HTTPStatus.GATEWAY_TIMEOUT,
)


class HttpRefusedError(httpx2.RequestError):
    """An HTTP status in place of an answer."""

    def __init__(self, status: HTTPStatus, retry_after: str = "", *, asks_for_login: bool = False) -> None:
        seconds = _seconds_to_wait(retry_after)
        # In the message, since that is all that reaches a fetch through a gateway.
        wait = "" if seconds is None else f" (Retry-After: {seconds} s)"
        super().__init__(f"HTTP {status.value} {status.phrase}{wait}")
        self.status = status
        self.asks_for_login = asks_for_login


def _seconds_to_wait(retry_after: str) -> int | None:
    """The header holds seconds or a date."""
    try:
        if retry_after.isdecimal():
            return int(retry_after)
        return max(0, math.ceil(parsedate_to_datetime(retry_after).timestamp() - time.time()))
    except (ValueError, OverflowError):
        return None


class ReplyTooLargeError(httpx2.RequestError):
    """A JSON reply over the size limit."""


class _LimitedBody(httpx2.AsyncByteStream):
    def __init__(self, body: httpx2.AsyncByteStream) -> None:
        self._body = body

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._body:
            size += len(chunk)
            if size > MAX_REPLY_BYTES:
                raise ReplyTooLargeError("the reply is too large")
            yield chunk

    async def aclose(self) -> None:
        await self._body.aclose()


async def _check_response(server: RemoteServer, response: httpx2.Response) -> None:
    challenge = Challenge.from_response(response, server.url)
    # This runs before `server.oauth` sees the response, and that answers a challenge by refreshing its token.
    if response.status_code in _REFUSALS and not (challenge and server.oauth):
        offers_oauth = bool(challenge and challenge.resource_metadata_url)
        raise HttpRefusedError(
            HTTPStatus(response.status_code),
            response.headers.get("retry-after", ""),
            asks_for_login=offers_oauth and "Authorization" not in response.request.headers,
        )
    if "json" in response.headers.get("content-type", "") and isinstance(response.stream, httpx2.AsyncByteStream):
        response.stream = _LimitedBody(response.stream)


def _http_client(
    server: RemoteServer,
    tokens: SentTokens,
    **_: object,
) -> httpx2.AsyncClient:
    """What `sse_client` passes is ignored: its timeout would end an idle stream."""
    hooks: dict[str, list[Callable[..., Any]]] = {"response": [partial(_check_response, server)]}
    if server.oauth:
        hooks["request"] = [tokens.remember]
    return httpx2.AsyncClient(
        headers=dict(server.headers),
        auth=server.oauth,
        timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
        event_hooks=hooks,
    )


@asynccontextmanager
async def open_remote(server: RemoteServer, tokens: SentTokens) -> AsyncIterator[Any]:
    """The read and write streams of a connection to `server`."""
    if server.transport == "sse":
        make_client = partial(_http_client, server, tokens)
        async with sse_client(
            server.url, httpx_client_factory=make_client, max_sse_event_size=MAX_REPLY_BYTES
        ) as streams:
            yield streams
        return
    async with (
        _http_client(server, tokens) as http,
        streamable_http_client(
            server.url, http_client=http, max_sse_event_size=MAX_REPLY_BYTES, keep_open_on_network_error=True
        ) as streams,
    ):
        yield streams
