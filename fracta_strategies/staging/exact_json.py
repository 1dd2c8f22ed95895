"""JSON whose numbers keep the digits that they were written with.

DuckDB and Python both parse a fraction as a double. So a fraction that this would change goes through them as a marked
string, and the mark is taken off what comes out. A document with no such fraction is read the ordinary way.
"""

import json
import os
import re
from collections.abc import Mapping, Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any

from fracta_strategies.util.sql import let, literal

# Random, so that no string in the data can be mistaken for a marked number.
_MARK = f"#{os.urandom(8).hex()}#"
_MARKED = f'"{_MARK}([^"]*)"'
_FRACTION = r"-?\d+(?:\.\d+(?:[eE][+-]?\d+)?|[eE][+-]?\d+)"
_NESTED_FRACTION = rf"[:,\[]{_FRACTION}[,\]}}]"  # In an object or a list as DuckDB writes it, with no spaces.
# A double gives back 15 digits, and the 16 of epoch seconds with microseconds.
_TOO_LONG = "|".join(
    [
        *(rf"\d{{{digits}}}\.\d{{{16 - digits},}}" for digits in range(1, 15) if digits != 10),
        r"[1-3]\d{9}\.\d{7,}|[4-9]\d{9}\.\d{6,}|\d{15,}\.\d+",
    ]
)
_RESPELLED = r"\d+\.\d+0|0\.00000\d+|\d+(\.\d+)?[eE][+-]?\d+"
_AT_RISK = rf"(^|[:,\[])\s*-?({_TOO_LONG}|{_RESPELLED})\s*([,\]}}]|$)"


def at_risk(document: str) -> str:
    """SQL: whether parsing the JSON text may change a number. A string that looks like one is a false alarm."""
    return f"regexp_matches({document}, {literal(_AT_RISK)})"


def marked(document: str) -> str:
    """SQL: valid JSON text, with each fraction as a marked string."""
    # Once no quote is escaped, every other piece between quotes is outside the strings.
    pieces = rf"""string_split(replace(replace({document}, '\\', '\u005c'), '\"', '\u0022'), '"')"""
    quoted = rf"""regexp_replace(piece, {literal(_FRACTION)}, '"{_MARK}\0"', 'g')"""
    each = f"lambda piece, place: CASE WHEN place % 2 = 1 AND strlen(piece) > 2 THEN {quoted} ELSE piece END"
    return f"""array_to_string(list_transform({pieces}, {each}), '"')"""


def unmarked(text: str) -> str:
    """SQL: a value extracted from a `marked` document, as the source wrote it."""
    return rf"""regexp_replace({text}, '^{_MARK}|{_MARKED}', '\1', 'g')"""


def extract(document: str, path: str, *, many: bool = False, as_json: bool = False) -> str:
    """SQL: `json_extract_string`, or with `as_json` the text of `json_extract`, with every digit kept.

    `many` says that `path` is a list of paths or has a wildcard, and so gives a list.
    """
    exact = _extract_marked(document, path, many=many, as_json=as_json)
    rounded = extract_rounded(document, path, many=many, as_json=as_json)
    return f"CASE WHEN {at_risk(document)} THEN {exact} ELSE {rounded} END"


def holds_fraction(value: str) -> str:
    """SQL: whether a value from `extract_rounded` is or holds a fraction. A string that looks so is a false alarm."""
    is_nested = f"starts_with({value}, '{{') OR starts_with({value}, '[')"
    return f"""CASE WHEN {value} < ':' THEN regexp_full_match({value}, {literal(_FRACTION)})
        WHEN {is_nested} THEN regexp_matches({value}, {literal(_NESTED_FRACTION)}) END"""


def corrected(found: str, document: str, paths: str, keys: Sequence[str | int], *, as_json: bool) -> str:
    """SQL: the list from `extract_rounded` with every digit. `keys` holds the last step of each path.

    Searching a document with `at_risk` costs more than parsing it, so the values are looked at first. A fraction is
    right as it is if its key occurs once in the document, followed by the same text, which may be in quotes.
    """
    quoted = ", ".join(literal(json.dumps(key)) if isinstance(key, str) else "NULL::VARCHAR" for key in keys)
    endings = ("part || ','", "part || '}'", """'"' || part || '"'""")
    is_written = " OR ".join(f"starts_with(rest, {each})" for each in endings)
    same = f"len(around) = 2 AND {let('rest', 'ltrim(around[2], ' + literal(': ') + ')', is_written)}"
    confirmed = let("around", f"string_split({document}, [{quoted}][place])", same)
    mark = f"CASE WHEN part < ':' THEN CASE WHEN regexp_full_match(part, {literal(_FRACTION)}) THEN place END END"
    places = f"list_filter(list_transform({found}, lambda part, place: {mark}), lambda place: place IS NOT NULL)"
    unverified = f"list_filter({places}, lambda place: ({let('part', f'{found}[place]', confirmed)}) IS NOT TRUE)"
    # Most paths are NULL in most records, and most records have no fraction, so this is all that they cost.
    values = f"list_filter({found}, lambda part: part IS NOT NULL)"
    suspects = f"list_filter({values}, lambda part: {holds_fraction('part')})"
    # An object or a list cannot be confirmed. Its text sorts after any number's.
    is_doubtful = f"""CASE WHEN len(suspects) = 0 THEN false WHEN list_max(suspects) >= ':' THEN true
        ELSE len({unverified}) > 0 END"""
    # One condition, since DuckDB copies no list if all records take the same branch.
    may_have_changed = f"CASE WHEN {let('suspects', suspects, is_doubtful)} THEN {at_risk(document)} END"
    exact = _extract_marked(document, paths, many=True, as_json=as_json)
    return f"CASE WHEN {may_have_changed} THEN {exact} ELSE {found} END"


def extract_rounded(document: str, path: str, *, many: bool, as_json: bool) -> str:
    if as_json:
        return f"CAST(json_extract({document}, {path}) AS VARCHAR{'[]' if many else ''})"
    return f"json_extract_string({document}, {path})"


def _extract_marked(document: str, path: str, *, many: bool, as_json: bool) -> str:
    found = extract_rounded(marked(document), path, many=many, as_json=as_json)
    return f"list_transform({found}, lambda part: {unmarked('part')})" if many else unmarked(found)


class ExactNumber(Decimal):
    """A JSON number that a float would change. It prints as it was written."""

    text: str

    def __str__(self) -> str:
        return self.text


def parse_float(text: str) -> float | ExactNumber:
    """For the `parse_float` argument of Python's JSON parser."""
    if repr(number := float(text)) == text:
        return number
    try:
        exact = ExactNumber(text)
    except ArithmeticError:
        raise ValueError("a number's exponent is too large") from None
    exact.text = text
    return exact


def loads(text: str | bytes) -> Any:
    return _DECODER.decode(text) if isinstance(text, str) else json.loads(text, parse_float=parse_float)


def dumps(value: Any) -> str:
    """Compact JSON of a value to be staged. The numbers from `loads` are written as they were read."""
    text = _ENCODER.encode(value)
    return re.sub(_MARKED, r"\1", text) if _MARK in text else text


def _plain(value: Any) -> Any:
    """A value that JSON cannot hold, in a form that the casts read back. Bytes become the text of a BLOB literal."""
    if isinstance(value, ExactNumber):
        return f"{_MARK}{value.text}"
    if isinstance(value, Mapping):
        return dict(value)
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return f"{value // timedelta(microseconds=1)} microseconds"
    if isinstance(value, bytes):
        return "".join(chr(byte) if 32 < byte < 127 and byte not in b"\\\"'" else f"\\x{byte:02X}" for byte in value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, Decimal):
        return f"{value:f}"
    if hasattr(value, "tolist"):
        return value.tolist()
    if type(value).__module__.partition(".")[0] in ("uuid", "ipaddress", "pathlib"):
        return str(value)
    raise TypeError(f"it holds a {type(value).__name__}")


_DECODER = json.JSONDecoder(parse_float=parse_float)  # Making one costs as much as parsing a small record.
_ENCODER = json.JSONEncoder(separators=(",", ":"), default=_plain)
