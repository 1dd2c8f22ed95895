"""Routes for `fracta strategy` and `fracta runs`. What needs a strategy's files is forwarded to a gateway."""

from typing import Annotated, Any, cast

from fastapi import APIRouter, Query
from pydantic import BaseModel

from fracta_platform.auth.roles import Caller
from fracta_platform.errors import NotFoundError
from fracta_platform.governance import history
from fracta_platform.governance.ledger import Ledger
from fracta_platform.governance.responses import (
    Deprecated,
    Promoted,
    RecordedRun,
    Restored,
    StatusChange,
    StrategyStatus,
)
from fracta_platform.governance.revision import Reason
from fracta_platform.governance.service import GovernanceService, PromoteArguments
from fracta_platform.server.api_client import ApiClient, segment
from fracta_platform.server.routing import AsAgent, AsOperator, Platform, Services
from fracta_strategies.host import Name, nearest

_MAX_RUNS = 100_000

router = APIRouter(tags=["strategies"])


class ChangeRequest(BaseModel, extra="forbid"):
    reason: Reason = ""


class PromoteRequest(ChangeRequest):
    version: str | None = None


@router.get("/strategies", response_model=list[StrategyStatus], response_model_exclude_none=True)
def list_strategies(caller: AsAgent, platform: Platform, status: str | None = None) -> list[dict[str, Any]]:
    """Each strategy's status and scores. `status` is a comma list."""
    return cast(list[dict[str, Any]], _gateway(caller, platform).get("/strategies", status=status))


@router.post("/strategies/{name}/promote", response_model=Promoted)
def promote(caller: AsOperator, platform: Platform, name: Name, body: PromoteRequest | None = None) -> dict[str, Any]:
    fields = (body or PromoteRequest()).model_dump()
    return cast(dict[str, Any], _gateway(caller, platform).post(f"/strategies/{segment(name)}/promote", fields))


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


def governance_routes(service: GovernanceService) -> APIRouter:
    """The gateway's end of the two forwarded routes."""
    forwarded = APIRouter(prefix="/api/v1/strategies")

    @forwarded.get("", response_model=list[StrategyStatus], response_model_exclude_none=True)
    async def listing(_: AsAgent, status: str = "") -> list[dict[str, Any]]:
        return await service.listing([name for name in status.split(",") if name.strip()])

    @forwarded.post("/{name}/promote", response_model=Promoted)
    async def promote(caller: AsOperator, name: str, body: PromoteRequest) -> dict[str, str]:
        return await service.promote(caller, PromoteArguments(name=name, **body.model_dump()))

    return forwarded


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
