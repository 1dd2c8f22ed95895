"""A caller's params, checked against the contract before anything is fetched."""

import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from fracta_strategies.definition.contract import Contract
from fracta_strategies.errors import UsageError
from fracta_strategies.util.text import clip, listing, nearest

MAX_PARAMS_BYTES = 1024 * 1024
MAX_NAMED_UNKNOWN = 10


def check_params(contract: Contract, given: Mapping[str, Any], now: datetime) -> tuple[dict[str, Any], list[str]]:
    """The typed params with their defaults, and a warning for those dropped. None counts as not given."""
    _check_size(given)
    params: dict[str, Any] = {}
    errors = []
    for name, param in contract.params.items():
        value = param.default if given.get(name) is None else given[name]
        if value is not None:
            try:
                params[name] = param.checked(value, now)
            except ValueError as error:
                errors.append(f"Param {name!r}: {error}, got {clip(repr(value), 80)}.")
        elif param.required:
            meaning = f": {clip(param.description.strip().rstrip('.'), 200)}" if param.description else ""
            errors.append(f"Missing required param {name!r} ({param.type}{meaning}).")
    warnings = _dropped([str(name) for name in given if name not in contract.params], contract)
    if errors:
        raise UsageError(" ".join(errors + warnings), code="invalid_params")
    return params, warnings


def _check_size(given: Mapping[str, Any]) -> None:
    try:
        size = len(json.dumps(dict(given), default=str, ensure_ascii=False).encode())
    except (ValueError, TypeError, RecursionError) as error:
        message = f"The params are not JSON values in valid text: {clip(str(error), 200)}."
        raise UsageError(message, code="invalid_params") from None
    if size > MAX_PARAMS_BYTES:
        message = f"The params have {size:,} bytes, over the limit of 1 MB."
        raise UsageError(message, code="params_too_large", hint="Pass bulk data as a table.")


def _dropped(unknown: list[str], contract: Contract) -> list[str]:
    real = f"The params are: {listing(contract.params)}."
    if len(unknown) > MAX_NAMED_UNKNOWN:
        return [f"Unknown params were dropped: {listing(unknown, MAX_NAMED_UNKNOWN)}. {real}"]
    return [f"Unknown param {clip(name, 80)!r} was dropped.{nearest(name, contract.params)} {real}" for name in unknown]
