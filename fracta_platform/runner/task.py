"""Executes a task with the SDK's pipeline. Tools, called strategies and staged rows come from the gateway."""

import itertools
import json
import threading
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from duckdb import DuckDBPyConnection

from fracta_platform.errors import error_for
from fracta_platform.runner.data_dirs import confined
from fracta_platform.runner.messages import (
    CALLS_PATH,
    GRAPH_PATH,
    ROWS_PATH,
    Prepared,
    Progress,
    RunOutcome,
    StrategyCall,
    TableProgress,
    Task,
)
from fracta_platform.runner.replies import PROGRESS
from fracta_platform.runner.results import outcome_of
from fracta_strategies import RunResult
from fracta_strategies.errors import FractaError, MCPGatewayConnectionError
from fracta_strategies.host import (
    BINDING,
    LOG_TYPES,
    Definition,
    Environment,
    GatewayCaller,
    Job,
    RunObserver,
    execute,
    failed,
    http_request,
    write_log_types,
)

GATEWAY_SECONDS = 120.0  # It may have to wait for its runner to start again, or queue a graph query and then run it.


def execute_task(task: Task, db: DuckDBPyConnection, scratch: Path, send: Callable[[bytes], None]) -> RunOutcome:
    began = time.perf_counter()
    run = _Run(task, scratch)
    (scratch / "data").mkdir()
    tools = GatewayCaller(f"{task.gateway_url}/mcp", task.token)
    environment = Environment(
        prepare=run.called,
        tools=tools,
        step_tools=tools if task.gateway_access else None,
        graph=run.graph,
        now=task.now,
        memory_limit=task.limits.memory_limit,
        log_type_folders=(scratch / LOG_TYPES,),
        audience="tool",
        observer=_Reporter(send),
        database=db,
        scratch=scratch / "data",
    )
    try:
        result = execute(run.top_job(), environment)
    except FractaError as error:
        contract = task.prepared.bundle.contract
        result = failed(error, result=RunResult(strategy=contract.name, version=contract.version), audience="tool")
    seconds = time.perf_counter() - began
    outcome = outcome_of(run.with_original_paths(result), task.session_id, task.limits.max_result_bytes)
    return outcome.model_copy(update={"seconds": seconds, "uncounted_reason": "no graph" if run.lacked_graph else None})


class _Run:
    def __init__(self, task: Task, scratch: Path) -> None:
        self._task, self._scratch = task, scratch
        self._numbers = itertools.count()
        self._original_paths: dict[str, str] = {}
        self._graph: Any = None
        self.lacked_graph = False

    def top_job(self) -> Job:
        task = self._task
        job = self._job(task.prepared, task.params)
        tables = {
            name: replace(table, location=confined(table.location, task.data_dirs)) if table.kind == "file" else table
            for name, table in job.plan.tables.items()
        }
        rows = {name: partial(self._staged_rows, name, pages) for name, pages in task.staged_pages.items()}
        return replace(job, plan=replace(job.plan, tables=tables), rows=rows)

    def called(self, name: str, params: Mapping[str, Any], passed: Collection[str]) -> Job:
        top = self._task.prepared
        contract = top.bundle.contract
        hashes = (top.bundle.code_sha256, top.plan.binding_sha256, top.bundle.log_types_hash)
        caller = (contract.name, contract.version, *hashes)
        call = StrategyCall(name=name, passed=list(passed), caller=caller)
        return self._job(Prepared.model_validate_json(self._request("POST", CALLS_PATH, call.encoded())), params)

    def graph(self) -> Any:
        if self._graph is None:
            from fracta_strategies.host import RelayedGraph

            graph = RelayedGraph(self._task.prepared.graph_name, partial(self._request, "POST", GRAPH_PATH))
            with suppress(FractaError):
                graph.ro_query("RETURN 1")
                self._graph = graph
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
        return [row for path in paths for row in json.loads(self._request("GET", path))]

    def _request(self, method: str, path: str, body: bytes | None = None) -> bytes:
        url = self._task.gateway_url + path
        headers = {"Authorization": f"Bearer {self._task.token}", "Content-Type": "application/json"}
        try:
            response = http_request(method, url, GATEWAY_SECONDS, headers=headers, body=body)
            if response.status == HTTPStatus.OK:
                return response.body
            refusal = error_for(response.status, json.loads(response.body))
        except (OSError, ValueError) as error:
            raise MCPGatewayConnectionError(f"The run cannot reach its gateway ({type(error).__name__}).") from None
        refusal.category = "transient" if response.status >= HTTPStatus.INTERNAL_SERVER_ERROR else "permanent"
        raise refusal


class _Reporter(RunObserver):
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
