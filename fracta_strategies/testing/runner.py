"""Running cases through the pipeline. Tools answer from the case, and its graph is deleted afterwards."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from fracta_strategies.definition.discovery import Roots
from fracta_strategies.definition.files import Definition, read_definition
from fracta_strategies.definition.log_type_files import log_type_folders
from fracta_strategies.definition.values import to_datetime
from fracta_strategies.definition.yaml_file import parse_yaml
from fracta_strategies.errors import Audience, FractaError
from fracta_strategies.execution.api import local_calls, local_job
from fracta_strategies.execution.job import Environment, Job
from fracta_strategies.execution.pipeline import execute
from fracta_strategies.execution.plan import Sources
from fracta_strategies.execution.result import RunResult, failed
from fracta_strategies.testing.cases import FOLDER, Case, case_files, read_case
from fracta_strategies.testing.fakes import FakeTools, seed_graph, temporary_graph
from fracta_strategies.testing.matcher import differences, json_text, updated_expectation
from fracta_strategies.testing.yaml_text import with_member

MAX_FAILURES = 20


@dataclass(frozen=True)
class CaseHost:
    """What the platform does differently when it runs cases."""

    empty_graph: Callable[[], AbstractContextManager[Any]] = temporary_graph
    admit: Callable[[Job], Job] = lambda job: job
    """Gives the job to run in place of the case's own, or of one that it calls. It raises to refuse it."""


@dataclass
class CaseResult:
    """The outcome of one case."""

    path: Path
    failures: list[str] = field(default_factory=list)
    malformed: bool = False
    """The case or its contract could not be read, so nothing ran."""
    updated: bool = False
    duration_ms: int = 0

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def status(self) -> str:
        return "error" if self.malformed else "failed" if self.failures else "updated" if self.updated else "passed"

    def to_dict(self) -> dict[str, Any]:
        took = self.duration_ms
        return {"case": str(self.path), "status": self.status, "failures": self.failures, "duration_ms": took}


def run_cases(directory: Path, roots: Roots | None = None, host: CaseHost | None = None) -> list[CaseResult]:
    """Run every case of the strategy in `directory` for the platform, whose failures a model may read."""
    return [run_case(path, roots, audience="tool", host=host) for path in case_files(directory)]


def run_case(
    path: Path,
    roots: Roots | None = None,
    *,
    update: bool = False,
    definition: Definition | None = None,
    audience: Audience = "cli",
    host: CaseHost | None = None,
) -> CaseResult:
    """Called strategies are found under `roots`, or next to this one. `update` rewrites `expect` to the actual result.

    `definition` is for a case that is not in its strategy's folder.
    """
    started, outcome = time.perf_counter(), CaseResult(path)
    try:
        tests = (path if path.parent.name == FOLDER else path.resolve()).parent
        definition = definition or read_definition(tests.parent)
        case = read_case(path, definition.contract, may_expect_nothing=update)
        result, unlisted = _run(case, path, definition, roots or Roots.chosen(), audience, host or CaseHost())
    except FractaError as error:
        return CaseResult(path, error.text(audience).splitlines(), malformed=True)
    outcome.failures = capped([*unlisted, *_failures(case, result)])
    can_update = update and not (unlisted or result.error or case.expect_error)
    if can_update and (outcome.failures or case.expects_nothing):
        outcome.failures = list(_update(path, case, result.result))
        outcome.updated = outcome.passed
    outcome.duration_ms = round((time.perf_counter() - started) * 1000)
    return outcome


def capped(failures: list[str]) -> list[str]:
    left_out = len(failures) - MAX_FAILURES
    return failures if left_out <= 0 else [*failures[:MAX_FAILURES], f"and {left_out:,} more"]


def _run(
    case: Case, path: Path, definition: Definition, roots: Roots, audience: Audience, host: CaseHost
) -> tuple[RunResult, list[str]]:
    tools, now = FakeTools(case.mcp or ()), datetime.now(UTC)
    prepare = local_calls(definition, roots)

    def checked_call(name: str, params: Mapping[str, Any], passed: Collection[str]) -> Job:
        return host.admit(prepare(name, params, passed))

    with ExitStack() as stack:
        graph = None if case.graph is None else stack.enter_context(host.empty_graph())
        seed_graph(graph, case.graph or ())
        environment = Environment(
            prepare=checked_call,
            tools=None if case.mcp is None else tools,
            step_tools=None if case.mcp is None else tools,
            graph=lambda: graph,
            now=to_datetime(case.now, now) if case.now else now,
            log_type_folders=log_type_folders(roots, definition.directory),
            audience=audience,
        )
        tables = {name: path.parent / given if isinstance(given, str) else given for name, given in case.tables.items()}
        try:
            job = host.admit(local_job(definition, case.params, Sources(tables=tables)))
        except FractaError as error:
            return failed(error, audience=audience), []
        return execute(job, environment), list(dict.fromkeys(tools.unlisted))


def _failures(case: Case, result: RunResult) -> Iterable[str]:
    if case.expect_error:
        got = f"got: {result.error}" if result.error else f"got the result {json_text(result.result)}"
        matches = case.expect_error in (result.error or "")
        return [] if matches else [f"expected an error with {json_text(case.expect_error)}, {got}"]
    if result.error is not None:
        tracebacks = [step["traceback"] for step in result.trace.get("steps", ()) if step.get("traceback")]
        return ["\n".join([f"the run failed: {result.error}", *tracebacks]).rstrip()]
    return differences(case.expect, result.result)


def _update(path: Path, case: Case, value: Any) -> Iterable[str]:
    expect = updated_expectation(case.expect, value)
    if expect in (None, {}):
        return [f"the result is {json_text(value)}, which a case cannot expect. Have the last step return something"]
    content = with_member(path.read_bytes(), "expect", expect)
    try:
        parse_yaml(content, path)
        path.write_bytes(content)
    except (FractaError, OSError) as error:
        return [f"the case was not changed: {error}"]
    return []
