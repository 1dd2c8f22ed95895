"""A part of a stored result. Following `next_offset` gives every item once."""

import re
from collections.abc import Sequence
from typing import Any

from fracta_platform.errors import NotFoundError
from fracta_strategies.host import clip, count_fitting, counted, listing, shorten

_FRAME_BYTES = 300  # For the members around the slice.
_MAX_PATH_CHARACTERS = 1000  # That are searched for the part of a wrong path that exists.


def slice_of(full: dict[str, Any], path: str, offset: int, limit: int | None, max_bytes: int) -> dict[str, Any]:
    """Items of a list, members of a mapping or characters of a text. A failed run or a load gives its object."""
    value = _at(full.get("result", full) if full["status"] == "complete" else full, path)
    if not isinstance(value, list | dict | str):
        return {"result": value}
    items: Sequence[Any] = list(value.items()) if isinstance(value, dict) else value
    room = max_bytes - _FRAME_BYTES
    wanted = items[offset : offset + min(limit or room, room)]
    taken = wanted[: max(count_fitting(wanted, room), 1)]  # always one, so that paging advances
    part = dict(taken) if isinstance(value, dict) else taken
    lengths: dict[str, int] = {}
    reply = {"result": shorten(part, room, lengths), "total": len(items), "offset": offset}
    if reply["result"] is not part:
        item = taken[0][0] if isinstance(value, dict) else offset
        inner = clip(f"{path}.{item}" if path else str(item), 100)
        reply |= {"result_truncated": True, "next": f"This one item is too large. Read it with path {inner!r}."}
    if offset + len(taken) < len(items):
        reply["next_offset"] = offset + len(taken)
    return reply


def _at(root: Any, path: str) -> Any:
    from fracta_strategies.host import MISSING, find

    if not path:
        return root
    if (found := find(root, path)) is not MISSING:
        return found
    parent, value = "", root
    for separator in re.finditer(r"(?<=.)[.\[]", path[:_MAX_PATH_CHARACTERS]):
        if (found := find(root, path[: separator.start()])) is not MISSING:
            parent, value = path[: separator.start()], found
    hint = f"{repr(clip(parent, 100)) if parent else 'It'} {_contents(value)}."
    raise NotFoundError(f"The result has nothing at {clip(path, 100)!r}.", code="unknown_path", hint=hint)


def _contents(value: Any) -> str:
    if isinstance(value, list):
        return f"is a list of {counted(len(value), 'item')}" + (f", from 0 to {len(value) - 1}" if value else "")
    return f"has: {listing(value)}" if isinstance(value, dict) else "is a single value, with nothing inside"
