"""The command line's only way into a running platform: the control plane's HTTP API."""

import os

from fracta_platform.cli.options import current_project
from fracta_platform.config.roles import Role
from fracta_platform.errors import ConfigError, ForbiddenError, UnauthorizedError, UnavailableError
from fracta_platform.server.api_client import ApiClient, segment
from fracta_platform.util.files import read_if_exists

__all__ = ["ApiClient", "control_plane", "refuse_agents", "segment"]


def refuse_agents(command: str) -> None:
    """Guard a command that bypasses the control plane, and so has an operator's rights."""
    if os.environ.get("FRACTA_AGENT"):
        raise ForbiddenError(f"`fracta {command}` is for operators, and this is an agent (FRACTA_AGENT is set).")


def control_plane() -> ApiClient:
    """The control plane of `FRACTA_URL` and `FRACTA_TOKEN`, else the local project's.

    The operator's token is sent only to the local control plane, and never from inside an agent.
    """
    url, token = os.environ.get("FRACTA_URL", "").strip(), os.environ.get("FRACTA_TOKEN", "").strip()
    if os.environ.get("FRACTA_AGENT") and not (token := token or os.environ.get("FRACTA_GATEWAY_TOKEN", "")):
        raise UnauthorizedError("an agent (FRACTA_AGENT is set) may not use the operator's token. Set FRACTA_TOKEN.")
    if not (token.isascii() and token.isprintable()):
        raise UnauthorizedError("FRACTA_TOKEN holds characters that no token has. Copy it again.")
    if url:
        if not url.startswith(("http://", "https://")):
            raise ConfigError(f"FRACTA_URL must start with http:// or https://, and is {url!r}.")
        if not token:
            raise UnauthorizedError("FRACTA_URL is set and FRACTA_TOKEN is not. Set both, or neither.")
        return ApiClient(url, token)
    project = current_project()
    local_url = read_if_exists(project.control_plane_file)
    if token:
        return ApiClient(local_url or project.control_plane_url, token)
    operator_token = read_if_exists(project.token_file(Role.OPERATOR))
    if not (local_url and operator_token):
        raise UnavailableError(
            f"the platform is not running in {project.root}.", code="not_running", hint="Start it with `fracta up`."
        )
    return ApiClient(local_url, operator_token)
