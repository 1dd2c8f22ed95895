"""Logging in to a backend, and out. It happens in a gateway, which has the client's secret; no token leaves it.

A login in progress is in the store, so any gateway can finish it.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from urllib.parse import parse_qs, urlsplit

from anyio import to_thread
from fastapi import APIRouter
from mcp.client.oauth import OAuthError, OAuthUnavailableError, PreRegistrationRequiredError, UserAuth
from pydantic import BaseModel, Field

from fracta_platform.errors import BadRequestError, ConfigError, UnavailableError
from fracta_platform.proxy.oauth import PRE_REGISTERED_REDIRECT_URI
from fracta_platform.proxy.pool import Backends
from fracta_platform.proxy.registry import Registry
from fracta_platform.server.routing import AsOperator
from fracta_platform.store import oauth as rows
from fracta_strategies.host import clip, describe_oauth_error


class LoginRequest(BaseModel, extra="forbid"):
    port: int = Field(ge=1, le=65535, description="The loopback port to return to, unless the client has a fixed one")
    scopes: list[str] = Field([], description="Scopes to ask for in addition")


class StartedLogin(BaseModel):
    url: str
    redirect_uri: str
    state: str


class LoginCallback(BaseModel, extra="forbid"):
    url: str = Field(description="The address that the browser was sent back to")


class FinishedLogin(BaseModel):
    scopes: list[str]
    renewable: bool


class Logout(BaseModel):
    was_logged_in: bool
    revoked: bool


@dataclass(frozen=True)
class LoginService:
    registry: Registry

    async def start(self, name: str, operator: str, request: LoginRequest) -> StartedLogin:
        auth = await self._auth(name)
        with _login_errors(name):
            fixed = (await auth.get_settings()).redirect_uri
            started = await auth.start_authorization(
                session_id=operator,
                additional_scopes=request.scopes,
                redirect_uri=fixed or f"http://127.0.0.1:{request.port}/{{issuer_hash}}/callback",
            )
        [redirect_uri] = parse_qs(urlsplit(started.url).query)["redirect_uri"]
        return StartedLogin(url=started.url, redirect_uri=redirect_uri, state=started.state)

    async def finish(self, name: str, operator: str, callback: LoginCallback) -> FinishedLogin:
        auth = await self._auth(name)
        with _login_errors(name):
            await auth.finish_authorization(callback.url, session_id=operator)
            tokens = await auth.get_tokens()
        if tokens is None:
            raise BadRequestError(f"this login to {name} was already used.", code="login_failed")
        await self.registry.store.run_write(rows.record_login, name)
        return FinishedLogin(scopes=list(tokens.scopes), renewable=bool(tokens.refresh_token))

    async def log_out(self, name: str) -> Logout:
        """The grant is forgotten even if it cannot be revoked."""
        registered = await to_thread.run_sync(self.registry.find, name)
        revoked = False
        with suppress(BadRequestError, OAuthError):
            revoked = await registered.user_auth(self.registry.store).delete_tokens()
        await self.registry.store.run_write(rows.forget_server, name)
        return Logout(was_logged_in=registered.login is not None, revoked=revoked)

    async def _auth(self, name: str) -> UserAuth:
        return (await to_thread.run_sync(self.registry.find, name)).user_auth(self.registry.store)


@contextmanager
def _login_errors(name: str) -> Iterator[None]:
    try:
        yield
    except PreRegistrationRequiredError as error:
        raise ConfigError(
            f"the authorization server of {name} does not let clients register themselves.",
            code="client_required",
            hint=f"Register one there, with the redirect URI {PRE_REGISTERED_REDIRECT_URI}. Then set the issuer "
            f"({clip(error.issuer, 200)}) and client_id in remote.auth, and client_secret if it has one.",
        ) from None
    except OAuthError as error:
        # No token has been sent in a login, so the server's own words are safe to show.
        said = f" The server said: {clip(error.description, 500)}" if error.description else ""
        kind = UnavailableError if isinstance(error, OAuthUnavailableError) else BadRequestError
        raise kind(f"the login to {name} failed: {describe_oauth_error(error)}.{said}", code="login_failed") from None
    except ValueError as error:
        raise BadRequestError(f"the login to {name} failed: {clip(str(error), 200)}.", code="login_failed") from None


def login_routes(backends: Backends) -> APIRouter:
    """The gateway's side of `fracta registry login` and `logout`."""
    service = LoginService(backends.registry)
    router = APIRouter(prefix="/api/v1/backends/{name}")

    @router.post("/login")
    async def start(caller: AsOperator, name: str, request: LoginRequest) -> StartedLogin:
        return await service.start(name, caller.name, request)

    @router.post("/login/callback")
    async def finish(caller: AsOperator, name: str, callback: LoginCallback) -> FinishedLogin:
        finished = await service.finish(name, caller.name, callback)
        await backends.refresh()
        return finished

    @router.delete("/login")
    async def log_out(_: AsOperator, name: str) -> Logout:
        logout = await service.log_out(name)
        await backends.refresh()
        return logout

    return router
