"""What DuckDB's planner makes of a statement, which tells the type of each expression. Nothing is run."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from fracta_strategies.execution.statement import Node
from fracta_strategies.util.sql import identifier

Schemas = Mapping[str, Mapping[str, str]]
"""Each table's columns, with their types."""


class QueryPlan(NamedTuple):
    tree: Node
    """Its `error` is true where the statement cannot be planned."""
    start: int
    """The byte at which the statement starts, in the text that the tree's locations refer to."""


def planned(db: DuckDBPyConnection, sql: str, schemas: Schemas) -> QueryPlan:
    """A plan that scans Parquet cannot be read back, so the planner is shown tables with no rows."""
    tables = ", ".join(f"{identifier(name)} AS ({_nulls(each)})" for name, each in schemas.items())
    before = f"WITH {tables} FROM (\n" if tables else "FROM (\n"
    [(plan,)] = db.execute("SELECT json_serialize_plan(?)", [f"{before}{sql}\n)"]).fetchall()
    try:
        return QueryPlan(json.loads(plan), len(before.encode()))
    except RecursionError:
        return QueryPlan({"error": True}, 0)


def _nulls(schema: Mapping[str, str]) -> str:
    return "SELECT " + ", ".join(f"CAST(NULL AS {kind}) AS {identifier(name)}" for name, kind in schema.items())
