"""A scan: collect the files, recognise them, stage each kind of event, and run the strategies one after another."""

import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from fracta_strategies.definition.binding import SourceBinding
from fracta_strategies.definition.contract import Column
from fracta_strategies.definition.discovery import Roots, find_strategy
from fracta_strategies.definition.files import Definition
from fracta_strategies.definition.log_type_files import find_log_types
from fracta_strategies.errors import FractaError, Hint, InputError, worded
from fracta_strategies.execution import database
from fracta_strategies.execution.job import Environment, Job
from fracta_strategies.execution.matching import UnfedError
from fracta_strategies.execution.pipeline import execute
from fracta_strategies.execution.plan import Sources, plan_tables
from fracta_strategies.execution.result import bounded_warnings
from fracta_strategies.scanning.collection import Collector
from fracta_strategies.scanning.evidence import Evidence, as_source
from fracta_strategies.scanning.result import ScanResult, Skipped, rank
from fracta_strategies.scanning.tables import EventTables, Feed
from fracta_strategies.staging.dataset import Dataset
from fracta_strategies.staging.formats.base import FormatContext
from fracta_strategies.staging.plan import FileSource, StagingContext, StagingPlan
from fracta_strategies.staging.reader import ReadError
from fracta_strategies.util.scratch import scratch_folder
from fracta_strategies.util.text import counted, listing

SIGMA_HUNT = "sigma-hunt"

Phase = Callable[[str, int | None], Callable[[str], None]]
"""Takes a phase's name and its number of items. Returns what to call, with a name, as each of them starts."""

_GIVE_RULES = Hint(cli="Give some with --rules PATH.", tool="Give some with rules.")


@dataclass(frozen=True)
class ScanJob:
    sources: Sequence[FileSource]
    strategies: Sequence[Definition]
    rules: FileSource | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    """Given to every strategy."""
    year: int | None = None
    skipped: Sequence[Skipped] = ()
    """Files that the caller left out of the sources."""


@dataclass
class ScanObserver:
    phase: Phase = lambda name, total: lambda item: None
    staged: Callable[[DuckDBPyConnection, Mapping[str, Dataset]], None] = lambda db, datasets: None
    """Given the events of each kind, while their files exist."""


def run_scan(job: ScanJob, environment: Environment, observer: ScanObserver | None = None) -> ScanResult:
    """Raises only for a mistake in the request. A file or a strategy that fails is in the result."""
    with ExitStack() as stack:
        scratch = environment.scratch or stack.enter_context(scratch_folder())
        db = stack.enter_context(closing(database.connect()))
        database.set_limits(db, environment.memory_limit, scratch)
        binding = SourceBinding(on_invalid="nullify", year=job.year)
        folders = environment.log_type_folders
        # A table's header, its separator and its sheet are found by the names that are looked for.
        signatures = [names for file in find_log_types(folders).values() for names in file.signature]
        columns = {name: Column(optional=True) for names in signatures for name in names}
        plan = StagingPlan("scan", FileSource(""), columns, binding, environment.now, log_type_folders=folders)
        context = FormatContext(plan, StagingContext(db, scratch))
        return _Scan(job, environment, observer or ScanObserver(), context).run()


def calls_without_sources(roots: Roots) -> Callable[[str, Mapping[str, Any], Collection[str]], Job]:
    """An `Environment.prepare` that gives a called strategy only the tables that are passed to it."""

    def prepare(name: str, params: Mapping[str, Any], passed: Collection[str]) -> Job:
        definition = find_strategy(name, roots)
        return Job(definition, params, plan_tables(definition.contract, None, Sources(passed=passed)))

    return prepare


class _Scan:
    def __init__(self, job: ScanJob, environment: Environment, observer: ScanObserver, context: FormatContext) -> None:
        self._job, self._environment, self._observer, self._context = job, environment, observer, context
        self._collector = Collector(context.copies, environment.audience)
        self._evidence = Evidence(context, environment.audience)
        self._result = ScanResult()

    def run(self) -> ScanResult:
        result, evidence, audience = self._result, self._evidence, self._environment.audience
        strategies = [each for each in self._job.strategies if self._can_run(each)]
        self._read()
        tables = EventTables(evidence, self._context, [each.contract for each in strategies], audience)
        advance = self._observer.phase("Staging", len(kinds := tables.kinds()))
        for kind in kinds:
            advance(kind)
            tables.stage(kind)
        self._observer.staged(self._context.db, tables.datasets)
        self._context.db.close()  # Each run has the whole memory limit.

        advance = self._observer.phase("Running", len(strategies))
        for definition in strategies:
            advance(definition.name)
            try:
                self._run_strategy(definition, self._feeds(definition, tables))
            except FractaError as error:
                self._skip(definition, error.code, error.text(audience))

        result.runs.sort(key=rank)
        if SIGMA_HUNT not in result.inputs and len(self._job.strategies) > 1:
            read = {
                kind for each in strategies if each.name in result.inputs for kind in each.contract.requires.event_kinds
            }
            result.unread_kinds = {
                kind for file in evidence.files if file.strategies for kind in file.summary.kinds
            } - read
        result.files = [file.to_dict() for file in evidence.files]
        files = sorted([*self._job.skipped, *self._collector.skipped, *evidence.skipped], key=Skipped.rank)
        result.skipped[:0] = files
        warnings = [warning for file in evidence.files for warning in file.warnings]
        for kind, dataset in tables.datasets.items():
            warnings += dataset.warnings
            warnings += [
                f"Table {kind}: {counted(count, 'value')} of {column} could not be read, and became NULL."
                for column, count in dataset.receipt.invalid.items()
            ]
        result.warnings = bounded_warnings(warnings, audience)
        return result

    def _read(self) -> None:
        job, observer = self._job, self._observer
        rules = [Path(each).expanduser() for each in job.rules.files or [job.rules.location]] if job.rules else []
        evidence = [Path(source.location).expanduser().absolute() for source in job.sources]
        # Rules may lie among the evidence. If it is the other way round, their files are merely not recognised.
        rules = [path for path in rules if not any(each.is_relative_to(path.absolute()) for each in evidence)]
        try:
            paths = self._collector.paths(job.sources, rules)
        except ReadError as error:
            raise InputError(f"Cannot scan: {error.message}", code=error.code) from None
        collected = self._collector.unpack(paths, observer.phase("Unpacking", len(paths)))
        self._evidence.open(collected, observer.phase("Opening", len(collected)))
        self._evidence.recognise(observer.phase("Reading", None))

    def _can_run(self, definition: Definition) -> bool:
        contract = definition.contract
        needed = [
            name
            for name, param in contract.params.items()
            if param.required and param.default is None and name not in self._job.params
        ]
        if definition.name == SIGMA_HUNT:
            if self._job.rules:
                return True
            self._skip(definition, "no_rules", f"It has no rules. {worded(_GIVE_RULES, self._environment.audience)}")
        elif needed:
            self._skip(definition, "needs_param", f"It needs a value for {listing(needed)}.")
        elif not contract.requires.event_kinds:
            self._skip(definition, "no_events", "It asks for no kind of event.")
        elif contract.requires.mcp:
            self._skip(definition, "mcp_required", "It calls tools, and a scan has none.")
        else:
            return True
        return False

    def _feeds(self, definition: Definition, tables: EventTables) -> dict[str, Feed]:
        if definition.name == SIGMA_HUNT:
            if not (files := self._evidence.files):
                raise UnfedError("There are no records of a known log type.")
            return {"events": Feed(as_source(files), files)}
        return tables.feeds(definition.contract)

    def _run_strategy(self, definition: Definition, feeds: Mapping[str, Feed]) -> None:
        rules = self._job.rules if definition.name == SIGMA_HUNT else None
        sources = Sources(passed=feeds.keys(), on_invalid="nullify", year=self._job.year)
        plan = plan_tables(definition.contract, None, sources)
        if rules:
            given = replace(plan.tables["rules"], kind="file", location=rules.location, files=rules.files)
            plan = replace(plan, tables={**plan.tables, "rules": given})
        with tempfile.TemporaryDirectory(dir=self._context.staging.scratch) as folder:
            environment = replace(self._environment, database=None, scratch=Path(folder), warns_without_graph=False)
            run = execute(
                Job(definition, self._job.params, plan), environment, passed=lambda name, _: feeds[name].source
            )
        self._result.runs.append(run)
        for file in {file for feed in feeds.values() for file in feed.files}:
            file.strategies.append(definition.name)
        self._result.inputs[definition.name] = {
            name: list(dict.fromkeys(file.source.origin for file in feed.files)) for name, feed in feeds.items()
        }
        tables = run.receipt.get("tables", {}).values()
        if all(map(self._is_one_file, feeds.values())) and not run.partial and not any("invalid" in t for t in tables):
            self._result.repeatable.add(definition.name)

    def _is_one_file(self, feed: Feed) -> bool:
        """Whether it is all of one file on disk, which can be read again by a name that can be shown."""
        if len(origins := {file.source.origin for file in feed.files}) != 1:
            return False
        [origin] = origins
        members = Counter(file.source.origin for file in self._evidence.files)[origin]
        is_complete = origin not in self._collector.incomplete | self._evidence.incomplete
        return is_complete and members == len(feed.files) and Path(origin).is_file() and origin.isprintable()

    def _skip(self, definition: Definition, code: str, reason: str) -> None:
        self._result.skipped.append(Skipped("strategy", definition.name, code, reason))
