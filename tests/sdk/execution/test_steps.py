import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fracta_strategies import Strategy, StrategyContext, run, step
from fracta_strategies.definition.step_order import OrderError, step_order
from tests.support.small_strategies import EVENTS, write_class, write_step

CHAIN = """
@step("Third")
def a(self, ctx, c): return c + ["a"]
@step("First")
def b(self, ctx): return ["b"]
@step("Second", depends=["b"])
def c(self, ctx): return ["c"]
"""


@st.composite
def dags(draw):
    names = draw(st.lists(st.text("abcd", min_size=1, max_size=3), min_size=1, max_size=12, unique=True))
    return {name: draw(st.sets(st.sampled_from(names[:n]))) if n else set() for n, name in enumerate(names)}


@given(dags())
def test_each_step_in_turn_is_the_first_by_name_of_those_that_are_ready(depends):
    order = step_order(depends)
    assert sorted(order) == sorted(depends)
    for n, name in enumerate(order):
        assert name == min(other for other in order[n:] if depends[other] <= set(order[:n]))


def test_more_steps_than_the_limit_are_refused():
    with pytest.raises(OrderError, match="limit of 1,000"):
        step_order({f"s{n}": [] for n in range(1001)})


def test_a_parameter_receives_a_steps_value_and_the_last_gives_the_result(tmp_path):
    result = run(write_class(tmp_path, CHAIN))
    assert result.result == ["c", "a"]
    assert [(entry["name"], entry["status"]) for entry in result.trace["steps"]] == [
        (t, "ok") for t in ("First", "Second", "Third")
    ]


@pytest.mark.parametrize("until", ["c", "Second"])
def test_until_stops_at_a_step_and_says_so_on_the_receipt(tmp_path, until):
    result = run(write_class(tmp_path, CHAIN), until=until)
    assert (result.result, len(result.trace["steps"]), result.receipt["until"]) == (["c"], 2, until)


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        (CHAIN.replace('["b"])', '["a"])'), "cycle"),
        ('@step("A")\ndef counts(self, ctx): ...\n@step("B")\ndef b(self, ctx, count): ...', "Did you mean 'counts'?"),
        ("pass", "has no steps"),
        ("@step\ndef a(self, ctx): ...", "needs a title"),
        ('@step("A")\ndef a(self): ...', "must take the context"),
        ('@step("A")\nasync def a(self, ctx): ...', "plain def"),
    ],
)
def test_an_error_in_the_steps_is_found_before_a_table_is_read(tmp_path, members, cause):
    result = run(write_class(tmp_path, members, EVENTS), tables={"events": "not-there.csv"})
    assert cause in result.error
    assert result.structured_error["phase"] == "resolution"


def test_a_failed_step_gives_the_authors_frames_and_what_came_before(tmp_path):
    result = run(write_class(tmp_path, CHAIN.replace('c + ["a"]', "1 / 0")))
    assert result.error == "Step 'Third' failed: ZeroDivisionError: division by zero"
    assert result.structured_error == {
        "code": "step_failed",
        "message": result.error,
        "category": "permanent",
        "retryable": False,
        "phase": "execution",
    }
    assert result.partial_results == {"b": ["b"], "c": ["c"]}
    frames = result.trace["steps"][-1]["traceback"]
    assert frames.count("File ") == 1
    assert 'strategy.py", line 6, in a' in frames


def test_partial_results_and_errors_are_capped_and_say_so(tmp_path):
    big = "".join(f'@step("S")\ndef s{n}(self, ctx): return list(range(10**5))\n' for n in range(8))
    result = run(write_class(tmp_path, f'{big}@step("Z")\ndef z(self, ctx): raise ValueError("x" * 5_000_000)'))
    assert len(str(result.to_dict()).replace(", ", ",")) < 75_000
    assert result.partial_results_truncated
    assert sorted([*result.partial_results, *result.omitted_steps]) == [f"s{n}" for n in range(8)]
    assert "more characters" in result.error


def test_a_step_that_exits_fails_its_run_alone(tmp_path):
    assert "sys.exit(0)" in run(write_step(tmp_path, "raise SystemExit(0)")).error


def test_a_strategy_runs_alone_with_a_context_of_ones_own():
    class Sum(Strategy):
        @step("Add")
        def add(self, ctx):
            return ctx.rows("SELECT ? + 1 AS n", [ctx.params["n"]])

    answer = Sum().execute(StrategyContext(duckdb=duckdb.connect(), params={"n": 1}))
    assert (answer["result"], answer["trace"]["steps"][0]["name"]) == ([{"n": 2}], "Add")
    assert "KeyError" in Sum().execute(StrategyContext(duckdb=duckdb.connect()))["error"]
