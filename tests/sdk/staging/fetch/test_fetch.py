"""The calls that a fetch makes: their arguments, retries and time-outs, and what the receipt says of them."""

import threading

import pytest

from fracta_strategies.connections.mcp.call_errors import timed_out
from fracta_strategies.errors import MCPGatewayConnectionError
from fracta_strategies.execution.job import RunObserver
from tests.sdk.staging.fetching import Tool, numbers_of, receipt_of, run_with, saying, text_reply, write_strategy
from tests.support.waiting import PATIENCE

ROWS = [{"n": 1}]
PARAMS = {"port": {"type": "str"}, "size": {"type": "int", "default": 5}}


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("fracta_strategies.staging.fetch.calls.RETRY_PAUSES", (0, 0))


@pytest.fixture
def hang():
    """Blocks a tool until the test is over."""
    over = threading.Event()
    yield lambda: over.wait(PATIENCE)
    over.set()


@pytest.mark.parametrize("mode", [{}, {"fetch_mode": "mcp_client"}, {"fetch_mode": "fracta_mcp_gateway"}])
def test_the_receipt_names_the_tool_and_the_arguments_that_it_was_sent(tmp_path, mode):
    tool = saying(ROWS)
    arguments = {"query": "port = {{port|sql}}", "size": "{{size}}"}
    result = run_with(
        tool, write_strategy(tmp_path, params=PARAMS, mcp_args=arguments, **mode), {"port": "x' or '1'='1"}
    )
    sent = {"query": "port = 'x'' or ''1''=''1'", "size": 5}
    assert tool.calls == [sent]
    assert receipt_of(result) == {"source": "logs.search", "arguments": sent, "rows": 1, "bytes": len('[{"n": 1}]')}


def test_long_arguments_are_capped_on_the_receipt(tmp_path):
    result = run_with(saying(ROWS), write_strategy(tmp_path, mcp_args={"query": "x" * 50_000}))
    assert len(receipt_of(result)["arguments"]) < 1100


def test_the_hints_for_an_agent_are_the_arguments_only_where_there_are_no_others(tmp_path):
    tool, hints = saying(ROWS), {"index": "logs-*", "query_template": "size:{{size}}", "backend": "elastic"}
    run_with(tool, write_strategy(tmp_path, params=PARAMS, **hints))
    run_with(tool, write_strategy(tmp_path, params=PARAMS, mcp_args={"q": 1}, **hints))
    assert tool.calls == [{"index": "logs-*", "query": "size:5"}, {"q": 1}]


@pytest.mark.parametrize(
    ("binding", "words"),
    [
        ({"mcp_args": {"query": "port = {{port}}"}}, "{{port|sql}}"),
        ({"mcp_args": {"query": "{{prot}}"}}, "Did you mean 'port'?"),
        ({"response_adapter": "tabular"}, "tabular_text"),
        ({"mcp_args": {"body": "x"}, "pagination": {"mode": "offset", "limit_param": "body.size"}}, "not a mapping"),
        ({"fetch_mode": "mcp"}, "tables={'events': PATH}"),
    ],
)
def test_what_can_be_refused_is_refused_before_any_call(tmp_path, binding, words):
    tool = saying(ROWS)
    result = run_with(tool, write_strategy(tmp_path, params=PARAMS, **binding), {"port": "443--"})
    assert words in result.error
    assert (result.structured_error["category"], tool.calls) == ("validation", [])


@pytest.mark.parametrize(
    "fault",
    [
        MCPGatewayConnectionError("The connection dropped."),
        timed_out("logs.search", 30),
        text_reply("HTTP 429 from the backend", is_error=True),
        text_reply("Service temporarily unavailable", is_error=True),
    ],
)
def test_a_passing_fault_is_tried_twice_more_and_then_fails_the_run(tmp_path, fault):
    assert numbers_of(run_with(saying(fault, fault, ROWS), write_strategy(tmp_path))) == [1]
    result = run_with(saying(fault, fault, fault, ROWS), tmp_path)
    assert result.structured_error.items() >= {"category": "transient", "retryable": True, "phase": "staging"}.items()


@pytest.mark.parametrize(
    "fault",
    [
        MCPGatewayConnectionError("HTTP 401.", category="permanent"),
        text_reply("no such column: port_503", is_error=True),
        text_reply('relation "temporary_logins" does not exist', is_error=True),
    ],
)
def test_a_lasting_fault_is_not_tried_again(tmp_path, fault):
    result = run_with(saying(fault, ROWS), write_strategy(tmp_path))
    assert result.structured_error.items() >= {"category": "permanent", "retryable": False}.items()


def test_total_timeout_keeps_the_rows_so_far_as_partial(tmp_path, hang):
    tool = Tool(lambda arguments: hang() if arguments["offset"] else ROWS)
    result = run_with(tool, write_strategy(tmp_path, total_timeout="1s", pagination={"mode": "offset"}))
    assert (numbers_of(result), receipt_of(result)["stop_reason"], result.partial) == ([1], "total_timeout", True)


def test_total_timeout_before_any_row_is_an_error_and_never_an_empty_table(tmp_path, hang):
    result = run_with(Tool(lambda _: hang()), write_strategy(tmp_path, total_timeout="100ms"))
    assert "no rows within total_timeout (0.1s)" in result.error


def test_tables_are_fetched_side_by_side(tmp_path):
    both = threading.Barrier(2, timeout=PATIENCE)
    result = run_with(Tool(lambda _: [{"n": both.wait()}]), write_strategy(tmp_path, tables=["events", "others"]))
    assert [table["rows"] for table in result.receipt["tables"].values()] == [1, 1]


def test_one_tables_failure_does_not_wait_for_anothers_call(tmp_path, hang):
    both, answered = threading.Barrier(2, timeout=PATIENCE), []
    tool = Tool(lambda _: text_reply("quota exceeded", is_error=True) if both.wait() else answered.append(hang()))
    result = run_with(tool, write_strategy(tmp_path, tables=["events", "others"]))
    assert "quota exceeded" in result.error
    assert answered == []


def test_progress_is_told_after_each_page(tmp_path):
    told, observer = [], RunObserver()
    observer.progress = lambda *news: told.append(news)
    tool = saying(*({"rows": rows, "total": 2} for rows in ([{"n": 1}], [{"n": 2}], [])))
    binding = {"items_path": "rows", "total_path": "total", "pagination": {"mode": "offset"}}
    run_with(tool, write_strategy(tmp_path, **binding), observer=observer)
    assert told[:2] == [("events", 1, 2), ("events", 2, 2)]
