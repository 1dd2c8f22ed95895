"""A param's value as its declared type. A conversion that would lose information raises ValueError."""

import json
import math
import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from typing import Any, Literal

from fracta_strategies.util.duration import parse_duration

ParamType = Literal["str", "int", "float", "bool", "list", "datetime"]

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_INTEGER = re.compile(r"([-+]?[0-9]{1,100})(?:\.0*)?")
_MAX_EXACT_FLOAT = 2**53


def convert(value: object, kind: ParamType, now: datetime) -> Any:
    return to_datetime(value, now) if kind == "datetime" else _CONVERTERS[kind](value)


def to_datetime(value: object, now: datetime) -> datetime:
    """In UTC. A time without a zone is read as UTC."""
    text = value.isoformat() if isinstance(value, date) else value.strip() if isinstance(value, str) else ""
    try:
        if text == "now":
            return now
        if offset := re.fullmatch(r"(?:now)?([-+])(.+)", text):
            return now + timedelta(seconds=parse_duration(offset[2])) * int(f"{offset[1]}1")
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ValueError("expected a time: ISO 8601, now, or an offset such as -24h") from None


def _to_str(value: object) -> str:
    if isinstance(value, int):
        return json.dumps(value)
    if isinstance(value, str):
        return value
    raise ValueError("expected text in quotes" if isinstance(value, float) else "expected text")


def _to_int(value: object) -> int:
    if isinstance(value, int) and not isinstance(value, bool):
        return value
    if isinstance(value, float) and value.is_integer() and abs(value) <= _MAX_EXACT_FLOAT:
        return int(value)
    if isinstance(value, str) and (digits := _INTEGER.fullmatch(value.strip())):
        return int(digits[1])
    raise ValueError("expected a whole number")


def _to_float(value: object) -> float:
    try:
        number = float(value) if isinstance(value, int | float | str) and not isinstance(value, bool) else math.nan
    except (ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise ValueError("expected a number")
    if not isinstance(value, float) and (digits := _INTEGER.fullmatch(str(value).strip())) and int(digits[1]) != number:
        raise ValueError("expected a number that a float holds exactly")
    return number


def _to_bool(value: object) -> bool:
    if isinstance(value, int | str) and (word := str(value).strip().lower()) in _BOOLEANS:
        return _BOOLEANS[word]
    raise ValueError("expected true or false")


def _to_list(value: object) -> list[Any]:
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, int):
        return [value]
    if not isinstance(value, str):
        raise ValueError("expected a list")
    if not value.lstrip().startswith("["):
        return [item.strip() for item in value.split(",") if item.strip()]
    try:
        return list(json.loads(value))
    except (ValueError, RecursionError):
        raise ValueError("expected a JSON array, or comma-separated text that does not start with [") from None


_CONVERTERS: dict[str, Callable[[object], Any]] = {
    "str": _to_str,
    "int": _to_int,
    "float": _to_float,
    "bool": _to_bool,
    "list": _to_list,
}
