"""When a table's rows happened: which column says so, and how many fall in each interval."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from fracta_strategies.util.sql import identifier

TIME_NAME = re.compile(r"(?i)(.*\.)?([@_]?time(stamp)?|ts|date(time)?|event_?time|time(created|generated)|utctime)")
MAX_INTERVALS = 120

_EPOCH_SECONDS = (6e8, 4e9)  # 1989 to 2096
_INTERVAL_SECONDS = (1, 2, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 7200, 21_600, 43_200, 86_400)

Interval = tuple[datetime, datetime, int]


class TimeColumn(NamedTuple):
    name: str
    sql: str
    """Its value as a TIMESTAMP."""
    first: datetime
    last: datetime


def time_column(db: DuckDBPyConnection, table: str) -> TimeColumn | None:
    """The likeliest to say when a row happened. A number counts only if its name says so."""
    candidates = []
    for position, (name, kind, *_) in enumerate(db.execute(f"DESCRIBE FROM {identifier(table)}").fetchall()):
        is_time, is_named = bool(re.fullmatch(r"TIMESTAMP[\w ]*|DATE", kind)), bool(TIME_NAME.fullmatch(name))
        if is_time or (is_named and re.fullmatch(r"BIGINT|DOUBLE|DECIMAL\(.*\)", kind)):
            candidates.append((not is_named, name.count("."), not is_time, position, name))
    for _, _, is_number, _, name in sorted(candidates):
        sql = _from_epoch(db, table, name) if is_number else f"CAST({identifier(name)} AS TIMESTAMP)"
        if sql:
            [(first, last)] = db.execute(f"SELECT min(time), max(time) FROM {_times(table, sql)}").fetchall()
            if first:
                return TimeColumn(name, sql, first, last)
    return None


def activity(db: DuckDBPyConnection, tables: Iterable[str]) -> dict[str, list[Interval]]:
    """For each table that has a time, the start, end and rows of each interval that has any."""
    found = {}
    for table in tables:
        if column := time_column(db, table):
            needed = (column.last - column.first).total_seconds() / MAX_INTERVALS
            seconds = next((each for each in _INTERVAL_SECONDS if each > needed), (needed // 86_400 + 1) * 86_400)
            width = timedelta(seconds=seconds)
            query = f"SELECT time_bucket(?, time), count(*) FROM {_times(table, column.sql)} GROUP BY 1 ORDER BY 1"
            found[table] = [(start, start + width, rows) for start, rows in db.execute(query, [width]).fetchall()]
    return found


def _times(table: str, sql: str) -> str:
    """Without the times that logs write for "never", such as the years 1601 and 9999."""
    return f"(SELECT {sql} AS time FROM {identifier(table)}) WHERE time BETWEEN '1900-01-01' AND '2200-01-01'"


def _from_epoch(db: DuckDBPyConnection, table: str, name: str) -> str | None:
    value, (low, high) = f"CAST({identifier(name)} AS DOUBLE)", _EPOCH_SECONDS
    [(first, last)] = db.execute(f"SELECT min({value}), max({value}) FROM {identifier(table)}").fetchall()
    units = [10**power for power in (0, 3, 6, 9) if first and low < first / 10**power <= last / 10**power < high]
    return f"CAST(to_timestamp({value} / {units[0]}) AS TIMESTAMP)" if units else None
