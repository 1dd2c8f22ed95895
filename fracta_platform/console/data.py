"""Datasets, and SQL over them. A query's page is read from its session, so paging never runs it again."""

import json
from collections.abc import Mapping
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from fracta_platform.console.pages import PAGE_ROWS, AgentPage, AuthorPage, PageRequest, redirect
from fracta_platform.console.runs import find_run, unfinished, view_of
from fracta_platform.datasets.records import MAX_DATASETS
from fracta_platform.errors import BadRequestError, ConflictError
from fracta_platform.server.api_client import segment
from fracta_strategies.errors import FractaError
from fracta_strategies.host import clip, text_lines

router = APIRouter()


@router.get("/data")
def list_data(page: AgentPage) -> Response:
    return _listing(page)


@router.post("/data")
def load(page: AgentPage) -> Response:
    try:
        answer = _successful(page.call_tool("data_load", table=page.field("table").strip()))
    except FractaError as error:
        return _listing(page, error)
    return redirect("data", answer["dataset"]) if "dataset" in answer else redirect("runs", answer["session_id"])


@router.get("/data/{handle}")
def show_dataset(page: AgentPage, handle: str) -> Response:
    return page.render("dataset", dataset=page.gateway.get(f"/datasets/{segment(handle)}"))


@router.post("/data/{handle}/delete")
def delete_dataset(page: AgentPage, handle: str) -> Response:
    page.gateway.delete(f"/datasets/{segment(handle)}")
    return redirect("data")


@router.get("/sql")
def new_query(page: AgentPage, sql: str = "", tables: str = "") -> Response:
    return page.render("sql", asked={"sql": sql, "tables": tables}, run=None)


@router.post("/sql")
def run_query(page: AgentPage) -> Response:
    try:
        tables, params = _assignments(page.field("tables"), "Tables"), _assignments(page.field("params"), "Params")
        answer = _successful(page.call_tool("data_query", sql=page.field("sql"), tables=tables, params=params))
    except FractaError as error:
        return page.render("sql", error, asked=page.form, run=None)
    return redirect("sql", answer["session_id"])


@router.get("/sql/{session_id}")
def show_query(page: AgentPage, session_id: str, number: Annotated[int, Query(alias="page", ge=1)] = 1) -> Response:
    return _query(page, session_id, number)


@router.get("/sql/{session_id}/csv")
def download(page: AgentPage, session_id: str) -> Response:
    _, run = find_run(page, session_id)
    if run is None or not _has_rows(run):
        raise ConflictError("There are no rows to download: the query failed, has not ended, or has expired.")
    if run["result_truncated"]:
        raise ConflictError("The answer was too large to keep in full. Select fewer rows or columns.")
    rows = run["result"]
    names = list(rows[0]) if rows else []
    text = "".join(text_lines(names, ([row[name] for name in names] for row in rows), "csv"))
    file_name = f"query-{run['session_id']}{'-partial' if run['receipt'].get('partial') else ''}.csv"
    headers = {"Content-Disposition": f'attachment; filename="{file_name}"'}
    # Without the byte order mark, Excel misreads all but ASCII.
    return Response(text.encode("utf-8-sig"), media_type="text/csv", headers=headers)


@router.post("/sql/{session_id}/save")
def save(page: AuthorPage, session_id: str) -> Response:
    name, description = page.field("name").strip(), page.field("description")
    try:
        page.call_tool("strategy_save", session_id=session_id, name=name, description=description)
    except FractaError as error:
        return _query(page, session_id, 1, error)
    return redirect("strategies", name)


def table_choices(listing: Mapping[str, Any]) -> list[tuple[str, str]]:
    """What can be named as a table, each with a word on what it is."""
    return [
        *((each["dataset"], each["source"]) for each in listing["datasets"]),
        *((each["path"], "file") for each in listing["files"]),
        *((each["name"], "source") for each in listing["sources"]),
    ]


def _listing(page: PageRequest, error: FractaError | None = None) -> Response:
    listing = page.gateway.get("/data", limit=MAX_DATASETS)
    return page.render("data", error, listing=listing, choices=table_choices({**listing, "datasets": []}))


def _query(page: PageRequest, session_id: str, number: int, error: FractaError | None = None) -> Response:
    session, run = find_run(page, session_id)
    if run is None:
        return unfinished(page, session)
    if session is None or not _has_rows(run):
        return redirect("runs", session_id)
    rows = run["result"]
    pages = max(-(-len(rows) // PAGE_ROWS), 1)
    number = min(number, pages)
    start = (number - 1) * PAGE_ROWS
    asked = {"sql": session.sql, "tables": _as_lines(session.tables), "params": _as_lines(session.params)}
    paging = {"rows": rows[start : start + PAGE_ROWS], "start": start, "number": number, "pages": pages}
    return page.render("sql", error, asked=asked, run=run, view=view_of({**run, "result": None}), **paging)


def _has_rows(run: Mapping[str, Any]) -> bool:
    return bool(run["sql"]) and run["status"] == "complete" and isinstance(run["result"], list)


def _successful(answer: dict[str, Any]) -> dict[str, Any]:
    if answer["status"] == "error":
        raise BadRequestError(answer["error"])
    return answer


def _assignments(text: str, label: str) -> dict[str, Any]:
    """Lines of `name = value`. A value is JSON if it reads as such, so `5` is a number and `"5"` is text."""
    assigned: dict[str, Any] = {}
    for line in filter(str.strip, text.split("\n")):
        name, equals, value = (part.strip() for part in line.partition("="))
        if not (name and equals):
            raise BadRequestError(f"{label}: write each line as name = value, not as {clip(line, 80)!r}.")
        if name in assigned:
            raise BadRequestError(f"{label}: {clip(name, 80)} is given twice.")
        assigned[name] = _value(value)
    return assigned


def _value(text: str) -> Any:
    """Only what JSON would write the same way is a number: `1.10` and `12e3` stay text."""
    try:
        value = json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text
    return text if isinstance(value, int | float) and json.dumps(value) != text else value


def _as_lines(values: Mapping[str, Any]) -> str:
    """What `_assignments` reads back as the same values."""

    def written(value: Any) -> str:
        is_plain = isinstance(value, str) and value.isprintable() and _value(value.strip()) == value
        return str(value) if is_plain else json.dumps(value, ensure_ascii=False)

    return "\n".join(f"{name} = {written(value)}" for name, value in values.items())
