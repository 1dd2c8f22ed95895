"""What the governance routes return."""

from pydantic import BaseModel

from fracta_platform.governance.rules import Outcome, Status


class StrategyStatus(BaseModel):
    name: str
    version: str
    status: Status
    run_count: int
    reliability: float | None = None
    median_seconds: float | None = None
    composite_score: float | None = None
    last_run_at: str | None = None
    created_by: str | None = None


class Promoted(BaseModel):
    name: str
    version: str
    status: Status
    was: Status


class Deprecated(BaseModel):
    deprecated: str


class Restored(BaseModel):
    restored: str


class _HistoryEntry(BaseModel):
    time: str
    name: str
    version: str | None
    code_sha256: str | None
    binding_sha256: str | None


class StatusChange(_HistoryEntry):
    event: str
    actor: str
    reason: str


class RecordedRun(_HistoryEntry):
    session_id: str
    caller: str
    status: str
    outcome: Outcome
    note: str | None
    seconds: float
    rows: int
    staged_bytes: int
    returned_bytes: int
    bytes_kept_out: int
