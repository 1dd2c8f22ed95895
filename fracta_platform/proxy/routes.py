"""Routes for `fracta registry` and `fracta audit`."""

from contextlib import suppress
from typing import Annotated, cast

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from fracta_platform.auth.roles import Caller
from fracta_platform.config.settings import McpServer, Name
from fracta_platform.errors import BadRequestError, NotFoundError, UnavailableError, operator_hint
from fracta_platform.proxy.logins import FinishedLogin, LoginCallback, LoginRequest, Logout, StartedLogin
from fracta_platform.proxy.pool import BackendStatus
from fracta_platform.proxy.registry import Registry, ServerInfo
from fracta_platform.server.api_client import ApiClient, segment
from fracta_platform.server.routing import AsOperator, Platform, Services
from fracta_platform.store.audit import CallOutcome, latest_calls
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


class AddedServers(BaseModel):
    added: list[str]


class RemovedServer(BaseModel):
    removed: str


class AuditRecord(BaseModel):
    time: str
    caller: str
    role: str
    tool: str
    outcome: str
    seconds: float
    bytes: int


@router.get("/registry/servers")
def list_servers(_: AsOperator, platform: Platform) -> list[ServerInfo]:
    return _registry(platform).listing()


@router.post("/registry/servers", status_code=201)
def add_servers(_: AsOperator, platform: Platform, new: NewServers) -> AddedServers:
    _registry(platform).add(new.servers, overwrite=new.replace)
    return AddedServers(added=list(new.servers))


@router.delete("/registry/servers/{name}")
def remove_server(caller: AsOperator, platform: Platform, name: str) -> RemovedServer:
    if _registry(platform).find(name).login:
        with suppress(UnavailableError):  # With no gateway to revoke the grant, it is still forgotten.
            log_out(caller, platform, name)
    _registry(platform).remove(name)
    return RemovedServer(removed=name)


@router.get("/registry/status")
def backend_status(caller: AsOperator, platform: Platform) -> list[BackendStatus]:
    # Only a gateway knows its backends' states.
    return cast(list[BackendStatus], _gateway(caller, platform).get("/backends"))


@router.post("/registry/servers/{name}/login")
def start_login(caller: AsOperator, platform: Platform, name: str, request: LoginRequest) -> StartedLogin:
    """Begin an OAuth login. Send the user to `url`, and post the address that the browser returns to."""
    return StartedLogin(**_gateway(caller, platform).post(f"/backends/{segment(name)}/login", request.model_dump()))


@router.post("/registry/servers/{name}/login/callback")
def finish_login(caller: AsOperator, platform: Platform, name: str, callback: LoginCallback) -> FinishedLogin:
    path = f"/backends/{segment(name)}/login/callback"
    return FinishedLogin(**_gateway(caller, platform).post(path, callback.model_dump()))


@router.delete("/registry/servers/{name}/login")
def log_out(caller: AsOperator, platform: Platform, name: str) -> Logout:
    return Logout(**_gateway(caller, platform).delete(f"/backends/{segment(name)}/login"))


@router.post("/registry/tools")
def switch_tool(caller: AsOperator, platform: Platform, switch: ToolSwitch) -> ToolSwitch:
    registry, name = _registry(platform), switch.tool
    server, _, tool = name.partition(".")
    if not tool:
        raise BadRequestError(f"a tool is named SERVER.TOOL, and this is {clip(name, 80)!r}.")
    # Refuse an unknown name, since a typo would leave the real tool on. Until the tools are listed, accept any.
    with suppress(UnavailableError):
        backends = backend_status(caller, platform)
        known = [each["name"] for backend in backends if backend["name"] == server for each in backend["tools"]]
        if known and name not in known and (server, tool) not in registry.current()[1]:
            hint = nearest(name, known).strip() or operator_hint(f"See `fracta registry status {server}`.")
            raise NotFoundError(f"{server} has no tool named {clip(tool, 80)!r}.", code="unknown_tool", hint=hint)
    registry.switch(server, tool, enabled=switch.enabled)
    return switch


@router.get("/audit")
def audit(
    _: AsOperator,
    platform: Platform,
    caller: str | None = None,
    tool: str | None = None,
    outcome: CallOutcome | None = None,
    since: Annotated[Duration | None, Query(description="How far back to look, such as 2h")] = None,
    limit: Annotated[int, Query(ge=1, le=_MAX_AUDIT_ROWS)] = 50,
) -> list[AuditRecord]:
    """The latest tool calls, newest first."""
    earliest = 0 if since is None else platform.store.now() - since
    with platform.store.read() as db:
        calls = latest_calls(db, limit, earliest, caller=caller, tool=tool, outcome=outcome)
    return [AuditRecord.model_validate({**call, "time": iso_time(call["time"])}) for call in calls]


def _gateway(caller: Caller, platform: Services) -> ApiClient:
    return ApiClient(platform.project.gateway_url, caller.token, "gateway")


def _registry(platform: Services) -> Registry:
    return Registry(platform.project, platform.store)
