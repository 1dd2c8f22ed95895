"""The platform's errors. Each has an HTTP status and a default `code`, and keeps its code and hint over HTTP."""

from collections.abc import Mapping
from typing import Any

from fracta_strategies.errors import FractaError, Hint


class PlatformError(FractaError):
    """A request failed inside the platform."""

    status = 500
    code = "internal_error"


class BadRequestError(PlatformError):
    """The request is invalid, so repeating it will not help."""

    status = 400
    code = "bad_request"


class ConfigError(BadRequestError):
    """The configuration is invalid, or names a missing variable or file."""

    code = "invalid_config"


class UnauthorizedError(PlatformError):
    """The token is missing, unknown, revoked or expired."""

    status = 401
    code = "unauthorized"


class ForbiddenError(PlatformError):
    """The caller is authenticated, but not allowed to do this."""

    status = 403
    code = "forbidden"


class NotFoundError(PlatformError):
    """The request names something that does not exist."""

    status = 404
    code = "not_found"


class ConflictError(PlatformError):
    """The request conflicts with the current state."""

    status = 409
    code = "conflict"


class UnavailableError(PlatformError):
    """A part of the platform cannot be reached. The same request may work later."""

    status = 503
    code = "unavailable"


def error_for(status: int, body: Mapping[str, Any]) -> PlatformError:
    """Rebuild the error from an HTTP response. Only `error` is required, since an older server sends nothing else."""
    kinds = (BadRequestError, UnauthorizedError, ForbiddenError, NotFoundError, ConflictError, UnavailableError)
    kind = next((kind for kind in kinds if kind.status == status), PlatformError)
    if not isinstance(hint := body.get("hint"), dict):
        return kind(str(body["error"]), code=body.get("code"))
    wordings = Hint(*(str(hint.get(audience, "")) for audience in Hint._fields))
    return kind(str(body.get("message", body["error"])), code=body.get("code"), hint=wordings)


def operator_hint(advice: str) -> Hint:
    """Advice that names a command or a flag. A model cannot follow it, so a tool's error leaves it out."""
    return Hint(cli=advice, python=advice)
