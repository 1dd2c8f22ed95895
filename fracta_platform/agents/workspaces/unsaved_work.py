"""Finding what would be lost with a worktree: files that a commit does not hold, and commits that only it refers to."""

import hashlib
import os
import re
import stat
from pathlib import Path

from fracta_platform.agents.workspaces.base import files_under
from fracta_platform.agents.workspaces.git import Git

_OBJECT_ID = re.compile(rb"\b(?:[0-9a-f]{64}|[0-9a-f]{40})\b")
# Beside its reflog and refs, these files of a worktree's git directory can be all that refers to a commit.
_COMMIT_FILES = (
    "HEAD",
    "ORIG_HEAD",
    "MERGE_HEAD",
    "MERGE_AUTOSTASH",
    "rebase-merge/autostash",
    "rebase-apply/autostash",
)


def files_not_in(git: Git, tree: str) -> list[str]:
    """Every file in git's directory that the tree does not hold byte for byte, whatever git's reason was."""
    blobs = {}
    for line in git.paths("ls-tree", "-r", tree):
        details, name = line.split("\t", 1)
        mode, _, object_id = details.split()
        blobs[name] = (mode, object_id)
    missing = []
    for path in _contents(git.directory):
        name = path.relative_to(git.directory).as_posix()
        if name != ".git" and not (name in blobs and _is_blob(path, *blobs[name])):
            missing.append(name)
    return missing


def unreachable_commits(git: Git, git_dir: Path | None, branch: str, kept: list[str]) -> list[str]:
    """The tips of all history that the worktree or its branch has been at, and that `kept` does not reach."""
    files = [git.location("--git-common-dir") / "logs/refs/heads" / branch]
    if git_dir:
        files += [git_dir / name for name in (*_COMMIT_FILES, "logs/HEAD")]
        files += (git_dir / "refs").rglob("*")
    mentioned = {found.decode() for file in files if file.is_file() for found in _OBJECT_ID.findall(file.read_bytes())}
    kinds = git("cat-file", "--batch-check=%(objecttype) %(objectname)", stdin="\n".join(sorted(mentioned)))
    commits = [line.removeprefix("commit ") for line in kinds.splitlines() if line.startswith("commit ")]
    if not commits:
        return []
    listed = git("rev-list", "--parents", "--stdin", "--not", *kept, "--", stdin="\n".join(commits))
    history = [line.split() for line in listed.splitlines()]
    parents = {parent for line in history for parent in line[1:]}
    return [line[0] for line in history if line[0] not in parents]


def _contents(folder: Path) -> list[Path]:
    """Its files, but a nested `.git` as one item: git does not open a repository without its empty folders."""
    items = []
    for file in files_under(folder):
        parts = file.relative_to(folder).parts
        items.append(folder.joinpath(*parts[: parts.index(".git") + 1]) if ".git" in parts else file)
    return list(dict.fromkeys(items))


def _is_blob(path: Path, mode: str, object_id: str) -> bool:
    status = path.lstat()
    digest = hashlib.new("sha1" if len(object_id) == 40 else "sha256", usedforsecurity=False)
    digest.update(b"blob %d\0" % status.st_size)
    if stat.S_ISLNK(status.st_mode) and mode == "120000":
        digest.update(os.fsencode(os.readlink(path)))  # noqa: PTH115 - a Path would tidy the text
    elif stat.S_ISREG(status.st_mode) and mode == ("100755" if status.st_mode & stat.S_IXUSR else "100644"):
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    else:
        return False
    return digest.hexdigest() == object_id
