"""First-party tools: checked arguments in, a bounded reply out.

A tool is listed to, and run for, only a caller whose role covers it. Whatever its handler returns or raises, the reply
is within the tool's size cap and says what was cut, and no traceback of ours reaches the caller.
"""

import inspect
import json
import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import mcp_types
from anyio import to_thread
from mcp.shared.dispatcher import ProgressFnT
from mcp_types import CallToolResult, TextContent, ToolAnnotations

from fracta_platform.auth.roles import Caller
from fracta_platform.config.roles import Role
from fracta_platform.errors import NotFoundError, PlatformError
from fracta_platform.server.arguments import Arguments
from fracta_strategies.errors import FractaError
from fracta_strategies.host import clip, jsonable, nearest, shorten

__all__ = ["Arguments", "Progress", "Tool", "ToolProvider", "Toolbox", "failure", "unknown_tool"]

logger = logging.getLogger(__name__)

MAX_REPLY_BYTES = 32768
"""About 8,000 tokens: room for an answer, and too little to flood a context."""
MAX_ERROR_CHARACTERS = 4000
MAX_NAME_CHARACTERS = 200
ERROR_META_KEY = "fracta/error"
CUT_NOTE_BYTES = 300
"""Reserved in a shortened reply for the note that says so."""

INSTRUCTIONS = (
    "Do not read rows to count, join or rank them. strategy_match finds a strategy, and strategy_run returns its "
    "small answer. If none fits, or for the rows behind a finding:\n"
    "1. Look: data_load reads a file, a source or a tool's pages once, and gives a dataset and its profile. "
    "data_list shows what there is.\n"
    "2. Ask: data_query runs DuckDB SQL on datasets, with $params.\n"
    "3. Keep: strategy_save turns that query into a strategy. For more than SQL, see help.\n"
    "receipt.partial means that rows are missing. Other servers' tools are named after their server; search_tool "
    "finds them."
)

Progress = ProgressFnT
"""Tells the client how far a call is: the amount done, the total and a message."""


class ToolProvider(Protocol):
    """What an MCP endpoint serves."""

    def list_tools(self, caller: Caller) -> list[mcp_types.Tool]: ...

    def input_schema(self, name: str) -> Mapping[str, Any] | None: ...

    async def call_tool(
        self, caller: Caller, name: str, arguments: dict[str, Any], progress: Progress | None = None
    ) -> CallToolResult: ...


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: type[Arguments]
    handler: Callable[[Caller, Any], Any]
    """Returns a JSON value, or raises FractaError. One that is not a coroutine function runs in a thread."""
    role: Role = Role.AGENT
    """The least role that may call it."""
    read_only: bool = False
    max_bytes: int = MAX_REPLY_BYTES

    @cached_property
    def definition(self) -> mcp_types.Tool:
        return mcp_types.Tool(
            name=self.name,
            description=inspect.cleandoc(self.description),
            input_schema=self.arguments.input_schema(),
            annotations=ToolAnnotations(read_only_hint=True) if self.read_only else None,
        )

    async def call(self, caller: Caller, arguments: Mapping[str, Any]) -> CallToolResult:
        try:
            caller.require(self.role, f"call {self.name}")
            checked = self.arguments.checked(arguments)
            if inspect.iscoroutinefunction(self.handler):
                return reply(await self.handler(caller, checked), self.max_bytes)
            return reply(await to_thread.run_sync(self.handler, caller, checked), self.max_bytes)
        except FractaError as error:
            return failure(error)
        except Exception as error:
            logger.exception("%s failed", self.name)
            return failure(PlatformError(f"{self.name} failed inside fracta ({type(error).__name__}). See the log."))


class Toolbox:
    """A fixed set of first-party tools."""

    def __init__(self, tools: Iterable[Tool]) -> None:
        self.by_name = {tool.name: tool for tool in tools}

    def list_tools(self, caller: Caller) -> list[mcp_types.Tool]:
        return [tool.definition for tool in self.by_name.values() if caller.role.covers(tool.role)]

    def input_schema(self, name: str) -> Mapping[str, Any] | None:
        return self.by_name[name].definition.input_schema if name in self.by_name else None

    async def call_tool(
        self, caller: Caller, name: str, arguments: dict[str, Any], progress: Progress | None = None
    ) -> CallToolResult:
        if name not in self.by_name:
            return unknown_tool(name, self.list_tools(caller))
        return await self.by_name[name].call(caller, arguments)


def reply(value: object, max_bytes: int) -> CallToolResult:
    """Text goes as it is; anything else as JSON, and an object as structured content too."""
    if isinstance(value, str):
        return CallToolResult(content=[TextContent(text=_text_within(value, max_bytes))])
    value = jsonable(value)
    text = _compact(value)
    if (size := len(text.encode())) > max_bytes:
        value = {
            "truncated": True,
            "note": f"The reply has {size} bytes and was shortened to fit {max_bytes}. Ask for less at a time.",
            "shortened": shorten(value, max_bytes - CUT_NOTE_BYTES),
        }
        text = _compact(value)
    structured = value if isinstance(value, dict) else None
    return CallToolResult(content=[TextContent(text=text)], structured_content=structured)


def failure(error: FractaError) -> CallToolResult:
    """A tool error, which the model gets to read. Many clients hide protocol errors from it.

    The code goes in `_meta`, because clients check structured content against the tool's output schema.
    """
    text = _encodable(clip(error.text("tool"), MAX_ERROR_CHARACTERS))
    return CallToolResult(
        content=[TextContent(text=text)], is_error=True, _meta={ERROR_META_KEY: {"code": error.stable_code}}
    )


def unknown_tool(name: str, listed: Iterable[mcp_types.Tool]) -> CallToolResult:
    name = clip(name, MAX_NAME_CHARACTERS)
    suggestion = nearest(name, [tool.name for tool in listed]).strip()
    return failure(NotFoundError(f"Unknown tool {name!r}.", code="unknown_tool", hint=suggestion))


def _text_within(text: str, max_bytes: int) -> str:
    encoded = text.encode(errors="replace")
    if len(encoded) <= max_bytes:
        return encoded.decode()
    kept = encoded[: max_bytes - CUT_NOTE_BYTES]
    return f"{kept.decode(errors='ignore')}\n[cut: {len(encoded) - len(kept)} of {len(encoded)} bytes are left out]"


def _compact(value: object) -> str:
    return _encodable(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()
