"""Servers that a run starts itself: what reaches them, how they fail, and that none outlives the run."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from fracta_strategies.connections.mcp.client import client_over
from fracta_strategies.connections.mcp.configured_tools import open_tools
from fracta_strategies.errors import MCPGatewayConnectionError, MCPToolError, UsageError
from tests.support.scripted_server import events, scripted, survivors, write_mcp_config
from tests.support.waiting import eventually

pytest.importorskip("mcp")

ECHO = {"echo": {"echo": True}}


@pytest.fixture
def serve(tmp_path):
    """A client of one scripted server named `logs`. Whatever the test does, the server must be gone at the end."""

    @contextmanager
    def client(tools, entry=None, **options):
        server = scripted(tmp_path, tools, **options) | (entry or {})
        with open_tools(write_mcp_config(tmp_path / "mcp.json", logs=server), None) as caller:
            yield client_over(caller)
        eventually(lambda: not survivors(tmp_path), seconds=10)

    return client


def test_a_server_is_not_started_until_it_is_called(serve, tmp_path):
    with serve(ECHO):
        pass
    assert events(tmp_path) == []


def test_every_page_of_tools_is_listed_under_the_servers_name(serve):
    with serve({name: {"echo": True} for name in ["a", "b.c", "d", "e", "f"]}) as mcp:
        assert [tool["name"] for tool in mcp.list_tools()] == ["logs.a", "logs.b.c", "logs.d", "logs.e", "logs.f"]
        assert mcp.call_tool("logs.b.c", {"x": 1}) == {"x": 1}


def test_calls_from_many_threads_share_one_process_and_get_their_own_answers(serve, tmp_path):
    with serve(ECHO) as mcp, ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda n: mcp.call_tool("logs.echo", {"n": n}), range(40)))
    assert answers == [{"n": n} for n in range(40)]
    assert len(events(tmp_path, "start")) == 1


def test_a_server_sees_the_variables_that_it_is_given_and_no_others(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("LOGS_KEY", "synthetic-key")
    env = {"KEY": "${LOGS_KEY}", "LEVEL": "${NO_SUCH_LEVEL:-info}"}
    with serve(ECHO, {"env": env}, report_env=["KEY", "LEVEL", "LOGS_KEY"]) as mcp:
        mcp.call_tool("logs.echo")
    assert events(tmp_path, "start")[0]["env"] == {"KEY": "synthetic-key", "LEVEL": "info", "LOGS_KEY": None}


def test_an_unset_variable_is_named(serve):
    with serve(ECHO, {"env": {"KEY": "${NO_SUCH_KEY}"}}) as mcp, pytest.raises(UsageError, match="NO_SUCH_KEY"):
        mcp.call_tool("logs.echo")


def test_a_command_that_is_not_there_is_named(serve):
    with serve(ECHO, {"command": "no-such-server"}) as mcp, pytest.raises(MCPGatewayConnectionError) as caught:
        mcp.call_tool("logs.echo")
    assert "'logs' could not be started: no-such-server: No such file" in str(caught.value)


def test_a_server_that_exits_at_once_is_quoted_without_its_secrets_and_not_started_again(serve, tmp_path):
    with serve(ECHO, {"env": {"KEY": "synthetic-key"}}, start="exit", report_env=["KEY"]) as mcp:
        for _ in range(2):
            with pytest.raises(MCPGatewayConnectionError, match="'logs' exited with code 3") as caught:
                mcp.call_tool("logs.echo")
    assert "cannot open the database ***" in str(caught.value)
    assert len(events(tmp_path, "start")) == 1


def test_a_server_that_never_answers_its_handshake_times_out(serve, monkeypatch):
    monkeypatch.setattr("fracta_strategies.connections.mcp.direct.MIN_START_SECONDS", 0.3)
    with serve(ECHO, start="hang") as mcp, pytest.raises(MCPGatewayConnectionError, match="the handshake within"):
        mcp.call_tool("logs.echo", timeout=0.1)


def test_a_call_that_hangs_is_cancelled_and_the_next_one_works(serve, tmp_path):
    with serve({"stuck": {"hang": True}, **ECHO}) as mcp:
        with pytest.raises(MCPToolError, match=r"logs\.stuck timed out: no answer within 0\.2s"):
            mcp.call_tool("logs.stuck", timeout=0.2)
        assert mcp.call_tool("logs.echo", {"n": 1}) == {"n": 1}
        eventually(lambda: events(tmp_path, "cancelled"))


def test_a_server_that_dies_in_a_call_gives_its_exit_code_and_is_started_again(serve):
    with serve({"flaky": [{"exit": 7}, {"json": "back"}]}) as mcp:
        with pytest.raises(MCPGatewayConnectionError, match="'logs' exited with code 7"):
            mcp.call_tool("logs.flaky")
        assert mcp.call_tool("logs.flaky") == "back"


def test_a_server_and_its_child_that_ignore_sigterm_are_killed(serve, tmp_path, monkeypatch):
    monkeypatch.setattr("fracta_strategies.connections.mcp.stdio.EXIT_GRACE_SECONDS", 0.1)
    monkeypatch.setattr("fracta_strategies.connections.mcp.stdio.SIGNAL_GRACE_SECONDS", 0.3)
    with serve(ECHO, stubborn=True) as mcp:
        mcp.call_tool("logs.echo")
        assert len(survivors(tmp_path)) == 2


def test_a_long_line_and_stray_output_do_not_disturb_the_next_call(serve):
    with serve({"big": {"fill": 1_000_000, "print": "Listening..."}, **ECHO}) as mcp:
        assert mcp.call_tool("logs.big") == "x" * 1_000_000
        assert mcp.call_tool("logs.echo", {"n": 1}) == {"n": 1}


def test_a_reply_over_the_limit_is_refused_by_name_and_the_next_call_works(serve):
    with serve({"huge": {"fill": 65 * 2**20}, **ECHO}) as mcp:
        with pytest.raises(MCPToolError, match="over the limit of 64 MB"):
            mcp.call_tool("logs.huge", timeout=90)
        assert mcp.call_tool("logs.echo", {"n": 1}) == {"n": 1}


def test_half_a_character_in_a_reply_is_passed_on(serve):
    with serve({"broken": {"text": "a\ud800b"}}) as mcp:
        assert mcp.call_tool("logs.broken") == "a\ud800b"


def test_a_protocol_error_keeps_its_code(serve):
    with serve(ECHO) as mcp, pytest.raises(MCPToolError, match="Unknown tool: nope") as caught:
        mcp.call_tool("logs.nope")
    assert caught.value.code == -32602


def test_a_name_of_no_server_lists_the_servers(serve):
    with serve(ECHO) as mcp, pytest.raises(MCPToolError, match="the servers are: logs"):
        mcp.call_tool("other.echo")


def test_a_client_that_outlives_its_run_starts_nothing(serve, tmp_path):
    with serve(ECHO) as mcp:
        pass
    with pytest.raises(MCPGatewayConnectionError, match="The run has ended"):
        mcp.call_tool("logs.echo")
    assert events(tmp_path) == []
