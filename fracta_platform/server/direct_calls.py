"""A well-formed `tools/call` that asks for no progress, read and answered without the mcp library's transport.

Nearly every request is one, and the transport's tasks and streams cost more than all else that the gateway does for
it. The checks and the shape of the answer are still the library's own. A request that fails a check goes to the
transport, which reports the error.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pydantic_core
from mcp.shared.inbound import (
    InboundModernRoute,
    classify_inbound_request,
    find_duplicated_routing_header,
    validate_mcp_param_headers,
)
from mcp_types import SERVER_INFO_META_KEY, CallToolResult, ErrorData, RequestId
from mcp_types.methods import serialize_server_result, validate_client_request
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from starlette.datastructures import Headers

VERSION_HEADER = "mcp-protocol-version"

_METHOD = "tools/call"
_JSON = "application/json"


@dataclass(frozen=True)
class DirectCall:
    version: str
    id: RequestId
    name: str
    arguments: dict[str, Any]

    def agrees_with(self, headers: Headers, schema: Mapping[str, Any] | None) -> bool:
        """Since 2026, a tool's schema may ask for some arguments to be repeated in headers."""
        if schema is None or self.version not in MODERN_PROTOCOL_VERSIONS:
            return True
        return validate_mcp_param_headers(schema, self.arguments, headers) is None

    def answer(self, outcome: CallToolResult | ErrorData, server_info: Mapping[str, str]) -> bytes:
        dumped = outcome.model_dump(by_alias=True, mode="json", exclude_none=True)
        if isinstance(outcome, ErrorData):
            return json_bytes({"jsonrpc": "2.0", "id": self.id, "error": dumped})
        result = serialize_server_result(_METHOD, self.version, dumped)
        if self.version in MODERN_PROTOCOL_VERSIONS:
            result["_meta"] = {**result.get("_meta", {}), SERVER_INFO_META_KEY: server_info}
        return json_bytes({"jsonrpc": "2.0", "id": self.id, "result": result})


def direct_call(headers: Headers, body: bytes) -> DirectCall | None:
    """The call that a POST holds, if it can skip the transport."""
    if _JSON not in headers.get("accept", "") or headers.get("content-type", "").partition(";")[0] != _JSON:
        return None
    version = headers.get(VERSION_HEADER, "")
    try:
        message = pydantic_core.from_json(body)
        if (message["jsonrpc"], message["method"]) != ("2.0", _METHOD) or type(message["id"]) not in (int, str):
            return None
        params = message["params"]
        validate_client_request(_METHOD, version, params)
    except (ValueError, KeyError, TypeError):
        return None
    if params.keys() - {"name", "arguments", "_meta"} or "progressToken" in (params.get("_meta") or {}):
        return None
    if version in MODERN_PROTOCOL_VERSIONS and (
        find_duplicated_routing_header(headers.items())
        or not isinstance(classify_inbound_request(message, headers=headers), InboundModernRoute)
    ):
        return None
    return DirectCall(version, message["id"], params["name"], params.get("arguments") or {})


def json_bytes(value: object) -> bytes:
    """A lone surrogate, which a truncated log line may hold, is written as an escape."""
    try:
        return pydantic_core.to_json(value)
    except pydantic_core.PydanticSerializationError:
        return json.dumps(value, separators=(",", ":")).encode()
