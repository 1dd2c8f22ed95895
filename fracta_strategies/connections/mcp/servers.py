"""How to start or reach an MCP server.

A `${VAR}` stays a reference until the server is started, so one server's unset variable stops no other, and a
description can be stored without the secret that it names.
"""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from fracta_strategies.errors import UsageError, require_extra

if TYPE_CHECKING:
    import httpx2

VARIABLE = re.compile(r"\$\{(?P<name>[A-Za-z_][A-Za-z0-9_]*)(?::-(?P<default>[^}]*))?\}")

# Starts the name of the variable that stands for an `${input:...}` of VS Code.
INPUT_PREFIX = "MCP_INPUT_"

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
            if name.startswith(INPUT_PREFIX):
                hint = "It stands for an ${input:...}, which only an editor can ask for. Set it to the answer."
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


def _read_env_file(path: str, where: str) -> dict[str, str]:
    require_extra("dotenv", "mcp")
    from dotenv import dotenv_values

    try:
        with Path(path).expanduser().open(encoding="utf-8-sig", errors="surrogateescape") as file:
            values = dotenv_values(stream=file, interpolate=False)
    except OSError as error:
        raise UsageError(f"{where}: cannot read its envFile {path}: {error.strerror}.") from None
    return {name: value for name, value in values.items() if value is not None}


@dataclass(frozen=True)
class LocalServer:
    """A program that speaks MCP on its standard input and output."""

    name: str
    command: str
    args: tuple[str, ...] = field(default=(), repr=False)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    cwd: str | None = None
    secrets: tuple[str, ...] = field(default=(), repr=False)
    env_file: str | None = None

    def expanded(self) -> Self:
        where = f"MCP server {self.name!r}"
        from_file = _read_env_file(expand_variables(self.env_file, where), where) if self.env_file else {}
        return replace(
            self,
            command=expand_variables(self.command, where),
            args=tuple(expand_variables(argument, where) for argument in self.args),
            env=from_file | {key: expand_variables(value, where) for key, value in self.env.items()},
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
    oauth: "httpx2.Auth | None" = field(default=None, repr=False, compare=False)
    has_client_oauth: bool = False
    """The file that lists it has OAuth settings of another client's, which are not read."""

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
