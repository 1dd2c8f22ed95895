"""The history of runs, and a run's report."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from fracta_platform.console.pages import PAGE_ROWS, AgentPage, PageRequest, redirect, url
from fracta_platform.errors import NotFoundError
from fracta_platform.governance.history import RunFilter, page_of_runs
from fracta_platform.governance.run_details import run_details
from fracta_platform.runs import sessions
from fracta_platform.runs.sessions import Session
from fracta_strategies.host import run_view, scan_view

Text = Annotated[str, Query(max_length=200, pattern=r"^[^\x00]*$")]
"""A filter's value. PostgreSQL cannot compare with a NUL."""

router = APIRouter()


@router.get("")
def home(_: AgentPage) -> Response:
    return redirect("runs")


@router.get("/runs")
def list_runs(
    page: AgentPage,
    strategy: Text = "",
    caller: Text = "",
    status: Text = "",
    before: Annotated[int | None, Query(ge=0, lt=2**63)] = None,
) -> Response:
    wanted = RunFilter(strategy.strip() or None, caller.strip() or None, status or None, before)
    with page.platform.store.read() as db:
        runs, last = page_of_runs(db, page.caller, wanted, PAGE_ROWS)
    filters = {"strategy": strategy, "caller": caller, "status": status}
    older, newest = last and url("runs", **filters, before=last), before is not None and url("runs", **filters)
    return page.render("runs", runs=runs, filters=filters, older=older, newest=newest)


@router.get("/runs/{session_id}")
def show_run(page: AgentPage, session_id: str) -> Response:
    session, run = find_run(page, session_id)
    if run is None:
        return unfinished(page, session)
    if run["name"] == "(scan)" and run["status"] == "complete" and not run["expired"]:
        if "files_total" in run["result"]:  # only the reply was kept, which has each run's verdict and no more
            return page.render("run", run={**run, "result_truncated": True}, view=view_of(run), session=session)
        scan = {**run["result"], "partial": run["receipt"].get("partial"), "warnings": run["warnings"]}
        return page.render("scan", run=run, view=scan_view(scan))
    return page.render("run", run=run, view=view_of(run), session=session)


def find_run(page: PageRequest, session_id: str) -> tuple[Session | None, dict[str, Any] | None]:
    """A run has no session once that has expired, and no details until it has ended. It has at least one."""
    with page.platform.store.read() as db:
        try:
            session = sessions.get(db, page.caller, session_id)
        except NotFoundError:
            return None, run_details(db, page.caller, session_id)
        return session, run_details(db, page.caller, session_id) if session.answer else None


def unfinished(page: PageRequest, session: Session | None) -> Response:
    assert session is not None
    silent_seconds = page.platform.store.now() - session.touched_at
    interrupted = session.state in sessions.RUNNING and silent_seconds > sessions.LEASE_SECONDS
    return page.render("unfinished", session=session, interrupted=interrupted)


def view_of(run: dict[str, Any]) -> object:
    trace = {"steps": run["steps"], "total_duration_ms": sum(step.get("duration_ms", 0) for step in run["steps"])}
    return run_view({**run, "strategy": run["name"], "trace": trace}, sql=run["sql"] or "")
