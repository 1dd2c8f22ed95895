"""The types of a query's params: what the SQL needs where each stands or, failing that, what its value looks like."""

import re
from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any, NamedTuple

from duckdb import DuckDBPyConnection

from fracta_strategies.definition.values import ParamType
from fracta_strategies.execution.query_plan import planned
from fracta_strategies.execution.statement import Node, Span, Statement, walk

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_FRACTION = re.compile(r"-?(0|[1-9][0-9]*)\.[0-9]+")
_TIME = re.compile(r"now|(now)?[-+]([0-9.]+[smhdw])+|\d{4}-\d\d-\d\d[T ]\d\d:\d\d\S*")
_TYPES: dict[str, ParamType] = {
    "VARCHAR|UUID|ENUM|TIME|INTERVAL|BLOB": "str",
    "U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?": "int",
    r"FLOAT|DOUBLE|DECIMAL(\(.*\))?": "float",
    "BOOLEAN": "bool",
    "DATE|TIMESTAMP.*": "datetime",
    "LIST|ARRAY": "list",
}
_ITEM_TYPES = {"int": "HUGEINT", "float": "DOUBLE", "bool": "BOOLEAN", "datetime": "TIMESTAMPTZ"}
_LIST_FUNCTIONS = re.compile(r"unnest|(list|array)_(contains|has|has_any|has_all|position|intersect)")
_TEXT_FUNCTIONS = re.compile(r"!?~~\*?|\|\||contains|concat|lower|upper|(starts|ends)_with|prefix|suffix|regexp_.*")


class Comparison(NamedTuple):
    """A column, and the param or constant that the statement tests it against."""

    names: list[str]
    value: Node
    operator: str


def guessed_type(value: object) -> ParamType:
    """Text is a number only as a program would write one: `007` stays text."""
    if isinstance(value, str):
        patterns: dict[ParamType, Any] = {"int": _INTEGER, "float": _FRACTION, "bool": "true|false", "datetime": _TIME}
        return next((kind for kind, pattern in patterns.items() if re.fullmatch(pattern, value)), "str")
    classes: dict[ParamType, Any] = {"bool": bool, "int": int, "float": float, "datetime": date, "list": list | tuple}
    return next((kind for kind, cls in classes.items() if isinstance(value, cls)), "str")


def comparisons(statement: Statement) -> Iterator[Comparison]:
    for node in statement.nodes:
        if node.get("class") in ("COMPARISON", "BETWEEN", "OPERATOR", "FUNCTION", "SUBQUERY"):
            sides = [_unwrapped(each) for each in _operands(node)]
            columns = [each["column_names"] for each in sides if each["type"] == "COLUMN_REF"]
            values = [each for each in sides if each["type"] in ("VALUE_PARAMETER", "VALUE_CONSTANT")]
            if len(columns) == 1 and values:
                yield Comparison(columns[0], values[0], node.get("function_name") or node["type"])


class ParamTyper:
    """Asks DuckDB's planner about one param at a time."""

    def __init__(self, db: DuckDBPyConnection, statement: Statement, schemas: Mapping[str, Mapping[str, str]]) -> None:
        self._db, self._statement, self._schemas = db, statement, schemas
        self._column_types = {name.lower(): kind for each in schemas.values() for name, kind in each.items()}
        self.replacements: dict[Span, str] = {}
        """Casts that give a param the type that the SQL needs, where a contract has no such type."""

    def type_of(self, name: str, value: object, fixed: ParamType | None = None) -> ParamType:
        """`fixed` is the type that the param already has, because a binding uses it."""
        spans, guess = self._statement.params[name], fixed or guessed_type(value)
        listed = {span: form for span in spans if (form := self._list_form(span))}
        needed = None if listed else self._planned(name, f"${name}")
        if listed or needed == "list" or guess == "list" or self._is_argument_of(name, _LIST_FUNCTIONS, first=True):
            item = self._compared_type(name) or self._planned(name, f"(${name})")
            cast = f"CAST(${name} AS {_ITEM_TYPES.get(item or '', 'VARCHAR')}[])"
            if item or isinstance(value, str):
                self.replacements |= {span: listed.get(span, "{}").format(cast) for span in spans}
            else:
                self.replacements |= {span: form.format(f"${name}") for span, form in listed.items()}
            return "list"
        if not needed:
            is_text = self._is_argument_of(name, _TEXT_FUNCTIONS)
            needed = "str" if is_text else self._compared_type(name, directly=True) or guess
        if needed == "str" and guess in ("int", "float") and self._is_a_bound(name):
            return guess  # As text, "9" is above "10". DuckDB refuses a number there, and asks for a cast.
        if fixed and needed == "str" != fixed:
            self.replacements |= dict.fromkeys(spans, f"CAST(${name} AS VARCHAR)")
        return fixed or ("float" if (needed, guess) == ("int", "float") else needed)

    def _is_a_bound(self, name: str) -> bool:
        return any(
            each.value.get("identifier", "").lower() == name.lower() and re.search("THAN|BETWEEN", each.operator)
            for each in comparisons(self._statement)
        )

    def _list_form(self, span: Span) -> str | None:
        """How to write a list in that place, if it follows IN."""
        text = self._statement.sql.encode()
        before, after = text[: span[0]].rstrip().lower(), text[span[1] :].lstrip()
        is_bracketed = before.endswith(b"(") and after.startswith(b")")
        if not re.search(rb"\Win$", (before[:-1].rstrip() if is_bracketed else before)[-3:]):
            return None
        return "SELECT unnest({})" if is_bracketed else "(SELECT unnest({}))"

    def _planned(self, name: str, written: str) -> ParamType | None:
        replacements = {
            span: written if other == name else "(NULL)"
            for other, spans in self._statement.params.items()
            for span in spans
        }
        plan = planned(self._db, self._statement.rewritten(replacements), self._schemas).tree
        uses = [node for node in walk(plan) if node.get("type") == "VALUE_PARAMETER"]
        return _param_type(uses[0]["return_type"]["id"]) if uses else None

    def _compared_type(self, name: str, *, directly: bool = False) -> ParamType | None:
        """That of the column beside the param. `directly` leaves out functions, whose arguments may differ in type."""
        for each in comparisons(self._statement):
            is_direct = each.operator.startswith("COMPARE_")
            if each.value.get("identifier", "").lower() == name.lower() and (is_direct or not directly):
                return _param_type(self._column_types.get(each.names[-1].lower(), ""))
        return None

    def _is_argument_of(self, name: str, functions: re.Pattern[str], *, first: bool = False) -> bool:
        return any(
            argument.get("identifier", "").lower() == name.lower()
            for node in self._statement.of_type("FUNCTION")
            if functions.fullmatch(node["function_name"].lower())
            for argument in _operands(node)[: 1 if first else None]
        )


def _param_type(sql_type: str) -> ParamType | None:
    return next((kind for pattern, kind in _TYPES.items() if re.fullmatch(pattern, sql_type)), None)


def _operands(node: Node) -> list[Node]:
    named = [node[key] for key in ("left", "right", "input", "lower", "child") if node.get(key)]
    if node.get("class") == "SUBQUERY":
        named += node["subquery"]["node"].get("select_list", ())
    return [*named, *node.get("children", ()), *(each["expression"] for each in node.get("arguments", ()))]


def _unwrapped(node: Node) -> Node:
    """The value inside a cast, a change of case, or the `unnest` that lists a param's items."""
    if node["type"] == "OPERATOR_CAST":
        return _unwrapped(node["child"])
    if node.get("function_name") in ("lower", "upper", "unnest") and node["arguments"]:
        return _unwrapped(_operands(node)[0])
    return node
