"""Backends from other programs' files: an MCP client's JSON file, or a catalog of server files."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from fracta_platform.config.secrets import variables_in
from fracta_platform.config.settings import McpServer
from fracta_platform.errors import BadRequestError
from fracta_strategies.host import INPUT_PREFIX, LocalServer, Model, Server, read_mcp_config, read_yaml

M = TypeVar("M", bound=Model)
Warn = Callable[[str], object]


class _CatalogEntry(Model):
    id: str
    path: str


class _Catalog(Model):
    servers: list[_CatalogEntry]


def read_servers(path: Path, warn: Warn) -> dict[str, dict[str, Any]]:
    """Definitions by name, as fracta.yaml would have them."""
    servers = _from_catalog(path, warn) if path.suffix.lower() in (".yaml", ".yml") else _from_json(path, warn)
    if not servers:
        raise BadRequestError(f"{path} lists no server to import.")
    return servers


def _from_json(path: Path, warn: Warn) -> dict[str, dict[str, Any]]:
    definitions: dict[str, dict[str, Any]] = {}
    for given_name, server in read_mcp_config(path).items():
        # Editors name servers as their gallery does, such as io.github.owner/server.
        name = re.sub(r"[^A-Za-z0-9_-]+", "-", given_name).strip("-") or given_name
        if name in definitions:
            raise BadRequestError(f"{path} has two servers that would be named {name}. Rename one.")
        if name != given_name:
            warn(f"{path}: {given_name!r} is named {name} here.")
        definitions[name] = _definition(server)
        for variable in sorted(variables_in(definitions[name])):
            if variable.startswith(INPUT_PREFIX):
                warn(f"{path}: {name} has an ${{input:...}}. Set {variable} to the answer, and restart the gateway.")
        if isinstance(server, LocalServer) and server.env_file:
            warn(f"{path}: the envFile of {name} is not supported. Add its variables with `registry add --env`.")
        if isinstance(server, LocalServer) and server.cwd:
            warn(f"{path}: the cwd of {name} is not supported. A backend starts in the project's root.")
        if not isinstance(server, LocalServer) and server.has_client_oauth:
            warn(
                f"{path}: the OAuth settings of {name} are another client's, and were left out. "
                f"Run `fracta registry login {name}`, with --scope for its scopes. If it needs a registered client, "
                "first add it again with --replace, --oauth, --issuer and --client-id."
            )
    return definitions


def _definition(server: Server) -> dict[str, Any]:
    if isinstance(server, LocalServer):
        return {"local": {"command": server.command, "args": list(server.args), "env": dict(server.env)}}
    return {"remote": {"url": server.url, "headers": dict(server.headers), "transport": server.transport}}


def _from_catalog(path: Path, warn: Warn) -> dict[str, dict[str, Any]]:
    servers: dict[str, dict[str, Any]] = {}
    for listed in _read(path, _Catalog, warn).servers:
        if listed.id in servers:
            raise BadRequestError(f"{path} lists the id {listed.id!r} twice.")
        servers[listed.id] = _read(path.parent / listed.path, McpServer, warn).model_dump(
            mode="json", exclude_unset=True
        )
    return servers


def _read(path: Path, kind: type[M], warn: Warn) -> M:
    model, warnings = read_yaml(path).to_model(kind, secret=("local", "remote"), strict="tool_policy")
    for warning in warnings:
        warn(str(warning))
    return model
