"""The record of tool calls: a row in the store for each, and Prometheus metrics.

A call only appends to a queue, which a thread writes out in batches, so the store's speed is never a caller's. Rows
wait there while the store is unavailable, and any that are dropped are counted.
"""

import json
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import anyio
import pydantic_core
from mcp_types import CallToolResult
from prometheus_client import CollectorRegistry, Counter, Histogram

from fracta_platform.auth.roles import Caller
from fracta_platform.errors import UnavailableError
from fracta_platform.store.audit import CallOutcome, add_calls, calls
from fracta_platform.store.database import Store
from fracta_platform.util.periodic import repeating
from fracta_strategies.host import clip

KEPT_SECONDS = 30 * 24 * 3600
WRITE_SECONDS = 0.2
EXPIRE_SECONDS = 3600
MAX_WAITING = 100_000
MAX_NAME_CHARACTERS = 200
LATENCY_BUCKETS = (0.005, 0.025, 0.1, 0.5, 2.5, 10, 45)


@dataclass
class AuditEntry:
    """A call in progress. The dispatcher updates these fields as it learns more."""

    tool: str
    exists: bool = False
    outcome: CallOutcome = CallOutcome.ERROR
    bytes: int = 0

    def answered(self, result: CallToolResult, outcome: CallOutcome | None = None) -> CallToolResult:
        self.outcome = outcome or (CallOutcome.ERROR if result.is_error else CallOutcome.OK)
        self.bytes = _size(result)
        return result


class Audit:
    def __init__(self, store: Store, metrics: CollectorRegistry) -> None:
        self._store = store
        self._waiting: deque[dict[str, Any]] = deque()
        self._calls = Counter("fracta_tool_calls", "Tool calls", ["tool", "outcome"], registry=metrics)
        self._bytes = Counter("fracta_tool_reply_bytes", "Size of the replies", ["tool"], registry=metrics)
        self._seconds = Histogram(
            "fracta_tool_call_seconds", "Time to answer", ["tool"], buckets=LATENCY_BUCKETS, registry=metrics
        )
        self._dropped = Counter(
            "fracta_audit_dropped", "Calls not recorded because the store was unavailable", registry=metrics
        )

    @contextmanager
    def running(self) -> Iterator[None]:
        try:
            with repeating(self.write, WRITE_SECONDS), repeating(self.expire, EXPIRE_SECONDS):
                yield
        finally:
            with suppress(UnavailableError):
                self.write()

    @contextmanager
    def call(self, caller: Caller, tool: str) -> Iterator[AuditEntry]:
        entry, started = AuditEntry(tool), time.perf_counter()
        try:
            yield entry
        except anyio.get_cancelled_exc_class():
            entry.outcome = CallOutcome.CANCELLED
            raise
        finally:
            self._record(caller, entry, time.perf_counter() - started)

    def write(self) -> None:
        if batch := list(self._waiting.copy()):
            with self._store.write() as db:
                add_calls(db, batch)
            for _ in batch:
                self._waiting.popleft()

    def expire(self) -> None:
        with self._store.write() as db:
            db.execute(calls.delete().where(calls.c.time < self._store.now() - KEPT_SECONDS))

    def _record(self, caller: Caller, entry: AuditEntry, seconds: float) -> None:
        # Callers choose the names of unknown tools, and each label value costs memory for ever.
        label = entry.tool if entry.exists else ""
        self._calls.labels(label, entry.outcome).inc()
        self._bytes.labels(label).inc(entry.bytes)
        self._seconds.labels(label).observe(seconds)
        if len(self._waiting) >= MAX_WAITING:
            self._dropped.inc()
            return
        row = {
            "time": self._store.now(),
            "caller": caller.name,
            "role": caller.role.value,
            "tool": clip(entry.tool, MAX_NAME_CHARACTERS).replace("\0", "\\0"),  # PostgreSQL stores no NUL.
            "outcome": entry.outcome.value,
            "seconds": round(seconds, 6),
            "bytes": entry.bytes,
        }
        self._waiting.append(row)


def _size(result: CallToolResult) -> int:
    try:
        return len(pydantic_core.to_json(result, exclude_none=True))
    except pydantic_core.PydanticSerializationError:  # A lone surrogate, as in a truncated log line.
        return len(json.dumps(result.model_dump(exclude_none=True)))
