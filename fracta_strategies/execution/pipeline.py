"""The run pipeline: check params, load the code, stage the tables in a new DuckDB, run the steps, fill in the receipt.

The command line, `run()`, test cases, nested calls and the platform all use it, and differ only in their `Job` and
`Environment`. A failure is returned as a result, never raised.
"""

import tempfile
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection, OutOfMemoryException

from fracta_strategies.context import StrategyContext, drop_result, misuse_hint
from fracta_strategies.definition.files import code_files, code_sha256, log_types_hash
from fracta_strategies.definition.params import check_params
from fracta_strategies.errors import FractaError, Hint, Notice, Phase, UsageError
from fracta_strategies.execution import database
from fracta_strategies.execution.calls import StrategyCalls
from fracta_strategies.execution.job import Environment, Job
from fracta_strategies.execution.loader import loaded
from fracta_strategies.execution.result import (
    RunResult,
    bounded_warnings,
    failed,
    keep_partial_results,
    partial_warning,
)
from fracta_strategies.execution.tables import PassedSources, PassedTables, Tables
from fracta_strategies.steps import Step, run_steps, steps_of
from fracta_strategies.strategy import Strategy
from fracta_strategies.util.json_values import jsonable, shorten
from fracta_strategies.util.scratch import scratch_folder
from fracta_strategies.util.tracebacks import unexpected, was_interrupted

MAX_RECEIPT_PARAMS_BYTES = 2048

_SAMPLE_DATA = Notice(
    "This is an answer about the strategy's sample data.",
    Hint(cli="Give your own with --table NAME=PATH.", python="Give your own with tables={NAME: PATH}."),
)
_GIVE_TOOLS = Hint(
    cli="Give --mcp-config or --gateway.",
    python="Give mcp_config or gateway.",
    tool="An operator can set strategy.gateway_access: true.",
)


def execute(
    job: Job, environment: Environment, callers: tuple[str, ...] = (), passed: PassedSources | None = None
) -> RunResult:
    """`callers` and `passed` are for a strategy whose caller runs in another process."""
    return _Run(job, environment, callers, passed).run()


@dataclass
class _Run:
    job: Job
    environment: Environment
    callers: tuple[str, ...] = ()
    passed: PassedSources | None = None
    phase: Phase = "resolution"
    result: RunResult = field(default_factory=RunResult)
    warnings: list[Notice | str] = field(default_factory=list)

    def run(self) -> RunResult:
        definition, result, audience = self.job.definition, self.result, self.environment.audience
        result.strategy, result.version = definition.name, definition.contract.version
        self.warnings += [*map(str, definition.warnings), *self.job.plan.warnings]
        if self.job.plan.sample:
            self.warnings.append(_SAMPLE_DATA)
        try:
            with ExitStack() as stack:
                self._run_phases(stack)
        except FractaError as error:
            failed(error, self.phase, result, audience=audience)
        except Exception as error:
            if was_interrupted(error):
                raise KeyboardInterrupt from None
            failed(unexpected(error), self.phase, result, audience=audience)
        result.warnings = bounded_warnings(self.warnings, audience)
        return result

    def _run_phases(self, stack: ExitStack) -> None:
        job, environment = self.job, self.environment
        contract = job.definition.contract
        params, dropped = check_params(contract, job.params, environment.now)
        self.warnings += dropped
        files = code_files(job.definition.directory)
        self._add_to_receipt(
            sample=job.plan.sample,
            code_sha256=code_sha256(files),
            binding_sha256=job.plan.binding_sha256,
            params=shorten(jsonable(params), MAX_RECEIPT_PARAMS_BYTES),
            now=jsonable(environment.now),
            until=job.until,
        )
        strategy = stack.enter_context(loaded(job.definition.directory, files))
        steps = steps_of(type(strategy), job.until)

        scratch = environment.scratch or stack.enter_context(scratch_folder())
        db = environment.database or stack.enter_context(closing(database.connect()))
        database.set_limits(db, environment.memory_limit, scratch)
        tables = Tables(job, params, environment, db, self.passed)
        ctx = self._context(db, params)

        self.phase = "staging"
        tables.stage(scratch)
        self._record_tables(tables)
        environment.observer.staged(job, db, len(self.callers))
        database.add_threads(db, environment.memory_limit)
        if not contract.requires.external_access:
            database.lock_down(db, scratch, tables.paths)

        self.phase = "execution"
        self._run_steps(strategy, steps, ctx, tables, scratch)

    def _context(self, db: DuckDBPyConnection, params: dict[str, Any]) -> StrategyContext:
        requires, environment = self.job.definition.contract.requires, self.environment
        ctx = StrategyContext(duckdb=db, params=params, now=environment.now)
        if environment.step_tools:
            from fracta_strategies.connections.mcp.client import client_over

            ctx.mcp = client_over(environment.step_tools)
        elif requires.mcp:
            raise UsageError(f"{self.result.strategy} requires ctx.mcp.", code="mcp_required", hint=_GIVE_TOOLS)
        if requires.graph:
            ctx.graph = environment.graph()
            if ctx.graph is None and environment.warns_without_graph:
                self.warnings.append("The strategy asks for the graph and none is available, so ctx.graph is None.")
        return ctx

    def _run_steps(
        self, strategy: Strategy, steps: list[Step], ctx: StrategyContext, tables: Tables, scratch: Path
    ) -> None:
        chain, environment = (*self.callers, self.result.strategy), self.environment

        def run_called(job: Job, passed: PassedTables) -> RunResult:
            if result := environment.run_elsewhere(job, chain, passed):
                return result
            with tempfile.TemporaryDirectory(dir=scratch) as folder:
                return _Run(job, replace(environment, database=None, scratch=Path(folder)), chain, passed).run()

        calls = StrategyCalls(chain, environment, ctx.duckdb, run_called, tables.events)
        ctx._call, ctx._receipts, ctx._sigma = calls.call, tables.receipts, tables.sigma
        outcome = run_steps(
            strategy,
            steps,
            ctx,
            after_step=lambda value: None if value is ctx.duckdb else drop_result(ctx.duckdb),
            to_result=_as_result,
            trace_details=calls.trace_notes,
        )
        self.result.result, self.result.trace = outcome.result, outcome.trace
        self.warnings += calls.warnings()
        self._add_to_receipt(
            partial=any(called.partial for called in calls.results),
            sample=any(called.receipt.get("sample") for called in calls.results),
            **calls.receipt_notes(),
        )
        if failure := outcome.failure:
            keep_partial_results(self.result, outcome.values)
            if isinstance(outcome.cause, OutOfMemoryException):
                failure.code = "out_of_memory"
            hint = database.hint_for(outcome.cause, environment.memory_limit, tables.views, tables.absent)
            requires = self.job.definition.contract.requires
            failure.hint = hint or misuse_hint(outcome.cause, ctx, requires_graph=requires.graph) or failure.hint
            raise failure

    def _record_tables(self, tables: Tables) -> None:
        partial = {name: receipt for name, receipt in tables.receipts.items() if receipt.partial}
        self.warnings += [partial_warning(name, receipt) for name, receipt in partial.items()]
        self.warnings += tables.warnings
        self._add_to_receipt(
            partial=bool(partial),
            tables={name: receipt.to_dict() for name, receipt in tables.receipts.items()},
            log_types_hash=log_types_hash(tables.log_types),
            absent_tables=tables.absent,
        )

    def _add_to_receipt(self, **members: Any) -> None:
        """Empty and false values are skipped, so they never reset an earlier `partial`."""
        self.result.receipt.update({key: value for key, value in members.items() if value})


def _as_result(value: Any) -> Any:
    try:
        return jsonable(value)
    except (TypeError, RecursionError) as error:
        reason = "it contains itself, or nests too deeply" if isinstance(error, RecursionError) else error
        raise FractaError(f"its value cannot be the result, because {reason}.") from None
