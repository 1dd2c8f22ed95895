"""Routes for `fracta registry` and `fracta audit`. Only a gateway knows how its backends are, so one is asked."""

from contextlib import suppress
from typing import Annotated, Any, cast

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from fracta_platform.auth.roles import Caller
from fracta_platform.config.settings import McpServer, Name
from fracta_platform.errors import BadRequestError, NotFoundError, UnavailableError
from fracta_platform.proxy.registry import Registry
from fracta_platform.server.api_client import Client
from fracta_platform.server.routing import AsOperator, Platform, Services
from fracta_platform.store.audit import Outcome, latest_calls
from fracta_platform.util.times import iso_time
from fracta_strategies.host import Duration, clip, nearest

_MAX_AUDIT_ROWS = 100_000

router = APIRouter(tags=["gateway"])


class NewServers(BaseModel, extra="forbid"):
    servers: dict[Name, McpServer] = Field(min_length=1)
    replace: bool = False


class ToolSwitch(BaseModel, extra="forbid"):
    tool: str
    enabled: bool


@router.get("/registry/servers")
def list_servers(_: AsOperator, platform: Platform) -> list[dict[str, Any]]:
    return _registry(platform).listing()


@router.post("/registry/servers", status_code=201)
def add_servers(_: AsOperator, platform: Platform, new: NewServers) -> dict[str, list[str]]:
    _registry(platform).add(new.servers, overwrite=new.replace)
    return {"added": list(new.servers)}


@router.delete("/registry/servers/{name}")
def remove_server(_: AsOperator, platform: Platform, name: str) -> dict[str, str]:
    _registry(platform).remove(name)
    return {"removed": name}


@router.get("/registry/status")
def backend_status(caller: AsOperator, platform: Platform) -> list[dict[str, Any]]:
    gateway = Client(platform.project.gateway_url, caller.token, "gateway")
    return cast(list[dict[str, Any]], gateway.get("/backends"))


@router.post("/registry/tools")
def switch_tool(caller: AsOperator, platform: Platform, switch: ToolSwitch) -> ToolSwitch:
    server, _, tool = switch.tool.partition(".")
    if not tool:
        raise BadRequestError(f"a tool is named SERVER.TOOL, and this is {clip(switch.tool, 80)!r}.")
    _require_known(caller, platform, server, tool)
    _registry(platform).switch(server, tool, enabled=switch.enabled)
    return switch


@router.get("/audit")
def audit(
    _: AsOperator,
    platform: Platform,
    caller: str | None = None,
    tool: str | None = None,
    outcome: Outcome | None = None,
    since: Annotated[Duration | None, Query(description="How far back to look, such as 2h")] = None,
    limit: Annotated[int, Query(ge=1, le=_MAX_AUDIT_ROWS)] = 50,
) -> list[dict[str, Any]]:
    """The latest tool calls, newest first."""
    earliest = 0 if since is None else platform.store.now() - since
    with platform.store.read() as db:
        calls = latest_calls(db, limit, earliest, caller=caller, tool=tool, outcome=outcome)
    return [{**call, "time": iso_time(call["time"])} for call in calls]


def _registry(platform: Services) -> Registry:
    return Registry(platform.project, platform.store)


def _require_known(caller: Caller, platform: Services, server: str, tool: str) -> None:
    """A mistyped name would leave the real tool on. While the backend's tools are not known, any name is taken."""
    name = f"{server}.{tool}"
    with suppress(UnavailableError):
        backends = backend_status(caller, platform)
        known = [each["name"] for backend in backends if backend["name"] == server for each in backend["tools"]]
        if known and name not in known and (server, tool) not in _registry(platform).current()[1]:
            hint = nearest(name, known) or f" See `fracta registry status {server}`."
            raise NotFoundError(f"{server} has no tool named {clip(tool, 80)!r}.{hint}")
