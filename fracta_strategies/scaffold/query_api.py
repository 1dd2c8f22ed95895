"""Local queries and profiles: what `query()` and `profile()` share with the command line."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from fracta_strategies.definition.binding import FieldMapping, OnInvalid, SourceBinding
from fracta_strategies.definition.discovery import Folders, Roots, scan
from fracta_strategies.definition.files import read_binding
from fracta_strategies.definition.log_type_files import log_type_folders
from fracta_strategies.errors import Audience, FractaError, UsageError
from fracta_strategies.execution.api import PathLike, check_reading_options, given_tools, parse_now
from fracta_strategies.execution.export import ExportFormat, export_table, format_of
from fracta_strategies.execution.job import DEFAULT_MEMORY_LIMIT, MAX_RESULT_ROWS, Environment, RunObserver
from fracta_strategies.execution.query import ANSWER, CompletedQuery, Query, execute_query, no_calls
from fracta_strategies.execution.query_tables import QueryTable
from fracta_strategies.execution.result import RunResult, failed
from fracta_strategies.staging.plan import FileSource, RowSource
from fracta_strategies.util.output_files import check_output
from fracta_strategies.util.text import clip, listing


@dataclass(frozen=True)
class LocalQuery:
    """The options of a query, as `query()` documents them."""

    sql: str
    tables: Mapping[str, Any] = field(default_factory=dict)
    params: Mapping[str, Any] = field(default_factory=dict)
    events: Mapping[str, str] = field(default_factory=dict)
    map: Mapping[str, str] = field(default_factory=dict)
    binding: PathLike | None = None
    on_invalid: OnInvalid | None = None
    log_type: Mapping[str, str] = field(default_factory=dict)
    year: int | None = None
    mcp_config: PathLike | None = None
    gateway: str | None = None
    now: datetime | str | None = None
    max_rows: int | None = MAX_RESULT_ROWS
    output: PathLike | None = None
    save: str | None = None
    description: str = ""
    sample: bool = False
    memory_limit: str = DEFAULT_MEMORY_LIMIT
    strategies: Folders | None = None
    output_format: ExportFormat | None = None
    with_times: bool = False
    audience: Audience = "python"


def local_profile(
    source: Any,
    *,
    fields: Sequence[str],
    on_invalid: OnInvalid | None,
    log_type: str | None,
    year: int | None,
    max_bytes: int | None,
    memory_limit: str,
    strategies: Folders | None,
    audience: Audience,
) -> dict[str, Any]:
    from fracta_strategies.execution.profile import profile_table

    check_reading_options(on_invalid, year)
    roots = Roots.chosen(strategies)
    table = QueryTable(_source(source), SourceBinding(on_invalid=on_invalid or "fail", log_type=log_type, year=year))
    environment = Environment(
        no_calls, memory_limit=memory_limit, log_type_folders=log_type_folders(roots), audience=audience
    )
    contracts = [each.contract for each in scan(roots)]
    globs = [fields] if isinstance(fields, str) else fields
    return profile_table(table, environment, contracts=contracts, fields=globs, max_bytes=max_bytes)


def query_request(
    request: LocalQuery, then: Callable[[CompletedQuery], None] | None = None, observer: RunObserver | None = None
) -> RunResult:
    """`then` is called last, if all else has succeeded."""
    try:
        with ExitStack() as stack:
            return _run(request, then, observer or RunObserver(), stack)
    except FractaError as error:
        return failed(error, audience=request.audience)


def _run(
    request: LocalQuery, then: Callable[[CompletedQuery], None] | None, observer: RunObserver, stack: ExitStack
) -> RunResult:
    check_reading_options(request.on_invalid, request.year)
    if request.max_rows is not None and not (type(request.max_rows) is int and request.max_rows >= 0):
        raise UsageError(f"max_rows is a whole number or None, not {clip(repr(request.max_rows), 40)}.")
    roots = Roots.chosen(request.strategies)
    binding = read_binding(Path(request.binding).expanduser()) if request.binding else None
    entries = binding.binding.source_bindings if binding else {}
    tables = _tables(request, entries)
    environment = Environment(
        no_calls,
        tools=given_tools(request.mcp_config, request.gateway, stack),
        now=parse_now(request.now, request.audience),
        memory_limit=request.memory_limit,
        log_type_folders=log_type_folders(roots),
        audience=request.audience,
        observer=observer,
    )
    bindings = {name: tables[name].binding for name in entries}
    steps = [_exporter(request), _saver(request, roots.folders[0], bindings, environment.now), then]

    def finish(answer: CompletedQuery) -> None:
        for step in filter(None, steps):
            step(answer)

    asked = Query(request.sql, tables, request.params, request.max_rows, request.with_times and not request.save)
    result = execute_query(asked, environment, finish)
    if binding:
        result.receipt["binding_sha256"] = binding.sha256
        result.warnings += map(str, binding.warnings[:5])
    return result


def _source(given: Any) -> FileSource | RowSource:
    return FileSource(os.fspath(given)) if isinstance(given, str | os.PathLike) else RowSource(given)


def _tables(request: LocalQuery, entries: Mapping[str, SourceBinding]) -> dict[str, QueryTable]:
    """A table that is given wins over its binding's tool, and the rest of its binding still applies."""
    names = list(dict.fromkeys([*request.tables, *entries]))
    mapped = [key for key in request.map if not any(key.startswith(f"{name}.") for name in names)]
    if unknown := [name for name in (*request.events, *request.log_type, *mapped) if name not in names]:
        hint = f"Its tables are: {listing(names)}."
        raise UsageError(f"The query has no table for {clip(unknown[0], 140)!r}.", code="unknown_table", hint=hint)
    tables = {}
    for name in names:
        entry = entries.get(name) or SourceBinding()
        if name in request.log_type and name not in request.events:
            message = f"Table {name!r} has no event kind, so no log type applies to it."
            raise UsageError(message, code="wrong_log_type")
        field_map = dict(entry.field_map)
        for key, path in request.map.items():
            if (column := key.removeprefix(f"{name}.")) != key:
                field_map[column] = (field_map.get(column) or FieldMapping()).model_copy(update={"path": path})
        options = {"on_invalid": request.on_invalid, "log_type": request.log_type.get(name), "year": request.year}
        entry = entry.model_copy(update={key: each for key, each in options.items() if each} | {"field_map": field_map})
        source = _source(request.tables[name]) if name in request.tables else None
        tables[name] = QueryTable(source, entry, request.events.get(name))
    return tables


def _exporter(request: LocalQuery) -> Callable[[CompletedQuery], None] | None:
    if request.output is None:
        return None
    path = Path(request.output).expanduser()
    kind = request.output_format or format_of(path)
    check_output(path, [*request.tables.values(), request.binding, request.mcp_config])

    def export(answer: CompletedQuery) -> None:
        export_table(answer.db, ANSWER, answer.scratch, path, kind)
        answer.result.receipt["output"] = str(path)

    return export


def _saver(
    request: LocalQuery, root: Path, bindings: Mapping[str, SourceBinding], now: datetime
) -> Callable[[CompletedQuery], None] | None:
    if request.save is None:
        if request.sample or request.description:
            raise UsageError("A sample and a description are for a query that is saved.")
        return None
    from fracta_strategies.scaffold.query_case import sample_rows
    from fracta_strategies.scaffold.saved_query import CASE, strategy_files
    from fracta_strategies.scaffold.writer import free_directory, write_strategy

    name = request.save
    directory = free_directory(name, root)

    def save(answer: CompletedQuery) -> None:
        definition = answer.define()
        sample = sample_rows(answer.db, definition, now) if request.sample else None
        files = strategy_files(name, definition, now, bindings=bindings, description=request.description, sample=sample)
        write_strategy(directory, files)
        answer.result.receipt["saved"] = str(directory)
        if sample:
            answer.result.warnings.append(f"{directory / CASE} holds real rows. Read them before you share it.")

    return save
