"""Tool calls through the platform's gateway.

In MCP 2026-07-28 a call is one POST with no session, so this needs only the standard library: a run does not pay for
importing mcp, and the base install can reach a gateway. The token goes to the given URL and never follows a redirect.
"""

import base64
import http.client
import json
import re
import socket
import time
from collections.abc import Mapping
from contextlib import closing
from functools import cached_property
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

from fracta_strategies.connections.mcp.call_errors import (
    INTERNAL_ERROR,
    MAX_MESSAGE_CHARACTERS,
    MAX_REPLY_BYTES,
    reply_too_large,
    timed_out,
)
from fracta_strategies.connections.mcp.tools import ToolReply
from fracta_strategies.errors import MCPGatewayConnectionError, MCPToolError, UsageError
from fracta_strategies.util.text import clip

PROTOCOL_VERSION = "2026-07-28"
ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": PROTOCOL_VERSION,
    "io.modelcontextprotocol/clientCapabilities": {},
}

# The gateway lists from memory; this only bounds one that has hung.
LIST_SECONDS = 30.0
READ_BYTES = 1024 * 1024

_HEADER_SAFE = re.compile(r"[!-~]+")


class GatewayCaller:
    """A `ToolCaller` for the gateway at `url`. Each call has a connection of its own, so threads share nothing."""

    def __init__(self, url: str, token: str | None = None) -> None:
        try:
            address = urlsplit(url)
            self._host, self._port = address.hostname or "", address.port
        except ValueError as error:
            raise UsageError(f"The gateway URL is not valid: {error}.") from None
        if address.scheme not in ("http", "https") or not self._host or not _HEADER_SAFE.fullmatch(url):
            raise UsageError(f"The gateway URL must look like http://127.0.0.1:8080, not {clip(url, 100)!r}.")
        self._token = (token or "").strip()
        if self._token and not _HEADER_SAFE.fullmatch(self._token):
            raise UsageError("The gateway token holds characters that no token has. Check FRACTA_GATEWAY_TOKEN.")
        self._connect = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
        self._path = address.path.rstrip("/") or "/mcp"
        self._who = f"The gateway at {address.scheme}://{address.netloc.rpartition('@')[2]}{self._path}"

    def call(self, name: str, arguments: Mapping[str, Any], timeout: float) -> ToolReply:
        try:
            result = self._request("tools/call", {"name": name, "arguments": dict(arguments)}, timeout)
        except TimeoutError:
            raise timed_out(name, timeout) from None
        content, structured = result.get("content", []), result.get("structuredContent")
        return ToolReply(content, structured, bool(result.get("isError")), lambda: self._output_schemas.get(name))

    @cached_property
    def _output_schemas(self) -> dict[str, Any]:
        """A listing that fails must not cost the reply of a call that has had its effect."""
        try:
            return {tool["name"]: tool.get("outputSchema") for tool in self.list_tools()}
        except (MCPToolError, MCPGatewayConnectionError):
            return {}

    def list_tools(self) -> list[dict[str, Any]]:
        tools: list[dict[str, Any]] = []
        params: dict[str, Any] = {}
        deadline = time.monotonic() + LIST_SECONDS
        try:
            while True:
                page = self._request("tools/list", params, _remaining(deadline))
                tools += page.get("tools", [])
                if not page.get("nextCursor"):
                    return tools
                params = {"cursor": page["nextCursor"]}
        except TimeoutError:
            raise MCPGatewayConnectionError(f"{self._who} did not list its tools within {LIST_SECONDS:g}s.") from None

    def _request(self, method: str, params: dict[str, Any], timeout: float) -> dict[str, Any]:
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": {**params, "_meta": ENVELOPE}}
        headers = {
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
            "MCP-Protocol-Version": PROTOCOL_VERSION,
            "Mcp-Method": method,
        }
        if "name" in params:
            headers["Mcp-Name"] = _header_value(params["name"])
        if self._token:
            headers["Authorization"] = f"Bearer {self._token}"
        status, answer = self._post(json.dumps(message).encode(), headers, timeout)
        result, error = answer.get("result"), answer.get("error")
        if status == HTTPStatus.OK and isinstance(result, dict):
            return result
        if isinstance(error, dict) and status not in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            reason = f"{params.get('name', method)} failed: {error.get('message')}"
            raise MCPToolError(clip(reason, MAX_MESSAGE_CHARACTERS), error.get("code", INTERNAL_ERROR))
        raise self._refusal(status, error)

    def _post(self, body: bytes, headers: dict[str, str], timeout: float) -> tuple[int, dict[str, Any]]:
        """The status and the JSON object sent with it. Hanging up is how a call is cancelled."""
        deadline = time.monotonic() + timeout
        try:
            with closing(self._connect(self._host, self._port, timeout=timeout)) as connection:
                connection.request("POST", self._path, body, headers)
                wire = connection.sock
                with connection.getresponse() as response:
                    text = _read(response, wire, deadline).decode(errors="surrogateescape")
                    return response.status, _answer(text, response.headers.get_content_type())
        except TimeoutError:
            raise
        except (OSError, http.client.HTTPException) as error:
            reason = clip(getattr(error, "strerror", None) or repr(error), 200)
            raise MCPGatewayConnectionError(f"{self._who} cannot be reached: {reason}. Is it running?") from None

    def _refusal(self, status: int, detail: object) -> MCPGatewayConnectionError:
        message = f"{self._who} answered HTTP {status}" + (
            f": {clip(str(detail), 300).rstrip('.')}." if detail else "."
        )
        if status == HTTPStatus.UNAUTHORIZED:
            message += " Put a valid token in FRACTA_GATEWAY_TOKEN."
        elif not detail and status < HTTPStatus.INTERNAL_SERVER_ERROR:
            message += " That is no MCP answer: check the URL."
        passing = status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.TOO_MANY_REQUESTS
        return MCPGatewayConnectionError(message, category="transient" if passing else "permanent")


def _remaining(deadline: float) -> float:
    seconds = deadline - time.monotonic()
    if seconds <= 0:
        raise TimeoutError
    return seconds


def _header_value(text: str) -> str:
    if _HEADER_SAFE.fullmatch(text):
        return text
    return f"=?base64?{base64.b64encode(text.encode(errors='replace')).decode()}?="


def _read(response: http.client.HTTPResponse, wire: socket.socket, deadline: float) -> bytearray:
    body = bytearray()
    while not response.isclosed():
        if len(body) + (response.length or 0) > MAX_REPLY_BYTES:
            raise reply_too_large("The gateway")
        wire.settimeout(_remaining(deadline))
        if not (chunk := response.read1(READ_BYTES)):
            break
        body += chunk
    if response.length:
        raise http.client.IncompleteRead(b"", response.length)
    return body


def _answer(text: str, content_type: str) -> dict[str, Any]:
    """The JSON object in a body. In an event stream it is the last event, after any notifications."""
    if content_type == "text/event-stream":
        events = re.findall(r"^data:(.*)", text, re.MULTILINE)
        text = events[-1] if events else ""
    try:
        answer = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return answer if isinstance(answer, dict) else {}
