"""Mistakes in a run's options and in a step's code, each reported with its cause."""

import pytest

from fracta_strategies import FractaError, StrategyContext, run, step
from tests.support.small_strategies import EVENTS, ROWS, write_class, write_step


@pytest.mark.parametrize(
    ("options", "code", "cause"),
    [
        ({"on_invalid": "skip"}, "invalid_usage", "fail or nullify, not 'skip'"),
        ({"now": "soon"}, "invalid_usage", "got 'soon'"),
        ({"fixtures": "no-such-folder"}, "invalid_usage", "Cannot list the fixtures folder no-such-folder"),
        ({"tables": {"event": ROWS}}, "unknown_table", "Did you mean 'events'?"),
        ({"map": {"events.usr": "name"}}, "unknown_column", "Did you mean 'events.user'?"),
        ({"until": "last"}, "unknown_step", "Steps: only."),
    ],
)
def test_a_wrong_option_is_named_without_a_flag(tmp_path, options, code, cause):
    result = run(write_step(tmp_path, "return 1", EVENTS), **options)
    assert (result.structured_error["code"], cause in result.error, "--" in result.error) == (code, True, False)


def test_two_fixtures_for_one_table_are_refused(tmp_path):
    files = {"fixtures/events.csv": "user,n\na,1\n", "fixtures/events.json": "[]"}
    assert "Several files could be table 'events'" in run(write_step(tmp_path, "return 1", EVENTS, files=files)).error


def test_a_value_that_cannot_be_json_is_omitted_from_the_partial_results(tmp_path):
    members = """
        @step("First")
        def first(self, ctx):
            return object()

        @step("Second")
        def second(self, ctx, first):
            return 1 // 0
    """
    result = run(write_class(tmp_path, members))
    assert ("ZeroDivisionError" in result.error, result.omitted_steps) == (True, ["first"])


def test_depends_takes_names_and_not_methods():
    with pytest.raises(TypeError, match="method names in quotes"):
        step("Title", depends=[len])


def test_a_bare_context_cannot_call_a_strategy():
    with pytest.raises(FractaError, match="needs a full run"):
        StrategyContext().run_strategy("other")
