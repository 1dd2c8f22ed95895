"""Converting Python values to strict JSON, and fitting JSON to a size."""

import dataclasses
import json
import math
import numbers
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from itertools import accumulate, takewhile
from typing import Any

from pydantic import BaseModel

from fracta_strategies.util.text import clip

_PLAIN_TYPES = frozenset({str, int, bool, type(None)})
_SHORTEST_TEXT = 60  # when shortening, texts stop shrinking here, so that names and addresses stay intact
_TEXT_PER_ITEM = 40


def jsonable(value: Any) -> Any:
    """Times become ISO 8601, durations seconds, sets sorted lists, NaN null, and tables lists of dicts.

    Raises TypeError for a value that has no repeatable form, and for keys that would become one.
    """
    if type(value) in _PLAIN_TYPES:
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, (list, tuple)):  # Writing a union here would build it for every value.
        return [jsonable(item) for item in value]
    if isinstance(value, (dict, Mapping)):
        members = {key if type(key) is str else _key(key): jsonable(item) for key, item in value.items()}
        if len(members) < len(value):
            raise TypeError("a dict has keys that are the same once they are text, such as 1 and '1'")
        return members
    if isinstance(value, set | frozenset):
        return sorted(map(jsonable, value), key=_rank)
    return jsonable(_simpler(value))


def records(names: list[str], rows: Iterable[Iterable[Any]]) -> list[dict[str, Any]]:
    """Rows as dicts. Two columns of one name are an error, since one would hide the other."""
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise TypeError(f"two columns are named {twice!r}: give one another name with AS")
    return [dict(zip(names, row, strict=True)) for row in rows]


def size_of(value: Any) -> int:
    """The bytes of a JSON value, written compactly."""
    return len(json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace"))


def count_fitting(items: Iterable[Any], max_bytes: int) -> int:
    """How many of the first items of a list, or characters of a text, fit in `max_bytes` of JSON."""
    overhead = -2 if isinstance(items, str) else 1  # a character has no quotes of its own; an item has a comma
    totals = accumulate(size_of(item) + overhead for item in items)
    return sum(1 for _ in takewhile(lambda total: total + 2 <= max_bytes, totals))


def shorten(value: Any, max_bytes: int, lengths: dict[str, int] | None = None) -> Any:
    """A JSON value within `max_bytes`, with every list and mapping cut to the longest common length that fits.

    `lengths` receives the true length of each that was cut, by its dotted path. A cut text says so itself.
    """
    if size_of(value) <= max_bytes:
        return value
    low, high = 0, max_bytes
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if _fits(value, middle, max_bytes) else (low, middle - 1)
    return _cut(value, low, "", {} if lengths is None else lengths)


def _fits(value: Any, items: int, max_bytes: int) -> bool:
    lengths: dict[str, int] = {}
    cut = _cut(value, items, "", lengths)
    return size_of(cut) + size_of(lengths) <= max_bytes


def _cut(value: Any, items: int, path: str, lengths: dict[str, int]) -> Any:
    if isinstance(value, str):
        return clip(value, _SHORTEST_TEXT + items * _TEXT_PER_ITEM)
    if not isinstance(value, list | dict):
        return value
    # A mapping is usually a record, whose members matter more than a list's last items.
    keep = items if isinstance(value, list) else items * 8
    if len(value) > keep:
        lengths[path] = len(value)
    prefix = f"{path}." if path else ""
    if isinstance(value, list):
        return [_cut(item, items, f"{prefix}{index}", lengths) for index, item in enumerate(value[:keep])]
    return {key: _cut(value[key], items, f"{prefix}{key}", lengths) for key, _ in zip(value, range(keep), strict=False)}


def _simpler(value: Any) -> Any:
    """An equivalent value of a type that is closer to JSON."""
    library = type(value).__module__.partition(".")[0].lstrip("_")
    if type(value).__name__ in ("NaTType", "NAType"):
        return None
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, date | time | timedelta):
        return _from_time(value)
    if library in ("duckdb", "pyarrow", "pandas", "polars", "numpy"):
        return _from_table(value)
    if isinstance(value, Decimal | numbers.Real):
        return _from_number(value)
    if isinstance(value, bytes | bytearray):
        return bytes(value).decode(errors="backslashreplace")
    if isinstance(value, str) or library in ("uuid", "ipaddress", "pathlib"):
        return str.__str__(str(value))
    return _from_object(value, library)


def _from_time(value: date | time | timedelta) -> str | float:
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, datetime):
        return (value.astimezone(UTC) if value.tzinfo else value).replace(tzinfo=None).isoformat() + "Z"
    return value.isoformat()


def _from_number(value: Any) -> int | float | str:
    """A decimal with more digits than a float holds becomes text, which no JSON parser will round."""
    if math.isfinite(value) and value == int(value):
        return int(value)
    if isinstance(value, Decimal) and value.is_finite() and Decimal(repr(float(value))) != value:
        return f"{value:f}"
    return float(value)


def _from_table(value: Any) -> Any:
    if hasattr(value, "fetchall"):
        return records([column[0] for column in value.description or ()], value.fetchall())
    if hasattr(value, "column_names"):
        return records(value.column_names, zip(*(column.to_pylist() for column in value.columns), strict=True))
    if hasattr(value, "itertuples"):
        frame = value.reset_index() if any(value.index.names) else value
        return records(list(frame.columns), frame.itertuples(index=False, name=None))
    if getattr(getattr(value, "dtype", None), "kind", None) in ("M", "m") and hasattr(value, "tobytes"):
        value = value.astype(f"{value.dtype.kind}8[us]")  # NumPy gives nanoseconds as bare integers
    if hasattr(value, "index") and any(getattr(value.index, "names", ())):
        return value.to_dict()
    for method in ("to_dicts", "to_pylist", "to_list", "tolist", "as_py", "read_all"):
        if hasattr(value, method):
            return getattr(value, method)()
    raise TypeError(f"a {type(value).__name__} has no JSON form")


def _from_object(value: Any, library: str) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if library == "falkordb" and hasattr(value, "properties"):
        return value.properties
    if isinstance(value, Iterable):
        return list(value)
    raise TypeError(f"a {type(value).__name__} has no JSON form")


def _key(key: Any) -> str:
    plain = jsonable(key)
    return plain if isinstance(plain, str) else json.dumps(plain)


def _rank(value: Any) -> tuple[int, Any]:
    """A total order over JSON values: numbers, then texts, then the rest."""
    if isinstance(value, int | float):
        return 0, value
    return (1, value) if isinstance(value, str) else (2, json.dumps(value, sort_keys=True))
