import os
import shutil
import subprocess
import tarfile

import pytest

from fracta_platform.agents.workspaces.worktree import Worktree
from fracta_platform.errors import ConflictError
from tests.support.swarm import commit, git, make_repository


@pytest.fixture
def tree(tmp_path):
    root = make_repository(tmp_path / "project")
    tree = Worktree(root, root / ".worktrees/a", tmp_path / "saved", os.environ)
    tree.create(None)
    return tree


def names_in(archive):
    with tarfile.open(archive) as tar:
        return set(tar.getnames())


def test_a_killed_agents_edit_untracked_file_and_commit_can_all_be_recovered(swarm):
    swarm.spawn_held("worker", "echo a > a; git add a; git commit -qm mine; echo edit >> notes.txt; echo new > 'n é w'")
    [ref] = swarm.kill("worker")["saved"]
    assert ref.startswith("refs/fracta/saved/worker/")
    assert not (swarm.root / ".worktrees/worker").exists()
    assert git(swarm.root, "branch", "--list", "feature/worker") == ""
    git(swarm.root, "gc", "--quiet", "--prune=now")
    assert [git(swarm.root, "show", f"{ref}:{name}") for name in ("a", "notes.txt", "n é w")] == [
        "a",
        "first\nedit",
        "new",
    ]
    assert "mine" in git(swarm.root, "log", "--format=%s", ref).split("\n")
    assert ref in swarm.ok("GET", "/agents/worker/peek")["output"]


def test_keep_files_stops_the_agent_and_leaves_it_resumable(swarm):
    swarm.spawn_held("paused", "echo draft > draft")
    assert swarm.kill("paused", keep_files=True)["saved"] == []
    swarm.say("paused", "cat draft")
    assert swarm.ended("paused")["status"] == "completed"
    assert swarm.log("paused").endswith("draft\n")


def test_the_repositorys_own_agent_files_are_unchanged_and_nothing_of_ours_is_merged(start):
    own = {"CLAUDE.md": "mine", "AGENTS.md": "mine", ".mcp.json": "{}"}
    swarm = start(files=own)
    swarm.run("a", "echo found > report; git add --all --force; git commit -qm all; echo x > loose")
    assert swarm.ok("GET", "/agents/a/diff")["files"] == ["loose", "report"]
    merged = swarm.ok("POST", "/agents/a/merge")
    assert (merged["into"], merged["files"], merged["uncommitted"]) == ("main", ["report"], ["loose"])
    assert len(git(swarm.root, "log", "-1", "--format=%p").split()) == 2
    assert {name: (swarm.root / name).read_text() for name in own} == own
    assert swarm.ok("POST", "/agents/a/merge")["commit"] is None


def test_outside_git_the_workspace_is_a_directory_that_is_archived(start):
    swarm = start(in_git=False)
    assert swarm.run("a", "echo found > report")["branch"] is None
    assert "plain directory" in swarm.refused(409, "POST", "/agents/a/merge")
    (swarm.root / ".fracta/saved").write_text("in the way")
    assert "nothing was removed" in swarm.refused(409, "DELETE", "/agents/a")
    assert (swarm.root / ".worktrees/a/report").exists()
    (swarm.root / ".fracta/saved").unlink()
    assert "a/report" in names_in(*swarm.kill("a")["saved"])


def test_an_agent_whose_workspace_was_deleted_fails_with_that_reason_and_keeps_its_commits(swarm):
    agent = swarm.run("homeless", "echo h > h; git add h; git commit -qm h")
    shutil.rmtree(agent["workspace"])
    swarm.say("homeless", "true")
    assert "is gone" in swarm.ended("homeless")["reason"]
    assert git(swarm.root, "show", f"{swarm.kill('homeless')['saved'][0]}:h") == "h"


def test_a_diff_with_bytes_that_are_not_utf8_can_be_read(swarm):
    swarm.run("latin", r"printf 'caf\351\n' > $(printf 'caf\351')")
    changes = swarm.ok("GET", "/agents/latin/diff")
    assert (changes["files"], changes["patch"].split("\n")[-1]) == ([r"caf\xe9"], r"+caf\xe9")


def test_a_clean_worktree_is_removed_with_nothing_saved(tree):
    assert tree.remove() == []
    assert ".worktrees" not in git(tree.root, "worktree", "list")


def test_ignored_files_and_nested_repositories_are_archived(tree):
    (tree.path / "results.cache").write_text("costly")
    make_repository(tree.path / "clone")
    assert {"a/results.cache", "a/clone/notes.txt", "a/clone/.git/HEAD"} <= names_in(tree.remove()[-1])


def test_what_was_only_staged_and_commits_off_the_branch_are_saved(tree):
    commit(tree.path, {"on-branch": "1"})
    git(tree.path, "checkout", "--quiet", "--detach", "main")
    commit(tree.path, {"detached": "2"})
    (tree.path / "notes.txt").write_text("staged")
    git(tree.path, "add", "notes.txt")
    (tree.path / "notes.txt").write_text("edited")
    with pytest.raises(ConflictError, match="has left feature/a"):
        tree.merge()
    history = git(tree.root, "log", "--patch", "-m", *tree.remove())
    assert all(words in history for words in ("Write on-branch", "Write detached", "+staged", "+edited"))


def test_a_worktree_that_lost_its_link_is_archived_whole(tree):
    (tree.path / ".git").unlink()
    (tree.path / "work").write_text("x")
    assert "a/work" in names_in(*tree.remove())
    assert git(tree.root, "status", "--short") == ""


def test_if_saving_fails_nothing_is_removed(tree):
    (tree.path / "work").write_text("x")
    git(tree.root, "update-ref", "refs/fracta/saved", "HEAD")
    with pytest.raises(ConflictError, match="nothing was removed"):
        tree.remove()
    assert (tree.path / "work").exists()


@pytest.mark.parametrize(
    ("in_the_checkout", "words"),
    [
        ("echo theirs > notes.txt; git commit -qam theirs", "conflicts with main in notes.txt"),
        ("echo x >> .gitignore", r"uncommitted changes in \.gitignore"),
        ("echo precious > new.cache", "would overwrite new.cache"),
        ("git checkout -q --detach", "no branch is checked out"),
        ("git config merge.verifySignatures true", "git merge failed"),
    ],
)
def test_a_merge_that_cannot_finish_changes_nothing_and_names_the_files(tree, in_the_checkout, words):
    (tree.path / "new.cache").write_text("ours")
    git(tree.path, "add", "--force", "new.cache")
    commit(tree.path, {"notes.txt": "ours\n"})
    subprocess.run(in_the_checkout, shell=True, cwd=tree.root, check=True)

    def state():
        files = {path.name: path.read_text() for path in tree.root.iterdir() if path.is_file()}
        return files, git(tree.root, "status"), git(tree.root, "rev-parse", "HEAD")

    before = state()
    with pytest.raises(ConflictError, match=words):
        tree.merge()
    assert state() == before
