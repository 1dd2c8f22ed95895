"""Which code counts as a model's: after merges, and in a store of the first release."""

import pytest
import sqlalchemy as sa

from fracta_platform.governance.approvals import is_approved
from fracta_platform.governance.authorship import ModelMerge, is_models, was_created
from fracta_platform.governance.revision import StrategyRevision
from fracta_platform.store.copying import migrated
from tests.support.projects import write_project
from tests.support.small_strategies import write_files
from tests.support.swarm import commit, make_repository, running_swarm, swarm_project


@pytest.fixture(scope="module")
def operator(tmp_path_factory):
    with running_swarm(swarm_project(make_repository(tmp_path_factory.mktemp("project")))) as api:
        yield api


@pytest.fixture(scope="module")
def author(operator):
    return operator.person("ada", "author")


def write(api, name, path):
    api.run(name, f"mkdir -p $(dirname {path}) && echo agent > {path} && git add -f {path} && git commit -qm work")


def by_model(project, store, relative_path):
    with store.read() as db:
        return is_models(db, project, StrategyRevision("any", "1", "any"), relative_path)


def test_a_merge_marks_what_it_changed_unless_an_operator_makes_it(operator, author):
    write(author, "first", "strategies/hunt/a_b/lib/util.py")
    write(author, "second", "strategies/hunt/reviewed/strategy.py")
    author.ok("POST", "/agents/first/merge")
    operator.ok("POST", "/agents/second/merge")
    marked = [
        path for path in ("a_b", "a", "axb", "reviewed") if by_model(operator.project, operator.store, f"hunt/{path}")
    ]
    assert marked == ["a_b"]


def test_a_merge_that_conflicts_marks_nothing(operator, author):
    write(author, "clashing", "strategies/own/strategy.py")
    commit(operator.root, {"strategies/own/strategy.py": "operator\n"})
    assert "conflicts" in author.refused(409, "POST", "/agents/clashing/merge")
    assert not by_model(operator.project, operator.store, "own")


def test_only_an_operator_merges_a_log_type(operator, author):
    write(author, "typed", "strategies/_log_types/vpn.yaml")
    assert "An operator must" in author.refused(403, "POST", "/agents/typed/merge")
    assert not (operator.root / "strategies/_log_types").exists()
    assert operator.ok("POST", "/agents/typed/merge")["commit"]


@pytest.mark.parametrize(
    ("changed", "strategy", "marked"),
    [
        ("strategies/s/README.md", "s", False),
        ("strategies/s/tests/one.yaml", "s", False),
        ("strategies/s/binding.yaml", "s", True),
        ("Strategies/S/helper.py", "s", True),
        ("strategies/new-link", "new-link/s", True),
        ("shared/s/strategy.py", "linked/s", True),
        ("strategies/strategy.py", ".", True),
    ],
)
def test_a_mark_follows_links_and_ignores_case(project, store, changed, strategy, marked):
    (project.root / "strategies").mkdir(exist_ok=True)
    (project.root / "strategies/linked").symlink_to("../shared")
    ModelMerge(project, store).mark([project.root / changed])
    assert by_model(project, store, strategy) is marked


def test_an_authors_merge_of_a_binding_is_a_models_also_as_an_override(tmp_path, store):
    (tmp_path / "other").mkdir()
    project = write_project(tmp_path / "other", strategy={"bindings_dir": "bindings"})
    override = write_files(project.root / "bindings/s", {"binding.yaml": "{}"}) / "binding.yaml"
    ModelMerge(project, store).mark([override])
    assert [by_model(project, store, name) for name in ("s", "t")] == [True, False]
    override.unlink()
    assert not by_model(project, store, "s")


def test_the_first_releases_history_says_what_was_promoted_by_hand_and_what_was_created(tmp_path):
    events = [
        ("a", "promoted", "dana"),
        ("a", "promoted", "erin"),
        ("b", "promoted", "(automatic)"),
        ("c", "created", "x"),
    ]

    def fill(db, table):
        if table.name == "strategy_changes":
            for code, event, actor in events:
                db.execute(
                    sa.insert(table).values(time=1, name="s", event=event, actor=actor, reason="", code_sha256=code)
                )

    with migrated("0005_agents", fill, tmp_path) as db:
        revisions = [StrategyRevision("s", "1", code) for code in "abc"]
        assert [is_approved(db, each) for each in revisions] == [True, False, False]
        assert [was_created(db, each) for each in revisions] == [False, False, True]
