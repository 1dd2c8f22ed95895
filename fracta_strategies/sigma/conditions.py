"""A condition's text as pySigma's syntax tree.

Its grammar takes a millisecond or more for each text. Thousands of rules have only a few hundred conditions that differ
in more than their names, so the names are numbered first.
"""

import re
from collections.abc import Collection
from functools import lru_cache
from itertools import accumulate
from typing import Any

from sigma.conditions import SigmaCondition
from sigma.exceptions import SigmaConditionError

from fracta_strategies.sigma.tree import RuleError

MAX_BRACKET_DEPTH = 10
_WORD = re.compile(r"(?<![^\s()])[A-Za-z0-9_*]+(?![^\s()])")
_KEYWORDS = {"and", "or", "not", "1", "all", "any", "of", "them"}


def parse_condition(text: str, selections: Collection[str]) -> tuple[Any, dict[str, str]]:
    """The tree, which must not be changed, and the real name for each numbered one in it."""
    if "|" in text:
        raise RuleError("An aggregation (|) needs a correlation, and correlation rules are not supported.")
    if max(accumulate((each == "(") - (each == ")") for each in text), default=0) > MAX_BRACKET_DEPTH:
        raise RuleError(f"The condition has brackets more than {MAX_BRACKET_DEPTH} deep.")

    def lowered(word: re.Match[str]) -> str:
        return word[0].lower() if word[0].lower() in _KEYWORDS and word[0] not in selections else word[0]

    text = _WORD.sub(lowered, text)
    numbered, names = _numbered(text)
    try:
        return _parsed(numbered), names
    except RuleError:
        return _parsed(text), {}  # For a message about the rule's own text.


def _numbered(text: str) -> tuple[str, dict[str, str]]:
    names: dict[str, str] = {}

    def replaced(word: re.Match[str]) -> str:
        if word[0] in _KEYWORDS:
            return word[0]
        number = f"n{len(names)}{'*' if '*' in word[0] else ''}"  # Only a pattern may have a star.
        names[number] = word[0]
        return number

    return _WORD.sub(replaced, text), names


@lru_cache(maxsize=1024)
def _parsed(text: str) -> Any:
    no_detections: Any = None  # The caller resolves the names, and counts the size of what they stand for.
    try:
        return SigmaCondition(text, no_detections).parse(postprocess=False)
    except SigmaConditionError as error:
        raise RuleError(f"Invalid condition: {error}") from None
