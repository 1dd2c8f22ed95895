"""Executes a task with the SDK's pipeline. Tools, called strategies and staged rows come from the gateway."""

import itertools
import json
import threading
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from duckdb import DuckDBPyConnection

from fracta_platform.config.project import STATE_NAME
from fracta_platform.runner.gateway_requests import GatewayRequests
from fracta_platform.runner.inputs import Inputs
from fracta_platform.runner.isolated_calls import passed_tables, run_isolated
from fracta_platform.runner.link import Link
from fracta_platform.runner.printed import keeping_printed
from fracta_platform.runner.replies import PROGRESS
from fracta_platform.runner.results import outcome_of
from fracta_platform.runner.sandbox.policy import require_runnable
from fracta_platform.runner.sandbox.state import Sandbox
from fracta_platform.runner.task_messages import (
    CALLS_PATH,
    GRAPH_PATH,
    ROWS_PATH,
    IsolatedCall,
    Prepared,
    Progress,
    Revision,
    RunOutcome,
    StrategyCall,
    TableProgress,
    Task,
)
from fracta_strategies import RunResult
from fracta_strategies.errors import FractaError
from fracta_strategies.host import (
    BINDING,
    LOG_TYPES,
    Definition,
    Environment,
    Job,
    PassedTables,
    RuleFiles,
    RunObserver,
    TemplateValues,
    check_params,
    execute,
    failed,
    read_rules,
    write_log_types,
)

MAX_PRINTED_CHARACTERS = 2000
_FROM_CODE = ("step_failed", "invalid_definition")


def execute_task(task: Task, db: DuckDBPyConnection | None, scratch: Path, link: Link, sandbox: Sandbox) -> RunOutcome:
    began = time.perf_counter()
    run = _Run(task, scratch, link, sandbox)
    (scratch / "data").mkdir()
    environment = Environment(
        prepare=run.called,
        tools=run.inputs.tools,
        step_tools=run.gateway.tools() if task.gateway_access else None,
        graph=run.graph,
        run_elsewhere=run.isolated,
        now=task.now,
        memory_limit=task.limits.memory_limit,
        log_type_folders=(scratch / LOG_TYPES,),
        rule_files=run.rule_files,
        audience="tool",
        observer=ProgressReporter(link.send),
        database=db,
        scratch=scratch / "data",
    )
    try:
        job, call = run.sealed_job(), task.call
        callers, passed = (call.callers, passed_tables(call)) if call else ((), run.inputs.dataset)
        with keeping_printed(MAX_PRINTED_CHARACTERS) as printed:
            result = execute(job, environment, callers, passed)
        if result.status == "error":
            result.printed = printed.text()
        run.inputs.add_to_receipt(result)
    except FractaError as error:
        contract = task.prepared.bundle.contract
        result = failed(error, result=RunResult(strategy=contract.name, version=contract.version), audience="tool")
    seconds = time.perf_counter() - began
    result.warnings += sandbox.warnings(run.asking_for_access)
    _note_sandbox(result, sandbox)
    outcome = outcome_of(run.with_original_paths(result), task.session_id, task.limits.max_result_bytes)
    return outcome.model_copy(update={"seconds": seconds, "uncounted_reason": "no graph" if run.lacked_graph else None})


def cache_folder() -> Path | None:
    """In the project's private folder. A run starts at the project's root."""
    return Path(STATE_NAME, "cache") if Path(STATE_NAME).is_dir() else None


def _note_sandbox(result: RunResult, sandbox: Sandbox) -> None:
    result.receipt["sandbox"] = sandbox.name
    failure = result.structured_error
    if failure and failure["code"] in _FROM_CODE and (hint := sandbox.hint_for(failure["message"])):
        result.error = failure["message"] = f"{failure['message']}\n{hint}"
        failure["hint"] = hint


class _Run:
    def __init__(self, task: Task, scratch: Path, link: Link, sandbox: Sandbox) -> None:
        self._task, self._scratch, self._link, self._sandbox = task, scratch, link, sandbox
        self.gateway = GatewayRequests(task, link)
        self.inputs = Inputs(self.gateway, sandbox)
        self._prepared: dict[Path, Prepared] = {}
        self._numbers = itertools.count()
        self._original_paths: dict[str, str] = {}
        self._graph: Any = None
        self.rule_files: dict[str, RuleFiles] = {}
        self.lacked_graph = False
        self.asking_for_access: list[str] = []

    def sealed_job(self) -> Job:
        """The top-level job. From here on, the process can open only its own files and its inputs."""
        task = self._task
        job = self._job(task.prepared, task.params)
        tables = self.inputs.located(job.plan.tables)
        for name, table in tables.items():
            if table.kind == "file" and job.definition.contract.requires.tables[name].sigma == "rules":
                # Before the seal, since no strategy's code may ever write the cache.
                files = list(map(Path, table.files))
                self.rule_files[table.location] = read_rules(name, table.location, files, cache_folder())
        self.inputs.seal(tables, *(task.call.tables.values() if task.call else ()))
        if any(table.tool for table in task.inputs.values()):
            contract = job.definition.contract
            values = TemplateValues(check_params(contract, task.params, task.now)[0], contract.params)
            tables = {name: self.inputs.completed(name, table, values) for name, table in tables.items()}
        rows = {name: partial(self._staged_rows, name, pages) for name, pages in task.staged_pages.items()}
        return replace(job, plan=replace(job.plan, tables=tables), rows=rows)

    def called(self, name: str, params: Mapping[str, Any], passed: Collection[str]) -> Job:
        call = StrategyCall(name=name, passed=list(passed), caller=self._top_identity())
        prepared = Prepared.model_validate_json(self.gateway.send("POST", CALLS_PATH, call.encoded()))
        require_runnable(self._sandbox.policy.status, name, trusted=prepared.trusted)
        return self._job(prepared, params)

    def isolated(self, job: Job, callers: tuple[str, ...], passed: PassedTables) -> RunResult | None:
        """Run a called strategy elsewhere if this process has access that it was not granted."""
        prepared = self._prepared[job.definition.directory]
        if prepared.external_access or not self._sandbox.policy.external_access:
            return None
        task = self._task.model_copy(update={"prepared": prepared, "params": dict(job.params)})
        call = IsolatedCall(top=self._top_identity(), callers=callers)
        outcome = run_isolated(task, call, passed, self._link, self._scratch)
        self.lacked_graph |= outcome.uncounted_reason is not None
        return RunResult(**{key: value for key, value in outcome.answer.items() if key != "session_id"})

    def _top_identity(self) -> Revision:
        if self._task.call:
            return self._task.call.top
        top = self._task.prepared
        contract = top.bundle.contract
        hashes = (top.bundle.code_sha256, top.plan.binding_sha256, top.bundle.log_types_hash)
        return (contract.name, contract.version, *hashes)

    def graph(self) -> Any:
        """None if the gateway says that the graph is off or down. If the gateway gives no answer, the run fails."""
        if self._graph is None:
            from fracta_strategies.host import RelayedGraph

            ask = partial(self.gateway.send, "POST", GRAPH_PATH)
            self._graph = RelayedGraph.if_available(self._task.prepared.graph_name, ask)
        self.lacked_graph |= self._graph is None
        return self._graph

    def with_original_paths(self, result: RunResult) -> RunResult:
        """Make errors and traces name the strategy's own files, not the scratch copies."""
        if result.status == "complete" and not result.receipt.get("calls"):
            return result
        text = json.dumps([result.error, result.structured_error, result.trace], ensure_ascii=False)
        for copy, original in self._original_paths.items():
            text = text.replace(_escaped(copy), _escaped(original))
        result.error, result.structured_error, result.trace = json.loads(text)
        return result

    def _job(self, prepared: Prepared, params: Mapping[str, Any]) -> Job:
        bundle = prepared.bundle
        directory = self._scratch / f"code-{next(self._numbers)}" / (Path(bundle.relative_path).name or "strategy")
        self._prepared[directory] = prepared
        if bundle.contract.requires.external_access:
            self.asking_for_access.append(bundle.contract.name)
        self._original_paths[str(directory)] = bundle.relative_path
        for name, content in (bundle.files | ({} if bundle.binding is None else {BINDING: bundle.binding})).items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_bytes(content)
        if bundle.log_type_files:
            write_log_types(bundle.log_type_files, self._scratch / LOG_TYPES)
            self._original_paths[str(self._scratch / LOG_TYPES)] = LOG_TYPES
        return Job(Definition(directory, bundle.contract), params, prepared.plan)

    def _staged_rows(self, table: str, pages: int) -> list[dict[str, Any]]:
        paths = (f"{ROWS_PATH}?{urlencode({'table': table, 'page': page})}" for page in range(pages))
        return [row for path in paths for row in json.loads(self.gateway.send("GET", path))]


class ProgressReporter(RunObserver):
    def __init__(self, send: Callable[[bytes], None]) -> None:
        self._send = send
        self._progress = Progress()
        self._lock = threading.Lock()

    def progress(self, table: str, rows: int, total: int | None) -> None:
        with self._lock:
            pages = self._progress.tables.get(table, TableProgress()).pages + 1
            self._progress.tables[table] = TableProgress(rows=rows, pages=pages, total=total)
            self._send(PROGRESS + self._progress.encoded())

    def staged(self, job: Job, db: DuckDBPyConnection, depth: int) -> None:
        if depth == 0:
            self._progress.state = "executing"
            self._send(PROGRESS + self._progress.encoded())


def _escaped(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]
