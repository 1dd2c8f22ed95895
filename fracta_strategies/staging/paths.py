"""Paths into JSON, such as `source.ip` and `hits.-1.sort`, for Python and for DuckDB alike.

Any dot may be part of a key. The longest key is tried first, so a literal `source.ip` wins over the nested field.
"""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, Final

MISSING: Final[Any] = object()

# The ways to read a path double with each dot. Past this many dots, only its first or its last key may hold some.
MAX_FREE_DOTS = 5
# Likewise for numbers, each of which may be an index or a key. Later ones are indexes.
MAX_FREE_NUMBERS = 3

_INDEX = re.compile(r"0|-?[1-9][0-9]{0,8}")

Step = str | int


def folded(name: str) -> str:
    """What headers and top-level keys are compared by."""
    return name.strip().lower()


@lru_cache(maxsize=4096)
def readings(path: str) -> tuple[tuple[Step, ...], ...]:
    """Each series of keys and indexes that the path may mean, in order of precedence."""
    return tuple(steps for keys in _splits(path.split(".")) for steps in _with_indexes(keys))


def first_keys(paths: Iterable[str]) -> set[str]:
    """The case-folded names that any of the paths may start with."""
    return {folded(first) for path in paths for first, *_ in readings(path) if isinstance(first, str)}


def find(document: Any, path: str) -> Any:
    """The value at the path, or MISSING."""
    found = (_follow(document, steps) for steps in readings(path))
    return next((value for value in found if value is not MISSING), MISSING)


def locate(document: Any, path: str) -> tuple[Step, ...] | None:
    """The reading of the path that `find` follows."""
    return next((steps for steps in readings(path) if _follow(document, steps) is not MISSING), None)


def json_path(steps: Sequence[Step]) -> str:
    return "$" + "".join(map(_json_step, steps))


def _json_step(step: Step) -> str:
    if isinstance(step, int):
        return f"[{step}]" if step >= 0 else f"[#{step}]"
    return '."' + step.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _splits(words: list[str]) -> Iterator[list[str]]:
    if len(words) > MAX_FREE_DOTS + 1:
        yield from ([".".join(words[:cut]), *words[cut:]] for cut in range(len(words), 1, -1))
        yield from ([*words[:cut], ".".join(words[cut:])] for cut in range(1, len(words)))
        return
    yield [".".join(words)]
    for cut in range(len(words) - 1, 0, -1):
        yield from ([".".join(words[:cut]), *rest] for rest in _splits(words[cut:]))


def _with_indexes(keys: list[str]) -> Iterator[tuple[Step, ...]]:
    choices: list[list[Step]] = []
    numbers = 0
    for key in keys:
        if _INDEX.fullmatch(key):
            numbers += 1
            choices.append([int(key), key] if numbers <= MAX_FREE_NUMBERS else [int(key)])
        else:
            choices.append([key])
    return itertools.product(*choices)


def _follow(value: Any, steps: Sequence[Step]) -> Any:
    for step in steps:
        if isinstance(step, str) and isinstance(value, dict):
            value = value.get(step, MISSING)
        elif isinstance(step, int) and isinstance(value, list | tuple) and -len(value) <= step < len(value):
            value = value[step]
        else:
            return MISSING
    return value
