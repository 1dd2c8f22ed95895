"""`strategy_create`, and the tools that tell about strategies."""

import pytest

from fracta_platform.governance.ledger import Ledger
from tests.support.projects import write_project
from tests.support.runner import code_of, running_strategies

CONTRACT = {"description": "Made.", "tags": ["hunt", "auth"], "version": "1.10"}


def draft(body="return 1", **more):
    return {"name": "made", "code": code_of(body), "contract": CONTRACT, **more}


def files(project):
    return sorted(str(path) for path in (project.root / "strategies").rglob("*") if path.is_file())


def test_a_created_strategy_is_tested_filed_under_its_first_tag_and_runs(gateway, run):
    made = gateway.json("strategy_create", draft(tests={"one": {"expect": 1}}), "author")
    assert made == {"name": "made", "version": "1.10", "status": "exploratory", "path": "hunt/made", "tests_passed": 1}
    assert run("made")["result"] == 1


def test_the_same_version_needs_force_and_the_old_files_are_archived(gateway, project, run):
    gateway.json("strategy_create", draft(), "author")
    assert "force" in gateway.error("strategy_create", draft("return 2"), "author")
    gateway.json("strategy_create", draft("return 2", force=True), "author")
    assert run("made")["result"] == 2
    [old] = (project.root / "strategies/.archive").rglob("strategy.py")
    assert old.read_text() == code_of("return 1")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"code": "def broken(:"}, "strategy.py:1"),
        ({"name": "../x"}, "../x"),
        ({"contract": CONTRACT | {"requires": {"tables": {"../x": {}}}}}, "../x"),
        ({"contract": CONTRACT | {"name": "other"}}, "named 'other'"),
        ({"tests": {"one": {"expect": 2}}}, "expected 2, got 1"),
        ({"tests": {"one": {"expect": 1}}, "code": code_of("os._exit(3)")}, "exited with code 3"),
        ({"binding": "source_bindings: {t: {max_rows: many}}"}, "binding.yaml:1"),
    ],
)
def test_a_faulty_draft_is_named_and_writes_nothing(gateway, project, change, words):
    assert words in gateway.error("strategy_create", draft() | change, "author")
    assert files(project) == []


def test_a_tag_is_never_a_path(gateway, project):
    made = gateway.json("strategy_create", draft(contract=CONTRACT | {"tags": ["../../out"]}), "author")
    assert (project.root / "strategies" / made["path"]).resolve().is_relative_to(project.root / "strategies")


def test_the_list_is_filtered_and_paged_and_a_broken_strategy_hides_no_other(gateway, write):
    def names(**given):
        return [each["name"] for each in gateway.json("strategy_list", given)]

    write("a", tags=["auth"])
    write("b", tags=["dns"], requires={"tables": {"t": {}}})
    write("c", params={"p": {"type": "nonsense"}})
    assert [names(), names(tags="DNS,x"), names(runnable=True), names(offset=1, limit=1)] == [
        ["a", "b"],
        ["b"],
        ["a"],
        ["b"],
    ]
    assert "contract.yaml:" in gateway.error("strategy_describe", {"name": "c"})


def test_describe_and_resolve_run_no_code(gateway, write, tmp_path):
    binding = {"source_bindings": {"t": {"mcp_tool": "logs.stuck"}}}
    write("shy", top=f"Path({str(tmp_path / 'ran')!r}).touch()", requires={"tables": {"t": {}}}, binding=binding)
    assert "Work" in gateway.text("strategy_describe", {"name": "shy"})
    assert gateway.json("strategy_resolve", {"name": "shy"})["tables"] == {
        "t": {"from": "fetch", "why": "shy/binding.yaml binds it", "tool": "logs.stuck"}
    }
    assert not (tmp_path / "ran").exists()


def test_text_that_looks_like_a_number_is_written_as_text(gateway):
    given = draft("return '12e45'", tests={"one": {"expect": "12e45"}})
    assert gateway.json("strategy_create", given, "author")["tests_passed"] == 1


@pytest.mark.parametrize("name", ["README.md", "tests", "fixtures/.hidden/notes.md"])
def test_a_new_version_takes_nothing_through_a_link_to_outside(gateway, write, tmp_path, name):
    (tmp_path / "private.yaml").write_text("synthetic private text")
    directory = write("made", files={"notes.txt": "kept"})
    (directory / name).parent.mkdir(parents=True, exist_ok=True)
    (directory / name).symlink_to(tmp_path if name == "tests" else tmp_path / "private.yaml")
    made = gateway.json("strategy_create", draft(), "author")
    assert not (directory / name).exists()
    assert (directory / "notes.txt").read_text() == "kept"
    assert made["warnings"] == [f"{name} is left out, because it links outside the strategy's folder."]


@pytest.mark.parametrize("deprecated", [False, True])
def test_only_an_operator_replaces_a_promoted_strategy(gateway, write, run, tmp_path, deprecated):
    name = f"relied-on-{deprecated}"
    write(name)
    gateway.json("strategy_promote", {"name": name})
    if deprecated:
        with gateway.store.write() as db:
            Ledger(gateway.store.now).deprecate(db, name, "dana", "")
    code = code_of("return 2", top=f"Path({str(tmp_path / 'ran')!r}).touch()")
    given = draft(name=name, code=code, force=True)
    assert "is promoted, needs the operator role" in gateway.error("strategy_create", given, "author")
    assert not (tmp_path / "ran").exists()
    assert run(name)["result"] == 1
    gateway.json("strategy_create", given, "operator")
    assert run(name)["result"] == 2


def test_only_an_operator_replaces_what_a_promoted_strategy_calls(gateway, write, run):
    write("top", "return ctx.run_strategy(NEXT)", top="NEXT = 'middle'")
    params = {"next": {"type": "str", "default": "leaf"}}
    write("middle", "return ctx.run_strategy(ctx.params['next'])", params=params)
    write("leaf")
    gateway.json("strategy_create", draft("return 2", name="leaf", force=True), "author")
    gateway.json("strategy_promote", {"name": "top"})
    for name in ("middle", "leaf"):
        given = draft("return 3", name=name, force=True)
        assert "which the promoted top calls" in gateway.error("strategy_create", given, "author")
    assert run("top")["result"] == 2
    gateway.json("strategy_create", draft(), "author")
    gateway.json("strategy_create", given, "operator")
    assert run("top")["result"] == 3


def test_only_an_operator_takes_a_shipped_strategys_name(tmp_path):
    project = write_project(tmp_path, strategy={"pool_size": 1}, connections={"falkordb": {"enabled": False}})
    given = draft(name="beacon-hunt", force=True)
    with running_strategies(project) as gateway:
        assert "needs the operator role" in gateway.error("strategy_create", given, "author")
        assert files(project) == []
        assert gateway.json("strategy_create", given, "operator")["path"] == "hunt/beacon_hunt"
        assert "needs the operator role" in gateway.error("strategy_create", given, "author")
