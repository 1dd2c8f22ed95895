"""What every page is given: who is signed in, what they typed, and the ways to answer.

A page names the least role that may have it, which is that of the route or the tool behind it.
"""

import hmac
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any
from urllib.parse import urlencode

from anyio import to_thread
from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader

from fracta_platform.auth.browser_sessions import csrf_token, session_caller
from fracta_platform.auth.roles import Caller
from fracta_platform.config.roles import Role
from fracta_platform.console import formatting
from fracta_platform.errors import BadRequestError, ForbiddenError, PlatformError, UnauthorizedError, UnavailableError
from fracta_platform.server.api_client import ApiClient, segment
from fracta_platform.server.auth_middleware import CONSOLE_PATH
from fracta_platform.server.routing import Services
from fracta_strategies.errors import FractaError, MCPGatewayConnectionError
from fracta_strategies.host import GatewayCaller, template_environment, value_of

PAGE_ROWS = 50

_TOOL_SECONDS = 660  # saving a strategy runs its cases


@dataclass(frozen=True)
class PageRequest:
    request: Request
    caller: Caller
    platform: Services
    form: Mapping[str, str]
    """The fields that were posted."""

    def render(self, template: str, error: FractaError | None = None, **values: Any) -> Response:
        """With an error, the page comes again with the error on top, and its forms as they were filled in."""
        shown = {"error": error and error.text("cli"), "typed": self.form}
        return render(self.request, template, status_of(error) if error else 200, **shown, **values)

    def field(self, name: str) -> str:
        return self.form.get(name, "")

    @property
    def gateway(self) -> ApiClient:
        return ApiClient(self.platform.project.gateway_url, self.caller.token, "gateway")

    def call_tool(self, tool: str, /, **arguments: Any) -> Any:
        """One of the gateway's tools, as the caller."""
        try:
            gateway = GatewayCaller(self.platform.project.gateway_url, self.caller.token)
            reply = gateway.call(tool, arguments, _TOOL_SECONDS)
        except MCPGatewayConnectionError as error:
            raise UnavailableError(error.message, hint="See `fracta status`.") from None
        if reply.is_error:
            raise BadRequestError("\n".join(block.get("text", "") for block in reply.content))
        return value_of(reply)


def url(*segments: object, **query: object) -> str:
    """An address within the console. Empty query values are left out."""
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")})
    return "/".join([CONSOLE_PATH, *(segment(str(each)) for each in segments)]) + (f"?{given}" if given else "")


def redirect(*segments: object, **query: object) -> Response:
    return RedirectResponse(url(*segments, **query), 303)


def render(request: Request, template: str, status: int, **values: Any) -> Response:
    user: Caller | None = getattr(request.state, "caller", None)
    common = {"user": user, "csrf": csrf_token(user) if user else "", "query": request.query_params}
    page = _templates().get_template(f"pages/{template}.html").render({"error": None, **common, **values})
    return HTMLResponse(page.encode(errors="backslashreplace"), status)


def status_of(error: FractaError) -> int:
    return error.status if isinstance(error, PlatformError) else BadRequestError.status


def cookie_name(platform: Services) -> str:
    """Browsers share cookies between ports, and two projects may run on one machine."""
    return f"fracta_session_{platform.project.config.control_plane_api.port}"


@cache
def _templates() -> Environment:
    environment = template_environment(PackageLoader("fracta_platform.console"))
    environment.auto_reload = False
    environment.globals.update(url=url, Role=Role)
    environment.filters.update(formatting.FILTERS)
    return environment


def _at_least(role: Role) -> Callable[[Request], Awaitable[PageRequest]]:
    async def page(request: Request) -> PageRequest:
        platform: Services = request.app.state.services
        if not (cookie := request.cookies.get(cookie_name(platform))):
            raise UnauthorizedError("You are not signed in.")
        caller = request.state.caller = await to_thread.run_sync(session_caller, platform.store, cookie)
        caller.require(role, "This")
        return PageRequest(request, caller, platform, {} if request.method == "GET" else await _posted(request, caller))

    return page


async def _posted(request: Request, caller: Caller) -> dict[str, str]:
    """Browsers send every line end as CRLF."""
    async with request.form(max_files=0) as form:
        fields = {name: str(value).replace("\r\n", "\n") for name, value in form.items()}
    if not hmac.compare_digest(fields.pop("csrf_token", "").encode(), csrf_token(caller).encode()):
        raise ForbiddenError("This form is not from your present session. Go back, reload the page, and try again.")
    return fields


AgentPage = Annotated[PageRequest, Depends(_at_least(Role.AGENT))]
AuthorPage = Annotated[PageRequest, Depends(_at_least(Role.AUTHOR))]
OperatorPage = Annotated[PageRequest, Depends(_at_least(Role.OPERATOR))]
