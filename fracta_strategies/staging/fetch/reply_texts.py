"""Finding the text that holds a reply's rows: in its content, in its `structuredContent`, or through an adapter."""

from collections.abc import Callable, Iterator
from typing import Any

from fracta_strategies.connections.mcp.payload import NOT_JSON, parsed, unwrapped
from fracta_strategies.connections.mcp.tools import ToolReply
from fracta_strategies.staging import exact_json
from fracta_strategies.staging.paths import MISSING, find
from fracta_strategies.util.text import clip


def adapted(name: str, adapter: Callable[[str], Any], text: str) -> Any:
    try:
        return adapter(text)
    except Exception as error:
        reason = error if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
        raise ValueError(f"{name} cannot read it: {clip(str(reason), 400)}") from error


def json_texts(reply: ToolReply, texts: list[str], text: str) -> Iterator[str]:
    """The text of each JSON document that could hold the reply's rows, the likeliest first."""
    yield text
    if (wrapped := wrapped_text(reply)) is not None:
        yield wrapped
        return
    # Python's MCP servers send a list as a block for each item, and so an empty list as none.
    is_list = len(reply.content) != 1 and len(texts) == len(reply.content) and NOT_JSON not in map(parsed, texts)
    if is_list and (reply.structured is None or (texts and find(reply.structured, "result") is not MISSING)):
        items = f"[{','.join(texts)}]"
        if reply.structured is None:
            yield items
        elif unwrapped(reply.structured) == parsed(items):
            yield f'{{"result":{items}}}'  # the same, with every digit
    if reply.structured is not None:
        yield json_text(reply.structured)


def wrapped_text(reply: ToolReply) -> str | None:
    """A tool that returns text has it as the only member of its `structuredContent`."""
    text = unwrapped(reply.structured)
    return text if isinstance(text, str) else None


def text_instead(reply: ToolReply) -> str:
    text = wrapped_text(reply)
    if text is None and (reply.content or reply.structured):
        raise ValueError("it holds no text")
    return text or ""


def json_text(document: Any) -> str:
    try:
        return exact_json.dumps(document)
    except (TypeError, RecursionError) as error:
        raise ValueError(f"a row is not JSON: {error}") from None
