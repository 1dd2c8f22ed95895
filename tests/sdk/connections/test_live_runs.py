"""`run --mcp-config` as a process: its exit codes and messages, and that it leaves no process or scratch file."""

import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec

import pytest

from tests.sdk.staging.fetching import write_strategy
from tests.support.scripted_server import events, scripted, survivors, write_mcp_config
from tests.support.waiting import PATIENCE, eventually, free_port

needs_mcp = pytest.mark.skipif(not find_spec("mcp"), reason="needs the mcp extra")

PAGED = {"items_path": "rows", "pagination": {"mode": "offset", "page_size": 200, "total_path": "total"}}
FIRST_PAGE = {"json": {"rows": [{"n": 0}], "total": 2}}


class Runs:
    def __init__(self, folder):
        self.server = folder / "server"
        self.scratch = folder / "tmp"
        self.scratch.mkdir()
        self._folder = folder
        self.started = []

    def start(self, *options, setup="", stderr=subprocess.PIPE):
        """`setup` is Python that runs first."""
        program = f"{setup}\nimport runpy\nrunpy.run_module('fracta_strategies', run_name='__main__')"
        command = [sys.executable, "-c", program, "run", self._folder / "strategy", *options]
        env = os.environ | {"TMPDIR": str(self.scratch), "TERM": "xterm"}
        self.started.append(subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=stderr, text=True))
        return self.started[-1]

    def configured(self, search, binding=PAGED, **options):
        """The options for a strategy whose table comes from a server with this `search` tool."""
        write_strategy(self._folder / "strategy", **binding)
        server = scripted(self.server, {"search": search}, **options)
        return "--mcp-config", write_mcp_config(self._folder / "mcp.json", logs=server)

    def ended(self, process):
        """The exit code and what was printed, once it is seen that nothing is left."""
        out, err = process.communicate(timeout=PATIENCE)
        assert "Traceback" not in out + (err or "")
        assert list(self.scratch.iterdir()) == []
        eventually(lambda: not survivors(self.server), seconds=10)
        return process.returncode, out, err

    def json(self, *options, **keywords):
        code, out, _ = self.ended(self.start(*options, "--json", **keywords))
        return code, json.loads(out)


@pytest.fixture
def runs(tmp_path):
    runs = Runs(tmp_path)
    yield runs
    for process in runs.started:
        process.kill()
        process.communicate()


@needs_mcp
def test_a_server_that_dies_between_pages_is_started_again_and_the_table_is_whole(runs):
    rows = {"rows": 250, "cap": 100}
    code, printed = runs.json(*runs.configured([rows, {"exit": 9}, rows]))
    assert (code, printed["result"]) == (0, [{"n": n} for n in range(250)])
    assert [call["arguments"]["offset"] for call in events(runs.server, "call")] == [0, 100, 100, 200, 250]


@needs_mcp
def test_a_terminal_shows_the_rows_so_far_and_a_partial_run_exits_with_3(runs):
    screen, terminal = pty.openpty()
    options = runs.configured([FIRST_PAGE, {"hang": True}], PAGED | {"max_rows": 1, "timeout": "400ms"})
    process = runs.start(*options, stderr=terminal)
    os.close(terminal)
    shown = b""
    with os.fdopen(screen, "rb", buffering=0) as reader, suppress(OSError):  # Linux ends a terminal with EIO
        while chunk := reader.read(65536):
            shown += chunk
    assert runs.ended(process)[0] == 3
    assert any(b"events" in line and b"1 row" in line and "━".encode() in line for line in shown.splitlines())


def test_a_missing_extra_is_named_with_the_command_that_installs_it(runs):
    options = runs.configured(FIRST_PAGE)
    code, printed = runs.json(*options, setup="import sys; sys.modules['mcp'] = None")
    assert code == 2
    assert "pip install 'fracta-strategies[mcp]'" in printed["error"]


def test_a_gateway_that_is_down_is_a_passing_fault_and_needs_no_extra(runs):
    runs.configured(FIRST_PAGE, PAGED | {"total_timeout": "1s"})
    url = f"http://127.0.0.1:{free_port()}"
    code, printed = runs.json("--gateway", url, setup="import sys; sys.modules['mcp'] = None")
    assert (code, printed["structured_error"]["retryable"]) == (1, True)
    assert f"The gateway at {url}/mcp cannot be reached" in printed["error"]


@needs_mcp
def test_a_server_that_will_not_start_is_quoted(runs):
    code, _, err = runs.ended(runs.start(*runs.configured(FIRST_PAGE, start="exit")))
    assert code == 1
    assert "MCP server 'logs' exited with code 3" in err
    assert "cannot open the database" in err


@needs_mcp
def test_a_server_that_hangs_at_its_start_times_out(runs):
    options = runs.configured(FIRST_PAGE, PAGED | {"timeout": "200ms"}, start="hang")
    code, printed = runs.json(
        *options, setup="from fracta_strategies.connections.mcp import direct; direct.MIN_START_SECONDS = 1"
    )
    assert code == 1
    assert "MCP server 'logs' timed out: it did not answer the handshake" in printed["error"]


@needs_mcp
def test_a_page_that_hangs_is_tried_three_times_and_fails_the_run(runs):
    options = runs.configured([FIRST_PAGE, {"hang": True}], PAGED | {"timeout": "300ms"})
    no_pauses = "from fracta_strategies.staging.fetch import calls; calls.RETRY_PAUSES = 0, 0"
    code, printed = runs.json(*options, setup=no_pauses)
    assert (code, printed["result"]) == (1, None)
    assert printed["error"].startswith("Table events, page 2: logs.search timed out: no answer within 0.3s.")
    assert [call["arguments"]["offset"] for call in events(runs.server, "call")][-4:] == [0, 1, 1, 1]


@needs_mcp
@pytest.mark.parametrize(
    ("number", "options", "awaited"),
    [(signal.SIGINT, {}, 3), (signal.SIGINT, {"start": "hang"}, 1), (signal.SIGTERM, {"stubborn": True}, 4)],
    ids=["in a call", "in the handshake", "with a stubborn server"],
)
def test_ctrl_c_or_a_kill_ends_the_run_and_its_server(runs, number, options, awaited):
    process = runs.start(*runs.configured([FIRST_PAGE, {"hang": True}], **options), "--json")
    eventually(lambda: len(events(runs.server)) >= awaited)
    process.send_signal(number)
    code, out, _ = runs.ended(process)
    assert (code, json.loads(out)["error"]) == (128 + number, f"Stopped by {number.name} before it had finished.")


@needs_mcp
def test_a_second_ctrl_c_does_not_leave_a_stubborn_server_behind(runs):
    process = runs.start(*runs.configured({"hang": True}, stubborn=True), "--json")
    eventually(lambda: events(runs.server, "call"))
    process.send_signal(signal.SIGINT)
    eventually(lambda: events(runs.server, "input ended"))
    process.send_signal(signal.SIGINT)
    assert runs.ended(process)[0] == 130


@needs_mcp
def test_a_stubborn_server_does_not_outlive_a_run_that_is_killed_outright(runs):
    process = runs.start(*runs.configured({"hang": True}, stubborn=True))
    eventually(lambda: events(runs.server, "call"))
    process.kill()
    eventually(lambda: not survivors(runs.server), seconds=20)
