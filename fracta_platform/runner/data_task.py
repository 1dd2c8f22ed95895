"""Executes a `DataTask`. It runs no strategy's code, but parses data and runs SQL, so it is confined like any run.

To add an operation, write a function of a `DataRun` and list it in `OPERATIONS`.
"""

import json
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from fracta_platform.runner.data_messages import DATASETS_PATH, DatasetDescription, NewDataset, RepeatableQuery
from fracta_platform.runner.gateway_requests import GatewayRequests
from fracta_platform.runner.inputs import Inputs
from fracta_platform.runner.link import Link
from fracta_platform.runner.results import outcome_of
from fracta_platform.runner.sandbox.state import Sandbox
from fracta_platform.runner.task import ProgressReporter
from fracta_platform.runner.task_messages import DataTask, RunOutcome, TableInput
from fracta_strategies import Contract, RunResult
from fracta_strategies.errors import FractaError
from fracta_strategies.host import (
    LOG_TYPES,
    CompletedQuery,
    Dataset,
    Environment,
    FileSource,
    Param,
    Query,
    QueryTable,
    TablePlan,
    TemplateValues,
    bounded_warnings,
    check_params,
    database,
    execute_query,
    failed,
    guessed_type,
    load_table,
    no_calls,
    partial_warning,
    profile_table,
    read_statement,
    sample_rows,
    strategy_files,
    write_log_types,
)

PROFILE_BYTES = 2500
_ON_THE_RECEIPT = ("source", "rows", "partial", "receipt", "warnings")


@dataclass
class DataRun:
    """What an operation works with. The process is sealed, and `plans` list the files that it may read."""

    task: DataTask
    gateway: GatewayRequests
    inputs: Inputs
    plans: dict[str, TablePlan]
    db: DuckDBPyConnection
    scratch: Path
    environment: Environment
    repeatable: RepeatableQuery | None = None

    def table(self, name: str) -> QueryTable:
        """This downloads a dataset, or makes a tool's first call."""
        plan, events = self.plans[name], self.task.inputs[name].events
        if plan.kind == "file":
            return QueryTable(FileSource(plan.location, plan.files), plan.binding, events)
        if plan.kind == "passed":
            folder = self.scratch / f"dataset-{list(self.plans).index(name)}"
            folder.mkdir()
            dataset = self.inputs.dataset(name, folder, self.db)
            return QueryTable(dataset, plan.binding, events or dataset.events)
        self.plans[name] = self.inputs.completed(name, plan, self._template_values())
        return QueryTable(None, self.plans[name].binding, events)

    def origin(self, name: str) -> TableInput:
        """How to get the table's rows again, with no more discovery."""
        given = self.task.inputs[name]
        plan = replace(given.plan, binding=self.plans[name].binding)
        return given.model_copy(update={"plan": plan, "tool": None, "reply": None})

    def _template_values(self) -> TemplateValues:
        declared = {name: Param(type=guessed_type(value)) for name, value in self.task.params.items()}
        values, _ = check_params(Contract(name="query", params=declared), self.task.params, self.task.now)
        return TemplateValues(values, declared)


def execute_data_task(
    task: DataTask, db: DuckDBPyConnection | None, scratch: Path, link: Link, sandbox: Sandbox
) -> RunOutcome:
    began, gateway, run = time.perf_counter(), GatewayRequests(task, link), None
    try:
        run = _sealed_run(task, gateway, db, scratch, sandbox)
        result = OPERATIONS[task.operation](run)
        run.inputs.add_to_receipt(result)
    except FractaError as error:
        result = failed(error, "staging", audience="tool")
    result.receipt["sandbox"] = sandbox.name
    outcome = outcome_of(result, task.session_id, task.limits.max_result_bytes)
    if task.operation == "load" and result.status == "complete":
        outcome.answer = _loaded_answer(outcome.answer, result)
    outcome.seconds = time.perf_counter() - began
    outcome.repeatable = run.repeatable.model_dump_json() if run and run.repeatable else None
    return outcome


def _sealed_run(
    task: DataTask, gateway: GatewayRequests, db: DuckDBPyConnection | None, scratch: Path, sandbox: Sandbox
) -> DataRun:
    inputs = Inputs(gateway, sandbox)
    plans = inputs.located({name: table.plan for name, table in task.inputs.items()})
    inputs.seal(plans)
    write_log_types(task.log_type_files, scratch / LOG_TYPES)
    (scratch / "data").mkdir()
    db = db or database.connect()
    database.set_limits(db, task.limits.memory_limit, scratch / "data")
    environment = Environment(
        prepare=no_calls,
        tools=inputs.tools,
        now=task.now,
        memory_limit=task.limits.memory_limit,
        log_type_folders=(scratch / LOG_TYPES,),
        audience="tool",
        observer=ProgressReporter(gateway.link.send),
        database=db,
        scratch=scratch / "data",
    )
    return DataRun(task, gateway, inputs, plans, db, scratch, environment)


def _load(run: DataRun) -> RunResult:
    [name] = run.plans
    dataset = load_table(name, run.table(name), run.environment, run.db, run.scratch / "loaded")
    dataset.warnings.extend(run.inputs.warnings(name))
    path, receipt = run.scratch / "dataset.parquet", dataset.receipt
    dataset.save(run.db, path)
    warnings = [*[partial_warning(name, receipt)] * receipt.partial, *dataset.warnings]
    try:
        saved, size = QueryTable(Dataset.load(run.db, path)), min(PROFILE_BYTES, run.task.limits.max_result_bytes // 2)
        found = profile_table(saved, run.environment, name=name, contracts=run.task.strategies, max_bytes=size)
    except FractaError as error:
        found = {"fields": [{"name": column, "type": kind} for column, kind in dataset.schema.items()]}
        warnings.append(f"It has no full profile: {error.message}")
    profile = {key: value for key, value in found.items() if value and key not in _ON_THE_RECEIPT}
    shown = receipt.to_dict() | run.inputs.found(name)
    description = DatasetDescription(
        origin=run.origin(name), rows=receipt.rows, profile=profile, receipt=shown, partial=receipt.partial
    )
    new = NewDataset(stored_bytes=path.stat().st_size, description=description)
    handle = json.loads(run.gateway.send("POST", DATASETS_PATH, new.encoded()))
    with path.open("rb") as content:
        run.gateway.send("PUT", f"{DATASETS_PATH}/{handle}", content)
    return RunResult(
        result={"dataset": handle, "rows": receipt.rows, "profile": profile},
        receipt={"partial": receipt.partial, "tables": {name: shown}},
        warnings=bounded_warnings(warnings, "tool"),
    )


def _loaded_answer(answer: dict[str, Any], result: RunResult) -> dict[str, Any]:
    """The handle comes first, and the receipt is that of the one table."""
    tables = answer["receipt"].get("tables")
    receipt = next(iter(tables.values()), None) if isinstance(tables, dict) else None
    return {
        "status": answer["status"],
        "dataset": result.result["dataset"],
        "rows": result.result["rows"],
        **({"warnings": answer["warnings"]} if "warnings" in answer else {}),
        "profile": answer["result"].get("profile") if isinstance(answer["result"], dict) else None,
        "receipt": {"partial": result.partial, **(receipt if isinstance(receipt, dict) else {})},
        "hint": 'Ask with data_query(sql, tables={"t": dataset}).',
        "session_id": answer["session_id"],
    }


def _run_query(run: DataRun, then: Callable[[CompletedQuery, Collection[str]], None]) -> RunResult:
    """The statement is checked before any tool is called. Only the tables that it names are opened."""
    try:
        statement = read_statement(run.db, run.task.sql, run.plans)
    except FractaError as error:
        return failed(error, audience="tool")
    tables = {name: run.table(name) for name in run.plans if name.lower() in statement.tables}
    query = Query(run.task.sql, tables, run.task.params)
    return execute_query(query, run.environment, lambda answer: then(answer, tables))


def _query(run: DataRun) -> RunResult:
    def keep_definition(answer: CompletedQuery, names: Collection[str]) -> None:
        origins = {name: run.origin(name) for name in names}
        run.repeatable = RepeatableQuery(definition=answer.define(), tables=origins)

    return _run_query(run, keep_definition)


def _save(run: DataRun) -> RunResult:
    """The result is the strategy's files. The query runs again only for a sample of its rows."""
    options, now, sample = run.task.save, run.task.now, {}
    assert options is not None

    def take_sample(answer: CompletedQuery, _: Collection[str]) -> None:
        sample.update(sample_rows(answer.db, options.definition, now))

    if options.sample and (sampled := _run_query(run, take_sample)).status == "error":
        return sampled
    about: dict[str, Any] = {"bindings": options.bindings, "description": options.description, "tags": options.tags}
    return RunResult(result=strategy_files(options.name, options.definition, now, sample=sample or None, **about))


OPERATIONS: dict[str, Callable[[DataRun], RunResult]] = {"load": _load, "query": _query, "save": _save}
