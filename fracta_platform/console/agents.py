"""Agents: watching them, and say, merge and kill."""

from contextlib import suppress
from typing import Any, cast

from fastapi import APIRouter, Response

from fracta_platform.agents import mail, service, views
from fracta_platform.agents.identity import require_descendant
from fracta_platform.agents.swarm import Swarm
from fracta_platform.console.pages import AgentPage, AuthorPage, PageRequest, redirect
from fracta_platform.errors import ForbiddenError
from fracta_strategies.errors import FractaError

router = APIRouter(prefix="/agents")


@router.get("")
def list_agents(page: AgentPage) -> Response:
    return page.render("agents", agents=views.list_agents(page.platform.store))


@router.get("/{name}")
def show_agent(page: AgentPage, name: str) -> Response:
    return _agent(page, name)


@router.get("/{name}/mail")
def show_mail(page: AgentPage, name: str) -> Response:
    messages = mail.correspondence(page.platform.store, page.caller, name)
    return page.render("agent_mail", messages=messages, **_about(page, name))


@router.get("/{name}/diff")
def show_diff(page: AgentPage, name: str) -> Response:
    return _diff(page, name)


@router.post("/{name}/say")
def say(page: AgentPage, name: str) -> Response:
    try:
        service.say(_swarm(page), page.caller, name, page.field("message"))
    except FractaError as error:
        return _agent(page, name, error)
    return redirect("agents", name, said="1")


@router.post("/{name}/merge")
def merge(page: AuthorPage, name: str) -> Response:
    try:
        merged = service.merge(_swarm(page), page.caller, name)
    except FractaError as error:
        return _diff(page, name, error)
    return _diff(page, name, merged=merged)


@router.post("/{name}/kill")
def kill(page: AgentPage, name: str) -> Response:
    try:
        service.kill(_swarm(page), page.caller, name, keep_files=bool(page.field("keep_files")))
    except FractaError as error:
        return _agent(page, name, error)
    return redirect("agents", name)


def _agent(page: PageRequest, name: str, error: FractaError | None = None) -> Response:
    return page.render("agent", error, output=views.peek(page.platform.store, name)["output"], **_about(page, name))


def _diff(page: PageRequest, name: str, error: FractaError | None = None, merged: object = None) -> Response:
    changes = service.diff(_swarm(page), page.caller, name)
    return page.render("agent_diff", error, changes=changes, merged=merged, **_about(page, name))


def _about(page: PageRequest, name: str) -> dict[str, Any]:
    """`in_charge` only decides which controls are drawn. Each action checks for itself."""
    agent, in_charge = views.describe(page.platform.store, name), False
    with page.platform.store.read() as db, suppress(ForbiddenError):
        in_charge = bool(require_descendant(db, page.caller, name, "manage"))
    return {"agent": agent, "in_charge": in_charge}


def _swarm(page: PageRequest) -> Swarm:
    return cast(Swarm, page.request.app.state.swarm)
