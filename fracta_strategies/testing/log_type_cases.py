"""A log type's cases: `_log_types/tests/NAME.yaml` lists records, and the events that they must give.

They go through real staging with every log type loaded, so a case also fails if another type takes its records.
"""

import json
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Self

from duckdb import DuckDBPyConnection
from pydantic import AfterValidator, Field, model_validator

from fracta_strategies.definition.contract import Table
from fracta_strategies.definition.event_kinds import KindName, event_kind
from fracta_strategies.definition.log_type_files import (
    LogTypeFile,
    find_log_types,
    named_log_type,
    read_log_type,
)
from fracta_strategies.definition.values import to_datetime
from fracta_strategies.definition.yaml_file import Model, read_yaml
from fracta_strategies.errors import DefinitionError, FractaError, Problem
from fracta_strategies.execution import database
from fracta_strategies.staging.dataset import Dataset
from fracta_strategies.staging.log_types.checks import check_log_type
from fracta_strategies.staging.log_types.columns import unlisted_value
from fracta_strategies.staging.pipeline import stage
from fracta_strategies.staging.plan import FileSource, RowSource, StagingContext, StagingPlan, TableSource
from fracta_strategies.testing.cases import Rows, check_time
from fracta_strategies.testing.matcher import differences
from fracta_strategies.testing.runner import CaseResult, capped
from fracta_strategies.util.json_values import jsonable, records
from fracta_strategies.util.scratch import scratch_folder
from fracta_strategies.util.text import nearest


class LogTypeCase(Model):
    """Some records of a log, and the events that they give."""

    name: str = Field(min_length=1)
    records: Rows | None = None
    text: str | None = Field(None, description="The content of a file.")
    file: str | None = Field(None, description="A path from this file's folder.")
    now: Annotated[str, AfterValidator(check_time)] | None = Field(None, description="For times with no year.")
    expect: dict[KindName, Rows] = Field(
        min_length=1, description="Every event, in order. A row may leave columns out."
    )
    receipt: dict[KindName, dict[str, Any]] = Field({}, description="Members of the table's receipt.")

    @model_validator(mode="after")
    def _has_one_input(self) -> Self:
        if sum(given is not None for given in (self.records, self.text, self.file)) != 1:
            raise ValueError("a case has one of records, text and file")
        return self


class _Cases(Model):
    cases: list[LogTypeCase] = Field(min_length=1)


def read_log_type_cases(path: Path) -> list[LogTypeCase]:
    document = read_yaml(path)
    if not isinstance(document.data, list):
        raise DefinitionError([document.problem((), "expected a list of cases")])
    document.nest_under("cases")
    listed, problems = document.to_model(_Cases, forbid_unknown=True)
    for number, case in enumerate(listed.cases):
        for kind, rows in case.expect.items():
            known = event_kind(kind).columns
            problems += [
                document.problem(
                    ("cases", number, "expect", kind, at, name), f"{kind} has no column {name!r}.{nearest(name, known)}"
                )
                for at, row in enumerate(rows)
                for name in row
                if name not in known
            ]
    if problems:
        raise DefinitionError(problems)
    return listed.cases


def log_type_problems(path: Path, cases: Path | None) -> list[Problem]:
    """All that is wrong with a log type and its cases, short of running them."""
    problems: list[Problem] = []
    try:
        with closing(database.connect()) as db:
            problems += check_log_type(db, read_log_type(path))
        if cases:
            read_log_type_cases(cases)
    except DefinitionError as error:
        problems += error.problems
    return problems


def run_log_type_cases(path: Path, folders: tuple[Path, ...] = ()) -> CaseResult:
    """All the cases of one file. `folders` hold more log types than those beside it and the shipped ones."""
    started, folders = time.perf_counter(), (path.absolute().parent.parent, *folders)
    with closing(database.connect()) as db:
        try:
            file = named_log_type(path.stem, find_log_types(folders))
            if problems := check_log_type(db, file):
                raise DefinitionError(problems)
            cases = read_log_type_cases(path)
        except FractaError as error:
            return CaseResult(path, error.text("cli").splitlines(), malformed=True)
        failures = [
            f"{case.name}: {failure}"
            for case in cases
            for kind in {**case.expect, **case.receipt}
            for failure in _failures(db, file, case, kind, path, folders)
        ]
    return CaseResult(path, capped(failures), duration_ms=round((time.perf_counter() - started) * 1000))


def case_source(case: LogTypeCase, path: Path, scratch: Path) -> TableSource:
    if case.text is not None:
        (scratch / "case.log").write_bytes(case.text.encode())
        return FileSource(str(scratch / "case.log"))
    return FileSource(str(path.parent / case.file)) if case.file else RowSource(case.records, "records")


def case_time(case: LogTypeCase) -> datetime:
    return to_datetime(case.now or "now", datetime.now(UTC))


def _failures(
    db: DuckDBPyConnection, file: LogTypeFile, case: LogTypeCase, kind: KindName, path: Path, folders: tuple[Path, ...]
) -> Iterator[str]:
    with scratch_folder() as scratch:
        source, columns = case_source(case, path, scratch), Table(events=kind).columns
        plan = StagingPlan(kind, source, columns, now=case_time(case), events=kind, log_type_folders=folders)
        try:
            dataset = stage(plan, StagingContext(db, scratch))
        except FractaError as error:
            yield error.message
            return
        rows = _rows(db, dataset)
    if kind in case.expect:
        expected = [{"log_type": file.name} | _comparable(row, dataset) for row in case.expect[kind]]
        yield from differences(expected, rows, kind)
    yield from differences(case.receipt.get(kind, {}), jsonable(vars(dataset.receipt)), f"receipt.{kind}")
    unlisted = [unlisted_value(event_kind(kind), name).text.rstrip(".") for name in columns]
    yield from (str(each) for each in dataset.warnings if any(text in str(each) for text in unlisted))


def _rows(db: DuckDBPyConnection, dataset: Dataset) -> Rows:
    rows = jsonable(records(list(dataset.schema), db.execute(dataset.select).fetchall()))
    return [_comparable(row, dataset) for row in rows]


def _comparable(row: dict[str, Any], dataset: Dataset) -> dict[str, Any]:
    """A time may be written in any ISO form, JSON as text or as a value, and text that is a number without quotes."""
    comparable = dict(row)
    for name, value in row.items():
        kind = dataset.schema[name]
        with suppress(ValueError):
            if kind == "TIMESTAMP" and value is not None:
                comparable[name] = jsonable(to_datetime(value, datetime.now(UTC)))
            elif kind == "JSON" and isinstance(value, str):
                comparable[name] = json.loads(value)
            elif kind == "VARCHAR" and type(value) is int:
                comparable[name] = str(value)
    return comparable
