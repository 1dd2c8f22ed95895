"""An exception that nobody expected still ends in a message, or in JSON."""

import pytest

from fracta_strategies import run
from tests.support.small_strategies import EVENTS, ROWS, write_step


def crash(*_, **__):
    raise RecursionError("too deep")


def test_a_crash_while_staging_is_a_failed_result(tmp_path, monkeypatch):
    monkeypatch.setattr("fracta_strategies.staging.pipeline.shape", crash)
    result = run(write_step(tmp_path, "return 1", EVENTS), tables={"events": ROWS})
    assert (result.strategy, result.structured_error["phase"]) == ("probe", "staging")
    assert "RecursionError: too deep" in result.error


@pytest.mark.parametrize(("command", "broken"), [("new", "new.create_strategy"), ("run", "run.run_request")])
def test_a_crash_in_a_command_is_reported(cli, monkeypatch, command, broken):
    monkeypatch.setattr(f"fracta_strategies.cli.{broken}", crash)
    as_json, plain = cli(command, "x", "--json"), cli(command, "x")
    assert (as_json.code, as_json.json()["status"], plain.code) == (1, "error", 1)
    assert "RecursionError: too deep" in as_json.json()["error"]
    assert "test_crashes.py" in plain.err
