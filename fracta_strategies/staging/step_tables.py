"""The columns that a step declares in `ctx.stage`. Values are checked as those of a contract's columns are."""

from collections.abc import Mapping, Sequence

from duckdb import DuckDBPyConnection
from duckdb.sqltypes import DuckDBPyType

from fracta_strategies.definition.binding import FieldMapping
from fracta_strategies.errors import InputError
from fracta_strategies.staging.casting import casts
from fracta_strategies.staging.casting.columns import column_type
from fracta_strategies.util.sql import identifier, let
from fracta_strategies.util.text import clip

Declared = dict[str, DuckDBPyType | None]
"""None where the rows decide the type."""


def declared_columns(db: DuckDBPyConnection, table: str, columns: Mapping[str, str] | Sequence[str]) -> Declared:
    if isinstance(columns, str) or not columns or not all(isinstance(name, str) for name in columns):
        raise InputError(f"Table {table}: columns must be a list of names, or a dict of names and types.", table=table)
    if not isinstance(columns, Mapping):
        return dict.fromkeys(columns)
    return {name: column_type(db, table, name, str(kind)) for name, kind in columns.items()}


def select_columns(db: DuckDBPyConnection, table: str, source: str, declared: Declared) -> str:
    """A query for `source`, which has the declared names in order, in the declared types."""
    selected = []
    for (name, target), kind in zip(declared.items(), db.table(source).types, strict=True):
        column = identifier(name)
        value = column if target is None else casts.widened(column, kind, target)
        if target is not None and value is None:
            text = let("text", casts.as_text(column, kind), casts.trimmed("text"))
            value = f"CAST({let('text', text, casts.checked('text', target, FieldMapping()))} AS {target})"
            query = f"SELECT {text} FROM {source} WHERE {text} IS NOT NULL AND {value} IS NULL LIMIT 1"
            if invalid := db.execute(query).fetchall():
                message = f"Table {table}, column {name}: {clip(invalid[0][0], 200)!r} does not fit the type {target}."
                raise InputError(message, table=table, column=name, code="invalid_value")
        selected.append(f"{value} AS {column}")
    return f"SELECT {', '.join(selected)} FROM {source}"
