"""The fields that a log type reads and that none of its cases has. A mistyped name would otherwise be a silent NULL."""

from contextlib import closing
from pathlib import Path

from duckdb import DuckDBPyConnection

from fracta_strategies.definition.log_type_files import LogTypeFile
from fracta_strategies.errors import Problem
from fracta_strategies.execution import database
from fracta_strategies.staging.log_types.checks import all_sources
from fracta_strategies.staging.log_types.expressions import expressions_of
from fracta_strategies.staging.log_types.records import Spellings
from fracta_strategies.staging.pipeline import format_context, open_source
from fracta_strategies.staging.plan import StagingContext, StagingPlan
from fracta_strategies.staging.reader import Reader
from fracta_strategies.staging.wrappers.unwrapping import unwrap
from fracta_strategies.testing.log_type_cases import case_source, case_time, read_log_type_cases
from fracta_strategies.util.scratch import scratch_folder
from fracta_strategies.util.text import listing


def untested_fields(file: LogTypeFile, cases: Path) -> list[Problem]:
    """One warning, or none. For cases that pass."""
    expressions = expressions_of(file)
    with closing(database.connect()) as db:
        sources = all_sources(expressions)
        expressions.compile(db, sources)
        unseen = {name: expressions.paths(name) for source in sources for name in expressions[source].fields}
        for case in read_log_type_cases(cases):
            with scratch_folder() as scratch:
                plan = StagingPlan(file.name, case_source(case, cases, scratch), now=case_time(case))
                with format_context(plan, StagingContext(db, scratch)) as context:
                    for reader in context.readers(open_source(context)[0]):
                        unseen = _without_values(db, unwrap(reader, context), unseen)
    message = f"no case has a value for {listing(unseen, 20)}. Check the spelling, or add a case"
    return [Problem(file.path, None, message, "warning")] if unseen else []


def _without_values(db: DuckDBPyConnection, reader: Reader, fields: dict[str, list[str]]) -> dict[str, list[str]]:
    spellings = Spellings(reader)
    reader.forget_fields()
    found = [
        (name, each.sql)
        for name, paths in fields.items()
        for path in paths
        for each in reader.fields(spellings.of(path))
    ]
    counts = ", ".join(["count(*)", *(f"count({sql})" for _, sql in found)])
    [(_, *values)] = db.execute(f"SELECT {counts} FROM ({reader.records()})").fetchall()
    seen = {name for (name, _), count in zip(found, values, strict=True) if count}
    return {name: paths for name, paths in fields.items() if name not in seen}
