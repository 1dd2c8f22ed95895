"""Work that git does not show is saved too."""

import os
import subprocess
import tarfile
from pathlib import Path

import pytest

from fracta_platform.agents.workspaces.directory import Directory
from fracta_platform.agents.workspaces.worktree import Worktree
from tests.support.swarm import commit, git, make_repository


@pytest.fixture
def tree(tmp_path):
    root = make_repository(tmp_path / "project")
    (root / "src").mkdir()
    commit(root, {"src/code": "1\n", ".gitignore": ".venv\nnode_modules\n__pycache__\nbuild\n"})
    git(root, "update-index", "--add", "--cacheinfo", f"160000,{git(root, 'rev-parse', 'HEAD')},vendor")
    git(root, "commit", "-qm", "Add a submodule")
    git(root, "config", "core.logAllRefUpdates", "false")
    tree = Worktree(root, root / ".worktrees/a", tmp_path / "saved", os.environ)
    tree.create(None)
    return tree


def shell(folder, script):
    subprocess.run(["sh", "-ec", script], cwd=folder, check=True, capture_output=True)


def text_in(root, saved):
    text = ""
    for place in saved:
        if place.startswith("refs/"):
            text += git(root, "log", "--patch", "-m", place)
        else:
            with tarfile.open(place) as tar:
                text += "".join(tar.extractfile(file).read().decode("latin-1") for file in tar if file.isfile())
    return text


EDIT = "echo precious > notes.txt"
COMMIT = f"{EDIT}; git commit -qam work"
DETACHED = f"git checkout -q --detach; {COMMIT}; git checkout -q feature/a"
HIDDEN = {
    "assume-unchanged": f"git update-index --assume-unchanged notes.txt; {EDIT}",
    "skip-worktree": f"git update-index --skip-worktree notes.txt; {EDIT}",
    "outside a sparse checkout": "git sparse-checkout set other; mkdir src; echo precious > src/code",
    "venv": "mkdir .venv; echo precious > .venv/patch.py",
    "node_modules": "mkdir -p src/node_modules/x; echo precious > src/node_modules/x/index.js",
    "cache tag": "mkdir build; touch build/CACHEDIR.TAG; echo precious > build/result",
    "detached commit": DETACHED,
    "detached commit, workspace deleted": f'{DETACHED}; rm -r "$PWD"',
    "detached commit, link deleted": f"git checkout -q --detach; {COMMIT}; rm .git notes.txt",
    "staged, link deleted": f"{EDIT}; git add notes.txt; rm .git notes.txt",
    "commit that was reset": f"{COMMIT}; git reset -q --hard main",
    "ref of the worktree": f"{EDIT}; git update-ref refs/worktree/x $(git stash create); git checkout -q .",
    "autostash": f"git commit -q --allow-empty -m x; {EDIT}; git rebase --autostash --exec false main || true",
    "git init in a tracked folder": "cd src; git init -q; echo precious > .git/description",
    "uninitialised submodule": "echo precious > vendor/file",
    "clean filter": "git config filter.strip.clean 'grep -v precious'; echo 'notes.txt filter=strip' > .gitattributes;"
    "echo precious >> notes.txt",
    "broken link": f"{EDIT}; echo nonsense > .git",
    "checkout detached at the branch": f"{COMMIT}; git -C ../.. checkout -q --detach feature/a",
}


@pytest.mark.parametrize("script", HIDDEN.values(), ids=HIDDEN)
def test_work_that_git_status_does_not_show_is_saved(tree, script):
    shell(tree.path, script)
    saved = tree.remove()
    assert "precious" in text_in(tree.root, saved)
    assert not tree.path.exists()
    assert ".worktrees" not in git(tree.root, "worktree", "list")


@pytest.mark.parametrize("flag", ["assume-unchanged", "skip-worktree"])
def test_a_hidden_edit_is_in_the_diff_and_keeps_the_reaper_away(tree, flag):
    shell(tree.path, HIDDEN[flag])
    assert tree.holds_work()
    assert tree.diff().files == tree.merge().uncommitted == ["notes.txt"]


def test_files_left_out_of_a_sparse_checkout_are_not_deletions(tree):
    shell(tree.path, "git sparse-checkout set other")
    assert (tree.holds_work(), tree.diff().files, tree.remove()) == (False, [], [])


def test_an_amended_commit_does_not_keep_a_merged_workspace_for_ever(tree):
    (tree.root / "vendor").mkdir()
    shell(tree.path, f"{COMMIT}; echo better > notes.txt; git commit -qa --amend -m work")
    tree.merge()
    assert not tree.holds_work()


def test_the_archive_is_private_and_holds_only_what_the_ref_does_not(tree):
    shell(tree.path, "echo new > src/new; ln -s new src/link; mkdir build; echo key > build/.env; ln -s .. build/up")
    _, archive = tree.remove()
    with tarfile.open(archive) as tar:
        assert sorted(tar.getnames()) == ["a/build/.env", "a/build/up"]
    assert Path(archive).stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("script", ["rmdir a; echo x > a", "rmdir a; ln -s ../data a", "mkdir -p a/b/c; chmod 500 a/b"])
def test_a_directory_is_archived_and_removed_whatever_it_has_become(tmp_path, script):
    shell(tmp_path, "mkdir data; echo x > data/file")
    directory = Directory(tmp_path / ".worktrees/a", tmp_path / "saved")
    directory.create(None)
    shell(directory.path.parent, script)
    assert len(directory.remove()) == 1
    assert not directory.path.exists()
    assert (tmp_path / "data/file").exists()


def test_the_users_own_ignore_file_among_the_workspaces_keeps_its_lines(tmp_path):
    (tmp_path / ".gitignore").write_text("# mine")
    for name in "ab":
        Directory(tmp_path / name, tmp_path / "saved").create(None)
    assert (tmp_path / ".gitignore").read_text().split("\n") == ["# mine", "*", ""]


def test_a_submodules_commits_and_a_nested_repository_can_be_recovered(tree, tmp_path):
    library = make_repository(tmp_path / "library")
    identity = "-c user.name=a -c user.email=a@example.invalid"
    shell(tree.path, f"git -c protocol.file.allow=always submodule add -q {library} lib; git init -q src")
    shell(tree.path / "lib", f"{EDIT}; git {identity} commit -qam work; git checkout -q HEAD^")
    subprocess.run(["tar", "-xzf", tree.remove()[-1]], cwd=tmp_path, check=True)
    assert "precious" in git(tmp_path, "--git-dir=modules/lib", "--work-tree=.", "log", "--all", "--patch")
    assert git(tmp_path / "a/src", "rev-parse", "--git-dir") == ".git"
