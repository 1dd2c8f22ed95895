"""Compares a case's expected and actual results. A mapping may leave keys out; a list must match in full, in order."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from fracta_strategies.util.text import clip

MAX_VALUE_CHARS = 300
FLOAT_TOLERANCE = 1e-9  # relative: a parallel sum of floats differs in its last digits from run to run


def differences(expected: Any, actual: Any, path: str = "result") -> Iterator[str]:
    """One line for each place where two JSON values differ, with its path and both values."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, value in expected.items():
            if key in actual:
                yield from differences(value, actual[key], _member(path, key))
            else:
                keys = json_text(list(actual))
                yield f"{_member(path, key)}: expected {json_text(value)}, but it is not among {keys}"
    elif isinstance(expected, list) and isinstance(actual, list):
        yield from _list_differences(expected, actual, path)
    elif not _same(expected, actual):
        yield f"{path}: expected {json_text(expected)}, got {json_text(actual)}"


def updated_expectation(expected: Any, actual: Any) -> Any:
    """`actual`, without the keys that `expected` leaves out."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        kept = {key: updated_expectation(value, actual[key]) for key, value in expected.items() if key in actual}
        return kept or actual
    if isinstance(expected, list) and isinstance(actual, list) and expected:
        return [updated_expectation(expected[min(index, len(expected) - 1)], item) for index, item in enumerate(actual)]
    return actual


def json_text(value: Any) -> str:
    return clip(json.dumps(value, ensure_ascii=False, default=str), MAX_VALUE_CHARS)


def _list_differences(expected: list[Any], actual: list[Any], path: str) -> Iterator[str]:
    if len(expected) != len(actual):
        yield f"{path}: expected a list of {len(expected)}, got a list of {len(actual)}"
    for index, (wanted, item) in enumerate(zip(expected, actual, strict=False)):
        yield from differences(wanted, item, f"{path}[{index}]")
    for index in range(len(actual), len(expected)):
        yield f"{path}[{index}]: expected {json_text(expected[index])}, got nothing"
    for index in range(len(expected), len(actual)):
        yield f"{path}[{index}]: expected nothing, got {json_text(actual[index])}"


def _same(expected: Any, actual: Any) -> bool:
    kinds = {type(expected), type(actual)}
    if kinds == {float}:
        return math.isclose(expected, actual, rel_tol=FLOAT_TOLERANCE)
    return (len(kinds) == 1 or kinds == {int, float}) and bool(expected == actual)


def _member(path: str, key: str) -> str:
    return f"{path}.{key}" if re.fullmatch(r"\w+", key) else f"{path}[{json_text(key)}]"
