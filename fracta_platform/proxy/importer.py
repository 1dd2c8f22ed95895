"""Backends from other programs' files: an `mcpServers` JSON file, or a catalog of server files."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from fracta_platform.config.settings import McpServer
from fracta_platform.errors import BadRequestError
from fracta_strategies.host import LocalServer, Model, Server, read_mcp_config, read_yaml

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
    servers = read_mcp_config(path)
    for name, server in servers.items():
        if isinstance(server, LocalServer) and server.cwd:
            warn(f"{path}: the cwd of {name} is not supported. A backend starts in the project's root.")
    return {name: _definition(server) for name, server in servers.items()}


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
