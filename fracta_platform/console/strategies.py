"""Finding a strategy, reading it and running it."""

import json
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Response

from fracta_platform.console import pictures
from fracta_platform.console.data import table_choices
from fracta_platform.console.pages import AgentPage, PageRequest, redirect
from fracta_platform.errors import BadRequestError, NotFoundError
from fracta_platform.governance import routes as governance
from fracta_platform.governance.rules import Status
from fracta_strategies.errors import FractaError
from fracta_strategies.host import Name, listing

router = APIRouter(prefix="/strategies")


@router.get("")
def list_strategies(page: AgentPage, q: str = "", status: str = "") -> Response:
    wanted = [status] if status else list(Status)
    scores = {each["name"]: each for each in governance.list_strategies(page.caller, page.platform, ",".join(wanted))}
    found = [
        {**each, **scores.get(each["name"], {})}
        for each in page.call_tool("strategy_list", status=wanted)
        if _matches(q, each)
    ]
    return page.render("strategies", strategies=found, statuses=list(Status))


@router.get("/{name}")
def overview(page: AgentPage, name: Name) -> Response:
    return _overview(page, name)


@router.get("/{name}/code")
def code(page: AgentPage, name: Name) -> Response:
    strategy = describe(page, name, files=True)
    return page.render("strategy_code", strategy=strategy)


@router.get("/{name}/history")
def history(page: AgentPage, name: Name) -> Response:
    """A strategy that was removed still has one."""
    changes = governance.list_changes(page.caller, page.platform, name)
    strategy: dict[str, Any] = {"name": name, "status": "removed"}
    with suppress(NotFoundError):
        strategy = describe(page, name)
    return page.render("strategy_history", strategy=strategy, changes=changes[::-1])


@router.post("/{name}/run")
def run(page: AgentPage, name: Name) -> Response:
    params, tables = _filled_in(page, "param."), _filled_in(page, "table.")
    try:
        answer = page.call_tool("strategy_run", name=name, params=params, tables=tables)
    except FractaError as error:
        return _overview(page, name, error)
    if answer["status"] == "pending":
        wanted = listing(each["table"] for each in answer["pending"])
        return _overview(page, name, BadRequestError(f"Only an agent can fetch {wanted}. Name a file or a dataset."))
    if answer["status"] == "error":
        return _overview(page, name, BadRequestError(answer["error"]), answer.get("session_id"))
    return redirect("runs", answer["session_id"])


def describe(page: PageRequest, name: str, *, files: bool = False) -> dict[str, Any]:
    try:
        return dict(page.call_tool("strategy_describe", name=name, files=files))
    except BadRequestError as error:
        known = governance.list_strategies(page.caller, page.platform, ",".join(Status))
        if all(each["name"] != name for each in known):
            raise NotFoundError(error.message) from None
        raise


def _overview(
    page: PageRequest, name: str, error: FractaError | None = None, failed_run: str | None = None
) -> Response:
    strategy = describe(page, name)
    return page.render(
        "strategy",
        error,
        strategy=strategy,
        failed_run=failed_run,
        picture=pictures.dag(strategy["dag"]["steps"]) if strategy["dag"]["known"] else None,
        choices=table_choices(page.gateway.get("/data")) if strategy["requires"].get("tables") else [],
        fields=[_field(key, param) for key, param in strategy["params"].items()],
    )


def _field(name: str, param: dict[str, Any]) -> dict[str, Any]:
    """A param as a field of a form. Every value is sent as text, and one that is left empty takes its default."""
    default, kind = param.get("default"), param["type"]
    choices = [True, False] if kind == "bool" else [] if kind == "list" else param.get("choices", [])
    hints = [param.get("description", "").strip()]
    if kind == "list":
        hints.append("Separate the items with commas.")
        hints += [f"Choose from {listing(map(_text, param['choices']))}."] if "choices" in param else []
    hints += [f"{words} {param[key]}." for key, words in (("min", "At least"), ("max", "At most")) if key in param]
    return {
        "name": name,
        "kind": kind,
        "required": param["required"] and default is None,
        "default": "" if default is None else _text(default),
        "choices": list(map(_text, choices)),
        "hint": " ".join(filter(None, hints)),
    }


def _text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _filled_in(page: PageRequest, prefix: str) -> dict[str, str]:
    return {name.removeprefix(prefix): value for name, value in page.form.items() if name.startswith(prefix) and value}


def _matches(search: str, strategy: dict[str, Any]) -> bool:
    text = " ".join([strategy["name"], strategy["description"], *strategy["tags"]]).casefold()
    return all(word in text for word in search.casefold().split())
