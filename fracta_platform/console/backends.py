"""Backends and their tools, and the audit log."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from fracta_platform.console.pages import OperatorPage, PageRequest, redirect
from fracta_platform.console.runs import Text
from fracta_platform.errors import UnavailableError
from fracta_platform.proxy import routes as registry
from fracta_platform.store.audit import CallOutcome
from fracta_strategies.errors import FractaError

MAX_CALLS = 500

_PERIODS = {"": None, "hour": 3600, "day": 24 * 3600, "week": 7 * 24 * 3600}

router = APIRouter()


@router.get("/backends")
def list_backends(page: OperatorPage) -> Response:
    return _backends(page)


@router.post("/backends/tools")
def switch_tool(page: OperatorPage) -> Response:
    switch = registry.ToolSwitch(tool=page.field("tool"), enabled=page.field("enabled") == "true")
    try:
        registry.switch_tool(page.caller, page.platform, switch)
    except FractaError as error:
        return _backends(page, error)
    return redirect("backends")


@router.get("/audit")
def audit(
    page: OperatorPage,
    caller: Text = "",
    tool: Text = "",
    outcome: Annotated[CallOutcome | Literal[""], Query()] = "",
    since: Literal["", "hour", "day", "week"] = "",
) -> Response:
    filters = (caller.strip() or None, tool.strip() or None, outcome or None, _PERIODS[since])
    calls = registry.audit(page.caller, page.platform, *filters, limit=MAX_CALLS + 1)
    return page.render("audit", calls=calls[:MAX_CALLS], cut=len(calls) > MAX_CALLS, outcomes=list(CallOutcome))


def _backends(page: PageRequest, error: FractaError | None = None) -> Response:
    """The registry is in the store, so it is shown even while no gateway answers."""
    servers, gateway_error = registry.list_servers(page.caller, page.platform), None
    try:
        statuses = {each["name"]: each for each in registry.backend_status(page.caller, page.platform)}
    except UnavailableError as unavailable:
        statuses, gateway_error = {}, unavailable.text("cli")
    return page.render("backends", error, servers=servers, statuses=statuses, gateway_error=gateway_error)
