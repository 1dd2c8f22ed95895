"""Prints a run's result for a person: the answer as tables, then the timings and the receipt."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from fracta_strategies.execution.result import RunResult
from fracta_strategies.util.terminal import cell, console, print_error, styled, table, warn
from fracta_strategies.util.text import clip, counted

MAX_ROWS = 200
MAX_CELL_CHARACTERS = 500
_MIN_COLUMN_WIDTH = 24  # narrower than this, a wrapped value is harder to read than one field per line


def print_result(result: RunResult) -> None:
    screen = console(stderr=bool(result.error))
    if not result.error:
        if result.strategy:
            screen.print(styled(result.strategy, "bold"), styled(result.version, "dim"))
        for part in _answer(result.result, "", screen):
            screen.print(Padding(part, (1, 0, 0, 0), expand=False))
    if steps := result.trace.get("steps"):
        screen.print(Padding(_key_values(_timings(steps), "dim"), (1, 0, 0, 0), expand=False))
    if result.trace:
        screen.print(Padding(_key_values(_receipt(result.receipt), "dim"), (1, 0, 0, 0), expand=False))
    if result.trace and (result.warnings or result.error):
        screen.print()
    for warning in result.warnings:
        warn(warning)
    if result.error:
        for step in steps or ():
            if "traceback" in step:
                screen.print(styled(step["traceback"].rpartition("\n")[0], "dim", lines=True), soft_wrap=True)
        print_error(result.error)


def _answer(value: Any, name: str, screen: Console) -> Iterator[RenderableType]:
    """A mapping's plain members first, then a table for each list of records and each mapping in it."""
    if _is_records(value):
        yield _titled(name, _records(value, screen))
    elif isinstance(value, dict) and value:
        nested = {key: item for key, item in value.items() if _is_records(item) or (isinstance(item, dict) and item)}
        if plain := [(key, _cell_text(item) or "none") for key, item in value.items() if key not in nested]:
            yield _titled(name, _key_values(plain))
        for key, item in nested.items():
            yield from _answer(item, f"{name}.{key}" if name else key, screen)
    else:
        yield styled(_cell_text(value) or "none", lines=True)


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) and item for item in value)


def _records(rows: list[dict[str, Any]], screen: Console) -> Table:
    shown = rows[:MAX_ROWS]
    headers = list(dict.fromkeys(key for row in shown for key in row))
    cells = [
        [item if isinstance(item := row.get(key), int | float) else _cell_text(item) or None for key in headers]
        for row in shown
    ]
    widths = [max(len(header), *(len(cell(row[index])) for row in cells)) for index, header in enumerate(headers)]
    # A list of records that a cell would cut, such as a finding's examples, gets a line for each of their members.
    spread = {
        key for row in shown for key, item in row.items() if _is_records(item) and len(cell(item)) > MAX_CELL_CHARACTERS
    }
    grid = Table.grid()
    if not spread and sum(min(width, _MIN_COLUMN_WIDTH) + 2 for width in widths) <= screen.width:
        grid.add_row(table(headers, cells))
    else:
        lines = [line for row in shown for line in [*_record_lines(row, headers, spread), ("", "")]]
        grid.add_row(_key_values(lines[:-1]))
    if len(rows) > MAX_ROWS:
        grid.add_row(styled(f"... and {counted(len(rows) - MAX_ROWS, 'more row')}. --json prints all.", "dim"))
    return grid


def _record_lines(row: dict[str, Any], headers: list[str], spread: set[str]) -> Iterator[tuple[str, str]]:
    for key in headers:
        if key not in spread or not _is_records(row.get(key)):
            yield key, _cell_text(row.get(key))
            continue
        for number, record in enumerate(row[key][:MAX_ROWS], 1):
            for at, (name, value) in enumerate(_members(record)):
                yield "" if at else f"{key} {number}", f"{name}: {_cell_text(value)}"
        if more := row[key][MAX_ROWS:]:
            yield "", f"... and {counted(len(more), 'more row')}. --json prints all."


def _members(record: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict) and value:
            yield from ((f"{name}.{key}", member) for key, member in value.items())
        else:
            yield name, value


def _cell_text(value: Any) -> str:
    return clip(cell(value), MAX_CELL_CHARACTERS)


def _titled(title: str, body: Table) -> Table:
    grid = Table.grid()
    if title:
        grid.add_row(styled(title, "bold cyan"))
    grid.add_row(body)
    return grid


def _key_values(items: Iterable[tuple[str, str | Text]], style: str = "") -> Table:
    grid = Table.grid(Column(overflow="fold"), Column(overflow="fold"), padding=(0, 2))
    for name, value in items:
        grid.add_row(styled(name, style or "cyan"), value if isinstance(value, Text) else styled(value, style))
    return grid


def _timings(steps: list[dict[str, Any]], indent: str = "") -> Iterator[tuple[str, str | Text]]:
    for step in steps:
        title = f"{indent}{step['name']}"
        yield f"{step['duration_ms']:>6,} ms", title if step["status"] == "ok" else styled(f"{title}: failed", "red")
        for call in step.get("calls", ()):
            yield "", f"{indent}  calls {call['strategy']}"
            yield from _timings(call.get("steps", []), f"{indent}    ")


def _receipt(receipt: Mapping[str, Any], caller: str = "") -> Iterator[tuple[str, str | Text]]:
    for name, entry in receipt.get("tables", {}).items():
        yield f"{caller}{name}", f"{counted(entry['rows'], 'row')} from {entry['source']}"
        yield from (("", note) for note in _table_notes(entry))
    for name in receipt.get("absent_tables", ()):
        yield f"{caller}{name}", "not given"
    for call in receipt.get("calls", ()):
        yield from _receipt(call, f"{call['strategy']}: ")
    if not caller:
        if params := receipt.get("params"):
            yield "params", ", ".join(f"{name}={cell(value)}" for name, value in params.items())
        if code := receipt.get("code_sha256"):
            yield "code", code[:12]
        if receipt["partial"]:
            yield "partial", styled("Rows are missing, so this answer may be incomplete.", "bold yellow")


def _table_notes(entry: Mapping[str, Any]) -> Iterator[str | Text]:
    if log_types := entry.get("log_types"):
        yield "log types: " + ", ".join(f"{name} ({count:,})" for name, count in log_types.items())
    if others := entry.get("other_events"):
        yield f"left out: {counted(others, 'other event')}"
    if duplicates := entry.get("duplicates"):
        yield f"left out: {counted(duplicates, 'duplicate')}"
    if fields := entry.get("fields"):
        yield ", ".join(f"{column} <- {field}" for column, field in fields.items())
    if absent := entry.get("absent"):
        yield f"not in the source: {', '.join(absent)}"
    if invalid := entry.get("invalid"):
        yield styled("made NULL: " + ", ".join(f"{count:,} in {name}" for name, count in invalid.items()), "yellow")
    if lost := entry.get("invalid_rows"):
        yield styled(f"left out: {counted(lost, 'unreadable row')}", "yellow")
    if unparsed := entry.get("unparsed"):
        yield styled(f"left out: {counted(unparsed, 'unparsed line')}", "yellow")
    yield from (f"assumed: {sentence}" for sentence in entry.get("assumed", ()))
    if reason := entry.get("stop_reason"):
        yield styled(f"cut by {reason}" + (f", of {entry['total']:,}" if "total" in entry else ""), "yellow")
