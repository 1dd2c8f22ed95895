"""The `scan` command."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Annotated, Any

from typer import Argument, Option

from fracta_strategies.cli.options import JsonOption, StrategiesOption, pairs
from fracta_strategies.cli.report import ReportOption, command_line
from fracta_strategies.cli.run import printing_to_stderr
from fracta_strategies.cli.scan_report import ScanReport
from fracta_strategies.definition import discovery
from fracta_strategies.definition.discovery import Roots, find_strategy
from fracta_strategies.definition.log_type_files import log_type_folders
from fracta_strategies.definition.params import check_params
from fracta_strategies.errors import InputError, UsageError, require_extra
from fracta_strategies.execution.api import cache_folder, parse_now
from fracta_strategies.execution.job import DEFAULT_MEMORY_LIMIT, Environment
from fracta_strategies.scanning.pipeline import SIGMA_HUNT, ScanJob, ScanObserver, calls_without_sources, run_scan
from fracta_strategies.scanning.result import ScanResult, Skipped
from fracta_strategies.staging.locations import expand_location
from fracta_strategies.staging.plan import FileSource
from fracta_strategies.util.json_values import jsonable
from fracta_strategies.util.terminal import print_json


def scan(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Files, folders, archives or globs.")],
    rules: Annotated[
        str | None, Option(metavar="PATH", help="Sigma rules: a file, a folder or an archive. Needs the sigma extra.")
    ] = None,
    only: Annotated[
        str | None, Option(metavar="STRATEGY", help="Run just this strategy, and show all of its result.")
    ] = None,
    param: Annotated[
        list[str] | None, Option("--param", "-p", metavar="NAME=VALUE", help="A param, with --only; repeatable.")
    ] = None,
    year: Annotated[
        int | None, Option("--year", min=1, max=9999, metavar="YEAR", help="For logs whose times have none.")
    ] = None,
    now: Annotated[str | None, Option(metavar="TIME", help="What ctx.now is.")] = None,
    memory_limit: Annotated[str, Option(metavar="SIZE", help="DuckDB's memory.")] = DEFAULT_MEMORY_LIMIT,
    report: ReportOption = None,
    strategies: StrategiesOption = None,
    as_json: JsonOption = False,
) -> int:
    """Recognise every log in some evidence, and run each strategy that its events can feed.

    \b
    Examples:
      fracta-strategies scan evidence/
      fracta-strategies scan triage.zip auth.log --rules sigma/rules
      fracta-strategies scan evidence/ --only process-tree -p match=powershell
    """
    roots, params = Roots.chosen(strategies), pairs(param, "-p", "NAME=VALUE")
    environment = _environment(roots, now, memory_limit)
    if params and not only:
        raise UsageError("-p needs --only, to say which strategy it is for.")
    index = discovery.StrategyIndex([find_strategy(only, roots)]) if only else discovery.scan(roots)
    if only:
        check_params(index.strategies[0].contract, params, environment.now)
    elif rules and all(each.name != SIGMA_HUNT for each in index):
        index.strategies.append(find_strategy(SIGMA_HUNT, Roots(library=True)))
    job = ScanJob([FileSource(path) for path in paths], index.strategies, _rules(rules), params, year)
    observer, page = ScanObserver(), report and ScanReport(report, [*paths, rules])
    if page:
        observer.staged = page.staged
    with printing_to_stderr(), ExitStack() as stack:
        if sys.stderr.isatty() and not as_json:
            from fracta_strategies.cli.scan_screen import progress_bar

            observer.phase = stack.enter_context(progress_bar())
        result = run_scan(job, environment, observer)
    result.skipped += [
        Skipped("strategy", str(each.path), "invalid_definition", each.message)
        for each in index.problems
        if each.severity == "error"
    ]

    options: list[tuple[str, Any]] = [
        ("--year", year),
        ("--now", now),
        *(("--strategies", s) for s in strategies or ()),
    ]
    options.append(("--memory-limit", None if memory_limit == DEFAULT_MEMORY_LIMIT else memory_limit))
    shared = [str(word) for option in options if option[1] is not None for word in option]
    commands = {run.strategy: _command(result, run.strategy, paths, rules, shared, params) for run in result.runs}
    is_written = True
    if page:
        chosen = [*(["--rules", rules] if rules else []), *(["--only", only] if only else []), *_param_words(params)]
        pinned = [] if now else ["--now", jsonable(environment.now)]
        words = ["scan", *map(_as_argument, paths), *chosen, *shared, *pinned]
        is_written = page.write(result, command_line(words), commands)
    if as_json:
        print_json(result.to_dict())
    else:
        from fracta_strategies.cli.scan_screen import print_scan

        print_scan(result, commands, in_full=bool(only))
    return _exit_code(result, only) if is_written else 1


def _environment(roots: Roots, now: str | None, memory_limit: str) -> Environment:
    return Environment(
        prepare=calls_without_sources(roots),
        now=parse_now(now, "cli"),
        memory_limit=memory_limit,
        log_type_folders=log_type_folders(roots),
        audience="cli",
        cache_folder=cache_folder(),
    )


def _rules(location: str | None) -> FileSource | None:
    """Checked before any log is read."""
    if location is None:
        return None
    try:
        expand_location(location)
    except InputError as error:
        raise UsageError(f"--rules: {error.message}", code=error.code) from None
    require_extra("sigma", "sigma")
    return FileSource(location)


def _command(
    result: ScanResult,
    strategy: str,
    paths: Sequence[str],
    rules: str | None,
    options: Sequence[str],
    params: Mapping[str, str],
) -> str:
    """The command that gives one run in full. `run` takes one path for a table, so several need `scan --only`."""
    inputs, rules = result.inputs[strategy], rules if strategy == SIGMA_HUNT else None
    if strategy in result.repeatable:
        tables = {name: files[0] for name, files in inputs.items()} | ({"rules": rules} if rules else {})
        words = ["run", strategy, *(word for name, path in tables.items() for word in ("--table", f"{name}={path}"))]
    else:
        words = ["scan", *map(_as_argument, paths), *(["--rules", rules] if rules else []), "--only", strategy]
    return command_line([*words, *options, *_param_words(params)])


def _param_words(params: Mapping[str, str]) -> list[str]:
    return [word for name, value in params.items() for word in ("-p", f"{name}={value}")]


def _as_argument(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path


def _exit_code(result: ScanResult, only: str | None) -> int:
    if result.partial:
        return 3
    if any(run.error for run in result.runs):
        return 1
    return 0 if result.runs or (result.files and not only) else 2
