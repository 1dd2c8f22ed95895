"""The `query` command."""

import os
import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from fracta_strategies.cli.options import (
    GatewayOption,
    JsonOption,
    LogTypeOption,
    MapOption,
    McpConfigOption,
    MemoryLimitOption,
    ParamsOption,
    StrategiesOption,
    TableOption,
    YearOption,
    pairs,
)
from fracta_strategies.cli.report import Report, ReportOption, command_line, source_words
from fracta_strategies.cli.run import exit_code, json_object
from fracta_strategies.definition.binding import OnInvalid
from fracta_strategies.definition.files import BINDING
from fracta_strategies.errors import UsageError
from fracta_strategies.execution.export import table_lines
from fracta_strategies.execution.job import DEFAULT_MEMORY_LIMIT, MAX_RESULT_ROWS
from fracta_strategies.execution.query import ANSWER, CompletedQuery
from fracta_strategies.execution.result import RunResult
from fracta_strategies.scaffold.query_api import LocalQuery, query_request
from fracta_strategies.util.terminal import console, print_error, print_json, styled, visible, warn
from fracta_strategies.util.text import counted

PREVIEW_ROWS = 10
Format = Literal["table", "json", "jsonl", "csv", "markdown", "parquet"]


def query(
    sql: Annotated[str, Argument(metavar="SQL", help="One read-only DuckDB statement, or - to read it from stdin.")],
    table: TableOption = None,
    param: Annotated[
        list[str] | None, Option("--param", "-p", metavar="NAME=VALUE", help="The value of $NAME; repeatable.")
    ] = None,
    params: ParamsOption = None,
    events: Annotated[
        list[str] | None, Option(metavar="NAME=KIND", help="Read a table as events of this kind; repeatable.")
    ] = None,
    output_format: Annotated[
        Format | None, Option("--format", help="By default a table, or what the name of --output says.")
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write every row here.")] = None,
    report: ReportOption = None,
    save: Annotated[str | None, Option(metavar="NAME", help="Keep the query as a strategy with this name.")] = None,
    description: Annotated[str, Option(metavar="TEXT", help="What the saved strategy answers.")] = "",
    sample: Annotated[bool, Option("--sample", help="Put up to 20 real rows in the saved strategy's case.")] = False,
    field: MapOption = None,
    binding: Annotated[Path | None, Option(metavar="FILE", help="Tables to fetch. It applies to files too.")] = None,
    on_invalid: Annotated[
        OnInvalid | None, Option(help="For a bad record or value: stop (the default), or leave it out and count it.")
    ] = None,
    log_type: LogTypeOption = None,
    year: YearOption = None,
    mcp_config: McpConfigOption = None,
    gateway: GatewayOption = None,
    now: Annotated[str | None, Option(metavar="TIME", help="What a param such as -24h counts from.")] = None,
    memory_limit: MemoryLimitOption = DEFAULT_MEMORY_LIMIT,
    strategies: StrategiesOption = None,
    as_json: JsonOption = False,
) -> int:
    """Ask one question in SQL, of files or live MCP servers, and keep it if it is worth asking again.

    \b
    Examples:
      fracta-strategies query 'SELECT userIdentity.arn, count(*) FROM t GROUP BY 1' --table t=trail.json.gz
      fracta-strategies query 'FROM t WHERE src_ip = $ip' --table t=auth.log --events t=authentication -p ip=192.0.2.7
      fracta-strategies query 'FROM conn WHERE id.resp_p = 22' --table conn=conn.log --output ssh.parquet
      fracta-strategies query 'SELECT count(*) FROM t WHERE user = $user' --table t=vpn.csv -p user=ann --save logins
    """
    is_streamed = not output and output_format not in (None, "table", "json")
    if is_streamed and (as_json or output_format == "parquet"):
        raise UsageError(f"--format {output_format} needs --output FILE{' beside --json' if as_json else ''}.")
    as_json = as_json or (output_format == "json" and not output)
    request = LocalQuery(
        sys.stdin.read() if sql == "-" else sql,
        tables=pairs(table, "--table", "NAME=PATH"),
        params=json_object(params) | pairs(param, "-p", "NAME=VALUE"),
        events=pairs(events, "--events", "NAME=KIND"),
        map=pairs(field, "--map", "TABLE.COLUMN=FIELD"),
        binding=binding,
        on_invalid=on_invalid,
        log_type=pairs(log_type, "--log-type", "TABLE=NAME"),
        year=year,
        mcp_config=mcp_config,
        gateway=gateway,
        now=now,
        max_rows=PREVIEW_ROWS if (output or is_streamed) and not report else MAX_RESULT_ROWS,
        output=output,
        output_format=None if output_format == "table" else output_format,
        save=save,
        description=description,
        sample=sample,
        memory_limit=memory_limit,
        strategies=strategies,
        with_times=bool(report),
        audience="cli",
    )
    page = report and Report(report, [*request.tables.values(), binding, mcp_config], other_output=output)

    def then(answer: CompletedQuery) -> None:
        if page:
            page.observe(answer.db, answer.result.receipt.get("tables", ()))
        if is_streamed and request.output_format:
            answer.result.receipt["output"] = "stdout"
            lines = table_lines(answer.db, ANSWER, request.output_format)
            try:
                sys.stdout.writelines((visible(each, lines=True) for each in lines) if sys.stdout.isatty() else lines)
                sys.stdout.flush()
            except BrokenPipeError:  # As with `| head`. The flush at exit would raise it again.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    shows_progress = sys.stderr.isatty() and (mcp_config or gateway) and not (as_json or is_streamed)
    if shows_progress:
        from fracta_strategies.cli.progress import progress_bars
    with progress_bars() if shows_progress else nullcontext() as observer:
        result = query_request(request, then, observer)
    kinds = [word for each in events or () for word in ("--events", each)]
    is_written = not page or page.write(result, ["query", request.sql, *kinds], request, sql=request.sql)
    _print(result, request, as_json=as_json, is_streamed=is_streamed)
    return exit_code(result) if is_written or result.error else 1


def _print(result: RunResult, request: LocalQuery, *, as_json: bool, is_streamed: bool) -> None:
    if as_json:
        print_json(result.to_dict())
        return
    if is_streamed:
        for warning in result.warnings:
            warn(warning)
        for name, table in result.receipt.get("tables", {}).items():
            for sentence in table.get("assumed", ()):
                console(stderr=True).print(styled(f"assumed: Table {name}: {sentence}", "dim"), soft_wrap=True)
        if result.error:
            print_error(result.error)
    else:
        from fracta_strategies.cli.render import print_result

        print_result(result)
    notes = []
    if request.output and "output" in result.receipt:
        notes.append(f"Wrote {counted(result.receipt['result_rows'], 'row')} to {request.output}.")
    if directory := result.receipt.get("saved"):
        target = directory if request.strategies else str(request.save)
        used = {name: path for name, path in request.tables.items() if name in result.receipt.get("tables", ())}
        # A strategy's own binding applies to a file only if it is named.
        own = Path(directory, BINDING) if used and Path(directory, BINDING).exists() else None
        again = replace(request, tables=used, params={}, binding=own, strategies=None)
        notes.append(f"Saved in {directory}. To ask again:\n  {command_line(['run', target, *source_words(again)])}")
    for note in notes:
        console(stderr=is_streamed).print(styled(f"\n{note}", "green", lines=True), soft_wrap=True)
