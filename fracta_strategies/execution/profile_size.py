"""Fitting a profile to a size, and saying what that left out."""

import json
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

from fracta_strategies.util.json_values import shorten
from fracta_strategies.util.text import clip

MAX_NAME_CHARACTERS = 120
# Members whose length the data decides, and which must leave room for the fields.
_CAPPED = ("source", "log_types", "time_span", "strategies", "receipt", "warnings")
_ALWAYS = ("rows", "partial", "fields")


def fitted(profile: dict[str, Any], skipped: Sequence[str], max_bytes: int | None) -> dict[str, Any]:
    """Fields lose their rarer values, then the emptiest fields keep only their names, and then those go too."""
    profile = {key: value for key, value in profile.items() if value or key in _ALWAYS}
    fields: list[dict[str, Any]] = profile["fields"]
    complete = profile | _left_out(skipped, len(skipped), [])
    if max_bytes is None or _size(complete) <= max_bytes:
        return complete
    head = {key: _capped(value, max_bytes // 10) if key in _CAPPED else value for key, value in profile.items()}
    cut = [key for key in head if head[key] != profile[key]]
    by_use = sorted(fields, key=lambda each: each["nulls"])

    def version(kept: int, values: int, named: int) -> dict[str, Any]:
        chosen = {each["name"] for each in by_use[:kept]}
        shown = [each | {"top": each["top"][:values]} for each in fields if each["name"] in chosen]
        others = [*(each["name"] for each in by_use[kept:]), *skipped]
        fewer_values = any(len(each["top"]) > values for each in by_use[:kept])
        return head | {"fields": shown} | _left_out(others, named, [*cut, *["top"] * fewer_values])

    def most(limit: int, size_with: Any, room: int) -> int:
        return max(0, bisect_right(range(limit + 1), room, key=size_with) - 1)

    names = len(fields) + len(skipped)
    values = next((count for count in (3, 2) if _size(version(len(fields), count, 0)) <= max_bytes), 1)
    for_names = min(max_bytes // 5, _size(version(0, values, names)) - _size(version(0, values, 0)))
    fits = _size(version(len(fields), values, 0)) <= max_bytes
    kept = len(fields) if fits else most(len(fields), lambda n: _size(version(n, values, 0)), max_bytes - for_names)
    return version(kept, values, most(names, lambda n: _size(version(kept, values, n)), max_bytes))


def _left_out(names: Sequence[str], named: int, shortened: Sequence[str]) -> dict[str, Any]:
    members = {
        "fields": len(names),
        "names": [clip(name, MAX_NAME_CHARACTERS) for name in names[:named]],
        "shortened": list(shortened),
    }
    return {"left_out": {key: value for key, value in members.items() if value}} if names or shortened else {}


def _capped(value: Any, max_bytes: int) -> Any:
    attempts = (shorten(value, max_bytes // ratio) for ratio in (1, 3))
    return next((each for each in attempts if _size(each) <= max_bytes), type(value)())


def _size(value: Any) -> int:
    """As the command line prints it, in ASCII, which is never shorter than UTF-8."""
    return len(json.dumps(value, separators=(",", ":")))
