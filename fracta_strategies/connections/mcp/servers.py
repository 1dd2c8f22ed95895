"""How to start or reach an MCP server, and the `mcpServers` JSON in which MCP clients configure that.

A `${VAR}` stays a reference until the server is started, so one server's unset variable stops no other, and a
description can be stored without the secret that it names.
"""

import json
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from fracta_strategies.errors import UsageError
from fracta_strategies.util.validation_errors import describe_errors

VARIABLE = re.compile(r"\$\{(?P<name>[A-Za-z_][A-Za-z0-9_]*)(?::-(?P<default>[^}]*))?\}")

# Shorter values, such as "1" or "false", are settings: masking them would garble the message.
SHORTEST_SECRET = 6


def expand_variables(text: str, where: str) -> str:
    """Replace `${VAR}` and `${VAR:-default}` from the environment, once."""

    def value_of(match: re.Match[str]) -> str:
        name, default = match["name"], match["default"]
        if default is not None:
            return os.environ.get(name) or default
        if name not in os.environ:
            hint = f"Set it, or write ${{{name}:-default}}."
            raise UsageError(f"{where} uses ${{{name}}}, which is not set.", code="unset_variable", hint=hint)
        return os.environ[name]

    return VARIABLE.sub(value_of, text)


def variable_values(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(os.environ.get(match["name"], "") for text in texts for match in VARIABLE.finditer(text))


def _masked(text: str, secrets: Iterable[str]) -> str:
    """Line by line too, since a message may quote one line of a key, or escape its line breaks."""
    pieces = {piece for secret in secrets for piece in (secret, *map(str.strip, secret.splitlines()))}
    for secret in sorted(pieces, key=len, reverse=True):
        if len(secret) >= SHORTEST_SECRET:
            text = text.replace(secret, "***")
    return text


@dataclass(frozen=True)
class LocalServer:
    """A program that speaks MCP on its standard input and output."""

    name: str
    command: str
    args: tuple[str, ...] = field(default=(), repr=False)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    cwd: str | None = None
    secrets: tuple[str, ...] = field(default=(), repr=False)

    def expanded(self) -> Self:
        where = f"MCP server {self.name!r}"
        return replace(
            self,
            command=expand_variables(self.command, where),
            args=tuple(expand_variables(argument, where) for argument in self.args),
            env={key: expand_variables(value, where) for key, value in self.env.items()},
            cwd=self.cwd and expand_variables(self.cwd, where),
            secrets=self.secrets + variable_values([*self.args, *self.env.values()]),
        )

    def masked(self, text: str) -> str:
        """`text` with this server's secrets replaced by `***`."""
        return _masked(text, [*self.secrets, *self.env.values()])


@dataclass(frozen=True)
class RemoteServer:
    """A server behind a URL."""

    name: str
    url: str = field(repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    transport: Literal["streamable-http", "sse"] = "streamable-http"
    secrets: tuple[str, ...] = field(default=(), repr=False)

    def expanded(self) -> Self:
        where = f"MCP server {self.name!r}"
        return replace(
            self,
            url=expand_variables(self.url, where),
            headers={key: expand_variables(value, where) for key, value in self.headers.items()},
            secrets=self.secrets + variable_values([self.url, *self.headers.values()]),
        )

    def masked(self, text: str) -> str:
        """`text` with this server's secrets replaced by `***`."""
        credentials = [value.rpartition(" ")[2] for value in self.headers.values()]
        return _masked(text, [*self.secrets, *credentials, self.url])


Server = LocalServer | RemoteServer


class _Entry(BaseModel):
    """One server in the file. Every client adds keys of its own, so unknown ones are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    type: Literal["stdio", "sse", "http", "streamable-http", "streamable_http", "streamableHttp"] | None = None
    command: str | None = None
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    cwd: str | None = None
    url: str | None = None
    headers: dict[str, str] = {}
    disabled: bool = False


def read_mcp_config(path: Path) -> dict[str, Server]:
    """The servers in an `mcpServers` file, by name, with their variables not yet expanded."""
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read the MCP configuration {path}: {error.strerror}.") from error
    except json.JSONDecodeError as error:
        raise UsageError(f"{path}:{error.lineno}: the MCP configuration is not JSON: {error.msg}.") from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}: the MCP configuration is not JSON: {error}.") from error
    listed = document.get("mcpServers") if isinstance(document, dict) else None
    if not isinstance(listed, dict):
        raise UsageError(f'{path}: expected {{"mcpServers": {{"NAME": {{"command": ...}}}}}}.')
    return {name: server for name, raw in listed.items() if (server := _server(path, name, raw))}


def _server(path: Path, name: str, raw: object) -> Server | None:
    if not isinstance(raw, dict):
        raise UsageError(f"{path}: mcpServers.{name} must be an object with a command or a url.")
    try:
        entry = _Entry.model_validate(raw)
    except ValidationError as error:
        raise UsageError(f"{path}: {describe_errors(error.errors(), 'mcpServers', name)}.") from None
    if entry.disabled:
        return None
    if entry.command and not entry.url:
        return LocalServer(name, entry.command, entry.args, entry.env, entry.cwd)
    if entry.url and not entry.command:
        return RemoteServer(name, entry.url, entry.headers, "sse" if entry.type == "sse" else "streamable-http")
    raise UsageError(f"{path}: mcpServers.{name} needs either a command or a url.")
