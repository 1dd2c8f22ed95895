"""Authentication for every HTTP service. All requests but the two probes need a valid Host, Origin and bearer token.

The console's pages take a cookie in place of the token, and check it themselves.
"""

import ipaddress
from collections.abc import Callable
from dataclasses import replace
from typing import cast, get_args
from urllib.parse import urlsplit

from anyio import to_thread
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from fracta_platform.auth.roles import Caller
from fracta_platform.auth.tokens import NEW_TOKEN_HINT, authenticate
from fracta_platform.config.settings import Endpoint
from fracta_platform.errors import ForbiddenError, PlatformError, UnauthorizedError, UnavailableError
from fracta_platform.store.database import Store
from fracta_strategies.errors import Audience, worded
from fracta_strategies.host import CAPTURE_HEADER, clip

CONSOLE_PATH = "/ui"

_LOOPBACK = {"localhost", "127.0.0.1", "::1"}
_MAX_ERROR_CHARACTERS = 4000


def caller_of(scope: Scope) -> Caller:
    """The caller that `AuthMiddleware` identified."""
    return cast(Caller, scope["state"]["caller"])


def error_response(error: PlatformError) -> JSONResponse:
    """`error` is the full text for a person. `message` and `hint` let a client word it for another audience."""
    body: dict[str, object] = {"error": clip(error.text("cli"), _MAX_ERROR_CHARACTERS), "code": error.code}
    if error.hint:
        body["message"] = clip(error.message, _MAX_ERROR_CHARACTERS)
        body["hint"] = {each: clip(worded(error.hint, each), _MAX_ERROR_CHARACTERS) for each in get_args(Audience)}
    challenge = {"WWW-Authenticate": "Bearer"} if isinstance(error, UnauthorizedError) else None
    return JSONResponse(body, error.status, challenge)


class AuthMiddleware:
    """Wraps an ASGI app. `/healthz` says that the process answers; `/readyz`, that the store does and `ready()`."""

    def __init__(
        self,
        app: ASGIApp,
        store: Store,
        endpoint: Endpoint,
        ready: Callable[[], bool] | None = None,
        console: ASGIApp | None = None,
    ) -> None:
        self._app = app
        self._console = console
        self._store = store
        self._ready = ready
        self._names = _LOOPBACK | {endpoint.host.lower(), _host_name(endpoint.base_url)}
        self._any_address = endpoint.host not in _LOOPBACK

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (await self._route(scope))(scope, receive, send)

    async def _route(self, scope: Scope) -> ASGIApp:
        if scope["type"] == "lifespan":
            return self._app
        if scope["path"] == "/healthz":
            return JSONResponse({"status": "ok"})
        if scope["path"] == "/readyz":
            ready = await to_thread.run_sync(self._is_ready)
            return JSONResponse({"status": "ready"}) if ready else error_response(UnavailableError("not ready"))
        headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
        try:
            self._check_host_and_origin(headers.get(b"host", ""), headers.get(b"origin"))
            if self._console and f"{scope['path']}/".startswith(f"{CONSOLE_PATH}/"):
                return self._console
            caller = await self._identify(headers.get(b"authorization", ""))
        except PlatformError as error:
            return error_response(error)
        if (capture := headers.get(CAPTURE_HEADER.lower().encode())) in ("on", "off"):
            caller = replace(caller, capture=capture == "on")
        scope["state"] = {**scope.get("state", {}), "caller": caller}
        return self._app

    def _is_ready(self) -> bool:
        try:
            self._store.ping()
        except UnavailableError:
            return False
        return self._ready is None or self._ready()

    def _check_host_and_origin(self, host: str, origin: str | None) -> None:
        """Block cross-site requests and DNS rebinding. Rebinding needs a host name, so IP addresses are allowed."""
        name = _host_name(f"//{host}")
        if name not in self._names and not (self._any_address and _is_address(name)):
            raise ForbiddenError(
                f"this service is not {clip(host, 80)!r}.",
                code="unknown_host",
                hint="Set its `url` in fracta.yaml to use that name.",
            )
        if origin is not None and _host_name(origin) not in self._names:
            raise ForbiddenError(f"requests from the origin {clip(origin, 80)!r} are refused.", code="unknown_origin")

    async def _identify(self, authorization: str) -> Caller:
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer" or not token.strip():
            raise UnauthorizedError("send `Authorization: Bearer TOKEN`.", hint=NEW_TOKEN_HINT)
        if self._store.embedded:
            return authenticate(self._store, token.strip())
        return await to_thread.run_sync(authenticate, self._store, token.strip())


def _host_name(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
