"""`ctx.run_strategy`: passing tables to another strategy, and recording what it did."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from fracta_strategies.errors import FractaError
from fracta_strategies.execution.job import Environment, Job
from fracta_strategies.execution.plan import check_table_names
from fracta_strategies.execution.result import RunResult
from fracta_strategies.execution.tables import PassedTables
from fracta_strategies.staging.dataset import Dataset, TableReceipt
from fracta_strategies.staging.parquet_files import parquet_scan, write_parquet
from fracta_strategies.util.sql import identifier
from fracta_strategies.util.text import clip, listing, nearest

MAX_DEPTH = 8
MAX_REPORTED = 20

RunCalled = Callable[[Job, PassedTables], RunResult]


class StrategyCalls:
    """The strategies that one run calls. `chain` names the running strategies, from the top one to this one."""

    def __init__(
        self,
        chain: tuple[str, ...],
        environment: Environment,
        db: DuckDBPyConnection,
        run: RunCalled,
        events: Mapping[str, str | None],
    ) -> None:
        self._events = events
        self._chain, self._environment, self._db, self._run = chain, environment, db, run
        self._using_db = threading.Lock()
        self._traced = 0
        self.results: list[RunResult] = []

    def call(self, name: str, params: Mapping[str, Any], tables: Mapping[str, str]) -> Any:
        chain = " -> ".join([*self._chain, name])
        if name in self._chain:
            raise FractaError(f"Strategies call each other in a cycle: {chain}.", code="call_cycle")
        if len(self._chain) > MAX_DEPTH:
            raise FractaError(f"Calls nest beyond the limit of depth {MAX_DEPTH}: {chain}.", code="calls_too_deep")
        names = self._table_names(tables)
        job = self._environment.prepare(name, params, names.keys())
        check_table_names(job.definition.contract, tables)
        outcome = self._run(job, lambda theirs, folder: self._as_dataset(names[theirs], folder))
        value, outcome.result = outcome.result, None
        self.results.append(outcome)
        if failure := outcome.structured_error:
            message = f"Strategy {name!r} failed: {failure['message']}"
            raise FractaError(message, category=failure["category"], phase=failure["phase"], code=failure["code"])
        return value

    def trace_notes(self) -> dict[str, Any]:
        """The traces of the calls made since this was last asked."""
        new, self._traced = self.results[self._traced :], len(self.results)
        return _capped([{"strategy": result.strategy, **result.trace} for result in new])

    def receipt_notes(self) -> dict[str, Any]:
        """Partial ones come first, so that the cap never hides why the run is partial."""
        results = sorted(self.results, key=lambda result: not result.partial)
        return _capped(
            [{"strategy": r.strategy, "version": r.version, "status": r.status, **r.receipt} for r in results]
        )

    def warnings(self) -> list[str]:
        return [f"{result.strategy}: {warning}" for result in self.results for warning in result.warnings]

    def _table_names(self, tables: Mapping[str, str]) -> dict[str, str]:
        """Our table for each name that the other strategy might ask for."""
        with self._using_db:
            ours = [row[0] for row in self._db.execute("SHOW TABLES").fetchall()]
        for table in tables.values():
            if not isinstance(table, str):
                hint = "Make a table of rows with ctx.stage first."
                raise FractaError("ctx.run_strategy takes table names.", code="unknown_table", hint=hint)
            if table.lower() not in map(str.lower, ours):
                message = f"ctx.run_strategy: this run has no table {clip(table, 140)!r} to pass."
                hint = nearest(table, ours).strip() or f"There are: {listing(ours)}."
                raise FractaError(message, code="unknown_table", hint=hint)
        return {name: name for name in ours} | dict(tables)

    def _as_dataset(self, table: str, folder: Path) -> Dataset:
        path = folder / "passed.parquet"
        with self._using_db:
            write_parquet(self._db, identifier(table), path)
            described = self._db.execute(f"DESCRIBE FROM {parquet_scan([path])}").fetchall()
        schema = {name: kind for name, kind, *_ in described}
        dataset = Dataset.from_parquet(path, schema, TableReceipt(f"table {table} of {self._chain[-1]}"))
        return replace(dataset, events=self._events.get(table))


def _capped(calls: list[dict[str, Any]]) -> dict[str, Any]:
    notes = {"calls": calls[:MAX_REPORTED], "calls_omitted": len(calls[MAX_REPORTED:])}
    return {key: value for key, value in notes.items() if value}
