"""Routes for `fracta strategy` and `fracta runs`. What needs a strategy's files is forwarded to a gateway."""

from typing import Annotated, Any, cast

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from fracta_platform.auth.roles import Caller
from fracta_platform.errors import NotFoundError
from fracta_platform.governance import history
from fracta_platform.governance.ledger import Ledger
from fracta_platform.governance.models import (
    ArchivedVersion,
    BindingHash,
    CodeHash,
    Promoted,
    Removed,
    StrategyDiff,
    StrategyReview,
)
from fracta_platform.governance.revision import Reason
from fracta_platform.governance.rules import Outcome, Status
from fracta_platform.governance.run_details import RunContents, run_details
from fracta_platform.server.api_client import ApiClient, segment
from fracta_platform.server.routing import AsAgent, AsOperator, Platform, Services
from fracta_strategies.host import Name, nearest

_MAX_RUNS = 100_000

router = APIRouter(tags=["strategies"])


class ChangeRequest(BaseModel, extra="forbid"):
    reason: Reason = ""


class PromoteRequest(ChangeRequest):
    version: str | None = None
    code_sha256: CodeHash | None = Field(None, description="The code that was reviewed. Any other is refused")
    binding_sha256: BindingHash | None = Field(None, description="The same for its binding, or `none`")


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
    log_types_hash: str | None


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
    error: str | None = Field(None, description="Why it failed, while its session is kept")
    seconds: float
    rows: int
    staged_bytes: int
    returned_bytes: int
    bytes_kept_out: int
    sql: str | None = None


class RunDetails(RunContents, RecordedRun):
    """A run's entry in the history, with what its session holds."""


@router.get("/strategies", response_model=list[StrategyStatus], response_model_exclude_none=True)
def list_strategies(caller: AsAgent, platform: Platform, status: str | None = None) -> list[dict[str, Any]]:
    """Each strategy's status and scores. `status` is a comma list."""
    return cast(list[dict[str, Any]], _gateway(caller, platform).get("/strategies", status=status))


@router.post("/strategies/{name}/promote", response_model=Promoted)
def promote(caller: AsOperator, platform: Platform, name: Name, body: PromoteRequest | None = None) -> dict[str, Any]:
    fields = (body or PromoteRequest()).model_dump()
    return cast(dict[str, Any], _gateway(caller, platform).post(f"/strategies/{segment(name)}/promote", fields))


@router.get("/strategies/{name}")
def show(caller: AsOperator, platform: Platform, name: Name) -> StrategyReview:
    """Its files and their hash, who wrote them, and what promoting them would grant."""
    return StrategyReview(**_gateway(caller, platform).get(f"/strategies/{segment(name)}"))


@router.get("/strategies/{name}/diff")
def diff(caller: AsOperator, platform: Platform, name: Name, archived: str | None = None) -> StrategyDiff:
    """Against the last promoted code. `archived` names an archived one by id, version, hash, or as `latest`."""
    return StrategyDiff(**_gateway(caller, platform).get(f"/strategies/{segment(name)}/diff", archived=archived))


@router.get("/strategies/{name}/archive")
def list_archive(caller: AsOperator, platform: Platform, name: Name) -> list[ArchivedVersion]:
    """Its replaced and removed versions, newest first."""
    return [ArchivedVersion(**each) for each in _gateway(caller, platform).get(f"/strategies/{segment(name)}/archive")]


@router.post("/strategies/{name}/remove")
def remove(caller: AsOperator, platform: Platform, name: Name, body: ChangeRequest | None = None) -> Removed:
    """Move its files to the archive."""
    fields = (body or ChangeRequest()).model_dump()
    return Removed(**_gateway(caller, platform).post(f"/strategies/{segment(name)}/remove", fields))


@router.post("/strategies/{name}/deprecate")
def deprecate(caller: AsOperator, platform: Platform, name: Name, body: ChangeRequest | None = None) -> Deprecated:
    _require_known(caller, platform, name)
    with platform.store.write() as db:
        Ledger(platform.store.now).deprecate(db, name, caller.name, (body or ChangeRequest()).reason)
    return Deprecated(deprecated=name)


@router.post("/strategies/{name}/restore")
def restore(caller: AsOperator, platform: Platform, name: Name, body: ChangeRequest | None = None) -> Restored:
    with platform.store.write() as db:
        Ledger(platform.store.now).restore(db, name, caller.name, (body or ChangeRequest()).reason)
    return Restored(restored=name)


@router.get("/strategies/{name}/history", response_model=list[StatusChange])
def list_changes(caller: AsAgent, platform: Platform, name: Name) -> list[dict[str, Any]]:
    """Every change of status, oldest first, with who made it and why."""
    _require_known(caller, platform, name)
    with platform.store.write() as db:
        Ledger(platform.store.now).retire_idle(db)
        return history.changes_of(db, name)


@router.get("/runs", response_model=list[RecordedRun])
def list_runs(
    caller: AsAgent,
    platform: Platform,
    strategy: Name | None = None,
    limit: Annotated[int, Query(ge=1, le=_MAX_RUNS)] = 50,
) -> list[dict[str, Any]]:
    """The latest runs, newest first. Only an operator sees other callers' runs."""
    if strategy is not None:
        _require_known(caller, platform, strategy)
    with platform.store.read() as db:
        return history.latest_runs(db, caller, strategy, limit)


@router.get("/runs/{session_id}", response_model=RunDetails)
def show_run(caller: AsAgent, platform: Platform, session_id: str) -> dict[str, Any]:
    """A run with its result, its steps' timings and its receipt, while its session is kept."""
    with platform.store.read() as db:
        return run_details(db, caller, session_id)


def _gateway(caller: Caller, platform: Services) -> ApiClient:
    return ApiClient(platform.project.gateway_url, caller.token, "gateway")


def _require_known(caller: Caller, platform: Services, name: str) -> None:
    """A mistyped name would leave the real strategy as it is. One whose files are gone is still known by its record."""
    with platform.store.read() as db:
        if history.is_recorded(db, name):
            return
    names = [each["name"] for each in list_strategies(caller, platform)]
    if name not in names:
        raise NotFoundError(
            f"no strategy is named {name!r}.",
            code="unknown_strategy",
            hint=nearest(name, names).strip() or "See `fracta strategy list`.",
        )
