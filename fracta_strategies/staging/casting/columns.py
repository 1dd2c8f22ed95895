"""A table's columns, each with the binding's options for reading it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import duckdb
from duckdb import DuckDBPyConnection
from duckdb.sqltypes import DuckDBPyType

from fracta_strategies.definition.binding import FieldMapping
from fracta_strategies.definition.contract import Column
from fracta_strategies.errors import InputError
from fracta_strategies.staging.casting import casts, times
from fracta_strategies.staging.plan import StagingPlan
from fracta_strategies.staging.reader import Reader
from fracta_strategies.util.sql import literal
from fracta_strategies.util.text import clip


@dataclass(frozen=True)
class ColumnSpec:
    name: str
    type: DuckDBPyType
    paths: tuple[str, ...]
    mapping: FieldMapping
    optional: bool
    rewrites: tuple[Callable[[Reader, str], str], ...] = ()
    """Each gives SQL for a text that the cast can read, from SQL for the source's. See `ambiguities`."""
    plan: StagingPlan | None = field(default=None, compare=False)
    """For `now` and the binding's year, where a time has none."""

    @property
    def is_converted(self) -> bool:
        """Whether the binding changes its values."""
        return bool(self.mapping.model_dump(exclude={"path"}, exclude_none=True))


def column_type(db: DuckDBPyConnection, table: str, column: str, name: str) -> DuckDBPyType:
    """Parsed by DuckDB, so that it is safe to write into SQL."""
    try:
        return db.sqltype(name)
    except duckdb.Error:
        message = f"Table {table}, column {column}: DuckDB does not know the type {clip(name, 80)!r}."
        raise InputError(message, table=table, column=column, code="unknown_type") from None


def column_specs(db: DuckDBPyConnection, plan: StagingPlan, columns: Mapping[str, Column]) -> list[ColumnSpec]:
    specs = []
    for name, column in columns.items():
        mapping = plan.binding.field_map.get(name) or FieldMapping()
        paths = (mapping.path,) if mapping.path else tuple(dict.fromkeys([name, *column.aliases]))
        if "%" in (mapping.format or "") and not mapping.year:
            mapping = mapping.model_copy(update={"year": plan.binding.year})
        kind = column_type(db, plan.name, name, column.type)
        specs.append(ColumnSpec(name, kind, paths, mapping, column.optional, plan=plan))
        if specs[-1].is_converted and (problem := _mapping_problem(db, specs[-1])):
            raise InputError(f"Table {plan.name}, field_map.{name}: {problem}", column=name, code="invalid_mapping")
    return specs


def _mapping_problem(db: DuckDBPyConnection, column: ColumnSpec) -> str | None:
    """An option that cannot take effect would otherwise be silently ignored."""
    mapping, kind = column.mapping, column.type
    while kind.id in ("list", "array"):
        kind = casts.members(kind)["child"]
    pattern = mapping.format if mapping.format not in (*times.NUMERIC_FORMATS, *casts.NUMBER_FORMATS) else None
    if pattern is not None and "%" not in pattern:
        known = ", ".join([*times.NUMERIC_FORMATS, *casts.NUMBER_FORMATS])
        return f"the format {clip(pattern, 80)!r} is not a strptime pattern such as %d/%m/%Y, or one of {known}."
    if mapping.format in casts.NUMBER_FORMATS and not casts.is_number(kind):
        return f"{mapping.format} is for numbers, but the column is a {column.type}."
    has_time_option = mapping.timezone or mapping.year or mapping.format not in (None, *casts.NUMBER_FORMATS)
    if has_time_option and kind.id not in casts.TIMES:
        return f"format, timezone and year are for times, but the column is a {column.type}."
    if pattern and not (mapping.year or times.has_year(pattern)):
        return f"the format {clip(pattern, 80)!r} has no year. Give one with year."
    meanings: dict[str, str] = {}
    for value, sources in (mapping.values or {}).items():
        for source in sources:
            if meanings.setdefault(source, value) != value:
                return f"values lists {source!r} under both {meanings[source]!r} and {value!r}."
    if mapping.timezone and _sql_error(db, f"timezone({literal(mapping.timezone)}, TIMESTAMP '2000-01-01')"):
        return f"the timezone {clip(mapping.timezone, 80)!r} is not known. Use a name such as Europe/Berlin."
    return _sql_error(db, f"try_strptime('', {literal(pattern)})") if pattern else None


def _sql_error(db: DuckDBPyConnection, expression: str) -> str | None:
    try:
        db.execute(f"SELECT CAST({expression} AS VARCHAR)").fetchall()
    except duckdb.Error as error:
        return clip(str(error).splitlines()[0].partition("Error: ")[2], 300)
    return None
