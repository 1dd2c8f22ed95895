"""A backend's OAuth client, on the SQL store.

The mcp library takes a lock in the stored value before it spends a refresh token. So all gateways on one store share
one grant, and a rotating refresh token is used once.
"""

from dataclasses import dataclass

from anyio import to_thread
from mcp.client.oauth import (
    InMemoryOAuthStore,
    OAuthApp,
    RegisteredClient,
    ServerSettings,
    StoreKey,
    UserAuth,
    client_credentials,
)

from fracta_platform.config.mcp_servers import OAuthClient
from fracta_platform.errors import ConfigError
from fracta_platform.store import oauth as rows
from fracta_platform.store.database import Store

CLIENT_NAME = "fracta"
PRE_REGISTERED_REDIRECT_URI = "http://localhost:8765/callback"
_LOCK = "oauth"


@dataclass(frozen=True)
class SqlOAuthStore:
    """The library's `OAuthStore`. Its `user_id` is the backend's name."""

    store: Store

    async def get(self, key: StoreKey, /) -> str | None:
        return await self.store.run_read(rows.get_value, str(key), self.store.now())

    async def compare_and_set(self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None, /) -> bool:
        return await to_thread.run_sync(self._compare_and_set, key, expected, value, ttl)

    def _compare_and_set(self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None) -> bool:
        with self.store.write(_LOCK) as db:
            now = self.store.now()
            rows.delete_expired(db, now)
            if rows.get_value(db, str(key), now) != expected:
                return False
            if value is None:
                rows.delete_value(db, str(key))
            else:
                server = key.context.user_id if key.context else None
                rows.put_value(db, str(key), server, value, None if ttl is None else now + ttl)
            return True


def user_auth(name: str, url: str, client: OAuthClient, store: Store | None) -> UserAuth:
    """What authorizes requests to `url`. With no store, tokens stay in memory, as suits client credentials."""
    try:
        settings = _settings(client)
    except ValueError as error:
        raise ConfigError(f"MCP server {name!r}: remote.auth is not valid: {error}.") from None
    tokens = SqlOAuthStore(store) if store else InMemoryOAuthStore()
    return OAuthApp(CLIENT_NAME, store=tokens, server_settings={url: settings}).auth(url, user_id=name)


def _settings(client: OAuthClient) -> ServerSettings:
    registered = None
    if client.issuer and client.client_id:
        registered = RegisteredClient(issuer=client.issuer, client_id=client.client_id, client_secret=client.secret)
    redirect_uri = client.redirect_uri or (PRE_REGISTERED_REDIRECT_URI if registered else None)
    omitted: dict[str, str | None] = {"resource": None} if client.resource is False else {}
    return ServerSettings(
        client=registered,
        issuer=client.issuer,
        grant=None if client.needs_login else client_credentials,
        scopes=client.scopes if client.needs_login else client.scopes or [],
        resource=client.resource or None,
        redirect_uri=redirect_uri,
        # The configuration has a fixed URI only with an issuer, so a code cannot come from another one.
        allow_fixed_redirect_uri=redirect_uri is not None,
        authorization_params=omitted,
        token_params=omitted,
        assume_pkce_support=client.assume_pkce,
    )
