"""Text that a query reads as a time keeps its UTC offset."""

import duckdb
import pytest

from fracta_strategies import query, run

LATE = "2024-05-01T23:30:00-02:00"
ROWS = [
    {"mixed": LATE, "ts": LATE, "line": f"é at {LATE}"},
    {"mixed": "never", "ts": "2024-05-01T23:45:00Z", "line": "none"},
]
IN_UTC = "2024-05-02T01:30:00Z"
FIRST = "FROM t WHERE mixed <> 'never'"


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (f"SELECT 'é', mixed::timestamp {FIRST}", ["é", IN_UTC]),
        (f"SELECT CAST(mixed AS DATETIME), mixed::timestamp(3), mixed::TIMESTAMP_NS {FIRST}", [IN_UTC] * 3),
        (f"SELECT mixed::timestamp without time zone::date, mixed::date, date(mixed) {FIRST}", ["2024-05-02"] * 3),
        ("SELECT max(TRY_CAST(mixed AS TIMESTAMP)), count(try_cast(mixed as date)) FROM t", [IN_UTC, 1]),
        (f"SELECT CAST(CAST(mixed AS TIMESTAMP) AS DATE), CAST(mixed AS TIMESTAMP).hour() {FIRST}", ["2024-05-02", 1]),
        (f"SELECT x::timestamp FROM (SELECT split_part(line, ' ', 3) AS x {FIRST})", [IN_UTC]),
        (f"SELECT hour(mixed::timestamp), count(*) {FIRST} GROUP BY hour(mixed::timestamp)", [1, 1]),
        (f"SELECT [mixed]::timestamp[] {FIRST}", [[IN_UTC]]),
        (f"SELECT count(*) FROM (SELECT mixed {FIRST}) a JOIN t b ON a.mixed = b.ts", [1]),
        (f"SELECT count(*) FROM t WHERE ts >= '{LATE}' AND mixed = '{LATE}'", [1]),
        (f"SELECT count(*) FROM t WHERE ts BETWEEN TIMESTAMP '{LATE}' AND '2025-01-01'", [1]),
        ("SELECT count(*) FROM t WHERE ts >= '2024-05-01 20:00:00 America/New_York'", [1]),
        (f"SELECT count(*) FROM t WHERE length(line) NOT IN $sizes AND ts > $since AND ts < '{LATE}'", [1]),
        (f"SELECT mixed, mixed::timestamp {FIRST} AND ts > $since AND length(line) IN $sizes", [LATE, IN_UTC]),
    ],
)
def test_the_offset_counts_in_a_query_and_once_it_is_saved(sql, expected, tmp_path):
    params = {"since": "2024-01-01", "sizes": "30,31"} if "$" in sql else {}
    asked = query(sql, tables={"t": ROWS}, params=params, save="kept", strategies=tmp_path)
    assert (asked.error, asked.warnings) == (None, [])
    assert [list(row.values()) for row in asked.result] == [expected]
    assert run(tmp_path / "kept", tables={"t": ROWS}).result == asked.result


def test_a_text_column_of_parquet(tmp_path):
    path = tmp_path / "t.parquet"
    duckdb.connect().execute(f"COPY (SELECT '{LATE}' AS ts) TO '{path}'")
    assert query("SELECT ts::timestamp AS ts FROM t", tables={"t": path}).result == [{"ts": IN_UTC}]


def test_a_query_that_reads_no_offset_runs_as_it_was_written():
    asked = query("SELECT ts::date FROM t WHERE ts < '2024-05-02' AND ts > DATE '2024-01-01'", tables={"t": ROWS})
    assert asked.result == [{"CAST(ts AS date)": "2024-05-01"}]


@pytest.mark.parametrize("value", ["trim(mixed) = ts", "{'at': mixed}::STRUCT(\"at\" TIMESTAMP)"])
def test_a_cast_that_cannot_be_rewritten_is_reported(value):
    [warning] = query(f"SELECT {value} FROM (FROM t LIMIT 1)", tables={"t": ROWS}).warnings
    assert "drops any UTC offset" in warning


def test_text_that_is_no_time_is_still_an_error():
    assert "never" in query("SELECT mixed::timestamp FROM t", tables={"t": ROWS}).error
