from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http import HTTPStatus

import pytest

from fracta_strategies.connections.mcp.call_errors import timed_out
from fracta_strategies.staging.fetch.calls import Calls, retry_after
from tests.sdk.staging.fetching import numbers_of, run_with, saying, text_reply, write_strategy

ROWS = [{"n": 1}]
JOB = {"poll_tool": "poll", "poll_args": {"id": "{{job.id}}"}, "state_path": "ok", "running": False, "done": True}


@pytest.fixture
def pauses(monkeypatch):
    asked = []
    monkeypatch.setattr(Calls, "pause", lambda _, seconds: asked.append(seconds))
    return asked


def refusal(text):
    return text_reply(text, is_error=True)


@pytest.mark.parametrize(
    "answer",
    [
        refusal("An error occurred (ThrottlingException) when calling the LookupEvents operation: Rate exceeded"),
        refusal("An error occurred (TooManyRequestsException) when calling the StartQueryExecution operation"),
        {"status": "Error", "message": "An error occurred (ThrottlingException)", "results": []},
    ],
)
def test_aws_throttling_is_retried(tmp_path, pauses, answer):
    assert (numbers_of(run_with(saying(answer, ROWS), write_strategy(tmp_path))), pauses) == ([1], [0.5])


def test_retry_after_is_waited_for_beyond_the_usual_retries(tmp_path, pauses):
    tool = saying(*[refusal("HTTP 429 (Retry-After: 7)")] * 4, ROWS)
    assert (numbers_of(run_with(tool, write_strategy(tmp_path))), pauses) == ([1], [7] * 4)


@pytest.mark.parametrize(("seconds", "calls"), [(600, 1), (1, 11)])
def test_waiting_is_bounded(tmp_path, pauses, seconds, calls):
    tool = saying(refusal(f"HTTP 429 (Retry-After: {seconds})"))
    assert (f"Retry-After: {seconds}" in run_with(tool, write_strategy(tmp_path)).error, len(tool.calls)) == (
        True,
        calls,
    )


@pytest.mark.parametrize(
    ("message", "seconds"),
    [
        ('"retry_after": 1.5', 1.5),
        ("retry after 2 minutes", 120),
        ("Retry after 250ms", 0.25),
        ("retry after 12:30", None),
    ],
)
def test_the_wait_is_read_with_its_unit(message, seconds):
    assert retry_after(message) == seconds


def test_the_http_header_reaches_the_message():
    remote = pytest.importorskip("fracta_strategies.connections.mcp.remote")
    later = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    waits = [retry_after(str(remote.HttpRefusedError(HTTPStatus(429), header))) for header in ("9", later, "soon")]
    assert waits == [9, pytest.approx(3600, abs=60), None]


def test_a_job_is_started_again_only_if_it_was_turned_away(tmp_path, pauses):
    strategy = write_strategy(tmp_path, job=JOB, items_path="rows")
    answers = {"id": 7}, {"ok": False}, timed_out("logs.poll", 1), {"ok": True, "rows": ROWS}
    tool = saying(refusal("Rate exceeded"), *answers)
    assert (numbers_of(run_with(tool, strategy)), tool.calls[-1]) == ([1], {"id": 7})
    tool = saying(timed_out("logs.search", 1), *answers)
    assert ("timed out" in run_with(tool, strategy).error, len(tool.calls)) == (True, 1)
