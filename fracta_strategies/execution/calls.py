"""`ctx.run_strategy`: handing tables to another strategy, and keeping account of what it did."""

import itertools
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from fracta_strategies.errors import FractaError
from fracta_strategies.execution.job import Environment, Job
from fracta_strategies.execution.plan import check_table_names
from fracta_strategies.execution.result import RunResult
from fracta_strategies.execution.tables import Stager
from fracta_strategies.staging.job import StagedTable, StagingJob
from fracta_strategies.util.sql import identifier, literal
from fracta_strategies.util.text import clip, listing, nearest

MAX_DEPTH = 8
MAX_REPORTED = 20

RunCalled = Callable[[Job, Callable[[str], Stager]], RunResult]


class Calls:
    """The strategies that one run calls. `chain` names the runs under way, from the top one to this one."""

    def __init__(
        self, chain: tuple[str, ...], environment: Environment, db: DuckDBPyConnection, scratch: Path, run: RunCalled
    ) -> None:
        self._chain, self._environment, self._db, self._scratch, self._run = chain, environment, db, scratch, run
        self._numbers = itertools.count()
        self._using_db = threading.Lock()
        self._traced = 0
        self.results: list[RunResult] = []

    def call(self, name: str, params: Mapping[str, Any], tables: Mapping[str, str]) -> Any:
        if name in self._chain:
            raise FractaError(f"Strategies call each other in a cycle: {' -> '.join([*self._chain, name])}.")
        if len(self._chain) > MAX_DEPTH:
            raise FractaError(f"Calls nest beyond the limit of depth {MAX_DEPTH}: {' -> '.join([*self._chain, name])}.")
        passing = self._passing(tables)
        job = self._environment.prepare(name, params, passing.keys())
        check_table_names(job.definition.contract, tables)
        outcome = self._run(job, lambda theirs: lambda staging: self._hand_over(passing[theirs], staging))
        value, outcome.result = outcome.result, None
        self.results.append(outcome)
        if failure := outcome.structured_error:
            message = f"Strategy {name!r} failed: {failure['message']}"
            raise FractaError(message, category=failure["category"], phase=failure["phase"])
        return value

    def trace_notes(self) -> dict[str, Any]:
        """The traces of the calls made since this was last asked."""
        new, self._traced = self.results[self._traced :], len(self.results)
        return _capped([{"strategy": result.strategy, **result.trace} for result in new])

    def receipt_notes(self) -> dict[str, Any]:
        """Partial ones come first, so that the cap never hides why the whole is partial."""
        results = sorted(self.results, key=lambda result: not result.partial)
        return _capped(
            [{"strategy": r.strategy, "version": r.version, "status": r.status, **r.receipt} for r in results]
        )

    def warnings(self) -> list[str]:
        return [f"{result.strategy}: {warning}" for result in self.results for warning in result.warnings]

    def _passing(self, tables: Mapping[str, str]) -> dict[str, str]:
        """Our table for each name that the other strategy might ask for."""
        with self._using_db:
            ours = [row[0] for row in self._db.execute("SHOW TABLES").fetchall()]
        for table in tables.values():
            if not isinstance(table, str):
                raise FractaError("ctx.run_strategy takes table names. Make a table of rows with ctx.stage first.")
            if table.lower() not in map(str.lower, ours):
                hint = nearest(table, ours) or f" There are: {listing(ours)}."
                raise FractaError(f"ctx.run_strategy: this run has no table {clip(table, 140)!r} to pass.{hint}")
        return {name: name for name in ours} | dict(tables)

    def _hand_over(self, ours: str, staging: StagingJob) -> StagedTable:
        from fracta_strategies.staging.files import stage_files

        path = self._scratch / f"passed-{next(self._numbers)}.parquet"
        with self._using_db:
            write_parquet(self._db, ours, path)
        path = path.rename(staging.scratch / "passed.parquet")
        source = f"table {ours} of {self._chain[-1]}"
        try:
            staged = stage_files(staging, str(path))
        except FractaError as error:
            raise FractaError(str(error).replace(str(path), source), category=error.category) from None
        staged.receipt.source, staged.receipt.bytes = source, None
        return staged


def write_parquet(db: DuckDBPyConnection, table: str, path: Path) -> None:
    """A sum is a HUGEINT. It goes as a decimal, so that it is still a number to a table that declares no columns."""
    from fracta_strategies.staging.casting.casts import stored

    columns = [
        f"CAST({identifier(name)} AS {stored(kind, huge='DECIMAL(38, 0)')}) AS {identifier(name)}"
        for name, kind, *_ in db.execute(f"DESCRIBE {identifier(table)}").fetchall()
    ]
    db.execute(f"COPY (SELECT {', '.join(columns)} FROM {identifier(table)}) TO {literal(str(path))} (FORMAT parquet)")


def _capped(calls: list[dict[str, Any]]) -> dict[str, Any]:
    notes = {"calls": calls[:MAX_REPORTED], "calls_omitted": len(calls[MAX_REPORTED:])}
    return {key: value for key, value in notes.items() if value}
