"""The console as an ASGI application. It takes a session's cookie, and never a bearer token."""

from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import Message, Receive, Scope, Send

from fracta_platform.agents.swarm import Swarm
from fracta_platform.console import agents, assets, backends, data, graph, review, runs, sign_in, strategies
from fracta_platform.console.pages import render, status_of
from fracta_platform.server.auth_middleware import CONSOLE_PATH
from fracta_platform.server.routing import Services
from fracta_strategies.errors import FractaError
from fracta_strategies.host import describe_errors

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Console:
    def __init__(self, services: Services, swarm: Swarm) -> None:
        self.routes = FastAPI(openapi_url=None)
        self.routes.state.services, self.routes.state.swarm = services, swarm
        for area in (assets, sign_in, runs, strategies, review, data, backends, agents, graph):
            self.routes.include_router(area.router, prefix=CONSOLE_PATH)
        for kind in (FractaError, RequestValidationError, HTTPException, Exception):
            self.routes.add_exception_handler(kind, _error_page)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await self.routes(scope, receive, send_with_headers)


def _error_page(request: Request, error: Exception) -> Response:
    match error:
        case FractaError():
            status, text = status_of(error), error.text("cli")
        case RequestValidationError():
            status, text = 400, describe_errors([{**each, "loc": each["loc"][1:]} for each in error.errors()])
        case HTTPException():
            status, text = error.status_code, "There is no such page." if error.status_code == 404 else error.detail
        case _:
            status, text = 500, "The platform failed on this request. The cause is in its log."
    template = "sign_in" if status == HTTPStatus.UNAUTHORIZED else "error"
    return render(request, template, status, title=HTTPStatus(status).phrase.capitalize(), text=text)
