"""A table's columns and a few of its rows, taken from a file."""

import re
from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from duckdb import DuckDBPyConnection

from fracta_strategies.definition.contract import Column
from fracta_strategies.errors import InputError
from fracta_strategies.execution.database import connect, set_limits
from fracta_strategies.execution.job import DEFAULT_MEMORY_LIMIT
from fracta_strategies.staging.parquet_files import write_parquet
from fracta_strategies.staging.pipeline import stage
from fracta_strategies.staging.plan import FileSource, StagingContext, StagingPlan
from fracta_strategies.staging.survey import survey
from fracta_strategies.util.scratch import scratch_folder
from fracta_strategies.util.sql import identifier
from fracta_strategies.util.text import counted, listing

MAX_COLUMNS = 100
FIXTURE_ROWS = 100
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_LIKELY_KEY = re.compile(r"src|source|orig|client|user|host|image|name")


@dataclass(frozen=True)
class Draft:
    columns: dict[str, Column]
    key: str
    """A column that is worth counting by."""
    warnings: list[str]


def draft_table(name: str, location: str, fixture: Path) -> Draft:
    """Reads the entire file, so that each type fits every row, and writes its first rows to `fixture`."""
    with scratch_folder() as scratch, closing(connect()) as db:
        set_limits(db, DEFAULT_MEMORY_LIMIT, scratch)
        plan, context = StagingPlan(name, FileSource(location)), StagingContext(db, scratch)
        types, left_out = survey(plan, context, MAX_COLUMNS)
        columns: dict[str, Column] = {}
        for path, kind in types.items():
            column = _column_name(path, {*columns, *(other.lower() for other in types if other != path)})
            plain = "VARCHAR" if "STRUCT" in kind else kind
            columns[column] = Column(type=plain, optional=True, aliases=[] if path.lower() == column else [path])
        dataset = stage(replace(plan, columns=columns), context)
        if not (columns and dataset.receipt.rows):
            message = f"Table {name}: {location} has no rows to draft a contract from."
            raise InputError(message, table=name, code="no_rows")
        db.execute(f"CREATE VIEW all_rows AS {dataset.select}")
        db.execute(f"CREATE TABLE first_rows AS FROM all_rows LIMIT {FIXTURE_ROWS}")
        write_parquet(db, "first_rows", fixture)
        filled = _counts(db, "count({})", "all_rows", columns)
        # count(DISTINCT) would keep a hash table for each column, and run out of memory.
        distinct = _counts(db, "list_unique(list({}))", "first_rows", columns)
    warnings = list(dataset.warnings)
    if left_out:
        warnings.append(f"The contract leaves out {counted(len(left_out), 'more field')}: {listing(left_out, 10)}.")
    rows = dataset.receipt.rows
    columns = {name: each.model_copy(update={"optional": filled[name] < rows}) for name, each in columns.items()}

    def key_score(column: str) -> tuple[bool, ...]:
        repeats = 1 < distinct[column] <= min(rows, FIXTURE_ROWS) // 2
        return columns[column].type == "VARCHAR", repeats, filled[column] == rows, bool(_LIKELY_KEY.search(column))

    return Draft(columns, max(columns, key=key_score), warnings)


def _column_name(path: str, taken: Collection[str]) -> str:
    """`userIdentity.arn` gives `user_identity_arn`, but never another field's name: that would beat the alias."""
    words = re.sub(r"[\W_]+", "_", re.sub(_CAMEL_CASE_BOUNDARY, "_", path)).strip("_").lower() or "field"
    name = f"_{words}" if words[0].isdigit() else words
    return next(each for each in (name, *(f"{name}_{n}" for n in range(2, len(taken) + 2))) if each not in taken)


def _counts(db: DuckDBPyConnection, count: str, table: str, columns: Collection[str]) -> dict[str, int]:
    counts = ", ".join(count.format(identifier(name)) for name in columns)
    [row] = db.execute(f"SELECT {counts} FROM {table}").fetchall()
    return dict(zip(columns, row, strict=True))
