"""Local runs: `run()`, and the parts of it that the command line and test cases share."""

import os
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from fracta_strategies.connections.mcp.tools import ToolCaller
from fracta_strategies.definition.binding import OnInvalid
from fracta_strategies.definition.discovery import Folders, Roots, find_strategy, locate
from fracta_strategies.definition.files import BindingFile, Definition, own_binding, read_binding
from fracta_strategies.definition.links import outside_links
from fracta_strategies.definition.log_type_files import log_type_folders
from fracta_strategies.definition.values import to_datetime
from fracta_strategies.errors import Audience, DefinitionError, FractaError, UsageError
from fracta_strategies.execution.job import DEFAULT_MEMORY_LIMIT, Environment, Job
from fracta_strategies.execution.pipeline import execute
from fracta_strategies.execution.plan import Sources, plan_tables
from fracta_strategies.execution.result import RunResult, failed
from fracta_strategies.util.text import clip

PathLike = str | os.PathLike[str]
Executor = Callable[[Job, Environment], RunResult]


class RunRequest(NamedTuple):
    """The options of a run, as `run()` documents them."""

    strategy: PathLike
    params: Mapping[str, Any] = {}
    tables: Mapping[str, Any] = {}
    fixtures: PathLike | None = None
    map: Mapping[str, str] = {}
    binding: PathLike | None = None
    on_invalid: OnInvalid | None = None
    log_type: Mapping[str, str] = {}
    year: int | None = None
    mcp_config: PathLike | None = None
    gateway: str | None = None
    graph: PathLike | None = None
    now: datetime | str | None = None
    until: str | None = None
    memory_limit: str = DEFAULT_MEMORY_LIMIT
    strategies: Folders | None = None
    audience: Audience = "python"


def run(
    strategy: PathLike,
    *,
    params: Mapping[str, Any] | None = None,
    tables: Mapping[str, Any] | None = None,
    fixtures: PathLike | None = None,
    map: Mapping[str, str] | None = None,
    binding: PathLike | None = None,
    on_invalid: OnInvalid | None = None,
    log_type: Mapping[str, str] | None = None,
    year: int | None = None,
    mcp_config: PathLike | None = None,
    gateway: str | None = None,
    graph: PathLike | None = None,
    now: datetime | str | None = None,
    until: str | None = None,
    memory_limit: str = DEFAULT_MEMORY_LIMIT,
    strategies: Folders | None = None,
) -> RunResult:
    """Run a strategy, given by name or by directory. A failure is a result whose `status` is `error`.

    The options are those of the `run` command. A table is a path, dicts, an Arrow table or a data frame, and `map`
    takes `{"TABLE.COLUMN": "FIELD"}`. `log_type` takes `{"TABLE": "NAME"}`.
    """
    return run_request(RunRequest(**{name: value for name, value in locals().items() if value is not None}))


def run_request(request: RunRequest, executor: Executor = execute) -> RunResult:
    """`executor` can observe or record the run, while its servers and graph are open."""
    result = RunResult(strategy=clip(os.fspath(request.strategy), 300))
    try:
        with ExitStack() as stack:
            roots = Roots.chosen(request.strategies)
            definition = locate(request.strategy, roots)
            result = RunResult(strategy=definition.name, version=definition.contract.version)
            return executor(*_prepare(request, definition, roots, stack))
    except FractaError as error:
        return failed(error, result=result, audience=request.audience)


def local_job(
    definition: Definition,
    params: Mapping[str, Any],
    sources: Sources,
    binding: BindingFile | None = None,
    *,
    samples: bool = False,
) -> Job:
    """`binding` replaces the strategy's own. With `samples`, its fixtures are used if there is no other source."""
    if samples and (links := list(outside_links(definition.directory, "fixtures"))):
        raise DefinitionError(links)
    own_fixtures = definition.directory / "fixtures" if samples else None
    sources = sources._replace(binding_reads_files=binding is not None, samples=own_fixtures)
    plan = plan_tables(definition.contract, binding or own_binding(definition.directory), sources)
    return Job(definition, params, plan, sources.tables)


def local_calls(
    caller: Definition, roots: Roots, sources: Sources | None = None, *, samples: bool = False
) -> Callable[[str, Mapping[str, Any], Collection[str]], Job]:
    """An `Environment.prepare` that finds called strategies under the roots, or else next to the caller."""

    def prepare(name: str, params: Mapping[str, Any], passed: Collection[str]) -> Job:
        search = roots.beside(caller.directory) if caller.relative_path == "." else roots
        offered = (sources or Sources())._replace(passed=passed)
        return local_job(find_strategy(name, search), params, offered, samples=samples)

    return prepare


def _prepare(request: RunRequest, definition: Definition, roots: Roots, stack: ExitStack) -> tuple[Job, Environment]:
    check_reading_options(request.on_invalid, request.year)
    shared = Sources(fixtures=_path(request.fixtures), on_invalid=request.on_invalid, year=request.year)
    binding_path = _path(request.binding)
    binding = read_binding(binding_path) if binding_path else None
    samples = not (request.tables or request.fixtures or binding or request.mcp_config or request.gateway)
    sources = shared._replace(tables=request.tables, fields=request.map, log_types=request.log_type)
    job = replace(local_job(definition, request.params, sources, binding, samples=samples), until=request.until)
    tools = given_tools(request.mcp_config, request.gateway, stack)
    return job, Environment(
        prepare=local_calls(definition, roots, shared, samples=samples),
        tools=tools,
        step_tools=tools,
        graph=cache(lambda: _graph(request.graph, stack)),
        now=parse_now(request.now, request.audience),
        memory_limit=request.memory_limit,
        log_type_folders=log_type_folders(roots, definition.directory),
        audience=request.audience,
        cache_folder=cache_folder(),
    )


def cache_folder() -> Path | None:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "fracta")  # noqa: PTH111
    return folder if folder.is_absolute() else None


def check_reading_options(on_invalid: OnInvalid | None, year: int | None) -> None:
    if on_invalid not in (None, "fail", "nullify"):
        raise UsageError(f"on_invalid is fail or nullify, not {clip(repr(on_invalid), 40)}.")
    if year is not None and not (type(year) is int and 1 <= year <= 9999):
        raise UsageError(f"year is a number such as 2025, not {clip(repr(year), 40)}.")


def _path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path).expanduser()


def parse_now(given: datetime | str | None, audience: Audience) -> datetime:
    now = datetime.now(UTC)
    try:
        return now if given is None else to_datetime(given, now)
    except ValueError as error:
        raise UsageError(f"{'--now' if audience == 'cli' else 'now'}: {error}, got {clip(repr(given), 80)}.") from None


def given_tools(mcp_config: PathLike | None, gateway: str | None, stack: ExitStack) -> ToolCaller | None:
    if not (mcp_config or gateway):
        return None
    from fracta_strategies.connections.mcp.configured_tools import open_tools

    return stack.enter_context(open_tools(_path(mcp_config), gateway))


def _graph(location: PathLike | None, stack: ExitStack) -> Any:
    if not location:
        return None
    from fracta_strategies.connections.graph.opener import open_graph

    return stack.enter_context(open_graph(location))
