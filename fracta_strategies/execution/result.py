"""The result that the command line, `run()` and the platform all return. Every member but `result` has a size cap."""

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from duckdb import DuckDBPyRelation

from fracta_strategies.errors import Audience, FractaError, Notice, Phase, worded
from fracta_strategies.staging.dataset import TableReceipt
from fracta_strategies.util.json_values import jsonable, shorten, size_of
from fracta_strategies.util.text import clip, counted

MAX_ERROR_CHARACTERS = 4000
MAX_HINT_CHARACTERS = 1000
MAX_WARNINGS = 20
MAX_WARNING_CHARACTERS = 600
MAX_STEP_BYTES = 16 * 1024
MAX_PARTIAL_BYTES = 64 * 1024

_BEFORE_RESULT = ("status", "strategy", "version", "warnings")  # A reader may stop at the result.

_WHY_PARTIAL = {
    "max_rows": "The fetch stopped at max_rows: raise it in the binding, or narrow the query.",
    "total_timeout": "The fetch stopped at total_timeout: raise it in the binding, or narrow the query.",
    "source_truncated": "The server cut its answer: page it in the binding, or narrow the query.",
    "source_changed": "Rows moved between pages: sort by a unique key, and query a time range that has ended.",
}


@dataclass
class RunResult:
    """A run's answer with its trace and receipt, or why there is none. Every member is strict JSON."""

    status: Literal["complete", "error"] = "complete"
    strategy: str = ""
    version: str = ""
    result: Any = None
    trace: dict[str, Any] = field(default_factory=dict)
    receipt: dict[str, Any] = field(default_factory=lambda: {"partial": False})
    warnings: list[str] = field(default_factory=list)
    error: str | None = None
    structured_error: dict[str, Any] | None = None
    partial_results: dict[str, Any] = field(default_factory=dict)
    partial_results_truncated: bool = False
    omitted_steps: list[str] = field(default_factory=list)
    printed: str = ""
    """On the platform, the end of what a failed run printed."""

    @property
    def partial(self) -> bool:
        """Whether rows are known or likely to be missing."""
        return bool(self.receipt["partial"])

    def to_dict(self) -> dict[str, Any]:
        """What `run --json` prints. Empty members are left out, except `result`."""
        members = dict.fromkeys(_BEFORE_RESULT) | vars(self)
        return {key: value for key, value in members.items() if value or key == "result"}


def failed(
    error: FractaError, phase: Phase = "resolution", result: RunResult | None = None, *, audience: Audience = "python"
) -> RunResult:
    """Mark the result, or a new one, with this error. `phase` applies if the error has none."""
    result = result or RunResult()
    hint = clip(worded(error.hint, audience), MAX_HINT_CHARACTERS)
    cause = clip(error.message, MAX_ERROR_CHARACTERS - len(hint))
    result.status, result.result, result.error = "error", None, worded(Notice(cause, hint), audience)
    result.structured_error = {
        "message": result.error,
        "category": error.category,
        "retryable": error.category == "transient",
        "phase": error.phase or phase,
        "code": error.stable_code,
    } | ({"hint": hint} if hint else {})
    return result


def partial_warning(name: str, receipt: TableReceipt) -> str:
    of_total = f" of {receipt.total:,}" if receipt.total and receipt.total > receipt.rows else ""
    unread = receipt.invalid_rows + receipt.unparsed
    lost = unread and f"{counted(unread, 'record')} could not be read."
    reasons = filter(None, [_WHY_PARTIAL.get(receipt.stop_reason or ""), lost or None])
    return " ".join([f"Table {name!r} is partial, with {counted(receipt.rows, 'row')}{of_total}.", *reasons])


def bounded_warnings(warnings: Iterable[Notice | str], audience: Audience) -> list[str]:
    distinct = list(dict.fromkeys(worded(warning, audience) for warning in warnings))
    kept = [clip(warning, MAX_WARNING_CHARACTERS) for warning in distinct[:MAX_WARNINGS]]
    return kept + [f"{len(distinct) - MAX_WARNINGS:,} more warnings are left out."] * (len(distinct) > MAX_WARNINGS)


def keep_partial_results(result: RunResult, values: Mapping[str, Any]) -> None:
    """Record what the finished steps returned. If not all of it fits, keep the steps nearest the failure."""
    free_bytes, kept = MAX_PARTIAL_BYTES - size_of({}), {}
    for name in reversed(list(values)):
        try:
            complete = jsonable(_head(values[name])) if free_bytes > 0 else None
        except Exception:  # an author's value may fail in any way, and the step's own error matters more
            result.omitted_steps.insert(0, name)
            continue
        value = shorten(complete, MAX_STEP_BYTES)
        if (size := size_of({name: value})) > free_bytes:
            result.omitted_steps.insert(0, name)
            continue
        free_bytes -= size
        kept[name] = value
        result.partial_results_truncated |= value is not complete
    result.partial_results = dict(reversed(kept.items()))
    result.partial_results_truncated |= bool(result.omitted_steps)


def _head(value: Any) -> Any:
    """Just enough rows to exceed the size cap, so that a huge table is never read in full."""
    if isinstance(value, DuckDBPyRelation):
        return value.limit(MAX_STEP_BYTES)
    if isinstance(value, dict):
        return {key: _head(item) for key, item in itertools.islice(value.items(), MAX_STEP_BYTES)}
    if isinstance(value, list) or len(getattr(value, "shape", ())) > 0:
        return value[:MAX_STEP_BYTES]
    return itertools.islice(value, MAX_STEP_BYTES) if hasattr(value, "__next__") else value
