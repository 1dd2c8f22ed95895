"""Writes a live run as a case: its tables as Parquet, its tool calls with their answers, its graph and its result.

The case is run once before it is saved, so the user is always told if it does not pass.
"""

import json
import shutil
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection

from fracta_strategies.connections.mcp.payload import successful, value_of
from fracta_strategies.connections.mcp.tools import ToolCaller, ToolReply
from fracta_strategies.definition.discovery import Roots
from fracta_strategies.definition.params import check_params
from fracta_strategies.errors import FractaError, UsageError
from fracta_strategies.execution.job import Environment, Job, RunObserver
from fracta_strategies.execution.pipeline import execute
from fracta_strategies.execution.result import RunResult
from fracta_strategies.staging.parquet_files import write_parquet
from fracta_strategies.testing.cases import FOLDER, SUFFIXES, is_case_file
from fracta_strategies.testing.graph_seeds import seed_statements
from fracta_strategies.testing.runner import run_case
from fracta_strategies.testing.yaml_text import yaml_text
from fracta_strategies.util.json_values import jsonable
from fracta_strategies.util.sql import identifier

HEADER = "# Recorded by `fracta-strategies run --record`. It and its tables hold real data: read them before sharing.\n"


class Recording:
    """An executor for `run_request` that records the run. Afterwards, `failure` is None or why no case passes."""

    def __init__(self, path: Path, roots: Roots) -> None:
        if path.suffix not in SUFFIXES:
            raise UsageError(f"--record takes a .yaml file, such as STRATEGY/{FOLDER}/live.yaml, not {path}.")
        if path.exists() and not (path.is_file() and path.read_bytes().startswith(HEADER.strip().encode())):
            raise UsageError(f"--record would replace {path}, which is not a recording. Choose another name.")
        self.path, self._roots = path, roots
        self.failure: str | None = "Nothing was recorded, because the run failed."

    def __call__(self, job: Job, environment: Environment) -> RunResult:
        if job.until:
            raise UsageError("A case runs every step, so --record cannot go with --until.")
        with TemporaryDirectory(prefix="fracta-record-") as folder:
            recorder = _Recorder(Path(folder, self.path.name), environment)
            result = execute(job, recorder.environment)
            if not result.error:
                self.failure = self._save(recorder, job, result)
        home = (job.definition.directory / FOLDER).resolve()
        if not self.failure and not (is_case_file(self.path.absolute()) and self.path.parent.resolve() == home):
            result.warnings.append(f"`test` finds {self.path.name} only in {home}. Move it there with its tables.")
        return result

    def _save(self, recorder: "_Recorder", job: Job, result: RunResult) -> str | None:
        try:
            recorder.path.write_bytes((HEADER + yaml_text(recorder.case(job, result))).encode())
            outcome = run_case(recorder.path, self._roots, definition=job.definition)
            reasons = " ".join(outcome.failures[:3]).replace(str(recorder.path), str(self.path))
            if outcome.malformed:
                return f"Nothing was recorded: {reasons}"
            self.path.parent.mkdir(parents=True, exist_ok=True)
            for name in (*recorder.tables.values(), self.path.name):
                shutil.move(recorder.path.with_name(name), self.path.with_name(name))
        except (FractaError, OSError) as error:
            return f"Nothing was recorded: {str(error).rstrip('.')}."
        return None if outcome.passed else f"{self.path} was recorded, but fails when it is played: {reasons}"


class _Recorder(RunObserver):
    """Collects one run's inputs."""

    def __init__(self, path: Path, live: Environment) -> None:
        self.path, self._live = path, live
        self.tables: dict[str, str] = {}
        self._calls: list[dict[str, Any]] = []
        self._seeds: list[str] | None = None
        self._error: FractaError | None = None
        tools = live.tools and _RecordingTools(live.tools, self._calls.append)
        step_tools = live.step_tools and _RecordingTools(live.step_tools, self._calls.append)
        self.environment = replace(live, tools=tools, step_tools=step_tools, graph=self._graph, observer=self)

    def progress(self, table: str, rows: int, total: int | None) -> None:
        self._live.observer.progress(table, rows, total)

    def staged(self, job: Job, db: DuckDBPyConnection, depth: int) -> None:
        self._live.observer.staged(job, db, depth)
        if depth:
            return
        self._calls.clear()  # these calls fetched the tables, which are saved instead
        present = {name for (name,) in db.execute("SHOW TABLES").fetchall()}
        for name in filter(present.__contains__, job.plan.tables):
            self.tables[name] = f"{self.path.stem}.{name}.parquet"
            try:
                write_parquet(db, identifier(name), self.path.with_name(self.tables[name]))
            except duckdb.Error as error:
                self._error = FractaError(f"table {name} cannot be saved: {error}")

    def case(self, job: Job, result: RunResult) -> dict[str, Any]:
        if self._error:
            raise self._error
        if result.result in (None, {}):
            raise FractaError("the result is empty, so a case would have nothing to expect")
        params, _ = check_params(job.definition.contract, job.params, self._live.now)
        members = {
            "params": jsonable({name: value for name, value in params.items() if name in job.params}) or None,
            "now": jsonable(self._live.now),
            "tables": self.tables or None,
            "graph": self._seeds,
            "mcp": self._calls if self._live.step_tools else None,
            "expect": result.result,
        }
        return {key: value for key, value in members.items() if value is not None}

    def _graph(self) -> Any:
        """The live graph. Its contents are recorded before any step can write to it."""
        graph = self._live.graph()
        if graph is not None and self._seeds is None:
            self._seeds = []
            try:
                self._seeds = seed_statements(graph)
            except FractaError as error:
                self._error = error
        return graph


class _RecordingTools:
    """A `ToolCaller` that records each call in a case's format."""

    def __init__(self, tools: ToolCaller, record: Callable[[dict[str, Any]], None]) -> None:
        self._tools, self._record = tools, record

    def call(self, name: str, arguments: Mapping[str, Any], timeout: float) -> ToolReply:
        call = {"tool": name, "arguments": jsonable(arguments)}
        try:
            reply = self._tools.call(name, arguments, timeout)
        except FractaError as error:
            self._record(call | {"error": str(error)})
            raise
        try:
            self._record(call | {"result": _as_case_result(value_of(successful(name, reply)))})
        except FractaError as error:
            self._record(call | {"error": str(error)})
        return reply

    def list_tools(self) -> list[dict[str, Any]]:
        tools = self._tools.list_tools()
        for tool in tools:
            self._record({"tool": tool["name"]})
        return tools


def _as_case_result(value: Any) -> Any:
    """Text in a case is a reply's text, so a JSON string such as "42" has to keep its quotes."""
    if not isinstance(value, str):
        return jsonable(value)
    return value if value_of(ToolReply([{"type": "text", "text": value}])) == value else json.dumps(value)
