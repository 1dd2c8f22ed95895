"""`strategy_run`: each run has a process of its own, sees the disk as it is, and harms no other."""

import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from fracta_platform.strategies import runs
from tests.platform.strategies.conftest import SECRET
from tests.support.projects import write_project
from tests.support.runner import code_of, running_strategies, write_strategy
from tests.support.scripted_server import events
from tests.support.waiting import eventually

NUMBERS = {"tables": {"events": {"columns": {"n": {"type": "BIGINT"}}}}}
COUNT = "return ctx.rows('SELECT count(*) AS n FROM events')[0]['n']"
PAGED = {"mcp_tool": "logs.search", "items_path": "rows", "pagination": {"mode": "offset"}}


def bound(source=PAGED, **more):
    return {"source_bindings": {"events": source | more}}


def until(path):
    return f"while not Path({str(path)!r}).exists(): time.sleep(0.02)"


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_strategy_that_is_added_edited_or_removed_is_seen_by_the_very_next_call(gateway, write, run):
    def names():
        return [each["name"] for each in gateway.json("strategy_list")]

    assert names() == []
    directory = write("hot", "return helper.N", top="import helper", files={"helper.py": "N = 1"})
    assert (names(), run("hot")["result"]) == (["hot"], 1)
    (directory / "helper.py").write_text("N = 2")
    assert run("hot")["result"] == 2
    (directory / "strategy.py").write_text(code_of("return 3"))
    assert run("hot")["result"] == 3
    shutil.rmtree(directory)
    assert (names(), "No strategy is named 'hot'" in run("hot")["error"]) == ([], True)


def test_a_binding_is_fetched_through_the_gateway_and_the_gateways_own_overrides_it(project, write, run):
    write("paged", COUNT, requires=NUMBERS, binding=bound())
    assert run("paged")["result"] == 250
    (project.root / "bindings/paged").mkdir(parents=True)
    (project.root / "bindings/paged/binding.yaml").write_text(json.dumps(bound(max_rows=150)))
    answer = run("paged")
    assert (answer["result"], answer["receipt"]["partial"]) == (150, True)


def test_a_denied_tool_is_out_of_reach_of_a_binding_and_of_ctx_mcp(gateway, project, write, run):
    write("bound", COUNT, requires=NUMBERS, binding=bound({"mcp_tool": "logs.wipe"}))
    write("direct", "return ctx.mcp.call_tool('logs.wipe', {})")
    write("listing", "return sorted(tool['name'] for tool in ctx.mcp.list_tools())")

    assert all("denied" in run(name, "operator")["error"] for name in ("bound", "direct"))
    assert run("listing", "operator")["result"] == ["logs.echo", "logs.search", "logs.stuck"]
    assert not gateway.json("strategy_resolve", {"name": "bound"})["runnable"]
    assert "wipe" not in {call["tool"] for call in events(project.root / "server", "call")}


def test_a_runs_environment_holds_no_secret(write, run):
    write("curious", f"return [name for name, value in os.environ.items() if {SECRET!r} in value]")
    assert run("curious")["result"] == []


def test_a_run_gets_only_the_usual_variables_and_those_that_are_named(write, run):
    write("curious", "return [name for name in ('PATH', 'LISTED', 'UNLISTED') if name in os.environ]")
    assert run("curious")["result"] == ["PATH", "LISTED"]


def test_fixtures_never_serve_on_the_platform(write, run):
    write("sampled", COUNT, requires=NUMBERS, files={"fixtures/events.csv": "n\n1\n"})
    assert "has no source" in run("sampled")["error"]


def test_a_called_strategy_gets_our_tables_or_fetches_its_own(write, run):
    write("inner", COUNT, requires=NUMBERS, binding=bound())
    write(
        "outer",
        "own = ctx.run_strategy('inner')\nctx.stage('events', [{'n': 1}])\nreturn [own, ctx.run_strategy('inner')]",
    )
    assert run("outer")["result"] == [250, 1]


def test_files_are_read_inside_the_data_folders_and_nowhere_else(project, write, run):
    (project.root / "logs").mkdir()
    (project.root / "logs/a.csv").write_text("n\n1\n2\n")
    (project.root / "outside.csv").write_text("n\n1\n")
    (project.root / "logs/link.csv").symlink_to("../outside.csv")
    write("reading", COUNT, requires=NUMBERS)

    assert [run("reading", tables={"events": path})["result"] for path in ("logs/a.csv", "a.csv")] == [2, 2]
    for path in ("logs/../outside.csv", str(project.root / "outside.csv"), "logs/link.csv", "logs/*.csv", "logs"):
        assert "outside strategy.data_dirs" in run("reading", tables={"events": path})["error"], path


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("os._exit(7)", "exited with code 7"),
        ("import ctypes; ctypes.string_at(0)", "ended by signal 11"),
        ("hog = [b'x' * 10**7 + bytes([n]) for n in range(200)]; time.sleep(60)", "MB of memory, and was stopped"),
        ("1 // 0", "ZeroDivisionError"),
    ],
)
def test_a_run_that_dies_ends_alone_with_its_children(project, write, run, tmp_path, body, words):
    child = "import subprocess; child = subprocess.Popen(['sleep', '100'], start_new_session=True)"
    write(
        "dying",
        f"{child}\nPath({str(tmp_path / 'pid')!r}).write_text(f'{{child.pid}} {{os.environ[\"TMPDIR\"]}}')\n{body}",
    )
    write("sound")

    answer = run("dying")

    assert (answer["status"], words in answer["error"]) == ("error", True), answer
    assert run("sound")["result"] == 1
    pid, scratch = (tmp_path / "pid").read_text().split()
    eventually(lambda: is_gone(int(pid)) and not Path(scratch).exists())


def test_a_run_that_times_out_is_stopped_and_its_answer_reaches_nobody(tmp_path):
    settings = {"timeout": "1s", "pool_size": 1, "library": False}
    project = write_project(tmp_path, strategy=settings, connections={"falkordb": {"enabled": False}})
    write_strategy(tmp_path, "late", f"{until(tmp_path / 'go')}\nreturn 'late'")
    write_strategy(tmp_path, "next", "return [ctx.mcp]")
    with running_strategies(project) as gateway:
        assert "took over 1 s" in gateway.json("strategy_run", {"name": "late"})["error"]
        (tmp_path / "go").touch()
        assert gateway.json("strategy_run", {"name": "next"})["result"] == [None]


def test_fifty_callers_at_once_each_get_their_own_answer_from_a_process_of_their_own(write, run):
    write("echo", "return [ctx.params['n'], os.getpid()]", params={"n": {"type": "int"}})
    with ThreadPoolExecutor(50) as pool:
        numbers, pids = zip(*pool.map(lambda n: run("echo", params={"n": n})["result"], range(50)), strict=True)
    assert (list(numbers), len(set(pids))) == (list(range(50)), 50)


def test_a_long_run_answers_in_time_goes_on_by_its_session_and_runs_once(gateway, write, run, tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "ANSWER_SECONDS", 0.3)
    write("long", f"open({str(tmp_path / 'runs')!r}, 'a').write('x')\n{until(tmp_path / 'go')}\nreturn 'done'")
    session = run("long")["session_id"]
    eventually(lambda: run(session_id=session)["status"] == "executing")
    (tmp_path / "go").touch()
    answer = eventually(lambda: (answer := run(session_id=session))["status"] == "complete" and answer)

    assert (answer["result"], run(session_id=session), (tmp_path / "runs").read_text()) == ("done", answer, "x")
    assert "You have no session" in gateway.error("strategy_run", {"session_id": session}, "author")
    assert run(who="operator", session_id=session) == answer
    assert "began with other params" in gateway.error("strategy_run", {"session_id": session, "params": {"a": 1}})


@pytest.mark.parametrize(
    "body",
    [
        "return {'rows': [{'n': n} for n in range(100_000)]}",
        "return 'x' * 5_000_000",
        "raise Exception('x' * 5_000_000)",
    ],
)
def test_a_huge_answer_is_valid_json_within_the_cap_and_says_what_was_cut(gateway, write, body):
    write("huge", body)
    text = gateway.text("strategy_run", {"name": "huge"})
    answer = json.loads(text)
    assert len(text.encode()) <= 4096
    assert answer.get("result_truncated") or "more characters" in answer["error"]


def test_what_was_cut_can_be_read_in_slices_each_item_once(gateway, write, run):
    write("long-list", "return {'rows': list(range(5000))}")
    answer = run("long-list")
    assert list(answer["result_lengths"].values()) == [5000]
    items, part = [], {"next_offset": 0}
    while "next_offset" in part:
        asked = {"session_id": answer["session_id"], "path": "rows", "offset": part["next_offset"]}
        part = gateway.json("strategy_result", asked, "agent")
        items += part["result"]
    assert items == list(range(5000))


def test_bad_params_and_a_path_for_a_name_are_errors_of_validation(write, run):
    write("typed", params={"n": {"type": "int", "required": True}})
    for answer in (run("typed"), run("typed", params={"n": 1.5}), run("../typed"), run("strategies/typed")):
        assert answer["structured_error"]["category"] == "validation", answer


def test_the_scratch_folder_of_a_run_that_lost_its_monitor_is_cleared_by_a_later_run(write, run, tmp_path):
    noting = f"Path({str(tmp_path / 'at')!r}).write_text(os.environ['TMPDIR'])"
    write("orphan", f"{noting}\nos.kill(os.getppid(), 9)\nos._exit(0)")
    write("sound")
    assert run("orphan")["structured_error"]["retryable"]
    eventually(lambda: run("sound")["result"] and not Path((tmp_path / "at").read_text()).exists())


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_folder_whose_name_is_not_utf8_hides_no_other_strategy(gateway, write):
    write("good")
    folder = write("latin")
    folder.rename(folder.with_name(os.fsdecode(b"caf\xe9")))
    assert "good" in [each["name"] for each in gateway.json("strategy_list", {})]
