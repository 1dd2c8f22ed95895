"""A contract's columns together with what the binding says about reading each."""

from dataclasses import dataclass

import duckdb
from duckdb import DuckDBPyConnection
from duckdb.sqltypes import DuckDBPyType

from fracta_strategies.definition.binding import FieldMapping
from fracta_strategies.definition.contract import Column
from fracta_strategies.errors import InputError
from fracta_strategies.staging.casting import casts, times
from fracta_strategies.staging.job import StagingJob
from fracta_strategies.staging.reader import heads
from fracta_strategies.util.sql import literal
from fracta_strategies.util.text import clip


@dataclass(frozen=True)
class ColumnSpec:
    name: str
    type: DuckDBPyType
    paths: tuple[str, ...]
    mapping: FieldMapping
    optional: bool

    @property
    def is_converted(self) -> bool:
        """Whether the binding changes its values."""
        return bool(self.mapping.model_dump(exclude={"path"}, exclude_none=True))


def wanted_columns(job: StagingJob, columns: dict[str, Column]) -> list[ColumnSpec]:
    wanted = []
    for name, column in columns.items():
        mapping = job.binding.field_map.get(name) or FieldMapping()
        paths = (mapping.path,) if mapping.path else tuple(dict.fromkeys([name, *column.aliases]))
        wanted.append(ColumnSpec(name, job.db.sqltype(column.type), paths, mapping, column.optional))
        if wanted[-1].is_converted and (fault := _fault(job.db, wanted[-1])):
            raise InputError(f"Table {job.name}, field_map.{name}: {fault}", table=job.name, column=name)
    return wanted


def wanted_names(job: StagingJob) -> set[str]:
    """The folded headers or top-level keys that the table's columns may be read from."""
    mapped = {name: mapping.path for name, mapping in job.binding.field_map.items() if mapping.path}
    named = [path for name, each in job.table.columns.items() if name not in mapped for path in (name, *each.aliases)]
    return heads([*mapped.values(), *named])


def _fault(db: DuckDBPyConnection, column: ColumnSpec) -> str | None:
    """An option that cannot take effect would otherwise be ignored in silence."""
    mapping, kind = column.mapping, column.type
    while kind.id in ("list", "array"):
        kind = casts.members(kind)["child"]
    pattern = mapping.format if mapping.format not in (*times.EPOCH_DIGITS, "decimal_comma") else None
    if pattern is not None and "%" not in pattern:
        known = ", ".join(times.EPOCH_DIGITS)
        return f"the format {clip(pattern, 80)!r} is not a strptime pattern such as %d/%m/%Y, {known} or decimal_comma."
    if mapping.format == "decimal_comma" and not casts.is_number(kind):
        return f"decimal_comma is for numbers, but the column is a {column.type}."
    if kind.id not in casts.TIMES and (
        mapping.timezone or mapping.year or mapping.format not in (None, "decimal_comma")
    ):
        return f"format, timezone and year are for times, but the column is a {column.type}."
    if pattern and not (mapping.year or times.has_year(pattern)):
        return f"the format {clip(pattern, 80)!r} has no year. Give one with year."
    meanings: dict[str, str] = {}
    for value, sources in (mapping.values or {}).items():
        for source in sources:
            if meanings.setdefault(source, value) != value:
                return f"values lists {source!r} under both {meanings[source]!r} and {value!r}."
    if mapping.timezone and _refusal(db, f"timezone({literal(mapping.timezone)}, TIMESTAMP '2000-01-01')"):
        return f"the timezone {clip(mapping.timezone, 80)!r} is not known. Use a name such as Europe/Berlin."
    return _refusal(db, f"try_strptime('', {literal(pattern)})") if pattern else None


def _refusal(db: DuckDBPyConnection, expression: str) -> str | None:
    try:
        db.execute(f"SELECT CAST({expression} AS VARCHAR)").fetchall()
    except duckdb.Error as error:
        return clip(str(error).splitlines()[0].partition("Error: ")[2], 300)
    return None
