"""SQL that turns a source's value into a column's type, and gives NULL wherever that would change the value.

Every checked cast starts from text, so that a value reads the same from a CSV cell, a JSON member and a Parquet column.
"""

import re

from duckdb.sqltypes import DuckDBPyType

from fracta_strategies.definition.binding import FieldMapping
from fracta_strategies.staging import exact_json
from fracta_strategies.staging.casting import times
from fracta_strategies.staging.paths import json_path
from fracta_strategies.util.sql import identifier, let, literal, matches

_BITS = {"tinyint": 8, "smallint": 16, "integer": 32, "bigint": 64, "hugeint": 128}
_RANGES = {name: (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for name, bits in _BITS.items()} | {
    f"u{name}": (0, 2**bits - 1) for name, bits in _BITS.items()
}
_EXACT_UP_TO = {"float": 2**24, "double": 2**53}
_ZONED = "timestamp with time zone"
TIMES = ("timestamp", _ZONED, "timestamp_ns", "timestamp_ms", "timestamp_s", "date")
FRACTIONS = ("float", "double", "decimal")
NESTED = ("list", "array", "struct", "map", "union", "variant")

_INTEGER = r"[+-]?\d+|0[xX][0-9a-fA-F]+"
_DECIMAL = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_SHORT_SCIENTIFIC = r"[+-]?(\d(\.\d{0,15}0*)?|\d{1,8}\.\d{0,7}0*|\d{1,15})[eE][+-]?0*\d\d?"
_NOT_FINITE = r"(?i)[+-]?(nan|inf|infinity)"
_WITH_COMMA = r"[+-]?(\d*|\d{1,3}([. \x{a0}\x{202f}]\d{3})+)(,\d+)?([eE][+-]?\d+)?"
_WITH_POINT = r"[+-]?(\d*|\d{1,3}([,' \x{a0}\x{202f}]\d{3})+)(\.\d*)?([eE][+-]?\d+)?"
NUMBER_FORMATS = ("decimal_comma", "decimal_point")
POINT_OR_THOUSANDS = r"[+-]?[1-9]\d{0,2}\.000"
"""2.000 is two, or two thousand."""
_CLOCK = r"\d\d?:\d\d(:\d\d(\.\d+)?)?"
_PADDED = r"^[\s\pZ]+|[\s\pZ]+$"


def is_json(kind: DuckDBPyType) -> bool:
    return str(kind) == "JSON"


def is_text(kind: DuckDBPyType) -> bool:
    return kind.id == "varchar" and not is_json(kind)


def is_number(kind: DuckDBPyType) -> bool:
    return kind.id in _RANGES or kind.id in FRACTIONS


def is_integer(kind: DuckDBPyType) -> bool:
    return kind.id in _RANGES


def members(kind: DuckDBPyType) -> dict[str, DuckDBPyType]:
    """A struct's members, or a list's `child`."""
    return {name: child for name, child in kind.children if isinstance(child, DuckDBPyType)}


def as_text(value: str, kind: DuckDBPyType) -> str:
    if is_json(kind) or kind.id in NESTED:
        return exact_json.extract(f"CAST({value} AS JSON)", "'$'")
    if kind.id == "blob":
        return f"coalesce(try(decode({value})), CAST({value} AS VARCHAR))"
    return value if is_text(kind) else f"CAST({value} AS VARCHAR)"


def widened(value: str, kind: DuckDBPyType, target: DuckDBPyType) -> str | None:
    """The value as `target`, where every value of its type fits unchecked. Otherwise None."""
    if str(kind) == str(target):
        return value
    if is_text(target):
        return as_text(value, kind)
    if is_json(target):
        return None if is_text(kind) else f"to_json({value})"
    if kind.id in TIMES and target.id in ("timestamp", _ZONED):
        # A cast to or from a zoned time goes through the calendar, at many times the cost.
        maker = "make_timestamp" if target.id == "timestamp" else "make_timestamptz"
        return f"{maker}(epoch_us({value}))" if _ZONED in (kind.id, target.id) else f"CAST({value} AS TIMESTAMP)"
    fits = (kind.id, target.id) == ("float", "double") or kind.id == "null"
    if kind.id in _RANGES:
        exact = _EXACT_UP_TO.get(target.id, 0)
        least, most = _RANGES.get(target.id, (-exact, exact))
        fits = least <= _RANGES[kind.id][0] and _RANGES[kind.id][1] <= most
    return f"CAST({value} AS {target})" if fits else None


def trimmed(text: str) -> str:
    """Outside a text column, padding means nothing and a blank is NULL."""
    bare = f"nullif(regexp_replace({text}, {literal(_PADDED)}, '', 'g'), '')"
    unpadded = f"{text} >= '!' AND {text} < '~' AND ascii({text}[-1]) BETWEEN 33 AND 126"
    return f"CASE WHEN {unpadded} THEN {text} ELSE {bare} END"


def checked(text: str, target: DuckDBPyType, mapping: FieldMapping, depth: int = 0) -> str:
    """The text as `target`, or NULL. `text` is repeated in the result, so it should be a plain name."""
    if mapping.values is not None:
        cases = [
            f"WHEN trim({text}) IN ({', '.join(map(literal, sources))}) THEN {literal(value)}"
            for value, sources in mapping.values.items()
            if sources
        ]
        mapped = f"CASE {' '.join(cases)} END" if cases else "CAST(NULL AS VARCHAR)"
        return let("mapped", mapped, checked("mapped", target, mapping.model_copy(update={"values": None})))
    if mapping.format == "decimal_comma" and is_number(target):
        plain = f"replace(regexp_replace({text}, '[. \\pZ]', '', 'g'), ',', '.')"
        with_point = f"CASE WHEN {matches(text, _WITH_COMMA)} THEN {plain} END"
        return let("with_point", with_point, _scalar("with_point", target, point_is_decimal=True))
    if mapping.format == "decimal_point" and is_number(target):
        plain = f"CASE WHEN {matches(text, _WITH_POINT)} THEN regexp_replace({text}, '[,'' \\pZ]', '', 'g') END"
        return let("ungrouped", plain, _scalar("ungrouped", target, point_is_decimal=True))
    if target.id in NESTED:
        return _nested(text, target, mapping, depth)
    if target.id in TIMES:
        return _time(text, target, mapping)
    return _scalar(text, target)


def _scalar(text: str, target: DuckDBPyType, point_is_decimal: bool = False) -> str:
    cast = f"TRY_CAST({text} AS {target})"
    if is_json(target):
        return f"coalesce({cast}, to_json({text}))"
    if target.id in _RANGES:
        return _integer(text, target, point_is_decimal)
    if target.id in _EXACT_UP_TO:
        return _float(text, target)
    if target.id == "decimal":
        places = re.findall(r"\d+", str(target))[1]
        fitting = rf"[+-]?(\d+\.?|\d*\.\d{{0,{places}}}0*)"
        same = f"{matches(text, _DECIMAL)} AND {digits(text)} = {digits(f'CAST({cast} AS VARCHAR)')}"
        return f"CASE WHEN {matches(text, fitting)} AND {text} != '.' OR {same} THEN {cast} END"
    if target.id == "time":
        return f"CASE WHEN {matches(text, _CLOCK)} THEN {cast} END"
    if target.id == "blob":
        return f"coalesce({cast}, encode({text}))"
    return text if is_text(target) else cast


def digits(number: str) -> str:
    """The significant digits of a number's text."""
    return f"trim(regexp_replace({number}, '[eE].*|[^0-9]', '', 'g'), '0')"


def _integer(text: str, target: DuckDBPyType, point_is_decimal: bool) -> str:
    """`443.0` and `1e3` are integers, up to where a double may already have lost digits."""
    number = f"TRY_CAST({text} AS DOUBLE)"
    integral = rf"[+-]?\d+\.0*|{_SHORT_SCIENTIFIC}"
    ambiguous = "" if point_is_decimal else f"WHEN {matches(text, POINT_OR_THOUSANDS)} THEN NULL"
    return f"""CASE WHEN {matches(text, _INTEGER)} THEN TRY_CAST({text} AS {target}) {ambiguous}
        WHEN {matches(text, integral)} AND {number} = trunc({number}) AND abs({number}) < {2**53}
        THEN TRY_CAST({number} AS {target}) END"""


def _float(text: str, target: DuckDBPyType) -> str:
    """A fraction becomes the nearest that the type has, but an integer keeps its digits."""
    cast = f"TRY_CAST({text} AS {target})"
    same = f"TRY_CAST({cast} AS HUGEINT) = TRY_CAST({text} AS HUGEINT)"
    return f"""CASE WHEN {matches(text, "[+-]?[0-9]{8,}")} THEN CASE WHEN {same} THEN {cast} END
        WHEN {matches(text, _DECIMAL)} AND isfinite({cast}) OR {matches(text, _NOT_FINITE)} THEN {cast} END"""


def _time(text: str, target: DuckDBPyType, mapping: FieldMapping) -> str:
    moment = times.timestamp(text, mapping)
    if target.id == "timestamp":
        return moment
    if target.id == _ZONED:
        return f"make_timestamptz(epoch_us({moment}))"
    if target.id == "timestamp_ns":
        return f"try(make_timestamp_ns(epoch_us({moment}) * 1000 + {times.nanoseconds(text, mapping)}))"
    coarse = f"TRY_CAST(moment AS {target})"
    return let("moment", moment, f"CASE WHEN CAST({coarse} AS TIMESTAMP) = moment THEN {coarse} END")


def _nested(text: str, target: DuckDBPyType, mapping: FieldMapping, depth: int) -> str:
    """From JSON text, with each member checked as a column of its type would be."""
    document, item = f"TRY_CAST({text} AS JSON)", f"item{depth}"
    texts, built = f"texts{depth}", f"built{depth}"

    def member(kind: DuckDBPyType) -> str:
        return checked(item, kind, mapping, depth + 1)

    def extracted(path: str) -> str:
        return exact_json.extract(document, path, many=True)

    if target.id in ("list", "array"):
        # ECS and others write a list of one as the bare value.
        items = f"CASE WHEN json_type({document}) = 'ARRAY' THEN {extracted(literal('$[*]'))} ELSE [{text}] END"
        values = f"list_transform({texts}, lambda {item}: {member(members(target)['child'])})"
        complete = f"{text} IS NOT NULL AND list_count({built}) = list_count({texts})"
        return let(texts, items, let(built, values, f"CASE WHEN {complete} THEN TRY_CAST({built} AS {target}) END"))
    if target.id == "struct":
        kinds = members(target)
        paths = f"[{', '.join(literal(json_path([name])) for name in kinds)}]"
        packed, kept = [], [f"json_type({document}) = 'OBJECT'"]
        for place, (name, kind) in enumerate(kinds.items(), 1):
            found = f"{texts}[{place}]"
            value = found if is_text(kind) and not mapping.values else let(item, found, member(kind))
            packed.append(f"{identifier(name)} := {value}")
            kept.append(f"({found} IS NULL) = ({built}[{literal(name)}] IS NULL)")
        struct = let(built, f"struct_pack({', '.join(packed)})", f"CASE WHEN {' AND '.join(kept)} THEN {built} END")
        return let(texts, extracted(paths), struct)
    if target.id == "map":
        values = f"list_transform({texts}, lambda {item}: {member(members(target)['value'])})"
        complete = f"json_type({document}) = 'OBJECT' AND list_count({built}) = list_count({texts})"
        entries = f"try(CAST(map(json_keys({document}), {built}) AS {target}))"
        return let(texts, extracted(literal("$.*")), let(built, values, f"CASE WHEN {complete} THEN {entries} END"))
    return f"TRY_CAST(coalesce({document}, to_json({text})) AS {target})"
