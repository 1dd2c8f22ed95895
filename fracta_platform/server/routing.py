"""Route dependencies and error handlers. The caller's role is checked before the request body is validated."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from http import HTTPStatus
from typing import Annotated, cast

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from fracta_platform.auth.roles import Caller
from fracta_platform.config.project import Project
from fracta_platform.config.roles import Role
from fracta_platform.errors import BadRequestError, ForbiddenError, PlatformError
from fracta_platform.server.auth_middleware import caller_of, error_response
from fracta_platform.store.database import Store
from fracta_strategies.errors import FractaError
from fracta_strategies.host import describe_errors


@dataclass(frozen=True)
class Services:
    project: Project
    store: Store


async def _services(request: Request) -> Services:
    return cast(Services, request.app.state.services)


def _at_least(role: Role) -> Callable[[Request], Awaitable[Caller]]:
    async def caller(request: Request) -> Caller:
        found = caller_of(request.scope)
        found.require(role, "this request")
        return found

    return caller


Platform = Annotated[Services, Depends(_services)]
AsAgent = Annotated[Caller, Depends(_at_least(Role.AGENT))]
AsAuthor = Annotated[Caller, Depends(_at_least(Role.AUTHOR))]
AsOperator = Annotated[Caller, Depends(_at_least(Role.OPERATOR))]


def answer_errors_as_json(app: FastAPI) -> None:
    """Make every failure of the app `{"error": ..., "code": ...}` with the matching status."""
    for kind in (FractaError, RequestValidationError, HTTPException, UnicodeEncodeError, Exception):
        app.add_exception_handler(kind, _as_json)


async def _as_json(_: Request, error: Exception) -> JSONResponse:
    match error:
        case PlatformError():
            return error_response(error)
        case FractaError():
            return error_response(BadRequestError(error.message, code=error.stable_code, hint=error.hint))
        case RequestValidationError():
            errors = [{**each, "loc": each["loc"][1:] or each["loc"]} for each in error.errors()]  # drop "body"
            return error_response(BadRequestError(describe_errors(errors)))
        case HTTPException():
            code = HTTPStatus(error.status_code).name.lower()
            return JSONResponse({"error": error.detail, "code": code}, error.status_code, error.headers)
        case UnicodeEncodeError():
            return error_response(BadRequestError("the request holds text that is not valid Unicode."))
    return error_response(PlatformError("the platform failed on this request. The cause is in its log."))


async def _session_of_run(request: Request) -> str:
    if (session_id := caller_of(request.scope).session_id) is None:
        raise ForbiddenError(
            "this request is only for a strategy's run, with the token that it was given.", code="run_token_required"
        )
    return session_id


RunSession = Annotated[str, Depends(_session_of_run)]
