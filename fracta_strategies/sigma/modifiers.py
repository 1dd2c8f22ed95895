"""One `field|modifiers: values` item as a tree. pySigma reads the values, and applies most modifiers."""

import re
from collections.abc import Iterable
from typing import Any

import re2
from sigma import types
from sigma.policy import SigmaPolicy
from sigma.policy.regex_engine import RE2RegexEngine
from sigma.rule import SigmaDetectionItem

from fracta_strategies.sigma import spellings, tree
from fracta_strategies.sigma.documents import Unquoted, as_list
from fracta_strategies.sigma.tree import Node, RuleError

MAX_VALUE_LENGTH = 10_000
MAX_WILDCARDS = 200
MAX_REGEX_INSTRUCTIONS = 10_000
"""RE2 never backtracks. At worst its time is the text's length times this size."""

_INSTRUCTIONS_PER_CHARACTER = 8
_NUMERIC = {"lt", "lte", "gt", "gte", "minute", "hour", "day", "week", "month", "year"}
_OPERATORS = {"LT": "<", "LTE": "<=", "GT": ">", "GTE": ">=", "NEQ": "<>"}
_REGEX_FLAGS = {"IGNORECASE": "i", "MULTILINE": "m", "DOTALL": "s"}
_WILDCARDS = {types.SpecialChars.WILDCARD_MULTI: tree.ANY_TEXT, types.SpecialChars.WILDCARD_SINGLE: tree.ANY_CHARACTER}
_OPEN_ENDS = {
    (): (False, False),
    ("startswith",): (False, True),
    ("endswith",): (True, False),
    ("contains",): (True, True),
}
"""Whether any text may come before a value, and after it. These common modifiers are applied without pySigma."""
_FLAG_DASH = re.compile(rf"\B[{tree.DASHES}]\b")


class _QuietRE2(RE2RegexEngine):
    """By default RE2 writes an invalid pattern to the terminal, control characters included."""

    def compile(self, pattern: str, flags: int = 0) -> Any:
        options = re2.Options()
        options.log_errors = False
        return re2.compile(pattern, options)  # No flag changes whether a pattern is valid.


_POLICY = SigmaPolicy(regex_engine=_QuietRE2())


class ModifiedField:
    """The field and modifiers of a key such as `CommandLine|contains|all`."""

    def __init__(self, key: str, product: str) -> None:
        self.product = product
        self.field, *names = key.split("|")
        names = ["wide" if name == "utf16le" else name for name in names]
        if len(set(names)) < len(names):
            raise RuleError(f"A key repeats a modifier: {key!r}.")
        self.modifiers = set(names)
        self.cased = "cased" in names
        # pySigma lists every combination of dashes, and refuses more than three. One wildcard each needs no limit.
        self.any_dash = "windash" in names and self.modifiers.isdisjoint({"base64", "base64offset", "wide", "re"})
        applied_here = {"all", "neq", "cased"} | ({"windash"} if self.any_dash else set())
        others = tuple(name for name in names if name not in applied_here)
        self.pysigma_key = "|".join([self.field, *others])
        self._ends = _OPEN_ENDS.get(others)

    def combine(self, nodes: list[Node]) -> Node:
        """The item, from the trees of its values."""
        node = tree.all_of(nodes) if "all" in self.modifiers else tree.any_of(nodes)
        return tree.negate(node) if "neq" in self.modifiers else node

    def parse_value(self, value: Any) -> Node:
        if value is None:
            if self.field == tree.KEYWORDS:
                raise RuleError("A keyword is null.")
            return ["not", ["exists", self.field]]
        if not isinstance(value, str):
            raise RuleError(f"A value of {self.field!r} is a list or a mapping, where text or a number is expected.")
        if len(value) > MAX_VALUE_LENGTH:
            raise RuleError(f"A value of {self.field!r} is longer than {MAX_VALUE_LENGTH:,} characters.")
        typed = self._typed(value)
        if self._ends is not None and isinstance(typed, str):
            return self._text(types.SigmaString(typed), *self._ends)
        modified = SigmaDetectionItem.from_mapping(self.pysigma_key, typed, policy=_POLICY).value
        return tree.any_of(self._convert(each) for each in as_list(modified))

    def _typed(self, value: str) -> Any:
        if "exists" in self.modifiers:
            if value.lower() not in ("true", "false"):
                raise RuleError(f"exists needs true or false, not {value!r}.")
            return value.lower() == "true"
        if self.modifiers & _NUMERIC:
            try:
                return int(value, 16) if spellings.HEXADECIMAL.fullmatch(value) else float(value)
            except ValueError:
                raise RuleError(f"{self.pysigma_key!r} needs a number, not {value!r}.") from None
        is_equality = self.field != tree.KEYWORDS and self.pysigma_key == self.field
        if is_equality and isinstance(value, Unquoted) and spellings.HEXADECIMAL.fullmatch(value):
            return [str(value), str(int(value, 16))]  # Logs write such a number either way.
        return str(value)

    def _convert(self, value: Any) -> Node:
        if isinstance(value, types.SigmaExpansion):
            return tree.any_of(self._convert(each) for each in value.values)
        if isinstance(value, types.SigmaString):
            return self._text(value)
        if isinstance(value, types.SigmaRegularExpression):
            return self._regex(value)
        if self.field == tree.KEYWORDS:
            raise RuleError(f"{self.pysigma_key!r} needs a field.")
        if isinstance(value, types.SigmaExists):
            return ["exists", self.field] if value.exists else ["not", ["exists", self.field]]
        if isinstance(value, types.SigmaCIDRExpression):
            return ["cidr", self.field, str(value.network)]
        if isinstance(value, types.SigmaFieldReference):
            how = [["equals", "endswith"], ["startswith", "contains"]][value.starts_with][value.ends_with]
            return ["fieldref", self.field, value.field, how, self.cased]
        operator = "="
        if isinstance(value, types.SigmaCompareExpression):
            operator, value = _OPERATORS[value.op.name], value.number
        unit = value.timestamp_part.name.lower() if isinstance(value, types.SigmaTimestampPart) else None
        return ["number", self.field, unit, operator, value.number]

    def _text(self, value: types.SigmaString, open_start: bool = False, open_end: bool = False) -> Node:
        _refuse_placeholders(value)
        is_keyword = self.field == tree.KEYWORDS
        parts: list[str | int] = [tree.ANY_TEXT] if open_start or is_keyword else []
        for part in value.s:
            if isinstance(part, types.SpecialChars):
                parts.append(_WILDCARDS[part])
            elif isinstance(part, str):
                for index, piece in enumerate(_FLAG_DASH.split(part) if self.any_dash else [part]):
                    if index:
                        parts.append(tree.ANY_DASH)
                    parts.append(piece if self.cased else tree.lower(piece))
        if open_end or is_keyword:
            parts.append(tree.ANY_TEXT)
        merged: list[Any] = []
        for each in parts:
            if isinstance(each, str) and merged and isinstance(merged[-1], str):
                merged[-1] += each
            elif each != "" and not (each == tree.ANY_TEXT and merged[-1:] == [tree.ANY_TEXT]):
                merged.append(each)
        if sum(isinstance(part, int) for part in merged) > MAX_WILDCARDS:
            raise RuleError(f"A value of {self.field!r} has more than {MAX_WILDCARDS} wildcards.")
        return tree.any_of(["text", self.field, each, self.cased] for each in [merged, *self._other_spellings(merged)])

    def _other_spellings(self, parts: spellings.Parts) -> Iterable[spellings.Parts]:
        if self.field == tree.KEYWORDS:
            return spellings.of_keyword(parts)
        return () if self.cased else spellings.of_value(self.product, self.field, parts)

    def _regex(self, value: types.SigmaRegularExpression) -> Node:
        _refuse_placeholders(value.regexp)
        flags = "".join(sorted(_REGEX_FLAGS[flag.name] for flag in value.flags))
        pattern = f"(?{flags}){value.regexp}" if flags else str(value.regexp)
        test = ["regex", self.field, pattern]
        if instructions(test) > MAX_REGEX_INSTRUCTIONS:
            raise RuleError(f"The regular expression for {self.field!r} is too large: reduce its repeat counts.")
        return test


def instructions(test: tree.Test) -> int:
    """About how many steps RE2 may take for each character of a value. Plain text needs none."""
    if test[0] == "regex":
        compiled: Any = _POLICY.regex_engine.compile(test[2])
        return int(compiled.programsize)
    return _INSTRUCTIONS_PER_CHARACTER * test[2].count(tree.ANY_CHARACTER) if test[0] == "text" else 0


def _refuse_placeholders(value: types.SigmaString) -> None:
    for part in value.s:
        if isinstance(part, types.Placeholder):
            raise RuleError(f"The placeholder %{part.name}% has no values. Replace it with those of your environment.")
