"""A receipt in words: what was read, and what was not. A member with no wording here is still shown, as it is."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from jinja2.filters import do_filesizeformat

from fracta_strategies.report.layout import Layout, Node
from fracta_strategies.util.text import counted, listing

_STOP_REASONS = {
    "max_rows": "The fetch stopped at its limit of rows (max_rows).",
    "total_timeout": "The fetch ran out of time (total_timeout).",
    "source_truncated": "The source cut its answer short.",
    "source_changed": "Rows moved between pages while they were fetched.",
}
_SOURCES = {"rows": "rows given to the run", "agent": "rows that an agent staged"}
_TABLE_MEMBERS = {
    *("source", "rows", "bytes", "log_types", "fields", "assumed", "absent", "invalid", "invalid_rows"),
    *("unparsed", "other_events", "duplicates", "stop_reason", "total"),
}
_RUN_MEMBERS = {
    *("partial", "sample", "tables", "absent_tables", "calls", "calls_omitted", "strategy", "version"),
    *("sql", "result_truncated"),
}
_LABELS = {
    "code_sha256": "Code (SHA-256)",
    "binding_sha256": "Binding (SHA-256)",
    "log_types_hash": "Log types (SHA-256)",
    "now": "Run as of",
    "until": "Until",
    "params": "Params",
    "sandbox": "Sandbox",
    "status": "Status",
    "result_rows": "Rows in the answer",
    "output": "Every row was written to",
    "saved": "Saved as a strategy in",
}
_ROOM = 100_000


@dataclass(frozen=True)
class TableSummary:
    name: str
    read: list[str]
    missing: list[str]
    """Why rows are missing: these make the run partial."""
    left_out: list[str]
    assumed: list[str]
    other: Node | None


@dataclass(frozen=True)
class ReceiptSummary:
    title: str
    partial: bool
    tables: list[TableSummary]
    notes: list[str]
    calls: list["ReceiptSummary"]
    other: Node | None

    def why_partial(self) -> list[str]:
        reasons = [f"Table {table.name}: {' '.join(table.missing)}" for table in self.tables if table.missing]
        return reasons + [f"It called {call.title}, which ran on partial data." for call in self.calls if call.partial]


def summarize_receipt(receipt: Mapping[str, Any]) -> ReceiptSummary:
    notes = []
    if absent := receipt.get("absent_tables"):
        notes.append(f"Optional tables that had no source, and were not read: {listing(absent)}.")
    if omitted := receipt.get("calls_omitted"):
        notes.append(f"The receipt leaves out {counted(omitted, 'more call')} to other strategies.")
    if receipt.get("result_truncated"):
        notes.append("Only the first rows of the answer are here.")
    other = {_LABELS.get(name, name): value for name, value in receipt.items() if name not in _RUN_MEMBERS}
    return ReceiptSummary(
        title=f"{receipt.get('strategy', '')} {receipt.get('version', '')}".strip(),
        partial=bool(receipt.get("partial")),
        tables=[_summarize_table(name, table) for name, table in receipt.get("tables", {}).items()],
        notes=notes,
        calls=[summarize_receipt(call) for call in receipt.get("calls", [])],
        other=Layout(_ROOM).node(other) if other else None,
    )


def _summarize_table(name: str, table: Mapping[str, Any]) -> TableSummary:
    other = {member: value for member, value in table.items() if member not in _TABLE_MEMBERS}
    return TableSummary(
        name=name,
        read=list(_read(table)),
        missing=list(_missing(table)),
        left_out=list(_left_out(table)),
        assumed=list(table.get("assumed", [])),
        other=Layout(_ROOM).node(other) if other else None,
    )


def _read(table: Mapping[str, Any]) -> Iterator[str]:
    source = table.get("source")
    origin = f" from {_SOURCES.get(source, source)}" if source else ""
    size = f" ({do_filesizeformat(table['bytes'])})" if table.get("bytes") else ""
    yield f"{counted(table.get('rows', 0), 'row')}{origin}{size}."
    if log_types := table.get("log_types"):
        yield f"Recognised as {_with_counts(log_types)}."
    if fields := table.get("fields"):
        yield f"Columns taken from other fields: {listing(f'{name} from {field}' for name, field in fields.items())}."


def _missing(table: Mapping[str, Any]) -> Iterator[str]:
    if reason := table.get("stop_reason"):
        yield _STOP_REASONS.get(reason, f"Reading stopped early ({reason}).")
        if table.get("total", 0) > table.get("rows", 0):
            yield f"It gave {table.get('rows', 0):,} of {counted(table['total'], 'row')}."
    if count := table.get("invalid_rows"):
        yield f"{counted(count, 'record')} could not be read."
    if count := table.get("unparsed"):
        yield f"{counted(count, 'line')} could not be parsed."


def _left_out(table: Mapping[str, Any]) -> Iterator[str]:
    if count := table.get("other_events"):
        yield f"{counted(count, 'record')} of other kinds of event."
    if count := table.get("duplicates"):
        yield f"{counted(count, 'duplicate')} of events already counted."
    if invalid := table.get("invalid"):
        yield f"Values that did not fit their column, and became null: {_with_counts(invalid)}."
    if absent := table.get("absent"):
        yield f"Optional columns that the source does not have: {listing(absent)}."


def _with_counts(counts: Mapping[str, int]) -> str:
    return listing(f"{name} ({count:,})" for name, count in counts.items())
