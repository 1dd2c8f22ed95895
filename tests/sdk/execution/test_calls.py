"""`ctx.run_strategy`."""

import pytest

from fracta_strategies import run
from tests.support.small_strategies import EVENTS, ROWS, write_step

SUM = "return ctx.rows('SELECT sum(n) AS s FROM events')[0]['s'] * ctx.params['times']"
TIMES = "\nparams: {times: {type: int, default: 1}}"


@pytest.fixture
def call(tmp_path):
    """Runs a caller with this body, beside a strategy `inner` that sums events.n."""
    write_step(tmp_path, SUM, EVENTS + TIMES, name="inner")

    def run_caller(body, contract=EVENTS, **options):
        write_step(tmp_path, body, contract, name="outer")
        return run("outer", strategies=tmp_path, **{"tables": {"events": ROWS} if contract else {}, **options})

    return run_caller


def test_a_table_of_equal_name_is_passed_and_the_call_shows_in_trace_receipt_and_warnings(call):
    result = call("return ctx.run_strategy('inner', {'times': '2', 'odd': 1})")
    assert result.result == 14
    assert result.trace["steps"][0]["calls"][0]["steps"][0]["name"] == "Only"
    assert result.receipt["calls"][0]["tables"]["events"] == {"source": "table events of outer", "rows": 3}
    [warning] = result.warnings
    assert warning.startswith("inner: Unknown param 'odd' was dropped. The params are: ")


def test_a_table_made_by_a_step_can_be_passed_under_another_name_with_every_digit(call):
    body = """
    ctx.duckdb.execute("CREATE TEMP TABLE mine AS SELECT user, n + 9007199254740992::HUGEINT n FROM events WHERE n = 1")
    return ctx.run_strategy("inner", tables={"events": "mine"})
    """
    assert call(body).result == 2**53 + 1


def test_the_called_strategy_has_a_database_of_its_own(call, tmp_path):
    write_step(
        tmp_path,
        "ctx.duckdb.execute('DELETE FROM events')",
        EVENTS.replace("{columns", "{writable: true, columns"),
        name="wipe",
    )
    assert call("ctx.run_strategy('wipe')\nreturn ctx.run_strategy('inner')").result == 7


def test_its_partial_data_makes_ours_partial(call, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/events.jsonl").write_text('{"user": "a", "n": 1}\n{"user": "b", "n\n')
    result = call("return ctx.run_strategy('inner')", "", fixtures=tmp_path / "in", on_invalid="nullify")
    assert (result.result, result.partial) == (1, True)
    assert result.warnings[0].startswith("inner: Table 'events' is partial")


def test_its_sample_data_never_mixes_into_a_run_on_real_data(call, tmp_path):
    write_step(
        tmp_path, "return 1", "requires: {tables: {other: {}}}", name="sampled", files={"fixtures/other.csv": "a\n1\n"}
    )
    assert "Table 'other' has no source" in call("return ctx.run_strategy('sampled')").error


def test_its_failure_raises_and_may_be_caught(call):
    assert "Strategy 'inner' failed: Param 'times'" in call("return ctx.run_strategy('inner', {'times': 'x'})").error
    caught = call("try: ctx.run_strategy('inner', {'times': 'x'})\nexcept FractaError: return 'went on'")
    assert (caught.result, caught.receipt["calls"][0]["status"]) == ("went on", "error")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("'outer'", "cycle: outer -> outer"),
        ("'iner'", "Did you mean 'inner'?"),
        ("'inner', tables={'events': 'event'}", "no table 'event' to pass"),
        ("'inner', tables={'event': 'events'}", "inner has no table 'event'"),
    ],
)
def test_a_bad_call_is_refused_with_its_cause(call, arguments, cause):
    assert cause in call(f"return ctx.run_strategy({arguments})").error


def test_calls_nest_to_depth_eight_and_no_further(tmp_path):
    for depth in range(10):
        write_step(
            tmp_path, f"return ctx.run_strategy('s{depth + 1}')" if depth < 9 else "return 'end'", name=f"s{depth}"
        )
    assert run("s1", strategies=tmp_path).result == "end"
    assert "limit of depth 8" in run("s0", strategies=tmp_path).error


def test_a_strategy_run_by_its_directory_can_call_its_neighbour(call, tmp_path):
    call("return ctx.run_strategy('inner')")
    assert run(tmp_path / "outer", tables={"events": ROWS}).result == 7


def test_values_that_parquet_would_round_are_passed_whole(tmp_path):
    columns = "requires: {tables: {t: {columns: {big: {type: 'HUGEINT[]'}, gap: {type: INTERVAL}}}}}"
    write_step(tmp_path, "return ctx.rows('FROM t')", columns, name="inner")
    sql = "CREATE TABLE t AS SELECT [9007199254740993::HUGEINT] AS big, INTERVAL '1.000001 seconds' AS gap"
    write_step(tmp_path, f"ctx.duckdb.execute({sql!r})\nreturn ctx.run_strategy('inner')", name="outer")
    assert run("outer", strategies=tmp_path).result == [{"big": [9007199254740993], "gap": 1.000001}]
