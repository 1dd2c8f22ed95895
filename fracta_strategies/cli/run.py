"""The `run` command."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from fracta_strategies.cli.options import (
    GatewayOption,
    JsonOption,
    LogTypeOption,
    MapOption,
    McpConfigOption,
    MemoryLimitOption,
    ParamsOption,
    StrategiesOption,
    StrategyArgument,
    TableOption,
    YearOption,
    pairs,
)
from fracta_strategies.cli.report import Report, ReportOption
from fracta_strategies.definition.binding import OnInvalid
from fracta_strategies.definition.discovery import Roots
from fracta_strategies.errors import UsageError
from fracta_strategies.execution.api import Executor, RunRequest, run_request
from fracta_strategies.execution.job import DEFAULT_MEMORY_LIMIT, Environment, Job
from fracta_strategies.execution.pipeline import execute
from fracta_strategies.execution.result import RunResult
from fracta_strategies.util.terminal import print_json, say
from fracta_strategies.util.text import clip, listing


def run(
    strategy: StrategyArgument,
    param: Annotated[
        list[str] | None, Option("--param", "-p", metavar="NAME=VALUE", help="A param; repeatable.")
    ] = None,
    params: ParamsOption = None,
    table: TableOption = None,
    fixtures: Annotated[Path | None, Option(metavar="DIR", help="A folder that holds TABLE.EXT files.")] = None,
    field: MapOption = None,
    binding: Annotated[
        Path | None, Option(metavar="FILE", help="In place of the strategy's own. It applies to files too.")
    ] = None,
    on_invalid: Annotated[
        OnInvalid | None,
        Option(help="For a value that does not fit its column: stop (the default), or make it NULL and count it."),
    ] = None,
    log_type: LogTypeOption = None,
    year: YearOption = None,
    mcp_config: McpConfigOption = None,
    gateway: GatewayOption = None,
    graph: Annotated[
        str | None, Option(metavar="URL_OR_DIR", help="A FalkorDB by redis:// URL, or a folder to keep one in.")
    ] = None,
    now: Annotated[str | None, Option(metavar="TIME", help="What ctx.now is, and what -24h counts from.")] = None,
    until: Annotated[str | None, Option(metavar="STEP", help="Stop after this step, and give its value.")] = None,
    memory_limit: MemoryLimitOption = DEFAULT_MEMORY_LIMIT,
    record: Annotated[
        Path | None, Option(metavar="CASE.yaml", help="Save the run as a test case, with its tables beside it.")
    ] = None,
    report: ReportOption = None,
    strategies: StrategiesOption = None,
    as_json: JsonOption = False,
) -> int:
    """Run a strategy on files, fixtures or live MCP servers.

    \b
    Examples:
      fracta-strategies run beacon-hunt
      fracta-strategies run beacon-hunt --table conn=conn.log -p min_connections=20
      fracta-strategies run cloudtrail-triage --table 'cloudtrail=logs/**/*.json.gz' --json
      fracta-strategies run cloudtrail-triage --binding binding.yaml --mcp-config mcp.json
    """
    request = RunRequest(
        strategy,
        params=json_object(params) | pairs(param, "-p", "NAME=VALUE"),
        tables=pairs(table, "--table", "NAME=PATH"),
        fixtures=fixtures,
        map=pairs(field, "--map", "TABLE.COLUMN=FIELD"),
        binding=binding,
        on_invalid=on_invalid,
        log_type=pairs(log_type, "--log-type", "TABLE=NAME"),
        year=year,
        mcp_config=mcp_config,
        gateway=gateway,
        graph=graph,
        now=now,
        until=until,
        memory_limit=memory_limit,
        strategies=strategies,
        audience="cli",
    )
    recording = None
    if record:
        from fracta_strategies.testing.recorder import Recording

        recording = Recording(record.expanduser(), Roots.chosen(strategies))
    executor: Executor = recording or execute
    inputs = [*request.tables.values(), fixtures, binding, mcp_config]
    if page := report and Report(report, inputs, other_output=record):
        executor = page.observing(executor)
    with printing_to_stderr():
        result = run_request(request, _with_progress(executor) if sys.stderr.isatty() and not as_json else executor)
    if recording and recording.failure:
        result.warnings.append(recording.failure)
    is_written = not page or page.write(result, ["run", strategy], request)
    if as_json:
        print_json(result.to_dict())
    else:
        from fracta_strategies.cli.render import print_result

        print_result(result)
        if recording and not recording.failure:
            say(f"\nRecorded {record}, and it passes.", "green")
    has_failed = not is_written or (recording and recording.failure)
    return 1 if has_failed and not result.error else exit_code(result)


def exit_code(result: RunResult) -> int:
    if failure := result.structured_error:
        return 2 if failure["category"] == "validation" and failure["phase"] != "execution" else 1
    return 3 if result.partial else 0


def json_object(text: str | None) -> dict[str, Any]:
    try:
        given = {} if text is None else json.loads(text, object_pairs_hook=_distinct)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"--params is not valid JSON: {clip(str(error), 200)}.") from None
    if not isinstance(given, dict):
        raise UsageError('--params takes a JSON object, such as {"limit": 5}.')
    return given


def _distinct(members: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(members)
    if len(found) < len(members):
        raise ValueError(f"a key appears twice among {listing(found)}")
    return found


def _with_progress(executor: Executor) -> Executor:
    from fracta_strategies.cli.progress import progress_bars

    def with_bars(job: Job, environment: Environment) -> RunResult:
        with progress_bars() as observer:
            return executor(job, replace(environment, observer=observer))

    return with_bars


@contextmanager
def printing_to_stderr() -> Iterator[None]:
    """Send what a step prints to stderr, whether it comes from Python, a C library or a child process."""
    sys.stdout.flush()
    saved_stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(saved_stdout, 1)
        os.close(saved_stdout)
