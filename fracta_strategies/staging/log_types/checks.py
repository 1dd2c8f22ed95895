"""Every problem of a log type that can be found without a record."""

import duckdb
from duckdb import DuckDBPyConnection

from fracta_strategies.definition.log_type_files import LogTypeFile
from fracta_strategies.errors import DefinitionError, Problem
from fracta_strategies.staging.log_types.expressions import Expressions, Source, expressions_of
from fracta_strategies.staging.log_types.functions import Macros
from fracta_strategies.staging.log_types.records import NO_TEXT
from fracta_strategies.util.text import clip

_CONDITIONS = ("match", "when", "fallback")


def check_log_type(db: DuckDBPyConnection, file: LogTypeFile) -> list[Problem]:
    try:
        expressions = expressions_of(file)
    except DefinitionError as error:
        return error.problems
    problems = [problem for kind in file.log_type.events for problem in file.check_columns(kind)]
    try:
        expressions.compile(db, all_sources(expressions))
    except DefinitionError as error:
        return problems + error.problems
    return problems + _type_problems(db, expressions)


def all_sources(expressions: Expressions) -> list[Source]:
    """The lets come first, in order."""
    log_type = expressions.log_type
    return [*map(expressions.let, log_type.let), *dict.fromkeys(Source(text) for _, text in log_type.expressions())]


def _type_problems(db: DuckDBPyConnection, expressions: Expressions) -> list[Problem]:
    """Has DuckDB bind each expression to fields that are text, and to lets of the types that they turn out to have."""
    sources, macros = all_sources(expressions), Macros(db)
    values = {expressions.column("field", name): NO_TEXT for each in sources for name in expressions[each].fields}
    conditions = {
        Source(text)
        for place, text in expressions.log_type.expressions()
        if place[-1] in _CONDITIONS and "columns" not in place
    }
    problems: list[Problem] = []
    for source in sources:
        compiled = expressions[source]
        used = [expressions.column("field", name) for name in compiled.fields]
        used += [expressions.column("let", name) for name in compiled.lets]
        if not values.keys() >= set(used):  # It uses a let whose problem is already listed.
            continue
        record = ", ".join(["1", *(f"{values[column]} AS {column}" for column in used)])
        try:
            macros.create_for(compiled.sql)
            [kind] = db.sql(f"SELECT {compiled.sql} FROM (SELECT {record})").types
        except duckdb.Error as error:
            reason = clip(str(error).splitlines()[0].partition("Error: ")[2].partition(" You might")[0], 300)
            problems += expressions.problems(source, reason)
            continue
        if source.let:
            values[expressions.column("let", source.let)] = "NULL" if kind.id == "null" else f"CAST(NULL AS {kind})"
        if source in conditions and kind.id != "boolean":
            problems += expressions.problems(source, f"expected a condition, but it gives {kind}")
    return problems
