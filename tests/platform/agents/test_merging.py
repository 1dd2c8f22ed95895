"""A merge destroys nothing in the checkout, whether it is refused, fails or succeeds."""

import os
import re
import shutil
import subprocess
from types import SimpleNamespace

import pytest

from fracta_platform.agents import mail
from fracta_platform.agents.workspaces.worktree import Worktree
from fracta_platform.errors import ConflictError, PlatformError, UnavailableError
from tests.support.swarm import commit, git, make_repository


@pytest.fixture
def tree(tmp_path):
    root = make_repository(tmp_path / "project")
    (root / "src").mkdir()
    commit(root, {"src/code": "1\n", "settings": "shared\n", ".gitignore": "logs\nnotes\n*.csv\n"})
    tree = Worktree(root, root / ".worktrees/a", tmp_path / "saved", os.environ)
    tree.create(None)
    return tree


def prepare(tree, user, agent):
    for folder, script in [(tree.root, user), (tree.path, f"{agent}; git add --all --force; git commit -qm work")]:
        subprocess.run(["sh", "-ec", script], cwd=folder, check=True, capture_output=True)


def state(root):
    paths = [path for path in root.rglob("*") if path.relative_to(root).parts[0] not in (".git", ".worktrees")]
    files = {path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in paths}
    leftovers = [path.name for path in (root / ".git").iterdir() if re.search("MERGE|fracta|lock", path.name)]
    return files, leftovers, git(root, "status"), git(root, "ls-files", "-sv"), git(root, "rev-parse", "HEAD")


def refusal(tree):
    before = state(tree.root)
    with pytest.raises(PlatformError) as raised:
        tree.merge()
    assert state(tree.root) == before
    return str(raised.value)


def wrap_git(tmp_path, monkeypatch, script):
    wrapper = tmp_path / "bin/git"
    wrapper.parent.mkdir()
    wrapper.write_text(f'#!/bin/sh\n{script}\nexec {shutil.which("git")} "$@"\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("PATH", f"{wrapper.parent}{os.pathsep}{os.environ['PATH']}")


LOGS = "mkdir logs; echo only > logs/only.csv"


@pytest.mark.parametrize(
    ("user", "agent", "named"),
    [
        (LOGS, "echo x > logs", "logs/only.csv"),
        (LOGS, "ln -s src logs", "logs/only.csv"),
        ("echo only > notes", "mkdir -p notes/deep; echo x > notes/deep/a", "overwrite notes,"),
        ("ln -s src logs", "mkdir logs; echo x > logs/a", "overwrite logs,"),
        ("echo only > src/only.csv", "rm -r src; echo x > src", "overwrite src/only.csv,"),
        ("git init -q src", "rm -r src; echo x > src", "src/.git/"),
        ("git mv src lib; git commit -qm move; echo only > lib/a.csv", "echo x > src/a.csv", "lib/a.csv"),
        ("git update-index --assume-unchanged settings; echo mine > settings", "echo x > settings", "in settings"),
        ("git update-index --skip-worktree settings; echo mine > settings", "rm settings", "in settings"),
    ],
)
def test_a_merge_that_would_destroy_files_is_refused_and_names_them(tree, user, agent, named):
    prepare(tree, user, agent)
    assert named in refusal(tree)


def test_a_git_that_cannot_preview_a_merge_refuses_too(tree, tmp_path, monkeypatch):
    prepare(tree, LOGS, "echo x > logs")
    wrap_git(tmp_path, monkeypatch, 'case "$*" in *merge-tree*) exit 129; esac')
    assert "logs/only.csv" in refusal(tree)


RESHAPE = "rm -r src notes.txt; ln -s logs src; mkdir -p notes.txt logs new/deep; touch notes.txt/a logs/a new/deep/a"
HIDDEN_EDIT = "git update-index --assume-unchanged settings; echo mine > settings"


def test_files_that_are_not_in_the_way_stop_nothing(tree):
    prepare(tree, f"{LOGS}; {HIDDEN_EDIT}", RESHAPE)
    assert tree.merge().commit
    assert [(tree.root / name).read_text() for name in ("src/only.csv", "settings")] == ["only\n", "mine\n"]


def hook(tree, script):
    file = tree.root / ".git/hooks/pre-merge-commit"
    file.parent.mkdir(exist_ok=True)
    file.write_text(f"#!/bin/sh\n{script}\n")
    file.chmod(0o755)


def test_a_merge_that_a_hook_rejects_is_rolled_back(tree):
    prepare(tree, f"{LOGS}; {HIDDEN_EDIT}; mkdir new", RESHAPE)
    hook(tree, "echo not today; exit 1")
    assert "not today" in refusal(tree)


def test_an_edit_made_while_a_failing_merge_ran_is_archived(tree):
    prepare(tree, "true", "echo x > settings")
    hook(tree, "echo meanwhile > settings; exit 1")
    with pytest.raises(ConflictError) as raised:
        tree.merge()
    [archive] = tree.archives.iterdir()
    assert str(archive) in str(raised.value)
    assert subprocess.check_output(["tar", "-xzOf", archive]) == b"meanwhile\n"


@pytest.mark.parametrize("name", ["zeros", "src/code"])
def test_a_merge_that_fills_the_disk_is_rolled_back_and_works_once_there_is_room(tree, tmp_path, monkeypatch, name):
    prepare(tree, HIDDEN_EDIT, f"echo x > notes.txt; mkdir new; echo x > new/a; head -c 3000000 /dev/zero > {name}")
    with monkeypatch.context() as patch:
        wrap_git(tmp_path, patch, "trap '' XFSZ; ulimit -f 200")
        usage = SimpleNamespace(f_frsize=1024, f_blocks=9000, f_bfree=2000, f_bavail=2000, f_files=0)
        patch.setattr(os, "statvfs", lambda path: usage)
        assert re.search(r"the disk at /.* is full \(2000 KiB free", refusal(tree))
    assert tree.merge().commit
    assert (tree.root / name).stat().st_size == 3_000_000


def test_a_git_that_is_killed_part_way_leaves_no_lock_and_no_truncated_file(tree):
    prepare(tree, "true", "echo x > notes.txt")
    hook(tree, ": > notes.txt; touch .git/index.lock; kill -KILL $PPID")
    assert "signal 9" in refusal(tree)
    hook(tree, "true")
    assert tree.merge().commit


def test_a_merge_that_was_made_is_reported_even_if_the_others_cannot_be_told(swarm, monkeypatch):
    def fail(*arguments, **options):
        raise UnavailableError("the disk is full")

    swarm.run("reporter", "echo found > report; git add report; git commit -qm report")
    monkeypatch.setattr(mail, "broadcast", fail)
    assert swarm.ok("POST", "/agents/reporter/merge")["files"] == ["report"]
