"""Which backends there are. The store is the truth, so every gateway on it agrees.

fracta.yaml seeds it when a gateway starts, and the later change wins: what an operator did to a server stands until
that server's entry in the file is edited. A definition with a literal credential is never stored. It stays in
fracta.yaml, or goes to a private file in the state folder.
"""

import hashlib
import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from mcp.client.oauth import OAuthError, UserAuth
from pydantic import ValidationError
from typing_extensions import TypedDict

from fracta_platform.config.mcp_servers import McpServer, RemoteConfig, matches
from fracta_platform.config.project import CONFIG_NAME, Project
from fracta_platform.config.secrets import expand, variables_in
from fracta_platform.errors import BadRequestError, ConfigError, ConflictError, NotFoundError, operator_hint
from fracta_platform.proxy.credentials import literal_credential
from fracta_platform.proxy.names import ToolKey
from fracta_platform.proxy.oauth import user_auth
from fracta_platform.store import oauth
from fracta_platform.store import registry as rows
from fracta_platform.store.database import Store
from fracta_platform.store.registry import ServerRow
from fracta_platform.util.files import read_if_exists, write_private
from fracta_strategies.host import LoginRequiredError, RemoteServer, Server, clip, nearest

_LOCK = "registry"

T = TypeVar("T")


class ServerInfo(TypedDict):
    name: str
    address: str
    origin: str
    disabled_tools: list[str]


@dataclass(frozen=True)
class Login:
    """An operator's OAuth login to a backend, and the store that has its tokens."""

    id: str
    store: Store


@dataclass(frozen=True)
class RegisteredServer:
    """A backend's definition or, where this machine cannot read it, the reason."""

    name: str
    root: Path
    server: McpServer | None
    error: str = ""
    login: Login | None = None

    def locate(self) -> Server:
        definition = self._definition()
        server, remote = definition.locate(self.name, self.root), definition.remote
        if not (remote and isinstance(server, RemoteServer)):
            return server
        if self.login and remote.allows_login():
            return replace(server, oauth=self._oauth(remote, self.login.store))
        if remote.auth.grant == "client_credentials":
            return replace(server, oauth=self._oauth(remote, None))
        if remote.auth.type == "oauth":
            raise LoginRequiredError(f"MCP server {self.name!r} needs a login.")
        return server

    def user_auth(self, store: Store) -> UserAuth:
        """What an operator logs in and out with."""
        remote = self._definition().remote
        if not (remote and remote.allows_login()):
            reason = "has its credentials in its definition" if remote else "is a local program"
            raise BadRequestError(f"{self.name} {reason}, so there is nothing to log in to.", code="no_login")
        return self._oauth(remote, store)

    def _oauth(self, remote: RemoteConfig, store: Store | None) -> UserAuth:
        where = f"MCP server {self.name!r}"
        try:
            return user_auth(self.name, expand(remote.url, where), remote.auth.oauth_client(self.root, where), store)
        except OAuthError:
            raise ConfigError(f"{where} has a url that is not valid.") from None

    def _definition(self) -> McpServer:
        if self.server is None:
            raise ConfigError(f"MCP server {self.name!r} {self.error}")
        return self.server

    def allows(self, tool: str) -> bool:
        return self.server is None or self.server.tool_policy.allows(tool)

    def idle_patterns(self, tools: Collection[str]) -> list[str]:
        """The policy patterns that match none of its tools, usually because of a typo."""
        policy = self.server and self.server.tool_policy
        patterns = [*policy.deny, *(policy.allow_only or [])] if policy and tools else []
        return [pattern for pattern in patterns if not any(matches(pattern, tool) for tool in tools)]

    @property
    def timeout(self) -> float:
        return self.server.timeout if self.server else 0


@dataclass(frozen=True)
class Registry:
    project: Project
    store: Store

    def seed(self) -> None:
        declared = self.project.config.mcp_servers.servers
        with self.store.write(_LOCK) as db:
            known = rows.all_servers(db)
            for name, server in declared.items():
                row = _row(name, server, declared=True)
                entry = [row.address, row.definition, server.tool_policy.model_dump(mode="json")]
                seed = hashlib.sha256(json.dumps(entry, sort_keys=True).encode()).hexdigest()
                if name not in known or known[name].seed != seed:
                    rows.put_server(db, replace(row, seed=seed))
            for row in known.values():
                if row.seed and row.name not in declared:
                    if row.declared:
                        rows.delete_server(db, row.name)
                        oauth.forget_server(db, row.name)
                    else:
                        rows.put_server(db, replace(row, seed=None))

    def current(self) -> tuple[dict[str, RegisteredServer], set[ToolKey]]:
        """The backends by name, and the tools that are switched off."""
        with self.store.read() as db:
            present, disabled = _present(rows.all_servers(db)), rows.all_disabled(db)
            logins = {name: Login(login, self.store) for name, login in oauth.all_logins(db).items()}
        return {name: replace(self._registered(row), login=logins.get(name)) for name, row in present.items()}, disabled

    def find(self, name: str) -> RegisteredServer:
        return _find(name, self.current()[0])

    def listing(self) -> list[ServerInfo]:
        with self.store.read() as db:
            present, disabled = _present(rows.all_servers(db)), rows.all_disabled(db)
        return [
            {
                "name": name,
                "address": row.address,
                "origin": CONFIG_NAME if row.declared else "registry",
                "disabled_tools": sorted(tool for server, tool in disabled if server == name),
            }
            for name, row in present.items()
        ]

    def add(self, servers: Mapping[str, McpServer], *, overwrite: bool) -> None:
        """Add all the servers, or none."""
        for name, server in servers.items():
            if not self.store.embedded and (where := literal_credential(server)):
                raise BadRequestError(
                    f"{name}: {where} spells out a credential, which a shared store never holds.",
                    code="literal_credential",
                    hint="Write ${VARIABLE} in its place, and set that variable for the gateways.",
                )
        with self.store.write(_LOCK) as db:
            known = rows.all_servers(db)
            if not overwrite and (taken := sorted(servers.keys() & _present(known).keys())):
                raise ConflictError(
                    f"the registry already has {', '.join(taken)}.",
                    code="name_taken",
                    hint="Use --replace, or another name.",
                )
            for name, server in servers.items():
                row = _row(name, server, declared=False)
                rows.put_server(db, replace(row, seed=known[name].seed if name in known else None))
                if row.definition is None:
                    self._private_file(name).parent.mkdir(mode=0o700, exist_ok=True)
                    write_private(self._private_file(name), json.dumps(_definition(server)))
                else:
                    self._private_file(name).unlink(missing_ok=True)

    def remove(self, name: str) -> None:
        """One that fracta.yaml declares keeps a row, so that a restart does not bring it back."""
        with self.store.write(_LOCK) as db:
            row = _find(name, _present(rows.all_servers(db)))
            oauth.forget_server(db, name)
            if row.seed:
                rows.put_server(db, replace(row, definition=None, declared=True, removed=True))
            else:
                rows.delete_server(db, name)
        self._private_file(name).unlink(missing_ok=True)

    def switch(self, server: str, tool: str, *, enabled: bool) -> None:
        with self.store.write(_LOCK) as db:
            registered = self._registered(_find(server, _present(rows.all_servers(db))))
            if enabled and not registered.allows(tool):
                raise ConflictError(
                    f"the tool_policy of {server} denies {clip(tool, 80)}.",
                    code="tool_denied",
                    hint="Change the policy instead.",
                )
            rows.set_disabled(db, server, tool, not enabled)

    def secret_variables(self) -> set[str]:
        """The environment variables that backends refer to, for keeping them from agents."""
        return variables_in([registered.server for registered in self.current()[0].values()])

    def _registered(self, row: ServerRow) -> RegisteredServer:
        try:
            return RegisteredServer(row.name, self.project.root, self._server(row))
        except ConfigError as error:
            return RegisteredServer(row.name, self.project.root, None, str(error))

    def _server(self, row: ServerRow) -> McpServer:
        if row.definition is None and row.declared:
            if server := self.project.config.mcp_servers.servers.get(row.name):
                return server
            raise ConfigError(f"is declared in another gateway's {CONFIG_NAME}, and not in this one's.")
        path = self._private_file(row.name)
        if not (text := json.dumps(row.definition) if row.definition else read_if_exists(path)):
            raise ConfigError(f"was kept in {path}, which is gone. An operator must add it again.")
        try:
            return McpServer.model_validate_json(text)
        except ValidationError:
            raise ConfigError("has a definition that cannot be read. An operator must add it again.") from None

    def _private_file(self, name: str) -> Path:
        return self.project.state_dir / "servers" / f"{name}.json"


def _row(name: str, server: McpServer, *, declared: bool) -> ServerRow:
    return ServerRow(name, _address(server), None if literal_credential(server) else _definition(server), declared)


def _definition(server: McpServer) -> dict[str, Any]:
    return server.model_dump(mode="json", exclude_unset=True)


def _address(server: McpServer) -> str:
    if server.local:
        return server.local.command
    assert server.remote
    url = urlsplit(server.remote.url)
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}" if url.netloc else url.path.partition("/")[0]


def _present(known: Mapping[str, ServerRow]) -> dict[str, ServerRow]:
    return {name: row for name, row in known.items() if not row.removed}


def _find(name: str, present: Mapping[str, T]) -> T:
    if name not in present:
        hint = nearest(name, present).strip() or operator_hint("See `fracta registry list`.")
        raise NotFoundError(f"the registry has no server named {clip(name, 80)!r}.", code="unknown_server", hint=hint)
    return present[name]
