"""Carrying out a plan: each table is staged from its source and put into the run's DuckDB."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
from duckdb import DuckDBPyConnection

from fracta_strategies.errors import FetchError, FractaError, InputError, UsageError
from fracta_strategies.execution.database import cursor, over_memory, with_checked_types
from fracta_strategies.execution.job import Environment, Job
from fracta_strategies.staging.job import StagedTable, StagingJob, TableReceipt
from fracta_strategies.util.sql import identifier
from fracta_strategies.util.text import clip

if TYPE_CHECKING:
    from fracta_strategies.staging.fetch.templates import TemplateValues

MAX_FETCHES_AT_ONCE = 8

Stager = Callable[[StagingJob], StagedTable]


@dataclass
class Tables:
    """One run's tables. Making it checks all that can be checked before anything is read or fetched."""

    job: Job
    params: Mapping[str, Any]
    environment: Environment
    db: DuckDBPyConnection
    passed: Callable[[str], Stager] | None
    receipts: dict[str, TableReceipt] = field(default_factory=dict)
    absent: list[str] = field(default_factory=list)
    views: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        declared = self.job.definition.contract.requires.tables
        self._tables = {name: with_checked_types(self.db, name, table) for name, table in declared.items()}
        self._stagers: dict[str, Stager] = {}
        faults = []
        for name in declared:
            if stager := self._stager(name):
                self._stagers[name] = stager
            elif self.job.plan.tables[name].kind != "native":
                faults += self._without_source(name)
        if faults:
            raise UsageError(" ".join(faults))

    def stage(self, scratch: Path) -> None:
        """What is at hand comes first, so that a bad file costs no fetch. Fetches then run side by side."""
        cancelled = threading.Event()
        jobs = [self._staging_job(name, scratch / str(number), cancelled) for number, name in enumerate(self._stagers)]
        fetches = [job for job in jobs if self.job.plan.tables[job.name].kind == "fetch"]
        try:
            staged = {job.name: self._stage_one(job) for job in jobs if job not in fetches}
            staged |= self._side_by_side(fetches, cancelled) if fetches else {}
            for name in self._stagers:
                self._create(name, staged[name])
        finally:
            for job in jobs:
                job.db.close()

    def _stager(self, name: str) -> Stager | None:
        plan = self.job.plan.tables[name]
        if plan.kind == "file":
            from fracta_strategies.staging.files import stage_files

            return lambda job: stage_files(job, plan.location)
        if plan.kind == "passed" and self.passed:
            return self.passed(name)
        if plan.kind in ("rows", "agent") and name in self.job.rows:
            from fracta_strategies.staging.rows import stage_rows

            rows = self.job.rows[name]
            return lambda job: stage_rows(job, rows() if callable(rows) else rows, plan.kind)
        if plan.kind == "fetch" and (tools := self.environment.tools):
            from fracta_strategies.staging.fetch.fetcher import check_fetch, fetch_table

            values = self._template_values()
            check_fetch(name, plan.binding, values)
            return lambda job: fetch_table(job, values, tools)
        return None

    def _template_values(self) -> "TemplateValues":
        from fracta_strategies.staging.fetch.templates import TemplateValues

        return TemplateValues(self.params, self.job.definition.contract.params)

    def _without_source(self, name: str) -> list[str]:
        plan, by_file = self.job.plan.tables[name], f"--table {name}=PATH"
        fault = {
            "fetch": f"Table {name!r} is fetched with {plan.binding.tool}: give --mcp-config, --gateway or {by_file}.",
            "agent": f"Table {name!r} is staged by an agent, and this run has none: give {by_file}.",
        }.get(plan.kind, f"Table {name!r} has no source: give {by_file}, or a binding.")
        if not self._tables[name].optional:
            return [fault]
        self.absent.append(name)
        if plan.kind != "absent":
            self.warnings.append(f"{fault} It is optional, so the run went on without it.")
        return []

    def _staging_job(self, name: str, folder: Path, cancelled: threading.Event) -> StagingJob:
        folder.mkdir()
        progress = partial(self.environment.observer.progress, name)
        binding = self.job.plan.tables[name].binding
        return StagingJob(name, self._tables[name], binding, cursor(self.db), folder, progress, cancelled)

    def _stage_one(self, job: StagingJob) -> StagedTable:
        try:
            return self._stagers[job.name](job)
        except (duckdb.Error, OSError) as error:
            raise self._failure(job.name, error) from None
        except InputError as error:
            if self.job.plan.tables[job.name].kind == "fetch":  # the fault is in a reply, not in the user's file
                raise FetchError(str(error)) from None
            raise

    def _side_by_side(self, jobs: list[StagingJob], cancelled: threading.Event) -> dict[str, StagedTable]:
        from concurrent.futures import ThreadPoolExecutor, as_completed

        with ThreadPoolExecutor(MAX_FETCHES_AT_ONCE) as pool:
            try:
                names = {pool.submit(self._stage_one, job): job.name for job in jobs}
                return {names[future]: future.result() for future in as_completed(names)}
            except BaseException:
                cancelled.set()
                pool.shutdown(wait=False, cancel_futures=True)
                for job in jobs:
                    job.db.interrupt()
                raise

    def _create(self, name: str, staged: StagedTable) -> None:
        writable = self._tables[name].writable
        try:
            self.db.execute(f"CREATE {'TABLE' if writable else 'VIEW'} {identifier(name)} AS {staged.select}")
        except duckdb.Error as error:
            raise self._failure(name, error) from None
        if not writable:
            self.views.append(name)
            self.paths += staged.paths
        self.receipts[name] = staged.receipt
        self.warnings += staged.warnings

    def _failure(self, name: str, error: Exception) -> FractaError:
        if isinstance(error, duckdb.OutOfMemoryException):
            return FractaError(
                f"Table {name!r} could not be staged.",
                code="out_of_memory",
                hint=over_memory(self.environment.memory_limit),
            )
        return FractaError(f"Table {name!r} could not be staged: {clip(str(error), 500)}")
