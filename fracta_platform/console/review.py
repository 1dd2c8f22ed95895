"""An operator's review of a strategy, and the decisions that follow it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Response
from pydantic import ValidationError

from fracta_platform.console.pages import OperatorPage, PageRequest, redirect
from fracta_platform.console.strategies import describe
from fracta_platform.errors import BadRequestError, ConflictError, NotFoundError
from fracta_platform.governance import routes as governance
from fracta_platform.governance.models import StrategyDiff
from fracta_platform.governance.routes import ChangeRequest, PromoteRequest
from fracta_platform.server.api_client import segment
from fracta_strategies.errors import FractaError
from fracta_strategies.host import Name, describe_errors

router = APIRouter(prefix="/strategies/{name}")


@router.get("/review")
def review(page: OperatorPage, name: Name) -> Response:
    return _review(page, name)


@router.post("/test")
def run_cases(page: OperatorPage, name: Name) -> Response:
    return _review(page, name, tests=page.gateway.post(f"/strategies/{segment(name)}/test"))


@router.post("/promote")
def promote(page: OperatorPage, name: Name) -> Response:
    """The form carries the hashes of the code and the binding that were shown, so a change since is refused."""
    shown = {field: page.field(field) for field in ("code_sha256", "binding_sha256")}
    return _decide(page, name, governance.promote, PromoteRequest, **shown)


@router.post("/deprecate")
def deprecate(page: OperatorPage, name: Name) -> Response:
    return _decide(page, name, governance.deprecate, ChangeRequest)


@router.post("/restore")
def restore(page: OperatorPage, name: Name) -> Response:
    return _decide(page, name, governance.restore, ChangeRequest)


@router.post("/remove")
def remove(page: OperatorPage, name: Name) -> Response:
    return _decide(page, name, governance.remove, ChangeRequest)


def _decide(
    page: PageRequest, name: str, route: Callable[..., object], body: type[ChangeRequest], **fields: str
) -> Response:
    try:
        route(page.caller, page.platform, name, body(reason=page.field("reason"), **fields))
    except ValidationError as error:
        return _review(page, name, BadRequestError(describe_errors(error.errors())))
    except FractaError as error:
        return _review(page, name, error)
    return redirect("strategies", name, "history")


def _review(
    page: PageRequest, name: str, error: FractaError | None = None, tests: dict[str, Any] | None = None
) -> Response:
    strategy, shown = describe(page, name), governance.show(page.caller, page.platform, name)
    since_promotion = _diff(page, name, None)
    diff = since_promotion or _diff(page, name, "latest")
    if diff and diff.code_sha256 != shown.code_sha256:
        raise ConflictError(f"{name} changed while this page was being made. Reload it.")
    action = page.request.url.path.rpartition("/")[2]
    # Replaced code may never have been read, so a diff against it does not stand in for the files.
    changes = {"diff": diff, "show_files": since_promotion is None}
    return page.render("strategy_review", error, strategy=strategy, review=shown, tests=tests, action=action, **changes)


def _diff(page: PageRequest, name: str, archived: str | None) -> StrategyDiff | None:
    with suppress(NotFoundError):
        return governance.diff(page.caller, page.platform, name, archived)
    return None
