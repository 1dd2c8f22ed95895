"""Property values between FalkorDB and JSON, exactly.

FalkorDB's client rounds floats to 15 digits and fails on a date outside the years 1 to 9999, so this reads the server's
replies itself. A property cannot be a map, so a map in JSON stands for a value that JSON lacks, such as
`{"date": "2024-01-02"}`.
"""

import math
import re
from datetime import UTC, datetime, timedelta
from typing import Any

from fracta_platform.errors import BadRequestError
from fracta_strategies.host import INT64, Graph, clip, cypher_name

# The type codes of FalkorDB's compact replies.
STRING, INTEGER, BOOLEAN, FLOAT, LIST, POINT, VECTOR, DATETIME, DATE, TIME, DURATION = 2, 3, 4, 5, 6, *range(11, 17)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DAY_SECONDS = 86_400
_CYCLE_YEARS, _CYCLE_SECONDS = 400, 146_097 * _DAY_SECONDS  # after which the calendar repeats
_MAX_EXACT_DAYS = 2**24  # FalkorDB reads each part of a duration as a 32-bit float
_DATE = re.compile(r"(?P<year>-?\d+)-(?P<month>\d\d)-(?P<day>\d\d)(T(?P<hour>\d\d):(?P<minute>\d\d):(?P<second>\d\d))?")
_CONSTRUCTORS = {
    "datetime": "localdatetime",
    "date": "date",
    "time": "localtime",
    "duration": "duration",
    "point": "point",
    "vector": "vecf32",
    "float": "toFloat",
}


class NestedTooDeepError(Exception):
    """A float lies in more lists than `float_parts` was asked to look into."""


def raw_query(graph: Graph, cypher: str, *, write: bool = False) -> list[Any]:
    """The first row, as `[type code, value]` cells. Bytes that are not UTF-8 pass both ways as surrogates."""
    command = "GRAPH.QUERY" if write else "GRAPH.RO_QUERY"
    arguments = (cypher.encode(errors="surrogateescape"), "--compact", "timeout", graph.timeout_ms)
    with graph.server() as server:
        reply = server.execute_command(command, graph.name, *arguments, NEVER_DECODE=True)
        if isinstance(reply[-1], Exception):
            raise reply[-1]
    return list(reply[1][0]) if len(reply) > 1 else []


def text(raw: bytes) -> str:
    return raw.decode(errors="surrogateescape")


def float_parts(value: str, depth: int) -> str:
    """Cypher that gives a float as an integer and a power of two, and does the same inside lists to a `depth`.

    The integer has about 56 bits, so it is exact even where the logarithm is off by one. Dividing in two steps keeps
    each divisor within a float's range. Filters pick the type, because FalkorDB evaluates every branch of a CASE.
    """
    parts = "[p IN [toInteger(log(abs(f)) / log(2)) - 56] | [toInteger(f / pow(2, p / 2) / pow(2, p - p / 2)), p]][0]"
    of_float = f"[f IN [{value}] WHERE typeOf(f) = 'Float' AND f <> 0 | {parts}][0]"
    if not depth:
        return of_float
    items, item = f"items{depth}", f"item{depth}"
    of_items = f"[{item} IN {items} | {float_parts(item, depth - 1)}]"
    return f"coalesce({of_float}, [{items} IN [{value}] WHERE typeOf({items}) = 'List' | {of_items}][0])"


def to_json(kind: int, raw: Any, parts: Any) -> Any:
    """A value of a reply. `parts` is what `float_parts` gave for it."""
    if kind == STRING:
        return text(raw)
    if kind == INTEGER:
        return raw
    if kind == FLOAT:
        return _exact_float(raw, parts)
    if kind == BOOLEAN:
        return raw == b"true"
    if kind == LIST:
        return [to_json(code, item, parts[place][1] if parts else None) for place, (code, item) in enumerate(raw)]
    if kind == POINT:  # of 32-bit floats, as a vector is, so the reply's digits are enough
        return {"point": {"latitude": float(raw[0]), "longitude": float(raw[1])}}
    if kind == VECTOR:
        return {"vector": [_json_float(float(item)) for item in raw]}
    if kind == DURATION:
        return {"duration": _iso_duration(raw)}
    if kind in (DATETIME, DATE, TIME):
        year, moment = _calendar(raw)
        day, time = f"{year:04}-{moment:%m-%d}", f"{moment:%H:%M:%S}"
        return {DATETIME: {"datetime": f"{day}T{time}"}, DATE: {"date": day}, TIME: {"time": time}}[kind]
    raise BadRequestError(f"The graph holds a type of value that this fracta does not know (code {kind}).")


def _exact_float(raw: bytes, parts: Any) -> Any:
    if raw.lstrip(b"-") in (b"0", b"inf", b"nan"):
        return _json_float(float(raw))
    if parts is None:
        raise NestedTooDeepError
    (_, integer), (_, power) = parts
    return math.ldexp(integer, power)


def _json_float(value: float) -> Any:
    return value if math.isfinite(value) else {"float": str(value)}


def _calendar(seconds: int) -> tuple[int, datetime]:
    """The year of a Unix time, and the same day and time in a year that Python can hold."""
    cycles, rest = divmod(seconds, _CYCLE_SECONDS)
    moment = _EPOCH + timedelta(seconds=rest)
    return moment.year + cycles * _CYCLE_YEARS, moment


def _iso_duration(seconds: int) -> str:
    """FalkorDB keeps seconds, and counts years and months from 1970."""
    days, rest = divmod(-seconds, _DAY_SECONDS)
    if seconds < 0 and days < _MAX_EXACT_DAYS:
        return f"P0Y0M{-days}DT0H0M{-rest}S"
    year, at = _calendar(seconds)
    return f"P{year - _EPOCH.year}Y{at.month - 1}M{at.day - 1}DT{at.hour}H{at.minute}M{at.second}S"


def needs_constructor(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(map(needs_constructor, value)))


def from_json(value: Any, at: str) -> tuple[Any, str]:
    """A parameter, and the Cypher that makes `value` of it once it is at `at`."""
    if not needs_constructor(value):
        return value, at
    if isinstance(value, list):
        parameters, items = zip(*(from_json(item, f"{at}[{place}]") for place, item in enumerate(value)), strict=True)
        return list(parameters), f"[{', '.join(items)}]"
    if len(value) != 1 or (kind := next(iter(value))) not in _CONSTRUCTORS:
        raise BadRequestError(f"A property cannot be the map {clip(repr(value), 80)}. Store it as text.")
    argument = value[kind]
    if kind == "vector":
        argument, at = from_json(argument, at)
    elif kind in ("date", "datetime") and (found := _DATE.fullmatch(str(argument))):
        year = int(found["year"])
        if not 1000 <= year <= 9999:  # FalkorDB parses no other year, but takes any as a number
            argument = {name: int(digits) for name, digits in found.groupdict().items() if digits}
    return argument, f"{_CONSTRUCTORS[kind]}({at})"


def literal(value: Any) -> str:
    """A parameter as Cypher. The client's own refuses an empty key, which a graph can have."""
    match value:
        case str() if "\0" not in value:
            return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
        case bool():
            return "true" if value else "false"
        case int() if value in INT64:
            return str(value)
        case float() if math.isfinite(value):
            return repr(value)
        case list():
            return f"[{','.join(map(literal, value))}]"
        case dict():
            return "{" + ",".join(f"{cypher_name(key, 'key')}:{literal(item)}" for key, item in value.items()) + "}"
        case None:
            return "null"
    raise BadRequestError(f"FalkorDB cannot store {clip(repr(value), 80)}: no NUL, and no number beyond 64 bits.")
