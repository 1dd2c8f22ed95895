"""The first test case of a saved query. Its rows are synthetic, unless real ones are asked for."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from datetime import datetime, timedelta
from itertools import product
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection
from duckdb.sqltypes import DuckDBPyType

from fracta_strategies.definition.contract import Contract, Table
from fracta_strategies.definition.event_kinds import event_kind
from fracta_strategies.definition.params import check_params
from fracta_strategies.errors import FractaError
from fracta_strategies.execution import database
from fracta_strategies.execution.job import DEFAULT_MEMORY_LIMIT
from fracta_strategies.execution.query import QueryDefinition, answer_rows
from fracta_strategies.execution.query_params import Comparison, comparisons
from fracta_strategies.execution.statement import Statement, read_statement
from fracta_strategies.staging.casting.casts import is_json, is_number, members
from fracta_strategies.staging.pipeline import stage
from fracta_strategies.staging.plan import RowSource, StagingContext, StagingPlan
from fracta_strategies.util.json_values import jsonable
from fracta_strategies.util.scratch import scratch_folder
from fracta_strategies.util.sql import identifier

SAMPLE_ROWS = 20
MAX_EXPECTED_ROWS = 500

Rows = list[dict[str, Any]]
_EXCLUDING = ("COMPARE_NOTEQUAL", "COMPARE_NOT_IN", "COMPARE_DISTINCT_FROM", "!~~", "!~~*")
_STEPS = {"COMPARE_GREATERTHAN": 1, "COMPARE_LESSTHAN": -1}


def sample_rows(db: DuckDBPyConnection, definition: QueryDefinition, now: datetime) -> dict[str, Rows]:
    """Real rows from the views of a `CompletedQuery`. Half are those that best meet the query's conditions."""
    statement, found = read_statement(db, definition.sql, definition.tables), {}
    wanted = _wanted_values(statement, _param_values(definition, now))
    for name, table in definition.tables.items():
        tested = {column: wanted[column.lower()] for column in table.columns if column.lower() in wanted}
        score = " + ".join(
            f"CAST(CAST({identifier(each)} AS VARCHAR) IS NOT DISTINCT FROM ? AS INT)" for each in tested
        )
        rows: Rows = []
        for order in ("DESC", "ASC") if tested else ("",):
            sorting = f"ORDER BY {score} {order}" if tested else ""
            sql = f"FROM {identifier(name)} {sorting} LIMIT {SAMPLE_ROWS // 2 if tested else SAMPLE_ROWS}"
            rows += [row for row in answer_rows(db, sql, list(map(str, tested.values()))) if row not in rows]
        found[name] = rows
    return found


def first_case(definition: QueryDefinition, now: datetime, sample: Mapping[str, Rows] | None) -> dict[str, Any]:
    """With the fullest rows for which the query has one answer, whatever order they are read in."""
    params = _param_values(definition, now)
    with closing(database.connect()) as db:
        statement = read_statement(db, definition.sql, definition.tables)
        attempts = [*_sample_attempts(sample), *_synthetic_attempts(db, definition, statement, params, now)]
    used = {name: value for name, value in params.items() if name.lower() in map(str.lower, statement.params)}
    is_sorted = any(each["type"] == "ORDER_MODIFIER" for each in statement.tree["statements"][0]["node"]["modifiers"])
    reason = "its answer changes from run to run"
    for tables in attempts:
        try:
            first = _answer(definition, tables, used, now)
            second = _answer(definition, {name: rows[::-1] for name, rows in tables.items()}, used, now)
        except (duckdb.Error, FractaError) as error:
            reason = str(error).splitlines()[0]
            continue
        is_uniform = all(row == rows[0] for rows in tables.values() for row in rows)
        has_one_order = is_sorted or all(row == first[0] for row in first) or is_uniform
        if len(first) == len(second) <= MAX_EXPECTED_ROWS and has_one_order and (first == second or is_uniform):
            # What still differs, such as now() or random(), is left out.
            expect = [{key: a[key] for key in a if a[key] == b.get(key)} for a, b in zip(first, second, strict=True)]
            return {"now": jsonable(now), "tables": tables, "expect": expect}
    raise FractaError(f"No test case can be written for this query: {reason}", code="no_test_case")


def _param_values(definition: QueryDefinition, now: datetime) -> dict[str, Any]:
    return check_params(Contract(name="query", params=definition.params), {}, now)[0]


def _sample_attempts(sample: Mapping[str, Rows] | None) -> Iterator[dict[str, Rows]]:
    for count in (SAMPLE_ROWS, SAMPLE_ROWS // 2, 1) if sample else ():
        yield {name: rows[:count] for name, rows in (sample or {}).items()}


def _synthetic_attempts(
    db: DuckDBPyConnection, definition: QueryDefinition, statement: Statement, params: Mapping[str, Any], now: datetime
) -> Iterator[dict[str, Rows]]:
    """Row 1 meets the query's plain conditions, and row 2 does not. Text may have to be a number, or NULL."""
    wanted = _wanted_values(statement, params)
    for text, numbers in product(("example-{}", "{}", None), ((1, 1, 2), (1, 1))):
        yield {
            name: [_row(db, table, wanted if number == 1 else {}, number, text, now) for number in numbers]
            for name, table in definition.tables.items()
        }
    yield {name: [] for name in definition.tables}


def _wanted_values(statement: Statement, params: Mapping[str, Any]) -> dict[str, Any]:
    """For each column that the query tests, in lower case, a value that passes."""
    lowered, wanted = {name.lower(): value for name, value in params.items()}, dict[str, Any]()
    for each in comparisons(statement):
        if each.operator not in _EXCLUDING and (value := _passing_value(each, lowered)) is not None:
            wanted.setdefault(each.names[-1].lower(), value)
    return wanted


def _passing_value(comparison: Comparison, params: Mapping[str, Any]) -> Any:
    node, step = comparison.value, _STEPS.get(comparison.operator, 0)
    if node["type"] == "VALUE_PARAMETER":
        value = params.get(node["identifier"].lower())
    else:
        literal = node["literal"]
        value = (
            int(literal["text"]) if literal["kind"] == "INTEGER" and literal["text"].isdigit() else literal.get("text")
        )
    value = next(iter(value), None) if isinstance(value, list) else value
    if isinstance(value, str):
        return value.replace("%", "") if comparison.operator.startswith("~~") else value or None
    if isinstance(value, datetime):
        return value + timedelta(minutes=step)
    return value + step if isinstance(value, int | float) and step else value


def _row(
    db: DuckDBPyConnection, table: Table, wanted: Mapping[str, Any], number: int, text: str | None, now: datetime
) -> dict[str, Any]:
    row, canonical = {}, event_kind(table.events).columns if table.events else {}
    for name, column in table.columns.items():
        kind, value = db.sqltype(column.type), jsonable(wanted.get(name.lower()))
        fits = value is not None and kind.id not in ("list", "struct", "map") and not is_json(kind)
        if fits and db.execute(f"SELECT TRY_CAST(CAST(? AS VARCHAR) AS {kind}) IS NOT NULL", [value]).fetchall()[0][0]:
            row[name] = value
        elif name in canonical and (values := canonical[name].values):
            row[name] = values[number % len(values)]
        elif name in canonical and name.endswith("_ip"):
            row[name] = f"192.0.2.{number}"
        else:
            row[name] = _value(kind, number, text, now)
    return row


def _value(kind: DuckDBPyType, number: int, text: str | None, now: datetime) -> Any:
    if kind.id == "struct":
        return {name: _value(member, number, text, now) for name, member in members(kind).items()}
    if kind.id == "list":
        return [_value(members(kind)["child"], number, text, now)]
    if kind.id.startswith("timestamp") or kind.id == "date":
        moment = now.replace(microsecond=0) - timedelta(minutes=number)
        return jsonable(moment.date() if kind.id == "date" else moment)
    if is_number(kind):
        return number
    if kind.id == "boolean":
        return number == 1
    return text.format(number) if text and kind.id == "varchar" and not is_json(kind) else None


def _answer(definition: QueryDefinition, tables: Mapping[str, Rows], params: dict[str, Any], now: datetime) -> Rows:
    """The rows are staged as the case will stage them."""
    with scratch_folder() as scratch, closing(database.connect()) as db:
        database.set_limits(db, DEFAULT_MEMORY_LIMIT, scratch)
        for number, (name, table) in enumerate(definition.tables.items()):
            (folder := scratch / str(number)).mkdir()
            plan = StagingPlan(name, RowSource(tables[name]), table.columns, now=now, events=table.events)
            db.execute(f"CREATE VIEW {identifier(name)} AS {stage(plan, StagingContext(db, folder)).select}")
        database.lock_down(db, scratch, [])
        return answer_rows(db, f"FROM (\n{definition.sql}\n) LIMIT {MAX_EXPECTED_ROWS + 1}", params)
