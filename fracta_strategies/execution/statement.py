"""One read-only SQL statement, as DuckDB's own parser reads it: what it may do, and which names it mentions."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import duckdb
from duckdb import DuckDBPyConnection

from fracta_strategies.errors import Hint, UsageError
from fracta_strategies.util.text import clip, listing, nearest

MAX_SQL_BYTES = 256 * 1024

Node = dict[str, Any]
Span = tuple[int, int]
"""Where something starts and ends in the statement, in bytes."""

_READING_NODES = {"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE"}
# The others read files, run SQL that is given as text, or change settings.
_TABLE_FUNCTIONS = (
    *("generate_series", "json_each", "json_tree", "range", "repeat", "repeat_row", "unnest"),
    *("duckdb_functions", "duckdb_keywords", "pg_timezone_names"),
)
_GIVE_TABLE = Hint(
    cli="Give a file with --table NAME=PATH, and write FROM NAME.",
    python="Give a file with tables={NAME: PATH}, and write FROM NAME.",
    tool="Give it in tables, and write FROM NAME.",
)


class Reference(NamedTuple):
    """A name that may be a column, or a field inside one."""

    path: str
    qualifier: str = ""
    """The table or alias before it."""
    span: Span | None = None
    """Set where the path has dots and no quotes, so that SQL would take it for a member of a struct."""


@dataclass(frozen=True)
class Statement:
    sql: str
    tree: Node

    @cached_property
    def nodes(self) -> list[Node]:
        return list(walk(self.tree))

    def of_type(self, *types: str) -> list[Node]:
        return [node for node in self.nodes if node.get("type") in types]

    @cached_property
    def tables(self) -> set[str]:
        """The names after FROM and JOIN, in lower case."""
        return {node["table_name"].lower() for node in self.of_type("BASE_TABLE")}

    @cached_property
    def ctes(self) -> set[str]:
        return {each["key"].lower() for node in self.nodes if "cte_map" in node for each in node["cte_map"]["map"]}

    @cached_property
    def aliases(self) -> set[str]:
        """The names that the statement gives to its own expressions, in lower case."""
        return {node["alias"].lower() for node in self.nodes if "class" in node and node.get("alias")}

    @cached_property
    def params(self) -> dict[str, list[Span]]:
        """Where each `$name` stands, by its first spelling."""
        found: dict[str, list[Span]] = {}
        for node in sorted(self.of_type("VALUE_PARAMETER"), key=lambda each: each["query_location"]):
            name = next((each for each in found if each.lower() == node["identifier"].lower()), node["identifier"])
            end = span_of(node)[1]
            span = (self.sql.encode().rfind(b"$", 0, end), end)
            found[name] = list(dict.fromkeys([*found.get(name, ()), span]))
        return found

    @cached_property
    def _relations(self) -> dict[str, set[str]]:
        """The tables that each qualifier may stand for. Those of a subquery or a CTE may be any."""
        found: dict[str, set[str]] = {}
        for node in self.of_type("BASE_TABLE", "SUBQUERY", "TABLE_FUNCTION", "PIVOT"):
            table = node.get("table_name", "").lower()
            if "class" not in node and (name := node["alias"].lower() or table):
                found.setdefault(name, set()).update({table} if table and table not in self.ctes else self.tables)
        return found

    def references(self, table: str) -> list[Reference]:
        """Every name that may be a field of the table."""
        found: list[Reference] = []
        for node in self.nodes:
            if node.get("type") == "COLUMN_REF":
                found += self.readings(node["column_names"], table, span_of(node))
            elif node.get("type") == "FUNCTION":  # As in name.lower()
                found += self.readings(node["qualified_name"]["path"][:-1], table)
            elif node.get("type") == "STAR" and node["relation_name"].lower() not in ("", *self._relations):
                found.append(Reference(node["relation_name"]))
            found += map(Reference, node.get("using_columns", ()))
        return found

    def readings(self, names: list[str], table: str, span: Span | None = None) -> Iterator[Reference]:
        """In `event.code`, the first name may be a table or the start of a path. A table comes first."""
        owners = self._relations.get(names[0].lower()) if len(names) > 1 else None
        if owners and table.lower() in owners:
            yield Reference(".".join(names[1:]), names[0], span if len(names) > 2 else None)
        if names:
            yield Reference(".".join(names), "", span if len(names) > 1 else None)

    def reads_all_of(self, table: str) -> bool:
        """Whether the answer depends on columns that the statement does not name."""
        wanted = table.lower()
        if any(wanted in _base_tables(node["source"]) for node in self.of_type("PIVOT")):
            return True
        for select in self.of_type("SELECT_NODE"):
            own = list(walk(select, into_selects=False))
            uses = [node for node in own if node.get("type") == "BASE_TABLE" and node["table_name"].lower() == wanted]
            names = {(node["alias"] or wanted).lower() for node in uses}
            if uses and any(_takes_whole_rows(node, names) for node in own):
                return True
        return False

    def rewritten(self, replacements: Mapping[Span, str]) -> str:
        text = self.sql.encode()
        for (start, end), new in sorted(replacements.items(), reverse=True):
            text = text[:start] + new.encode() + text[end:]
        return text.decode()


def read_statement(db: DuckDBPyConnection, sql: str, tables: Collection[str]) -> Statement:
    """Raises UsageError unless the text is one statement that only reads `tables`. Nothing is run."""
    if len(sql.encode(errors="replace")) > MAX_SQL_BYTES or re.search("[\0\ud800-\udfff]", sql):
        raise UsageError(f"The SQL must be valid text of at most {MAX_SQL_BYTES >> 10} KB.", code="invalid_sql")
    try:
        kinds = [each.type.name for each in db.extract_statements(sql)]
    except duckdb.Error as error:
        raise UsageError(str(error), code="invalid_sql") from None
    if len(kinds) != 1:
        raise UsageError(f"A query is one statement, and this is {len(kinds)}.", code="invalid_sql")
    sql = _without_semicolons(sql).strip()
    [(text,)] = db.execute("SELECT json_serialize_sql(?)", [sql]).fetchall()
    try:
        tree = json.loads(text)
    except RecursionError:
        raise UsageError("The SQL is nested too deeply.", code="invalid_sql") from None
    statement = Statement(sql, tree)
    types = {kind for node in statement.nodes if isinstance(kind := node.get("type"), str) and kind.endswith("_NODE")}
    if tree["error"] or kinds != ["SELECT"] or types - _READING_NODES:
        hint = "List the values of a PIVOT, as in ON status IN (200, 404)." if re.search(r"(?i)\bpivot", sql) else ""
        message = "A query only reads: it starts with SELECT, FROM, WITH, DESCRIBE or SUMMARIZE, and changes nothing."
        raise UsageError(message, code="sql_not_allowed", hint=hint)
    _check_sources(statement, tables)
    if any(name.isdigit() for name in statement.params):
        raise UsageError("Params have names: write $name in place of ? or $1.", code="invalid_sql")
    return statement


def walk(tree: Any, *, into_selects: bool = True) -> Iterator[Node]:
    """Every mapping in the tree, from the top down."""
    waiting = [tree]
    while waiting:
        item = waiting.pop()
        if isinstance(item, list):
            waiting += reversed(item)
        elif isinstance(item, dict) and (into_selects or item is tree or item.get("type") != "SELECT_NODE"):
            yield item
            waiting += reversed(item.values())


def span_of(node: Node) -> Span:
    return node["query_location"], node["query_location"] + node["query_location_length"]


def _without_semicolons(sql: str) -> str:
    text = bytearray(sql.encode())
    for position, kind in duckdb.tokenize(sql):
        if kind == duckdb.token_type.operator and text[position : position + 1] == b";":
            text[position : position + 1] = b" "
    return text.decode()


def _check_sources(statement: Statement, tables: Collection[str]) -> None:
    for node in statement.of_type("TABLE_FUNCTION"):
        if (name := node["function"].get("function_name", "")).lower() not in _TABLE_FUNCTIONS:
            message = f"A query reads only its own tables, so it cannot call {clip(name, 80)}()."
            raise UsageError(message, code="sql_not_allowed", hint=_GIVE_TABLE)
    known = {name.lower() for name in tables} | statement.ctes
    for node in statement.of_type("BASE_TABLE"):
        if (name := ".".join(node["qualified_name"]["path"])).lower() not in known:
            message = f"The query has no table {clip(name, 140)!r}.{nearest(name, tables)}"
            raise UsageError(f"{message} Its tables are: {listing(tables)}.", code="unknown_table", hint=_GIVE_TABLE)


def _base_tables(tree: Node) -> set[str]:
    return {node["table_name"].lower() for node in walk(tree, into_selects=False) if node.get("type") == "BASE_TABLE"}


def _takes_whole_rows(node: Node, names: Collection[str]) -> bool:
    """`names` are what the statement calls the table."""
    match node.get("type"):
        case "STAR":
            return node["relation_name"].lower() in ("", *names)
        case "COLUMN_REF":
            return len(node["column_names"]) == 1 and node["column_names"][0].lower() in names
        case "JOIN":
            return bool(node["ref_type"] == "NATURAL")
        case "BASE_TABLE":
            return bool(node["column_name_alias"])
    return node.get("type") == "POSITIONAL_REFERENCE"
