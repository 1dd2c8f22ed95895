"""Text that a query reads as a time becomes UTC, as a staged time does.

DuckDB's cast of text to a type without a zone drops the offset. Its cast to TIMESTAMPTZ applies it, so such casts are
rewritten to go through that type.
"""

import re
from collections.abc import Iterator

from duckdb import DuckDBPyConnection

from fracta_strategies.execution.query_plan import Schemas, planned
from fracta_strategies.execution.statement import Node, Span, Statement, read_statement, span_of, walk

_WITHOUT_ZONE = re.compile(r"DATE|DATETIME|TIMESTAMP(_(S|SEC|MS|US|NS))?", re.IGNORECASE)
_ZONE = re.compile(r"\d:\d\d[\d:.]*\s*(?:[+-]|(?!(?:Z|UTC)\s*$)[A-Z])", re.IGNORECASE)
_MAY_HOLD_TIME = re.compile(r"date|timestamp|\d:\d\d", re.IGNORECASE)
_TEXT = re.compile("VARCHAR|VARIANT")
_NO_VALUE = "(NULL)"

OFFSET_DROPPED = (
    "Text is read as a time without a cast of its own, which drops any UTC offset in it. Cast the text itself, as in "
    "(text)::TIMESTAMP."
)


def with_offsets_applied(db: DuckDBPyConnection, statement: Statement, schemas: Schemas) -> tuple[Statement, bool]:
    """Also tells whether a cast is left that drops offsets. A statement with no such cast stays as it is."""
    kinds = [kind for schema in schemas.values() for kind in schema.values()]
    if not any(map(_MAY_HOLD_TIME.search, [statement.sql, *kinds])):
        return statement, False
    found = _casts_that_drop_offsets(db, statement, schemas)
    if found == {}:
        return statement, False
    # The plan has a repeated expression only once, as with GROUP BY. So every cast is rewritten, which does no harm.
    edits = [edit for cast in statement.of_type("OPERATOR_CAST") for edit in _written_cast(statement, cast)]
    for node in statement.of_type("COLUMN_REF", "VALUE_CONSTANT"):
        # As in ts > '2024-05-01 09:00+02'. The plan gives a cast that nobody wrote the location of its source.
        start, end = span_of(node)
        if found and _WITHOUT_ZONE.fullmatch(name := found.get((start, end), "")):
            edits += [((start, start), "CAST(CAST("), ((end, end), f" AS {_zoned(name)}) AS {name})")]
    replacements: dict[Span, str] = {}
    for span, text in edits:
        replacements[span] = replacements.get(span, "") + text
    rewritten = read_statement(db, statement.rewritten(replacements), schemas)
    return rewritten, bool(_casts_that_drop_offsets(db, rewritten, schemas))


def _casts_that_drop_offsets(db: DuckDBPyConnection, statement: Statement, schemas: Schemas) -> dict[Span, str] | None:
    """Their places in the statement, and their types. None if the statement has no plan."""
    params = sorted(span for spans in statement.params.values() for span in spans)
    plan = planned(db, statement.rewritten(dict.fromkeys(params, _NO_VALUE)), schemas)
    if plan.tree["error"]:
        return None
    found = {}
    for node in filter(_drops_offset, walk(plan.tree)):
        start = node["query_location"] - plan.start
        for param_start, param_end in params:
            start += param_end - param_start - len(_NO_VALUE) if param_start < start else 0
        found[start, start + node["query_location_length"]] = node["return_type"]["id"].replace("_SEC", "_S")
    return found


def _drops_offset(node: Node) -> bool:
    """Of a node in the plan."""
    if node.get("type") != "OPERATOR_CAST" or not _holds(node["return_type"], _WITHOUT_ZONE):
        return False
    [source] = node["children"]
    if source["type"] == "VALUE_CONSTANT":
        return bool(_ZONE.search(str(source["value"].get("value"))))
    return _holds(source["return_type"], _TEXT) and not _holds(source["return_type"], _WITHOUT_ZONE)


def _holds(kind: Node, types: re.Pattern[str]) -> bool:
    """Whether the type, or that of an item or a member within it, is one of `types`."""
    return any(types.fullmatch(str(node.get("id"))) for node in walk(kind))


def _written_cast(statement: Statement, cast: Node) -> Iterator[tuple[Span, str]]:
    item, brackets, source = cast["type_expr"], "", cast["child"]
    while item["type_name"] == "list" and item["children"]:
        item, brackets = item["children"][0], f"{brackets}[]"
    if not _WITHOUT_ZONE.fullmatch(name := item["type_name"]) or not cast["query_location_length"]:
        return
    if source["type"] == "VALUE_CONSTANT" and not _ZONE.search(source["literal"].get("text", "")):
        return
    (start, end), before_type = span_of(cast), (item["query_location"],) * 2
    zoned = _zoned(name) + brackets
    if not start <= item["query_location"] < end:  # date(...)
        if statement.sql.encode()[start : start + 4].lower() == b"date":
            yield (start, start + 4), "date("
            yield (end, end), f"::{zoned})"
    elif start == item["query_location"]:  # TIMESTAMP '...'
        yield span_of(item), f"CAST({zoned}"
        yield (end, end), f" AS {name})"
    elif statement.sql.encode().startswith(b"::", start):
        yield before_type, f"{zoned}::"
    else:
        yield (start, start), "CAST("
        yield before_type, f"{zoned}) AS "


def _zoned(name: str) -> str:
    return "TIMESTAMPTZ_NS" if name.upper() == "TIMESTAMP_NS" else "TIMESTAMPTZ"
