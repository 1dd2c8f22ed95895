"""What a tool's reply says, whichever of its parts the server chose to say it in."""

import json
from typing import Any

from fracta_strategies.connections.call_errors import INTERNAL_ERROR, MAX_MESSAGE_CHARACTERS
from fracta_strategies.connections.tools import ToolReply
from fracta_strategies.errors import MCPToolError
from fracta_strategies.text import clip


def texts_of(reply: ToolReply) -> list[str]:
    """The text of each block that has some, embedded resources included."""
    holders = (block.get("resource", block) for block in reply.content)
    return [holder["text"] for holder in holders if "text" in holder]


def successful(tool: str, reply: ToolReply) -> ToolReply:
    """`reply`, unless it reports a failure: that is raised in the server's own words."""
    if not reply.is_error:
        return reply
    words = "\n".join(texts_of(reply)) or (json.dumps(reply.structured) if reply.structured else "it gave no reason")
    raise MCPToolError(clip(f"{tool} failed: {words}", MAX_MESSAGE_CHARACTERS), INTERNAL_ERROR)


def value_of(reply: ToolReply) -> Any:
    """JSON from the text or else from `structuredContent`; failing both, the text; failing that, the blocks."""
    texts = texts_of(reply)
    text = "\n".join(texts)
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        if reply.structured is not None and reply.structured != {"result": text}:
            return reply.structured
    return text if texts and len(texts) == len(reply.content) else list(reply.content)
