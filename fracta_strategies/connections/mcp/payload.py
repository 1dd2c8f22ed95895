"""Decoding a tool's reply, whether the server put its value in text blocks or in `structuredContent`."""

import json
from typing import Any

from fracta_strategies.connections.mcp.call_errors import INTERNAL_ERROR, MAX_MESSAGE_CHARACTERS
from fracta_strategies.connections.mcp.tools import ToolReply
from fracta_strategies.errors import MCPToolError
from fracta_strategies.util.text import clip

NOT_JSON = object()
_NOT_WRAPPED = object()


def texts_of(reply: ToolReply) -> list[str]:
    """The text of each block that has some, embedded resources included."""
    holders = (block.get("resource", block) for block in reply.content)
    return [holder["text"] for holder in holders if "text" in holder]


def successful(tool: str, reply: ToolReply) -> ToolReply:
    """`reply`, unless it reports a failure: that is raised with the server's message."""
    if not reply.is_error:
        return reply
    reason = "\n".join(texts_of(reply)) or (json.dumps(reply.structured) if reply.structured else "it gave no reason")
    raise MCPToolError(clip(f"{tool} failed: {reason}", MAX_MESSAGE_CHARACTERS), INTERNAL_ERROR)


def value_of(reply: ToolReply) -> Any:
    """JSON from the text or else from `structuredContent`; failing both, the text; failing that, the blocks.

    Python's servers send a list as one block for each item and, if the tool is typed, also as `{"result": [...]}`.
    Where the reply leaves it open whether it is a list, the tool's schema decides.
    """
    value = _sent_value(reply)
    if isinstance(value, list) or not reply.output_schema:
        return value
    if isinstance(items := unwrapped(value), list):
        return items if _is_list_schema(reply.output_schema(), is_marked_only=True) else value
    if reply.structured is None and value is not None and _is_list_schema(reply.output_schema()):
        return [value]
    return value


def unwrapped(value: Any) -> Any:
    """The `x` of `{"result": x}`, in which Python's servers wrap a value that is not an object."""
    return value["result"] if isinstance(value, dict) and value.keys() == {"result"} else _NOT_WRAPPED


def _is_list_schema(schema: Any, is_marked_only: bool = False) -> bool:
    """An array, bare or wrapped in `result`. Only FastMCP's marker shows that `result` is a wrapper and not data."""
    match schema:
        case {"type": "array"}:
            return True
        case {"properties": {"result": {"type": "array"}, **others}} if not others:
            return not is_marked_only or bool(schema.get("x-fastmcp-wrap-result"))
    return False


def _sent_value(reply: ToolReply) -> Any:
    texts = texts_of(reply)
    text = "\n".join(texts)
    value = parsed(text)
    result = unwrapped(reply.structured)
    if (isinstance(result, list) and value != reply.structured) or (result is None and not reply.content):
        return result
    if isinstance(reply.structured, list):
        return reply.structured
    if value is not NOT_JSON:
        return value
    if reply.structured is not None and result != text:
        return reply.structured
    if len(texts) != len(reply.content):
        return list(reply.content)
    return text if len(texts) == 1 else _items(texts)


def _items(texts: list[str]) -> list[Any]:
    """One value a block. If any block is not JSON, a scalar such as `42` stays text too."""
    values = [parsed(text) for text in texts]
    if NOT_JSON not in values:
        return values
    return [value if isinstance(value, dict | list) else text for value, text in zip(values, texts, strict=True)]


def parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return NOT_JSON
