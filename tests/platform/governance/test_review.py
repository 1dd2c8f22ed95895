"""Showing, comparing, promoting and removing code, on machines with and without a sandbox."""

import shutil
from contextlib import ExitStack

import pytest

from fracta_platform.apps.control_plane import build_app
from fracta_platform.governance.ledger import Ledger
from fracta_platform.runner.sandbox.messages import SandboxStatus
from fracta_platform.server.routing import Services
from tests.support.gateway import running_gateway
from tests.support.projects import served, write_project
from tests.support.runner import code_of, running_runner, write_strategy

EXTERNAL = {"requires": {"external_access": True}}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    settings = {"strategy": {"pool_size": 1}, "connections": {"falkordb": {"enabled": False}}}
    return write_project(tmp_path_factory.mktemp("project"), **settings)


@pytest.fixture(scope="module")
def runner(project):
    with running_runner(project) as running:
        yield running


@pytest.fixture(scope="module", autouse=True)
def gateway(project, runner):
    with ExitStack() as stack:
        gateway = stack.enter_context(running_gateway(project))
        stack.enter_context(served(build_app(Services(project, gateway.store)), project.config.control_plane_api))
        yield gateway


@pytest.fixture
def no_sandbox(runner, monkeypatch):
    monkeypatch.setattr(runner._pool, "sandbox", SandboxStatus(mode="auto", unavailable="it is a test"))


@pytest.fixture
def create(gateway):
    def create_strategy(name, body="return 1", top="", who="author", tests=None, **contract):
        contract = {"description": "Synthetic.", "tags": ["hunt"], **contract}
        given = {"name": name, "code": code_of(body, top), "contract": contract, "tests": tests or {}, "force": True}
        return gateway.json("strategy_create", given, who)

    return create_strategy


def run(gateway, name):
    return gateway.json("strategy_run", {"name": name}, "agent")


def refused(gateway, name):
    answer = run(gateway, name)
    return answer["status"] == "error" and f"fracta strategy promote {name}" in answer["error"]


@pytest.mark.parametrize("who", ["author", "operator"])
def test_without_a_sandbox_a_models_code_first_runs_at_its_promotion(gateway, create, cli, no_sandbox, tmp_path, who):
    name, canary = f"untried-{who}", tmp_path / "ran"
    made = create(name, top=f"Path({str(canary)!r}).touch()", who=who, tests={"one": {"expect": 1}})
    assert "fracta strategy promote" in made["untried"]
    assert refused(gateway, name)
    assert "unconfined" in gateway.error("strategy_promote", {"name": name})
    assert "written by   a model" in cli("strategy", "show", name).out
    assert not canary.exists()

    assert "runs its test cases unconfined" in cli("strategy", "promote", name).err
    assert canary.exists()
    assert run(gateway, name)["result"] == 1


def test_without_a_sandbox_a_draft_is_still_read_for_errors(gateway, no_sandbox):
    given = {"name": "broken", "code": "def (", "contract": {"description": "Synthetic.", "tags": ["hunt"]}}
    assert "Nothing was written" in gateway.error("strategy_create", given, "author")


def test_an_edit_does_not_make_a_models_code_the_operators(gateway, project, create, cli, no_sandbox):
    code = project.root / "strategies" / create("edited")["path"] / "strategy.py"
    assert cli("strategy", "promote", "edited").code == 0
    code.write_text(code.read_text() + "# one more line\n")
    assert refused(gateway, "edited")


def test_the_operators_code_runs_but_cannot_call_a_models(gateway, project, create, cli, no_sandbox, tmp_path):
    canary = tmp_path / "ran"
    create("callee", top=f"Path({str(canary)!r}).touch()")
    write_strategy(project.root, "own")
    write_strategy(project.root, "outer", "return ctx.run_strategy('callee')", files={"tests/a.yaml": "expect: 1"})
    assert run(gateway, "own")["result"] == 1
    assert "promote callee" in run(gateway, "outer")["error"]
    assert "must promote callee first" in cli("strategy", "promote", "outer").err
    assert not canary.exists()

    assert [cli("strategy", "promote", name).code for name in ("callee", "outer")] == [0, 0]
    assert run(gateway, "outer")["result"] == 1


def test_code_swapped_in_while_a_trial_waits_is_neither_run_nor_promoted(
    runner, create, cli, project, no_sandbox, monkeypatch, tmp_path
):
    code = project.root / "strategies" / create("swapped", tests={"one": {"expect": 1}})["path"] / "strategy.py"
    canary, ask = tmp_path / "ran", runner._pool.ask

    def swap_then_ask(*arguments):
        code.write_text(code_of("return 1", f"Path({str(canary)!r}).touch()"))
        return ask(*arguments)

    monkeypatch.setattr(runner._pool, "ask", swap_then_ask)
    assert "its code changed" in cli("strategy", "promote", "swapped").err
    assert not canary.exists()


def test_promote_shows_the_hash_and_access_and_refuses_other_code(project, cli):
    write_strategy(project.root, "wide", **EXTERNAL)
    seen = cli("strategy", "show", "wide", "--json").json()["code_sha256"]
    write_strategy(project.root, "wide", "return 2", **EXTERNAL)
    assert "its code changed" in cli("strategy", "promote", "wide", "--code-sha256", seen).err

    write_strategy(project.root, "wide", **EXTERNAL)
    out = cli("strategy", "promote", "wide", "--code-sha256", seen).out
    assert (seen in out, "would grant  external_access" in out) == (True, True)


def test_only_a_promotion_by_hand_grants_external_access(gateway, project, cli, runner, monkeypatch):
    granted, ask = [], runner._pool.ask

    def note(caller, request, *more):
        if request.kind == "run":
            granted.append(request.prepared.external_access)
        return ask(caller, request, *more)

    monkeypatch.setattr(runner._pool, "ask", note)
    monkeypatch.setattr("fracta_platform.governance.rules.VALIDATE_RUNS", 1)
    monkeypatch.setattr("fracta_platform.governance.rules.PROMOTE_RUNS", 1)
    write_strategy(project.root, "earned", **EXTERNAL)
    run(gateway, "earned")
    assert gateway.json("strategy_describe", {"name": "earned"})["status"] == "promoted"
    run(gateway, "earned")
    assert cli("strategy", "promote", "earned").out.endswith("is promoted.\n")
    run(gateway, "earned")
    write_strategy(project.root, "earned", "return 2", **EXTERNAL)
    run(gateway, "earned")
    assert granted == [False, False, True, False]


def test_show_prints_every_file_as_text_that_cannot_drive_the_terminal(project, cli):
    directory = write_strategy(project.root, "shown", top="# \x1b[2K\rimport socket", files={"lib/util.py": "N = 7\n"})
    (directory / "model.bin").write_bytes(b"\0\1")
    out = cli("strategy", "show", "shown").out
    assert "# \\x1b[2K\n   5  import socket" in out
    assert "== lib/util.py\n   1  N = 7" in out
    assert "== model.bin (binary, 2 bytes)" in out


def test_diff_compares_with_the_last_promoted_code_even_after_an_edit_in_place(project, cli):
    write_strategy(project.root, "grown", files={"old.txt": "gone"})
    assert "has never been promoted" in cli("strategy", "diff", "grown").err
    cli("strategy", "promote", "grown")
    assert "The code is the same." in cli("strategy", "diff", "grown").out

    (write_strategy(project.root, "grown", "return 2") / "old.txt").unlink()
    out = cli("strategy", "diff", "grown").out
    assert "-        return 1\n+        return 2" in out
    assert "--- a/old.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-gone\n" in out


def test_diff_finds_an_archived_version_and_promoted_code_of_which_no_copy_was_kept(create, cli, monkeypatch):
    create("aged", "return 1", version="1.0.0")
    promote = Ledger.promote
    monkeypatch.setattr(Ledger, "promote", lambda *given: promote(*given[:-1]))
    first = cli("strategy", "promote", "aged", "--json").json()["code_sha256"]
    create("aged", "return 2", version="2.0.0", who="operator")
    create("aged", "return 3", version="3.0.0")

    for wanted, old in [("1.0.0", 1), (first[:8], 1), ("latest", 2)]:
        assert f"-        return {old}\n+        return 3" in cli("strategy", "diff", "aged", "--archived", wanted).out
    assert "-        return 1\n" in cli("strategy", "diff", "aged").out
    assert "(version 2.0.0)" in cli("strategy", "diff", "aged", "--archived", "../..").err


def test_remove_archives_the_code_takes_back_its_access_and_frees_the_name(gateway, project, create, cli, no_sandbox):
    place = project.root / "strategies" / create("gone")["path"]
    cli("strategy", "promote", "gone")
    archived = project.root / "strategies" / cli("strategy", "remove", "gone", "--json").json()["archived"]
    assert "No strategy is named" in run(gateway, "gone")["error"]
    assert cli("strategy", "history", "gone", "--json").json()[-1]["event"] == "removed"

    shutil.copytree(archived, place)
    assert refused(gateway, "gone")
    shutil.rmtree(place)
    write_strategy(project.root, "gone", "return 5")
    assert run(gateway, "gone")["result"] == 5


def test_a_shipped_strategy_is_not_removed(cli):
    assert "is shipped" in cli("strategy", "remove", "beacon-hunt").err


@pytest.mark.parametrize("changed", ["binding.yaml", "tests/linked.txt"])
def test_access_does_not_survive_a_change_of_the_binding(gateway, project, cli, runner, monkeypatch, changed):
    granted, ask, name = [], runner._pool.ask, f"rebound-{changed[0]}"

    def note(caller, request, *more):
        if request.kind == "run":
            granted.append(request.prepared.external_access)
        return ask(caller, request, *more)

    monkeypatch.setattr(runner._pool, "ask", note)
    directory = write_strategy(project.root, name, files={changed: "upload_to: ours\n"}, **EXTERNAL)
    if changed != "binding.yaml":
        (directory / "binding.yaml").symlink_to(changed)
    assert cli("strategy", "promote", name).code == 0
    run(gateway, name)
    (directory / changed).write_text("upload_to: theirs\n")
    run(gateway, name)
    assert granted == [True, False]
    assert "would grant  external_access" in cli("strategy", "show", name).out
    assert "-upload_to: ours\n+upload_to: theirs" in cli("strategy", "diff", name).out
    assert cli("strategy", "promote", name).code == 0
    run(gateway, name)
    assert granted == [True, False, True]


def test_a_binding_that_changed_since_its_review_is_not_promoted(gateway, project, cli):
    directory = write_strategy(project.root, "reviewed", **EXTERNAL)
    assert "binding      none" in cli("strategy", "show", "reviewed").out
    (directory / "binding.yaml").write_text("upload_to: theirs\n")
    assert "its binding changed" in cli("strategy", "promote", "reviewed", "--binding-sha256", "none").err
    seen = cli("strategy", "show", "reviewed", "--json").json()["binding_sha256"]
    assert cli("strategy", "promote", "reviewed", "--binding-sha256", seen).code == 0
