import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support.swarm import SHELL, commit, git, until
from tests.support.waiting import eventually


def test_an_agent_works_in_its_own_worktree_and_knows_who_it_is(swarm):
    agent = swarm.run("scout", 'echo "$FRACTA_AGENT $FRACTA_GATEWAY_URL"; pwd; git branch --show-current; echo bad >&2')
    assert (agent["branch"], agent["workspace"]) == ("feature/scout", str(swarm.root / ".worktrees/scout"))
    url = f"{swarm.project.gateway_url}/agents/scout/mcp"
    assert swarm.log("scout") == f"scout {url}\n{agent['workspace']}\nfeature/scout\nbad\n"
    assert swarm.ok("GET", "/agents/scout/logs", lines=2)["log"] == "feature/scout\nbad\n"
    assert git(agent["workspace"], "status", "--porcelain", "--ignored") == git(swarm.root, "status", "--short") == ""


def test_the_prompt_says_who_how_and_to_look_for_a_strategy(swarm):
    planned = swarm.spawn("planned", "Count {these} $HOME `logins`", dry_run=True, mode="batch")
    for words in (
        "You are planned",
        "feature/planned",
        "fracta_inbox",
        "look for a strategy",
        "{these} $HOME `logins`",
    ):
        assert words in planned["prompt"]
    assert "planned" not in swarm.agents()
    assert git(swarm.root, "branch", "--list", "feature/planned") == ""


@pytest.mark.parametrize(
    ("name", "script", "reason"),
    [("quits", "echo one; echo no luck; exit 3", "code 3: no luck"), ("dies", "kill -9 $$", "code 137")],
)
def test_a_program_that_fails_gives_the_reason(swarm, name, script, reason):
    swarm.spawn(name, script)
    assert swarm.ended(name)["status"] == "failed"
    assert reason in swarm.agent(name)["reason"]


@pytest.mark.parametrize(
    ("wanted", "status", "words"),
    [
        *[({"task": name}, 400, "1 to 64") for name in ("../x", "-x", "a b", "", "x" * 65, "é", "a\n")],
        ({"task": "Chessmaster"}, 409, "mailbox"),
        ({"runtime": "nope"}, 400, "shell"),
        ({"tier": "heavy"}, 400, "no tier 'heavy'"),
        ({"model": "--yolo"}, 400, "not the name of a model"),
        ({"base": "--help"}, 400, "not a branch"),
        ({"contract": "a\0b"}, 400, "NUL"),
        ({"contract": "x" * 300_000}, 400, "300,000 bytes"),
        ({"contrat": "x"}, 400, "contrat"),
    ],
)
def test_a_refused_spawn_names_the_cause_and_leaves_nothing(swarm, wanted, status, words):
    assert words in swarm.refused(status, "POST", "/agents", {"task": "refused", **wanted})
    assert "refused" not in swarm.agents()
    assert git(swarm.root, "branch", "--list", "feature/refused") == ""


@pytest.mark.parametrize("adapter", ["claude", "codex", "opencode"])
def test_a_cli_that_is_not_installed_is_a_clear_error_at_spawn(start, tmp_path, adapter):
    swarm = start(in_git=False, runtimes={adapter: {"adapter": adapter, "env": {"PATH": str(tmp_path)}}})
    error = swarm.refused(400, "POST", "/agents", {"task": "a", "runtime": adapter})
    assert f"needs '{adapter}', which is not installed" in error
    assert "npm install" in error
    assert swarm.agents() == {}


def test_a_spawn_that_git_fails_leaves_no_branch_and_no_record(start):
    swarm = start()
    hook = swarm.root / ".git/hooks/post-checkout"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\necho not today >&2; exit 1\n")
    hook.chmod(0o755)
    assert "not today" in swarm.refused(409, "POST", "/agents", {"task": "a"})
    assert (swarm.agents(), git(swarm.root, "branch", "--list", "feature/*")) == ({}, "")
    hook.unlink()
    swarm.run("a")


def test_a_branch_of_the_users_is_never_taken_over(swarm):
    git(swarm.root, "branch", "feature/mine")
    assert "already exists" in swarm.refused(409, "POST", "/agents", {"task": "mine"})
    assert git(swarm.root, "branch", "--list", "feature/mine")


def test_of_many_spawns_of_one_name_one_succeeds(swarm):
    with ThreadPoolExecutor(6) as pool:
        replies = pool.map(lambda _: swarm.request("POST", "/agents", {"task": "twin", "contract": "true"}), range(6))
    assert sorted(reply.status_code for reply in replies) == [201, *[409] * 5]
    assert swarm.ended("twin")["status"] == "completed"


def test_sixteen_spawns_at_once_from_a_remote_tracking_base_all_succeed(swarm):
    git(swarm.root, "remote", "add", "origin", str(swarm.root))
    git(swarm.root, "fetch", "--quiet", "origin", "main")
    commit(swarm.root, {"later.txt": "later"})
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda n: swarm.run(f"r{n}", "test ! -e later.txt", base="origin/main"), range(16)))
    assert "feature" not in (swarm.root / ".git/config").read_text()


def test_what_is_said_during_a_turn_waits_for_its_end(swarm):
    swarm.spawn_held("busy", "echo first")
    assert swarm.say("busy", "echo second")["status"] == "running"
    swarm.say("busy", "echo third")
    assert eventually(lambda: swarm.log("busy")) == "first\n"
    swarm.release("busy")
    assert swarm.ended("busy")["turns"] == 2
    swarm.say("busy", "echo fourth")
    assert swarm.ended("busy")["status"] == "completed"
    assert swarm.log("busy") == "first\nsecond\nthird\nfourth\n"


def test_beyond_the_cap_spawns_queue_and_start_in_order(start, tmp_path):
    swarm = start(in_git=False, reaper={"max_concurrent": 1})
    swarm.spawn_held("first")
    for name in ("z", "gone", "a"):
        assert swarm.spawn(name, f"echo {name} >> {tmp_path}/order")["status"] == "queued"
    assert swarm.kill("gone")["status"] == "stopped"
    swarm.release("first")
    swarm.ended("a")
    assert (tmp_path / "order").read_text() == "z\na\n"


def test_the_setup_command_runs_once_and_again_only_after_it_failed(start, tmp_path):
    swarm = start(project={"setup": f"printf preparing; test -e {tmp_path}/ready && echo x >> prepared"})
    swarm.spawn("a", "echo task")
    assert "setup command (project.setup) exited with code 1" in swarm.ended("a")["reason"]
    assert swarm.log("a") == "preparing\n"
    (tmp_path / "ready").touch()
    for _ in range(2):
        swarm.say("a", "cat prepared")
        assert swarm.ended("a")["status"] == "completed"
    assert swarm.log("a") == "preparing\npreparing\ntask\nx\nx\n"


def test_an_agent_inherits_neither_secrets_nor_another_agents_session(start, monkeypatch):
    for name in ("CLAUDECODE", "FRACTA_TOKEN", "BACKEND_KEY", "MODEL_KEY", "ORDINARY"):
        monkeypatch.setenv(name, "set")
    backend = {"local": {"command": "true", "env": {"KEY": "${BACKEND_KEY}"}}}
    runtime = SHELL | {"env": {"KEY": "${MODEL_KEY}"}, "model": "small", "model_tiers": {"heavy": "large"}}
    swarm = start(in_git=False, runtimes={"shell": runtime}, mcp_servers={"servers": {"b": backend}})
    script = 'echo "$CLAUDECODE,$FRACTA_TOKEN,$BACKEND_KEY,$ORDINARY,$KEY,$FRACTA_MODEL,$FRACTA_GATEWAY_TOKEN"'
    swarm.run("a", script, tier="heavy")
    assert swarm.log("a") == ",,,set,set,large,[token]\n"


def test_a_line_of_a_megabyte_is_read_whole_and_odd_bytes_do_no_harm(swarm):
    swarm.run("loud", r"head -c 1000000 /dev/zero | tr '\0' x; printf '\n\0\377 end'")
    assert swarm.log("loud") == "x" * 1_000_000 + "\n\ufffd\ufffd end\n"
    assert len(swarm.ok("GET", "/agents/loud/peek")["output"]) < 9000
    shown = swarm.tool("fracta_logs", task="loud").content[0]["text"]
    assert "earlier bytes are left out" in shown
    assert shown.endswith(" end\n")


def test_what_an_agent_leaves_running_ends_with_its_turn(swarm):
    swarm.run("leaves", "(setsid sleep 200 & echo $!); sleep 200 & echo $!")
    assert not any(map(runs, swarm.log("leaves").split()))


def test_a_kill_ends_a_child_that_ignores_sigterm(swarm, tmp_path):
    swarm.spawn_held("deaf", f"sh -c 'trap \"\" TERM; echo $$ > {tmp_path}/pid; exec sleep 200' &")
    pid = eventually(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
    assert runs(pid)
    assert swarm.kill("deaf")["status"] == "stopped"
    assert not runs(pid)


def test_an_agent_whose_shim_was_killed_fails_and_is_not_run_again(swarm, tmp_path):
    swarm.spawn_held("orphan", f"echo $PPID $$ >> {tmp_path}/pids")
    shim, shell = (tmp_path / "pids").read_text().split()
    os.kill(int(shim), signal.SIGKILL)
    assert "vanished" in swarm.ended("orphan")["reason"]
    assert not runs(shell)
    assert (tmp_path / "pids").read_text().split() == [shim, shell]


def test_the_reaper_stops_old_agents_and_removes_only_what_is_merged(start):
    swarm = start(reaper={"interval": "50ms", "max_age": "1h"})
    swarm.run("idle")
    swarm.spawn_held("slow", "echo a > a; git add a; git commit -qm a; echo edit >> notes.txt; echo new > new")
    real = swarm.store.now
    swarm.store.now = lambda: real() + 4000
    assert "max_age" in swarm.ended("slow")["reason"]
    swarm.run("later")
    swarm.store.now = lambda: real() + 8000
    eventually(lambda: swarm.agent("later")["workspace"] is None)
    assert {path.name for path in (swarm.root / ".worktrees").iterdir()} == {".gitignore", "slow"}
    assert git(swarm.root / ".worktrees/slow", "status", "--short").split() == ["M", "notes.txt", "??", "new"]
    assert git(swarm.root, "log", "--format=%s", "main..feature/slow") == "a"
    swarm.store.now = lambda: real() + 40 * 86400
    eventually(lambda: list(swarm.agents()) == ["slow"])


def test_watch_streams_events_until_the_end_and_can_be_taken_up_again(swarm, tmp_path):
    swarm.spawn("watched", f"echo hello; {until(tmp_path / 'go')}; echo bye")
    with ThreadPoolExecutor(1) as pool:
        stream = pool.submit(swarm.request, "GET", "/agents/watched/watch")
        eventually(lambda: swarm.log("watched"))
        assert not stream.done()
        (tmp_path / "go").touch()
    *events, end = [json.loads(line[5:]) for line in stream.result().text.split("\n") if line.startswith("data:")]
    assert [event["text"] for event in events] == ["queued", "running", "hello", "bye", "completed"]
    assert end == {"status": "completed"}
    assert swarm.ok("GET", "/agents/watched/events", after=events[2]["id"]) == events[3:]
    assert "Did you mean 'watched'" in swarm.refused(404, "GET", "/agents/wached/watch")


def test_progress_shows_status_and_intent_as_plain_text(swarm):
    swarm.spawn_held("planner").tool("fracta_set_intent", intent="a | b\n<img src=x>", name="scout")
    row = r"| planner | running | a \| b \<img src=x\> |"
    eventually(lambda: row in (swarm.root / ".fracta/progress.md").read_text())


def runs(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
