import json
import os
import signal
import subprocess
import sys
from textwrap import dedent

import pytest

from tests.support.small_strategies import EVENTS, write_step

COMMAND = [sys.executable, "-m", "fracta_strategies"]
ALL = "return {'rows': ctx.rows('FROM events'), 'params': ctx.params}"
PARAMS = "\nparams: {a: {type: int}, b: {}}"


@pytest.fixture
def probe(tmp_path):
    (tmp_path / "events.csv").write_text("user,n\nann,1\n")
    return write_step(tmp_path, ALL, EVENTS + PARAMS)


def test_json_is_the_whole_result_and_p_wins_over_params(cli, probe):
    printed = cli("run", probe, "--fixtures", probe.parent, "--params", '{"a": 1, "b": "x"}', "-p", "b=y=z", "--json")
    assert (printed.code, printed.err) == (0, "")
    assert printed.json()["result"] == {"rows": [{"user": "ann", "n": 1}], "params": {"a": 1, "b": "y=z"}}


def test_without_json_a_person_gets_tables_timings_and_the_receipt(cli, probe):
    printed = cli("run", probe, "--fixtures", probe.parent)
    lines = [" ".join(line.split()) for line in printed.out.splitlines()]
    assert {"probe 1", "rows", "user n", "ann 1", f"events 1 row from {probe.parent}/events.csv"} <= set(lines)
    assert any(line.endswith("ms Only") for line in lines)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--nope"], "No such option"),
        (["--on-invalid", "x"], "nullify"),
        (["-p", "a"], "-p takes NAME=VALUE"),
        (["-p", "a=1", "-p", "a=2"], "twice"),
        (["-p", "a=1.5"], "whole number"),
        (["--params", "{"], "not valid JSON"),
        (["--params", "[]"], "a JSON object"),
        (["--params", '{"a": 1, "a": 2}'], "twice"),
        (["--table", "event=x"], "Did you mean 'events'?"),
        (["--table", "events=not-there.csv"], "not-there.csv"),
        (["--map", "events.usr=x"], "Did you mean 'events.user'?"),
        (["--binding", "not-there.yaml"], "cannot be read"),
        (["--now", "soon"], "expected a time"),
        (["--memory-limit", "lots"], "such as 2GB"),
        (["--until", "x"], "Steps: only"),
    ],
)
def test_bad_usage_exits_2_with_its_cause_and_no_traceback(cli, probe, arguments, cause):
    plain, exact = (cli("run", probe, "--fixtures", probe.parent, *arguments, *more) for more in ([], ["--json"]))
    assert (plain.code, exact.code, plain.out, exact.err) == (2, 2, "", "")
    assert cause in plain.err
    assert "Traceback" not in plain.err
    assert cause in exact.json()["error"]


def test_a_failed_step_exits_1_and_shows_the_authors_line(cli, tmp_path):
    printed = cli("run", write_step(tmp_path, "return {}['x']"))
    assert printed.code == 1
    assert "return {}['x']" in printed.err
    assert "error: Step 'Only' failed: KeyError: 'x'" in printed.err


def test_partial_data_exits_3(cli, probe):
    (file := probe.parent / "cut.jsonl").write_text('{"user": "a", "n": 1}\n{"user"')
    printed = cli("run", probe, "--table", f"events={file}", "--on-invalid", "nullify")
    assert printed.code == 3
    assert "left out: 1 unreadable row" in printed.out


def test_what_a_step_prints_never_corrupts_the_json(cli, tmp_path):
    body = "print('one')\nos.write(1, b'two')\nos.system('echo three')\nreturn 1"
    printed = cli("run", write_step(tmp_path, body, top="import os"), "--json")
    assert printed.json()["result"] == 1
    assert all(word in printed.err for word in ("one", "two", "three"))


def test_control_characters_and_markup_are_shown_and_never_obeyed(cli, tmp_path):
    text = "\x1b[2J[red]:smile:\u202e\u200b"
    printed = cli("run", write_step(tmp_path, f"return {{{text!r}: [{{{text!r}: {text!r}}}]}}"), "-p", f"{text}=1")
    assert printed.out.count(r"\x1b[2J[red]:smile:\u202e\u200b") == 3
    assert "\x1b" not in printed.out + printed.err


def test_a_long_result_says_how_much_the_terminal_leaves_out(cli, tmp_path):
    assert "and 50 more rows" in cli("run", write_step(tmp_path, "return ctx.rows('FROM range(250)')")).out


@pytest.mark.parametrize("strategy", ["beacon-hunt", "cloudtrail-triage"])
def test_a_plain_json_run_imports_nothing_heavy(strategy):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "run", strategy, "--json"],
        capture_output=True,
        text=True,
    )
    assert json.loads(done.stdout)["status"] == "complete"
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "duckdb" in imported
    assert not imported & {"pyarrow", "networkx", "rich", "mcp", "pandas", "numpy"}


def test_days_are_those_of_utc_on_every_machine(tmp_path):
    sql = "SELECT ts::DATE AS day, date_trunc('day', ts)::VARCHAR AS start FROM t"
    contract = "requires: {tables: {t: {columns: {ts: {type: TIMESTAMPTZ}}}}}"
    folder = write_step(
        tmp_path, f"return ctx.rows({sql!r})", contract, files={"fixtures/t.csv": "ts\n2024-01-01T00:30:00Z\n"}
    )
    done = subprocess.run(
        [*COMMAND, "run", folder, "--json"], capture_output=True, env={**os.environ, "TZ": "America/New_York"}
    )
    assert json.loads(done.stdout)["result"] == [{"day": "2024-01-01", "start": "2024-01-01 00:00:00+00"}]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_a_signal_ends_a_long_query_with_a_message_and_no_scratch_file(tmp_path, temp_folder, number):
    body = """
    threading.Timer(0.2, print, ["begun"], {"flush": True}).start()
    return ctx.rows("SELECT sum(hash(range)) FROM range(1000000000000)")
    """
    command = [*COMMAND, "run", write_step(tmp_path, body, top="import threading"), "--json"]
    restore = lambda: signal.signal(number, signal.SIG_DFL)  # noqa: E731 - a shell's background job ignores SIGINT
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, preexec_fn=restore
    ) as process:
        try:
            assert process.stderr.readline() == "begun\n"
            process.send_signal(number)
            out, err = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, err) == (128 + number, "")
    assert number.name in json.loads(out)["error"]
    assert not list(temp_folder.iterdir())


def test_a_terminal_that_lacks_a_character_is_shown_its_escape(tmp_path):
    command, env = [*COMMAND, "run", write_step(tmp_path, "return 'zoë'")], {**os.environ, "PYTHONIOENCODING": "ascii"}
    assert b"zo\\xeb" in subprocess.check_output(command, env=env)


@pytest.mark.parametrize("closes", [True, False])
def test_a_process_ends_only_after_the_files_threads_and_exit_handlers_of_its_steps(tmp_path, closes):
    body = f"""
        import atexit, pathlib, threading
        folder = pathlib.Path({str(tmp_path)!r})
        pathlib.left_open = open(folder / "file", "w")  # as a library might keep its log
        pathlib.left_open.write("kept")
        if {closes}:
            pathlib.left_open.close()
        atexit.register((folder / "handler").write_text, "kept")
        late = lambda: (threading.main_thread().join(), (folder / "thread").write_text("kept"))
        threading.Thread(target=late).start()
        return 1 / 0
    """
    done = subprocess.run([*COMMAND, "run", write_step(tmp_path, dedent(body)), "--json"], capture_output=True)
    assert (done.returncode, json.loads(done.stdout)["structured_error"]["code"]) == (1, "step_failed")
    assert [(tmp_path / name).read_text() for name in ("file", "handler", "thread")] == ["kept"] * 3
