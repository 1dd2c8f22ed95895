"""Routes for `fracta strategy` and `fracta runs`. What needs a strategy's files is passed on to a gateway."""

from typing import Annotated, Any, cast

from fastapi import APIRouter, Query
from pydantic import BaseModel

from fracta_platform.auth.roles import Caller
from fracta_platform.errors import NotFoundError
from fracta_platform.governance import history
from fracta_platform.governance.ledger import Ledger
from fracta_platform.governance.revision import Reason
from fracta_platform.server.api_client import Client, segment
from fracta_platform.server.routing import AsAgent, AsOperator, Platform, Services
from fracta_strategies.host import Name, nearest

_MAX_RUNS = 100_000

router = APIRouter(tags=["strategies"])


class Change(BaseModel, extra="forbid"):
    reason: Reason = ""


class Promotion(Change):
    version: str | None = None


@router.get("/strategies")
def list_strategies(caller: AsAgent, platform: Platform, status: str | None = None) -> list[dict[str, Any]]:
    """Each strategy's status and scores. `status` is a comma list."""
    return cast(list[dict[str, Any]], _gateway(caller, platform).get("/strategies", status=status))


@router.post("/strategies/{name}/promote")
def promote(caller: AsOperator, platform: Platform, name: Name, given: Promotion | None = None) -> dict[str, Any]:
    body = (given or Promotion()).model_dump()
    return cast(dict[str, Any], _gateway(caller, platform).post(f"/strategies/{segment(name)}/promote", body))


@router.post("/strategies/{name}/deprecate")
def deprecate(caller: AsOperator, platform: Platform, name: Name, given: Change | None = None) -> dict[str, str]:
    _require_known(caller, platform, name)
    with platform.store.write() as db:
        Ledger(platform.store.now).deprecate(db, name, caller.name, (given or Change()).reason)
    return {"deprecated": name}


@router.post("/strategies/{name}/restore")
def restore(caller: AsOperator, platform: Platform, name: Name, given: Change | None = None) -> dict[str, str]:
    with platform.store.write() as db:
        Ledger(platform.store.now).restore(db, name, caller.name, (given or Change()).reason)
    return {"restored": name}


@router.get("/strategies/{name}/history")
def list_changes(caller: AsAgent, platform: Platform, name: Name) -> list[dict[str, Any]]:
    """Every change of status, oldest first, with who made it and why."""
    _require_known(caller, platform, name)
    with platform.store.write() as db:
        Ledger(platform.store.now).retire_idle(db)
        return history.changes_of(db, name)


@router.get("/runs")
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


def _gateway(caller: Caller, platform: Services) -> Client:
    return Client(platform.project.gateway_url, caller.token, "gateway")


def _require_known(caller: Caller, platform: Services, name: str) -> None:
    """A mistyped name would leave the real strategy as it is. One whose files are gone is still known by its record."""
    with platform.store.read() as db:
        if history.is_recorded(db, name):
            return
    names = [each["name"] for each in list_strategies(caller, platform)]
    if name not in names:
        raise NotFoundError(f"no strategy is named {name!r}.{nearest(name, names) or ' See `fracta strategy list`.'}")
