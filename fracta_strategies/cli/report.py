"""`--report`: a result as an HTML file, with the command that repeats it."""

import json
import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from duckdb import DuckDBPyConnection
from typer import Option

from fracta_strategies.errors import UsageError
from fracta_strategies.execution.activity import Interval, activity
from fracta_strategies.execution.api import Executor, RunRequest
from fracta_strategies.execution.job import DEFAULT_MEMORY_LIMIT, Environment, Job, RunObserver
from fracta_strategies.execution.result import RunResult
from fracta_strategies.util.output_files import check_output

if TYPE_CHECKING:
    from fracta_strategies.scaffold.query_api import LocalQuery

ReportOption = Annotated[
    Path | None, Option(metavar="FILE.html", help="Also write the result as one HTML file to hand on.")
]

_URL_SECRETS = re.compile(r"(?<=://).*@|[?#].*")


class Report(RunObserver):
    """Made before the run, so that a path that cannot be written costs no work."""

    def __init__(self, path: Path, inputs: Iterable[object], other_output: Path | None = None) -> None:
        self._path = path.expanduser()
        check_output(self._path, inputs)
        if other_output and other_output.expanduser().resolve() == self._path.resolve():
            raise UsageError(f"{path} cannot be both the report and another output.")
        self._activity: dict[str, list[Interval]] = {}
        self._observer = RunObserver()

    def observe(self, db: DuckDBPyConnection, tables: Iterable[str]) -> None:
        self._activity = activity(db, tables)

    def observing(self, executor: Executor) -> Executor:
        def observed(job: Job, environment: Environment) -> RunResult:
            self._observer = environment.observer
            return executor(job, replace(environment, observer=self))

        return observed

    def progress(self, table: str, rows: int, total: int | None) -> None:
        self._observer.progress(table, rows, total)

    def staged(self, job: Job, db: DuckDBPyConnection, depth: int) -> None:
        self._observer.staged(job, db, depth)
        if not depth:
            self.observe(db, [name for (name,) in db.execute("SHOW TABLES").fetchall() if name in job.plan.tables])

    def write(self, result: RunResult, words: Sequence[str], request: "RunRequest | LocalQuery", sql: str = "") -> bool:
        """`words` start the command. A report that cannot be written is a warning, so the answer is not lost."""
        from fracta_strategies.report import Bucket, run_view, write_report

        now = result.receipt.get("now") or request.now
        command = command_line([*words, *source_words(request), *(["--now", str(now)] if now else [])])
        buckets = {name: [Bucket(*each) for each in intervals] for name, intervals in self._activity.items()}
        try:
            write_report(self._path, run_view(result.to_dict(), command=command, sql=sql, activity=buckets))
        except UsageError as error:
            result.warnings.append(error.message)
            return False
        return True


def command_line(words: Sequence[str]) -> str:
    return shlex.join(["fracta-strategies", *words])


def source_words(request: "RunRequest | LocalQuery") -> list[str]:
    """The options that decide the answer. A URL loses its password and its query, which may hold a token."""
    texts = {name: value for name, value in request.params.items() if isinstance(value, str)}
    others = {name: value for name, value in request.params.items() if name not in texts}
    named = {"--table": request.tables, "-p": texts, "--map": request.map, "--log-type": request.log_type}
    options = [(flag, f"{name}={value}") for flag, given in named.items() for name, value in given.items()]
    single: dict[str, object] = {
        "--params": others and json.dumps(others),
        "--binding": request.binding,
        "--on-invalid": request.on_invalid,
        "--year": request.year,
        "--mcp-config": request.mcp_config,
        "--gateway": _public(request.gateway),
        "--memory-limit": request.memory_limit != DEFAULT_MEMORY_LIMIT and request.memory_limit,
    }
    if isinstance(request, RunRequest):
        single |= {"--fixtures": request.fixtures, "--graph": _public(request.graph), "--until": request.until}
    options += [(flag, str(value)) for flag, value in single.items() if value]
    folders = request.strategies if isinstance(request.strategies, list) else []
    return [word for option in [*options, *(("--strategies", str(each)) for each in folders)] for word in option]


def _public(location: object) -> object:
    return _URL_SECRETS.sub("", location) if isinstance(location, str) and "://" in location else location
