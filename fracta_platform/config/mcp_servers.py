"""One entry of `mcp_servers.servers`. Its `${VAR}` and its secrets stay references, so that it can be stored."""

import re
from base64 import b64encode
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from fracta_platform.config.secrets import Secret
from fracta_platform.errors import ConfigError
from fracta_strategies.host import Duration, LocalServer, Model, RemoteServer, Server, find_preset, variable_values

_HEADER_VALUE = re.compile(r"(?!\s)[\t -~]*(?<!\s)")
_AUTH_KEYS = {
    "none": set(),
    "bearer": {"token"},
    "header": {"header_name", "header_value"},
    "basic": {"username", "password"},
}


def _check_pattern(pattern: str) -> str:
    if not pattern or "*" in pattern[:-1]:
        raise ValueError("expected a tool's name, or the start of one followed by *")
    return pattern


ToolPattern = Annotated[str, AfterValidator(_check_pattern)]


def matches(pattern: str, tool: str) -> bool:
    return tool.startswith(pattern[:-1]) if pattern.endswith("*") else tool == pattern


class ToolPolicy(Model):
    allow_only: list[ToolPattern] | None = None
    deny: list[ToolPattern] = []

    def allows(self, tool: str) -> bool:
        allowed = self.allow_only is None or any(matches(pattern, tool) for pattern in self.allow_only)
        return allowed and not any(matches(pattern, tool) for pattern in self.deny)


class RemoteAuth(Model):
    type: Literal["none", "bearer", "header", "basic"] = "none"
    token: Secret | None = None
    header_name: str | None = None
    header_value: Secret | None = None
    username: Secret | None = None
    password: Secret | None = None

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        given, needed = {key for key, value in self if value is not None} - {"type"}, _AUTH_KEYS[self.type]
        if given != needed:
            raise ValueError(f"type {self.type} takes {' and '.join(sorted(needed)) or 'no other key'}")
        return self

    def headers(self, reveal: Callable[[Secret], str]) -> dict[str, str]:
        if self.token:
            return {"Authorization": f"Bearer {reveal(self.token)}"}
        if self.header_name and self.header_value:
            return {self.header_name: reveal(self.header_value)}
        if self.username and self.password:
            pair = f"{reveal(self.username)}:{reveal(self.password)}"
            return {"Authorization": f"Basic {b64encode(pair.encode()).decode()}"}
        return {}


class LocalConfig(Model):
    command: str = Field(min_length=1)
    args: list[str] = []
    env: dict[str, Secret] = {}


class RemoteConfig(Model):
    url: str
    headers: dict[str, Secret] = {}
    transport: Literal["streamable-http", "sse"] = "streamable-http"
    auth: RemoteAuth = RemoteAuth()

    @field_validator("url")
    @classmethod
    def _check_scheme(cls, url: str) -> str:
        if not url.startswith(("http://", "https://", "${")):
            raise ValueError("it must start with http:// or https://")
        return url


class McpServer(Model):
    local: LocalConfig | None = None
    remote: RemoteConfig | None = None
    tool_policy: ToolPolicy = ToolPolicy()
    timeout: Duration = 60.0
    preset: str | None = Field(None, description="Which known server this is. That tells which tools are read-only.")

    @field_validator("preset")
    @classmethod
    def _check_preset(cls, name: str | None) -> str | None:
        if name is not None:
            find_preset(name)
        return name

    @model_validator(mode="after")
    def _check_local_or_remote(self) -> Self:
        if (self.local is None) == (self.remote is None):
            raise ValueError("a server has either `local` (with a command) or `remote` (with a url)")
        return self

    def locate(self, name: str, root: Path) -> Server:
        """What to connect to. Secret files and variables are read now."""
        where, to_mask = f"MCP server {name!r}", list[str]()

        def reveal(secret: Secret) -> str:
            text = secret.reveal(root, where)
            to_mask.extend([text] if secret.file else variable_values([secret.reference]))
            return text

        # Secrets go in after the rest is expanded, so that their content stays literal.
        if local := self.local:
            program = LocalServer(name, local.command, tuple(local.args)).expanded()
            env = {key: reveal(secret) for key, secret in local.env.items()}
            return replace(program, env=env, cwd=str(root), secrets=(*program.secrets, *to_mask))
        assert self.remote
        remote = RemoteServer(name, self.remote.url, transport=self.remote.transport).expanded()
        headers = {key: reveal(secret) for key, secret in self.remote.headers.items()}
        headers |= self.remote.auth.headers(reveal)
        for key, value in headers.items():
            if not _HEADER_VALUE.fullmatch(value):  # The HTTP client's own error would quote it.
                raise ConfigError(f"{where}: the header {key} must be one line of ASCII, with no space at either end.")
        return replace(remote, headers=headers, secrets=(*remote.secrets, *to_mask))
