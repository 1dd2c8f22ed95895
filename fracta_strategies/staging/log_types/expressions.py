"""A log type's expressions as SQL that can do nothing but compute a value from a record's fields.

DuckDB parses each one, the tree is checked against allowlists, and its names are replaced with our own. What runs is
that tree, printed again, and never the author's text.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from duckdb import DuckDBPyConnection

from fracta_strategies.definition.log_type_files import LogTypeFile
from fracta_strategies.errors import DefinitionError, Problem
from fracta_strategies.staging.log_types.functions import allowed_functions
from fracta_strategies.util.sql import literal
from fracta_strategies.util.text import clip, nearest
from fracta_strategies.util.validation_errors import dotted

_CLASSES = {"CASE", "OPERATOR", "CONSTANT", "FUNCTION", "CONJUNCTION", "BETWEEN", "COMPARISON", "CAST", "TYPE"}
_REFUSED = {"SUBQUERY": "a subquery", "WINDOW": "a window", "STAR": "*", "PARAMETER": "a parameter"}
_NAME = re.compile(r"[A-Za-z_]\w*(\.\w+)*")
_CONSTANT = re.compile(r"(?i)true|false|null|[0-9]{1,9}|'[\w .-]*'")
_OPERATOR = re.compile(r"[-+*/%<>=~!&|^@]+")


class Source(NamedTuple):
    """An expression as it is written."""

    text: str
    let: str | None = None
    """The `let` that it defines, and whose name in it therefore means a field."""


class Compiled(NamedTuple):
    sql: str
    fields: tuple[str, ...] = ()
    lets: tuple[str, ...] = ()


class _InvalidExpressionError(Exception):
    pass


class Expressions:
    """One log type's. They are compiled in batches, since each query costs more than the parsing in it."""

    def __init__(self, file: LogTypeFile) -> None:
        self.file, self.log_type, self.name = file, file.log_type, file.name
        self._compiled: dict[Source, Compiled] = {}

    def __getitem__(self, source: Source) -> Compiled:
        return self._compiled[source]

    def let(self, name: str) -> Source:
        return Source(self.log_type.let[name], name)

    def paths(self, field: str) -> list[str]:
        return self.log_type.fields.get(field, [field])

    def column(self, role: str, name: str) -> str:
        """What a `field` or a `let` is called in SQL."""
        return f"fracta_{role}_{hashlib.sha256(ascii((self.name, name)).encode()).hexdigest()[:12]}"

    def compile(self, db: DuckDBPyConnection, sources: Iterable[Source]) -> None:
        """Also compiles the lets that they use. Raises DefinitionError with every problem."""
        compiled: dict[Source, Compiled] = {}
        trees: dict[Source, Any] = {}
        errors: dict[Source, str] = {}
        pending = list(dict.fromkeys(sources))
        while pending := [
            each for each in pending if not (each in self._compiled or each in compiled or each in errors)
        ]:
            parsed = _parse(db, [each.text for each in pending if not _is_simple(each.text)])
            for source in pending:
                try:
                    compiled[source] = self._check(source, parsed.get(source.text), trees)
                except _InvalidExpressionError as error:
                    errors[source] = str(error)
            pending = list(dict.fromkeys(self.let(name) for each in compiled.values() for name in each.lets))
        if errors:
            raise DefinitionError(problem for each in errors.items() for problem in self.problems(*each))
        for source, sql in zip(trees, _print(db, trees.values()), strict=True):
            compiled[source] = compiled[source]._replace(sql=f"({sql})")
        self._compiled.update(compiled)

    def problems(self, source: Source, reason: str) -> Iterator[Problem]:
        """One for each place where the expression is written."""
        places = [place for place, text in self.log_type.expressions() if text == source.text]
        for place in [("let", source.let)] if source.let else places or [()]:
            yield self.file.document.problem(place, f"{dotted(place)}: {reason}")

    def _check(self, source: Source, parsed: str | None, trees: dict[Source, Any]) -> Compiled:
        names = _Names(self, source)
        if _CONSTANT.fullmatch(source.text):
            return Compiled(source.text)
        if parsed is None:
            sql = names.rename(source.text)
        else:
            sql, tree = "", json.loads(parsed)
            names.check(_only_expression(tree), frozenset())
            trees[source] = tree
        return Compiled(sql, tuple(names.fields), tuple(names.lets))


@lru_cache(maxsize=512)
def expressions_of(file: LogTypeFile) -> Expressions:
    return Expressions(file)


class _Names:
    """Checks one expression's tree, and renames its fields and lets in place."""

    def __init__(self, expressions: Expressions, source: Source) -> None:
        self._expressions, self._source = expressions, source
        self.fields: dict[str, str] = {}
        self.lets: dict[str, str] = {}

    def rename(self, name: str) -> str:
        lets, defined = list(self._expressions.log_type.let), self._source.let
        if name not in lets or name == defined:
            return self.fields.setdefault(name, self._expressions.column("field", name))
        if defined and lets.index(name) > lets.index(defined):
            raise _InvalidExpressionError(f"{name} is defined further down. Move it above {defined}")
        return self.lets.setdefault(name, self._expressions.column("let", name))

    def check(self, node: Any, variables: frozenset[str]) -> None:
        """`variables` are those of the lambdas around the node."""
        if not isinstance(node, dict):
            for item in node if isinstance(node, list) else ():
                self.check(item, variables)
            return
        kind = node.get("class")
        if kind == "COLUMN_REF":
            if node["column_names"][0].lower() not in variables:
                node["column_names"] = [self.rename(".".join(node["column_names"]))]
        elif kind == "LAMBDA":
            is_lambda = node["syntax_type"] == "LAMBDA_KEYWORD"  # The other is JSON's `->`.
            own = _lambda_variables(node["lhs"]) if is_lambda else set()
            self.check([node["lhs"], node["expr"]], variables | own)
        elif kind and kind not in _CLASSES:
            raise _InvalidExpressionError(f"{_REFUSED.get(kind, kind.lower())} is not allowed in a log type")
        else:
            if kind == "FUNCTION":
                _check_function(node)
            self.check(list(node.values()), variables)
            if kind == "BETWEEN" or str(node.get("type")).startswith("COMPARE_"):
                self._check_comparison(node)

    def _check_comparison(self, node: dict[str, Any]) -> None:
        """DuckDB would cast the field, and so fail on another log's text."""
        sides = node.get("children") or [side for side in node.values() if isinstance(side, dict)]
        numbers = [side["literal"]["text"] for side in sides if _is_number(side)]
        for name, column in self.fields.items():
            if numbers and any(side.get("column_names") == [column] for side in sides):
                raise _InvalidExpressionError(
                    f"the field {name} is text, but is compared with {numbers[0]}. "
                    f"Write '{numbers[0]}', or TRY_CAST the field to a number"
                )


def _is_simple(text: str) -> bool:
    return bool(_NAME.fullmatch(text) or _CONSTANT.fullmatch(text))


def _is_number(node: dict[str, Any]) -> bool:
    return node.get("class") == "CONSTANT" and node.get("literal", {}).get("kind") in ("INTEGER", "NUMERIC")


def _lambda_variables(node: dict[str, Any]) -> set[str]:
    names = [each["expression"] for each in node["arguments"]] if "arguments" in node else [node]
    return {name["column_names"][0].lower() for name in names}


def _check_function(node: dict[str, Any]) -> None:
    name = ".".join(node["qualified_name"]["path"]).lower()
    if name not in allowed_functions() and not _OPERATOR.fullmatch(name):
        hint = nearest(name, allowed_functions())
        raise _InvalidExpressionError(f"the function {clip(name, 80)} is not one that a log type may call.{hint}")


def _only_expression(tree: dict[str, Any]) -> Any:
    if tree["error"]:
        raise _InvalidExpressionError(f"not valid SQL: {clip(tree['error_message'], 200)}")
    node = tree["statements"][0]["node"]
    clauses = ("modifiers", "where_clause", "group_expressions", "group_sets", "having", "sample", "qualify")
    if (
        len(tree["statements"]) > 1
        or node["type"] != "SELECT_NODE"
        or len(node["select_list"]) > 1
        or node["from_table"]["type"] != "EMPTY"
        or node["aggregate_handling"] != "STANDARD_HANDLING"
        or any(node.get(clause) for clause in clauses)
    ):
        raise _InvalidExpressionError("expected one expression, with no FROM or other clause")
    if node["select_list"][0]["alias"]:
        raise _InvalidExpressionError('expected one expression. A field with a space needs quotes: "User name"')
    return node["select_list"][0]


def _parse(db: DuckDBPyConnection, texts: list[str]) -> dict[str, str]:
    statements = [f"SELECT {text}".replace("\0", "\ufffd") for text in texts]
    return dict(zip(texts, _apply(db, "json_serialize_sql", statements), strict=True))


def _print(db: DuckDBPyConnection, trees: Iterable[Any]) -> list[str]:
    return [sql.removeprefix("SELECT ") for sql in _apply(db, "json_deserialize_sql", list(map(json.dumps, trees)))]


def _apply(db: DuckDBPyConnection, function: str, texts: list[str]) -> list[str]:
    if not texts:
        return []
    query = f"SELECT {function}(unnest([{', '.join(map(literal, texts))}]))"
    return [text for (text,) in db.execute(query).fetchall()]
