"""A run's tables: each is staged as a dataset, and becomes a view or a table in the run's DuckDB."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
from duckdb import DuckDBPyConnection

from fracta_strategies.errors import FractaError, Hint, Notice, UsageError
from fracta_strategies.execution.database import cursor, over_memory, with_checked_types
from fracta_strategies.execution.job import Environment, Job
from fracta_strategies.staging.dataset import Dataset, TableReceipt
from fracta_strategies.staging.plan import FileSource, RowSource, StagingContext, StagingPlan, TableSource, ToolSource
from fracta_strategies.util.sql import identifier
from fracta_strategies.util.text import clip

if TYPE_CHECKING:
    from fracta_strategies.sigma.records import StagedRecords
    from fracta_strategies.sigma.rules import RuleSet

MAX_FETCHES_AT_ONCE = 8

PassedTables = Callable[[str, Path], Dataset]
"""Gives one of the calling run's tables, by this run's name for it. It may write to the folder."""
PassedSources = Callable[[str, Path], TableSource]
"""The same, for a caller such as a scan, whose tables need not be staged yet."""


@dataclass
class Tables:
    """One run's tables. Creating it checks all that can be checked before anything is read or fetched."""

    job: Job
    params: Mapping[str, Any]
    environment: Environment
    db: DuckDBPyConnection
    passed: PassedSources | None
    receipts: dict[str, TableReceipt] = field(default_factory=dict)
    absent: list[str] = field(default_factory=list)
    views: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    """The files that the views read."""
    events: dict[str, str | None] = field(default_factory=dict)
    """The event kind of each view."""
    log_types: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each log type that was used."""
    sigma: "dict[str, tuple[RuleSet, StagedRecords]]" = field(default_factory=dict)
    """For each table with `sigma: events`, the rules that it was staged for."""
    _rules: "RuleSet | None" = field(default=None, init=False)
    warnings: list[Notice | str] = field(default_factory=list)

    def __post_init__(self) -> None:
        declared = self.job.definition.contract.requires.tables
        self._tables = {name: with_checked_types(self.db, name, table) for name, table in declared.items()}
        self._sources = {name: source for name in declared if (source := self._source(name))}
        missing = []
        for name, plan in self.job.plan.tables.items():
            if name in self._sources or plan.kind == "native":
                continue
            cause, hint = self._no_source(name)
            if not declared[name].optional:
                missing.append((cause, hint))
                continue
            self.absent.append(name)
            if plan.kind != "absent":
                self.warnings.append(Notice(f"{cause} It is optional, so the run went on without it.", hint))
        if missing:
            causes, hints = zip(*missing, strict=True)
            raise UsageError(" ".join(causes), code="no_source", hint=Hint(*map(" ".join, zip(*hints, strict=True))))

    def stage(self, scratch: Path) -> None:
        """Local sources come first, so that a bad file costs no fetch. Fetches then run in parallel."""
        cancelled, progress = threading.Event(), self.environment.observer.progress
        contexts = {
            name: StagingContext(cursor(self.db), scratch / str(number), partial(progress, name), cancelled)
            for number, name in enumerate(self._sources)
        }
        rules = [name for name in contexts if self._tables[name].sigma == "rules"]  # They say which fields to stage.
        others = {name: each for name, each in contexts.items() if name not in rules}
        fetches = {name: each for name, each in others.items() if self.job.plan.tables[name].kind == "fetch"}
        try:
            datasets = {name: self._stage_one(name, contexts[name]) for name in rules}
            datasets |= {name: self._stage_one(name, each) for name, each in others.items() if name not in fetches}
            datasets |= self._stage_in_parallel(fetches, cancelled) if fetches else {}
            for name in self._sources:
                self._create(name, datasets[name])
        finally:
            for context in contexts.values():
                context.db.close()

    def _source(self, name: str) -> Callable[[Path], TableSource] | None:
        """A function of the table's scratch folder, since some sources take work that has to wait until staging."""
        plan = self.job.plan.tables[name]
        if plan.kind == "file":
            return lambda _: FileSource(plan.location, plan.files)
        if plan.kind == "passed" and self.passed:
            return partial(self.passed, name)
        if plan.kind in ("rows", "agent") and name in self.job.rows:
            rows = self.job.rows[name]
            return lambda _: RowSource(rows() if callable(rows) else rows, plan.kind)
        if plan.kind == "fetch" and (tools := self.environment.tools):
            from fracta_strategies.definition.template_values import TemplateValues
            from fracta_strategies.staging.fetch.arguments import fetch_arguments

            values = TemplateValues(self.params, self.job.definition.contract.params)
            source = ToolSource(tools, fetch_arguments(name, plan.binding, values), values)
            return lambda _: source
        return None

    def _no_source(self, name: str) -> tuple[str, Hint]:
        plan, flag, argument = self.job.plan.tables[name], f"--table {name}=PATH", f"tables={{{name!r}: PATH}}"
        if plan.kind == "fetch":
            hint = Hint(f"Give --mcp-config, --gateway or {flag}.", f"Give mcp_config, gateway or {argument}.")
            return f"Table {name!r} is fetched with {plan.binding.tool}, and this run has no tools.", hint
        if plan.kind == "agent":
            hint = Hint(f"Give {flag}.", f"Give {argument}.")
            return f"Table {name!r} is staged by an agent, and this run has none.", hint
        hint = Hint(f"Give {flag}, or a binding.", f"Give {argument}, or a binding.", "Give it a binding.")
        return f"Table {name!r} has no source.", hint

    def _stage_one(self, name: str, context: StagingContext) -> Dataset:
        from fracta_strategies.staging.pipeline import stage

        try:
            context.scratch.mkdir()
            table = self._tables[name]
            plan = StagingPlan(
                name,
                self._sources[name](context.scratch),
                table.columns,
                self.job.plan.tables[name].binding,
                self.environment.now,
                events=table.events,
                also_events=[str(code) for param in table.also_events for code in self.params.get(param) or ()],
                log_type_folders=self.environment.log_type_folders,
                sigma_rules=self._rules if table.sigma == "events" else None,
            )
            if table.sigma != "rules":
                return stage(plan, context)
            from fracta_strategies.execution.sigma_rules import stage_rules

            dataset, self._rules = stage_rules(plan, context, self.environment)
            return dataset
        except (duckdb.Error, OSError) as error:
            raise self._failure(name, error) from None

    def _stage_in_parallel(self, contexts: dict[str, StagingContext], cancelled: threading.Event) -> dict[str, Dataset]:
        from concurrent.futures import ThreadPoolExecutor, as_completed

        with ThreadPoolExecutor(MAX_FETCHES_AT_ONCE) as pool:
            try:
                names = {pool.submit(self._stage_one, name, context): name for name, context in contexts.items()}
                return {names[future]: future.result() for future in as_completed(names)}
            except BaseException:
                cancelled.set()
                pool.shutdown(wait=False, cancel_futures=True)
                for context in contexts.values():
                    context.db.interrupt()
                raise

    def _create(self, name: str, dataset: Dataset) -> None:
        writable = self._tables[name].writable
        try:
            self.db.execute(f"CREATE {'TABLE' if writable else 'VIEW'} {identifier(name)} AS {dataset.select}")
        except duckdb.Error as error:
            raise self._failure(name, error) from None
        if not writable:
            self.views.append(name)
            self.events[name] = dataset.events
            self.paths += map(str, dataset.files)
        self.receipts[name] = dataset.receipt
        if dataset.sigma and self._rules:
            self.sigma[name] = (self._rules, dataset.sigma)
        self.log_types |= dataset.log_types
        self.warnings += dataset.warnings

    def _failure(self, name: str, error: Exception) -> FractaError:
        if isinstance(error, duckdb.OutOfMemoryException):
            hint = over_memory(self.environment.memory_limit)
            return FractaError(f"Table {name!r} could not be staged.", code="out_of_memory", hint=hint)
        return FractaError(f"Table {name!r} could not be staged: {clip(str(error), 500)}", code="staging_failed")
