"""pydantic's validation errors in plain words."""

from collections.abc import Mapping, Sequence
from typing import Any

from fracta_strategies.util.text import clip

MAX_ERRORS = 10

# pydantic's own messages for these name Python types.
_EXPECTED = {
    "dict_type": "a mapping",
    "model_type": "a mapping",
    "model_attributes_type": "a mapping",
    "list_type": "a list",
    "tuple_type": "a list",
}


def describe_errors(errors: Sequence[Mapping[str, Any]], *prefix: str | int, show_input: bool = False) -> str:
    """The first of `ValidationError.errors()` on one line, each with its dotted location under `prefix`.

    The rejected value is quoted only with `show_input`, since it may be a secret.
    """
    shown = [_describe(error, dotted((*prefix, *error["loc"])), show_input) for error in errors[:MAX_ERRORS]]
    if len(errors) > MAX_ERRORS:
        shown.append(f"and {len(errors) - MAX_ERRORS:,} more")
    return "; ".join(shown)


def error_reason(error: Mapping[str, Any]) -> str:
    """What is wrong with one value, without its location."""
    if error["type"] in _EXPECTED:
        return f"expected {_EXPECTED[error['type']]}"
    return str(error["msg"]).removeprefix("Value error, ").replace("Input should be", "expected")


def dotted(location: Sequence[str | int]) -> str:
    return clip(".".join(map(str, location)), 200)


def _describe(error: Mapping[str, Any], where: str, show_input: bool) -> str:
    if error["type"] == "missing":
        return f"{where} is required"
    if error["type"] == "extra_forbidden":
        return f"{where} is unknown"
    if not where:
        return error_reason(error)
    return f"{where}: {error_reason(error)}" + (f", got {clip(repr(error['input']), 80)}" if show_input else "")
