"""Governance as callers meet it: real runs, the two tools, and the commands."""

import json
import shutil
from contextlib import ExitStack

import pytest

from fracta_platform.apps.control_plane import build_app
from fracta_platform.server.routing import Services
from fracta_platform.store.sessions import sessions
from tests.support.fixtures import Clock
from tests.support.projects import served, write_project
from tests.support.runner import code_of, running_strategies, write_strategy

FLAKY = {"body": "return 1 // ctx.params['n']", "params": {"n": {"type": "int", "default": 1}}}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    strategy = {"library": False, "data_dirs": ["logs"]}
    return write_project(
        tmp_path_factory.mktemp("project"), strategy=strategy, connections={"falkordb": {"enabled": False}}
    )


@pytest.fixture(scope="module")
def gateway(project):
    with ExitStack() as stack:
        gateway = stack.enter_context(running_strategies(project))
        stack.enter_context(served(build_app(Services(project, gateway.store)), project.config.control_plane_api))
        yield gateway


@pytest.fixture
def write(gateway, project):
    """Each test has only its own strategies on disk. Their records stay, so each takes names of its own."""
    yield lambda *given, **more: write_strategy(project.root, *given, **more)
    for directory in (project.root / "strategies").iterdir():
        shutil.rmtree(directory)


def run(gateway, name, who="agent", **params):
    return gateway.json("strategy_run", {"name": name, "params": params}, who)


def statuses(gateway, **filters):
    return {each["name"]: each["status"] for each in gateway.json("strategy_list", filters)}


def test_real_runs_validate_a_strategy_and_an_edit_takes_that_away_until_it_is_undone(gateway, write, cli):
    code = write("steady", **FLAKY) / "strategy.py"
    assert [run(gateway, "steady", n=n)["status"] for n in (1, 0, "bad", 1, 1)].count("error") == 2
    assert statuses(gateway) == {"steady": "exploratory"}
    run(gateway, "steady")
    [listed] = cli("strategy", "list", "--status", "validated,promoted", "--json").json()
    assert (listed["status"], listed["run_count"], listed["reliability"]) == ("validated", 5, 0.8)

    original = code.read_text()
    code.write_text(f"{original}# edited\n")
    assert statuses(gateway, status="validated") == {}
    code.write_text(original)
    assert statuses(gateway, status="validated") == {"steady": "validated"}


def test_a_crash_counts_against_a_strategy(gateway, write):
    write("crashing", "os._exit(3)")
    assert run(gateway, "crashing")["status"] == "error"
    described = gateway.json("strategy_describe", {"name": "crashing"})
    assert (described["run_count"], described["reliability"]) == (1, 0)


def test_an_operator_promotes_the_reviewed_version_once_its_cases_pass(gateway, write, cli):
    case = write("cased", version="1.10", files={"tests/one.yaml": "expect: 2\n"}) / "tests" / "one.yaml"
    assert "needs the operator role" in gateway.error("strategy_promote", {"name": "cased"}, "author")
    assert "is at version 1.10, not 1.1" in gateway.error("strategy_promote", {"name": "cased", "version": "1.1"})
    assert "1 of its cases failed" in cli("strategy", "promote", "cased").err
    assert statuses(gateway) == {"cased": "exploratory"}

    case.write_text("expect: 1\n")
    done = gateway.json("strategy_promote", {"name": "cased", "version": "1.10", "reason": "reviewed"})
    assert done.items() >= {"name": "cased", "version": "1.10", "status": "promoted", "was": "exploratory"}.items()
    assert cli("strategy", "promote", "cased").out.endswith("cased 1.10 was promoted already.\n")
    [change] = cli("strategy", "history", "cased", "--json").json()
    assert (change["event"], change["actor"], change["reason"]) == ("promoted", "local-operator", "reviewed")


def test_a_deprecated_strategy_warns_then_retires_and_can_be_restored(gateway, write, cli, monkeypatch):
    monkeypatch.setattr(gateway.store, "now", clock := Clock())
    write("old")
    write("caller", "return ctx.run_strategy('old')")
    assert cli("strategy", "deprecate", "old", "--reason", "use new \x1b[31m[red]").code == 0
    assert "old is deprecated (use new" in json.dumps(run(gateway, "old"))
    assert "use new \\x1b[31m[red]" in cli("strategy", "history", "old").out

    clock.advance(30 * 86400)
    assert statuses(gateway, status="retired") == {"old": "retired"}
    assert "old is retired" in run(gateway, "old")["error"]
    assert "old is retired" in run(gateway, "caller")["error"]
    assert "An operator must restore it" in gateway.error("strategy_promote", {"name": "old"})
    assert cli("strategy", "restore", "old").code == 0
    assert run(gateway, "caller")["status"] == "complete"


@pytest.mark.parametrize("command", ["promote", "deprecate", "history"])
def test_a_mistyped_name_changes_nothing_and_gets_a_hint(write, cli, command):
    write("beacons")
    done = cli("strategy", command, "beacon")
    assert (done.code, "Did you mean 'beacons'?" in done.err) == (1, True), done.err


def test_a_mistyped_status_is_an_error_and_not_an_empty_list(gateway, cli):
    assert "'trusted' is no status" in cli("strategy", "list", "--status", "trusted").err


def test_the_history_says_who_created_a_strategy(gateway, write, cli):
    contract = "{name: made, description: Made., tags: [hunt]}"
    gateway.json("strategy_create", {"name": "made", "code": code_of("return 1"), "contract": contract}, "author")
    assert cli("strategy", "list", "--json").json()[0]["created_by"] == "local-author"
    assert "through strategy_create" in cli("strategy", "history", "made").out


def test_runs_shows_each_caller_its_own_with_the_bytes_kept_out(gateway, project, write, cli, monkeypatch):
    (project.root / "logs").mkdir()
    (project.root / "logs" / "rows.csv").write_text("user\n" + "synthetic\n" * 5000)
    write(
        "counting",
        "return ctx.duckdb.execute('SELECT count(*) FROM logins').fetchone()[0]",
        requires={"tables": {"logins": {}}},
    )
    gateway.json("strategy_run", {"name": "counting", "tables": {"logins": "logs/rows.csv"}}, "agent")
    run(gateway, "counting", "author")

    refused, done = cli("runs", "counting", "--json").json()
    assert (refused["caller"], refused["outcome"], refused["note"]) == (
        "local-author",
        "uncounted",
        "failed in resolution",
    )
    assert (done["outcome"], done["rows"], done["staged_bytes"]) == ("success", 5000, 50005)
    assert 45000 < done["bytes_kept_out"] == 50005 - done["returned_bytes"]
    monkeypatch.setenv("FRACTA_TOKEN", gateway.token("agent"))
    assert cli("runs", "counting").out.endswith(f"1 run kept {done['bytes_kept_out']:,} bytes out of the context.\n")


def test_match_finds_new_strategies_but_recommends_only_trusted_ones(gateway, write):
    write("spray", tags=["auth"])
    write("stuffing", tags=["auth"])
    gateway.json("strategy_promote", {"name": "stuffing"})
    found = {
        intent: [each["name"] for each in gateway.json("strategy_match", {"tags": "auth", "intent": intent}, "agent")]
        for intent in ("", "recommend")
    }
    assert found == {"": ["spray", "stuffing"], "recommend": ["stuffing"]}
    assert "Give a query" in gateway.error("strategy_match")


def test_runs_lists_ids_and_errors_and_shows_a_whole_run_to_its_owner(gateway, write, cli, monkeypatch):
    write("dividing", "print('about to')\nreturn list(range(20_000 // ctx.params['n']))", params={"n": {"type": "int"}})
    good, bad = (
        gateway.json("strategy_run", {"name": "dividing", "params": {"n": n}}, "author")["session_id"] for n in (1, 0)
    )
    listed = cli("runs", "dividing").out
    assert (good in listed, f"{bad}: Step 'Work' failed: ZeroDivisionError" in listed) == (True, True)
    shown = cli("runs", "show", good, "--json").json()
    assert (shown["result"], shown["params"]) == (list(range(20_000)), {"n": 1})
    assert (shown["steps"][0]["name"], shown["receipt"]["partial"]) == ("Work", False)
    text = cli("runs", "show", bad).out
    for words in ("ZeroDivisionError", "about to", "ms  error  Work", "code_sha256"):
        assert words in text

    with gateway.store.write() as db:
        db.execute(sessions.delete().where(sessions.c.id == good))
    assert "has expired" in cli("runs", "show", good).out
    monkeypatch.setenv("FRACTA_TOKEN", gateway.token("agent"))
    assert "no finished run" in cli("runs", "show", bad).err


def test_strategy_run_points_to_the_command_that_runs(cli):
    assert "`fracta-strategies run x --table 't=a b.csv'`" in cli("strategy", "run", "x", "--table", "t=a b.csv").err
