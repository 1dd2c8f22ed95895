"""One entry of `mcp_servers.servers`. Its `${VAR}` and its secrets stay references, so that it can be stored."""

import re
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from fracta_platform.config.secrets import Secret, expand
from fracta_platform.errors import ConfigError
from fracta_strategies.host import Duration, LocalServer, Model, RemoteServer, Server, find_preset, variable_values

_HEADER_VALUE = re.compile(r"(?!\s)[\t -~]*(?<!\s)")
_AUTH_KEYS = {
    "none": set(),
    "bearer": {"token"},
    "header": {"header_name", "header_value"},
    "basic": {"username", "password"},
}
_OAUTH_KEYS = {"grant", "issuer", "client_id", "client_secret", "scopes", "redirect_uri", "resource", "assume_pkce"}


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


@dataclass(frozen=True)
class OAuthClient:
    """The OAuth keys of `remote.auth`, with their variables and secrets filled in."""

    needs_login: bool
    issuer: str | None
    client_id: str | None
    secret: str | None = field(repr=False)
    scopes: list[str] | None
    redirect_uri: str | None
    resource: str | Literal[False] | None
    assume_pkce: bool


class RemoteAuth(Model):
    type: Literal["none", "bearer", "header", "basic", "oauth"] = "none"
    token: Secret | None = None
    header_name: str | None = None
    header_value: Secret | None = None
    username: Secret | None = None
    password: Secret | None = None
    grant: Literal["authorization_code", "client_credentials"] | None = None
    issuer: str | None = None
    client_id: str | None = None
    client_secret: Secret | None = None
    scopes: list[str] | None = None
    redirect_uri: str | None = None
    resource: str | Literal[False] | None = None
    assume_pkce: bool | None = None

    @field_validator("scopes", mode="before")
    @classmethod
    def _split_scopes(cls, scopes: object) -> object:
        return scopes.split() if isinstance(scopes, str) else scopes

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        given = {key for key, value in self if value is not None} - {"type"}
        if self.type == "oauth":
            self._check_oauth_keys(given)
        elif given != (needed := _AUTH_KEYS[self.type]):
            raise ValueError(f"type {self.type} takes {' and '.join(sorted(needed)) or 'no other key'}")
        return self

    def _check_oauth_keys(self, given: set[str]) -> None:
        if other := given - _OAUTH_KEYS:
            raise ValueError(f"type oauth does not take {' or '.join(sorted(other))}")
        if self.grant == "client_credentials" and not {"issuer", "client_id", "client_secret"} <= given:
            raise ValueError("the client_credentials grant needs issuer, client_id and client_secret")
        if self.client_secret and not self.client_id:
            raise ValueError("client_secret needs client_id")
        if (self.client_id or self.redirect_uri) and not self.issuer:
            raise ValueError("client_id and redirect_uri need issuer, the URL of the authorization server")

    def oauth_client(self, root: Path, where: str) -> OAuthClient:
        return OAuthClient(
            needs_login=self.grant != "client_credentials",
            issuer=self.issuer and expand(self.issuer, where),
            client_id=self.client_id and expand(self.client_id, where),
            secret=self.client_secret.reveal(root, where) if self.client_secret else None,
            scopes=None if self.scopes is None else [expand(scope, where) for scope in self.scopes],
            redirect_uri=self.redirect_uri and expand(self.redirect_uri, where),
            resource=self.resource and expand(self.resource, where),
            assume_pkce=bool(self.assume_pkce),
        )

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

    @model_validator(mode="after")
    def _check_one_credential(self) -> Self:
        if self.auth.type == "oauth" and self._has_authorization_header():
            raise ValueError("auth.type oauth sets the Authorization header, so take that out of headers")
        return self

    def allows_login(self) -> bool:
        """Also with no `auth`: the files of MCP clients do not say which servers use OAuth."""
        return self.auth.type in ("none", "oauth") and not (
            self.auth.grant == "client_credentials" or self._has_authorization_header()
        )

    def _has_authorization_header(self) -> bool:
        return "authorization" in map(str.lower, self.headers)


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
