"""The operator's view of the gateway. Only a gateway knows its backends' states, so the control plane asks one."""

from contextlib import suppress
from typing import cast

from fracta_platform.auth.roles import Caller
from fracta_platform.config.project import Project
from fracta_platform.errors import BadRequestError, NotFoundError, UnavailableError, operator_hint
from fracta_platform.proxy.pool import BackendStatus
from fracta_platform.proxy.registry import Registry
from fracta_platform.server.api_client import ApiClient
from fracta_strategies.host import clip, nearest


def backend_status(project: Project, caller: Caller) -> list[BackendStatus]:
    return cast(list[BackendStatus], ApiClient(project.gateway_url, caller.token, "gateway").get("/backends"))


def switch_tool(registry: Registry, caller: Caller, name: str, *, enabled: bool) -> None:
    """Refuse an unknown name, since a typo would leave the real tool on. Until the tools are listed, accept any."""
    server, _, tool = name.partition(".")
    if not tool:
        raise BadRequestError(f"a tool is named SERVER.TOOL, and this is {clip(name, 80)!r}.")
    with suppress(UnavailableError):
        backends = backend_status(registry.project, caller)
        known = [each["name"] for backend in backends if backend["name"] == server for each in backend["tools"]]
        if known and name not in known and (server, tool) not in registry.current()[1]:
            hint = nearest(name, known).strip() or operator_hint(f"See `fracta registry status {server}`.")
            raise NotFoundError(f"{server} has no tool named {clip(tool, 80)!r}.", code="unknown_tool", hint=hint)
    registry.switch(server, tool, enabled=enabled)
