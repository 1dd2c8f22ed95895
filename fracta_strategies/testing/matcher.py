"""Compares what a case expects with what came. A mapping may leave keys out; a list matches whole and in order."""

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
                yield f"{_member(path, key)}: expected {shown(value)}, but it is not among {shown(list(actual))}"
    elif isinstance(expected, list) and isinstance(actual, list):
        yield from _list_differences(expected, actual, path)
    elif not _same(expected, actual):
        yield f"{path}: expected {shown(expected)}, got {shown(actual)}"


def refreshed(expected: Any, actual: Any) -> Any:
    """The expectation that `actual` meets and that leaves out the keys that `expected` does."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        return {key: refreshed(value, actual[key]) for key, value in expected.items() if key in actual} or actual
    if isinstance(expected, list) and isinstance(actual, list) and expected:
        return [refreshed(expected[min(index, len(expected) - 1)], item) for index, item in enumerate(actual)]
    return actual


def shown(value: Any) -> str:
    return clip(json.dumps(value, ensure_ascii=False, default=str), MAX_VALUE_CHARS)


def _list_differences(expected: list[Any], actual: list[Any], path: str) -> Iterator[str]:
    if len(expected) != len(actual):
        yield f"{path}: expected a list of {len(expected)}, got a list of {len(actual)}"
    for index, (wanted, item) in enumerate(zip(expected, actual, strict=False)):
        yield from differences(wanted, item, f"{path}[{index}]")
    for index in range(len(actual), len(expected)):
        yield f"{path}[{index}]: expected {shown(expected[index])}, got nothing"
    for index in range(len(expected), len(actual)):
        yield f"{path}[{index}]: expected nothing, got {shown(actual[index])}"


def _same(expected: Any, actual: Any) -> bool:
    kinds = {type(expected), type(actual)}
    if kinds == {float}:
        return math.isclose(expected, actual, rel_tol=FLOAT_TOLERANCE)
    return (len(kinds) == 1 or kinds == {int, float}) and bool(expected == actual)


def _member(path: str, key: str) -> str:
    return f"{path}.{key}" if re.fullmatch(r"\w+", key) else f"{path}[{shown(key)}]"
