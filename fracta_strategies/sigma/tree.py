"""The syntax tree of a detection. It is plain JSON data, so that it can be cached.

A node is `true`, `false` or one of these lists:

    ["and", nodes]  ["or", nodes]  ["not", node]
    ["text", field, parts, cased]             parts are literals and wildcards; in lower case unless `cased`
    ["regex", field, pattern]                 RE2, with its flags inline
    ["exists", field]
    ["cidr", field, network]
    ["number", field, unit, operator, n]      with a unit, such as "hour", that part of a time
    ["fieldref", field, other, how, cased]    how is equals, contains, startswith or endswith

The last six are tests. A test on a missing field is false, so its negation is true. A test on a list is true if it
is true of any element.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

Test = list[Any]
Node = bool | list[Any]

KEYWORDS = ""
"""The field of a keyword test, which searches all of a record's values."""

# Wildcards among the parts of a text test.
ANY_TEXT = 0
ANY_CHARACTER = 1
ANY_DASH = 2
DASHES = "-/\u2013\u2014\u2015"


class RuleError(Exception):
    """Why a rule cannot run. It is listed with the rule, and stops no other."""


def lower(text: str) -> str:
    """Lower case as DuckDB has it: one character for one, whatever its neighbours."""
    return text.lower() if text.isascii() else "".join(character.lower()[0] for character in text)


def all_of(nodes: Iterable[Node]) -> Node:
    return _join("and", nodes)


def any_of(nodes: Iterable[Node]) -> Node:
    return _join("or", nodes)


def _join(operator: str, nodes: Iterable[Node]) -> Node:
    deciding = operator == "or"
    kept: list[Any] = []
    for node in nodes:
        if isinstance(node, bool):
            if node is deciding:
                return deciding
        elif node[0] == operator:
            kept.extend(node[1])
        else:
            kept.append(node)
    if not kept:
        return not deciding
    return [operator, kept] if len(kept) > 1 else list(kept[0])


def negate(node: Node) -> Node:
    if isinstance(node, bool):
        return not node
    return list(node[1]) if node[0] == "not" else ["not", node]


def simplify(node: Node, decide: Callable[[Test], Node]) -> Node:
    """The tree with each test replaced by what `decide` gives for it, and constants folded away."""
    if isinstance(node, bool):
        return node
    if node[0] == "not":
        return negate(simplify(node[1], decide))
    if node[0] in ("and", "or"):
        return _join(node[0], (simplify(child, decide) for child in node[1]))
    return decide(node)


def tests(node: Node) -> Iterator[Test]:
    pending = [node]
    while pending:
        node = pending.pop()
        if isinstance(node, bool):
            continue
        if node[0] == "not":
            pending.append(node[1])
        elif node[0] in ("and", "or"):
            pending.extend(reversed(node[1]))
        else:
            yield node


def fields_of_test(test: Test) -> list[str]:
    return test[1:3] if test[0] == "fieldref" else test[1:2]


def fields(node: Node) -> set[str]:
    return {field for test in tests(node) for field in fields_of_test(test)}


def without_fields(node: Node, absent: set[str]) -> Node:
    """The tree for records that have none of these fields."""
    if not absent:
        return node
    return simplify(node, lambda test: test if absent.isdisjoint(fields_of_test(test)) else False)


def literals(test: Test) -> list[str]:
    """Texts that a value must contain to pass the test."""
    return [part for part in test[2] if isinstance(part, str)] if test[0] == "text" else []
