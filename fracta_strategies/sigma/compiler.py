"""A tree as a DuckDB condition. The condition may be NULL, which stands for false.

Wildcards become RE2 patterns, never LIKE, which backtracks: `*a*a*a*a*a*b` would not end.
"""

import re
from collections.abc import Iterator, Sequence

from fracta_strategies.sigma.addresses import key_range
from fracta_strategies.sigma.records import FieldSql, Projection
from fracta_strategies.sigma.tree import ANY_CHARACTER, ANY_DASH, ANY_TEXT, DASHES, Node, Test
from fracta_strategies.util.sql import literal

_WILDCARDS = {ANY_TEXT: ".*", ANY_CHARACTER: ".", ANY_DASH: f"[{DASHES}]"}
_PUNCTUATION = re.compile(r"[^0-9A-Za-z\x80-\U0010ffff]")
_LENGTH_TEST = re.compile(r"\.\{[0-9]+(,\}|\}\Z)")
_COMPARISONS = {
    "equals": "{} = {}",
    "contains": "contains({}, {})",
    "startswith": "starts_with({}, {})",
    "endswith": "ends_with({}, {})",
}
_UNITS = {unit: unit for unit in ("minute", "hour", "day", "week", "month", "year")}
_OPERATORS = {operator: operator for operator in ("=", "<>", "<", "<=", ">", ">=")}
_MIN_ALTERNATIVES = 5
"""From this many searches in one field, one regular expression is faster."""
_MAX_PATTERN_LENGTH = 8_000
"""Longer alternations are split, so that RE2's automaton stays in its memory limit."""


def compile_condition(node: Node, projection: Projection) -> str:
    if isinstance(node, bool):
        return "true" if node else "false"
    if node[0] == "not":
        return f"CASE WHEN {compile_condition(node[1], projection)} THEN false ELSE true END"
    if node[0] == "and":
        return f"({' AND '.join(compile_condition(child, projection) for child in node[1])})"
    if node[0] == "or":
        return f"({' OR '.join(_alternatives(node[1], projection))})"
    return _test(node, projection)


def _alternatives(nodes: list[Test], projection: Projection) -> Iterator[str]:
    texts: dict[FieldSql, list[Sequence[str | int]]] = {}
    for node in nodes:
        if node[0] == "text":
            texts.setdefault(projection.column(node[1], "written" if node[3] else "lower"), []).append(node[2])
        else:
            yield compile_condition(node, projection)
    for column, patterns in texts.items():
        yield _on_any_element(column, " OR ".join(_any_text(_value(column), patterns)))


def _any_text(value: str, patterns: list[Sequence[str | int]]) -> Iterator[str]:
    exact = [parts for parts in patterns if all(isinstance(part, str) for part in parts)]
    others = [parts for parts in patterns if not all(isinstance(part, str) for part in parts)]
    if exact:
        yield f"{value} IN ({', '.join(_literal(''.join(map(str, parts))) for parts in exact)})"
    searches = [parts for parts in others if parts[0] == parts[-1] == ANY_TEXT]
    if len(searches) >= _MIN_ALTERNATIVES:
        others = [parts for parts in others if not parts[0] == parts[-1] == ANY_TEXT]
        chunk: list[str] = []
        length = 0
        for index, parts in enumerate(searches, 1):
            chunk.append(_pattern(parts))
            length += len(chunk[-1])
            if length > _MAX_PATTERN_LENGTH or index == len(searches):
                yield f"regexp_matches({value}, {_literal('(?s)' + '|'.join(chunk))})"
                chunk, length = [], 0
    yield from (_text(value, parts) for parts in others)


def _test(test: Test, projection: Projection) -> str:
    match test:
        case ["text", field, parts, cased]:
            column = projection.column(field, "written" if cased else "lower")
            condition = _text(_value(column), parts)
        case ["regex", field, pattern]:
            column = projection.column(field, "written")
            condition = f"regexp_matches({_value(column)}, {_literal(_anchored(pattern))})"
        case ["exists", field]:
            return f"({projection.column(field, 'lower').sql} IS NOT NULL)"
        case ["cidr", field, network]:
            column = projection.column(field, "address")
            first, last = key_range(network)
            condition = f"{_value(column)} BETWEEN '{first}' AND '{last}'"
        case ["number", field, unit, operator, number]:
            column = projection.column(field, "written")
            condition = _number(_value(column), unit, f"{_OPERATORS[operator]} '{float(number)!r}'::DOUBLE")
        case ["fieldref", field, other_field, how, cased]:
            column = projection.column(field, "written" if cased else "lower")
            other = projection.column(other_field, "written" if cased else "lower")
            condition = _COMPARISONS[how].format(_value(column), _value(other, "other"))
            condition = _on_any_element(other, condition, "other")
        case _:
            raise ValueError(f"Unknown kind of test: {test[0]!r}")
    return _on_any_element(column, condition)


def _value(column: FieldSql, element: str = "element") -> str:
    return element if column.is_list else column.sql


def _on_any_element(column: FieldSql, condition: str, element: str = "element") -> str:
    if column.is_list:
        return f"(len(list_filter({column.sql}, lambda {element}: {condition})) > 0)"
    return f"({condition})"


def _text(value: str, parts: Sequence[str | int]) -> str:
    inner = [part for part in parts if part != ANY_TEXT]
    if not inner:
        return f"{value} IS NOT NULL" if parts else f"{value} = ''"
    if len(inner) > 1 or not isinstance(inner[0], str):
        return f"regexp_matches({value}, {_literal('(?s)' + _pattern(parts))})"
    how = [["equals", "startswith"], ["endswith", "contains"]][parts[0] == ANY_TEXT][parts[-1] == ANY_TEXT]
    return _COMPARISONS[how].format(value, _literal(inner[0]))


def _pattern(parts: Sequence[str | int]) -> str:
    pieces = [
        _PUNCTUATION.sub(lambda found: f"\\x{ord(found[0]):02x}", part) if isinstance(part, str) else _WILDCARDS[part]
        for part in parts
    ]
    pieces = pieces[1:] if parts[0] == ANY_TEXT else ["^", *pieces]
    return "".join(pieces[:-1] if parts[-1] == ANY_TEXT else [*pieces, "$"])


def _anchored(pattern: str) -> str:
    """A test of length, such as `.{1000,}`, need be tried only at the start of a line. That is far quicker."""
    return f"(?m:^){pattern}" if _LENGTH_TEST.match(pattern) else pattern


def _number(value: str, unit: str | None, comparison: str) -> str:
    if unit:  # The time as written: the specification converts no time zone.
        return f"{_UNITS[unit]}(try_cast(left({value}, 19) AS TIMESTAMP)) {comparison}"
    number = f"coalesce(try_cast({value} AS DOUBLE), try_cast({value} AS UBIGINT))"  # The second reads 0x1f.
    return f"isfinite({number}) AND {number} {comparison}"


def _literal(text: str) -> str:
    """SQL text cannot hold NUL, and values in UTF-16 are full of them."""
    if "\0" not in text:
        return literal(text)
    return f"decode(from_hex('{text.encode().hex()}'))"
