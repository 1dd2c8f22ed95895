"""`fracta serve` and `fracta audit`."""

import os
import signal
from collections.abc import Callable
from typing import Annotated, Literal
from urllib.parse import urlsplit

import typer

from fracta_platform.cli.client import control_plane
from fracta_platform.cli.options import JsonFlag, current_project
from fracta_platform.cli.output import print_rows
from fracta_platform.config.roles import Role
from fracta_platform.errors import BadRequestError, UnauthorizedError
from fracta_platform.util.files import read_if_exists

Address = Callable[[], tuple[str, str]]
"""Gives the gateway's MCP URL and a token for it, as they are now."""


def serve(
    role: Annotated[
        Literal["agent", "author", "operator"] | None,
        typer.Option(help="What the client may do. As author, the default, a model cannot promote its own code."),
    ] = None,
) -> None:
    """Offer the gateway's tools on standard input and output, starting the platform if need be.

    With FRACTA_GATEWAY_URL and FRACTA_GATEWAY_TOKEN set, it offers those of that gateway and starts nothing.

    Example: claude mcp add fracta -- fracta serve
    """
    address = _given_gateway(role) or _local_gateway(Role(role or "author"))

    import anyio

    from fracta_platform.proxy.relay import Relay

    # Cancelling the relay would wait for the thread that reads standard input, and it has nothing to save.
    signal.signal(signal.SIGINT, lambda number, _: os._exit(128 + number))
    anyio.run(lambda: Relay(address).run())


def audit(
    caller: Annotated[str | None, typer.Option(help="Only calls by this token or agent.")] = None,
    tool: Annotated[str | None, typer.Option(help="Only calls of this tool.")] = None,
    outcome: Annotated[
        Literal["ok", "error", "denied", "unknown", "unavailable", "timeout", "cancelled"] | None,
        typer.Option(help="Only calls with this outcome."),
    ] = None,
    since: Annotated[str | None, typer.Option(help="How far back to look, such as 2h.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="The most calls to show.")] = 50,
    as_json: JsonFlag = False,
) -> None:
    """List the latest tool calls, newest first. Their arguments are never recorded.

    Example: fracta audit --outcome denied --since 24h
    """
    calls = control_plane().get("/audit", caller=caller, tool=tool, outcome=outcome, since=since, limit=limit)
    print_rows(calls, ["time", "caller", "role", "tool", "outcome", "seconds", "bytes"], as_json)


def _given_gateway(role: str | None) -> Address | None:
    url, token = (os.environ.get(f"FRACTA_GATEWAY_{name}", "").strip() for name in ("URL", "TOKEN"))
    if not (url or os.environ.get("FRACTA_AGENT")):
        return None
    if not (url and token):
        raise UnauthorizedError(
            "set both FRACTA_GATEWAY_URL and FRACTA_GATEWAY_TOKEN. No local token is used with them."
        )
    if not url.startswith(("http://", "https://")):
        raise BadRequestError("FRACTA_GATEWAY_URL must start with http:// or https://.")
    if role:
        raise BadRequestError("--role cannot be used with FRACTA_GATEWAY_TOKEN, which has a role of its own.")
    return lambda: (url if urlsplit(url).path.strip("/") else f"{url.rstrip('/')}/mcp", token)


def _local_gateway(role: Role) -> Address:
    """A revoked token is replaced by the next `serve`, never by a running one."""
    from fracta_platform.auth.tokens import local_token
    from fracta_platform.store.database import open_store
    from fracta_platform.supervisor.control import ensure_up

    project = current_project()
    ensure_up(project)
    with open_store(project) as store:
        local_token(project, store, role)
    return lambda: (f"{project.config.gateway.local_url}/mcp", read_if_exists(project.token_file(role)) or "none")
