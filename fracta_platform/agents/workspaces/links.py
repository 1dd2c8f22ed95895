"""Keeping a worktree linked to its own project's repository after the project is moved or copied.

A worktree and its entry in the repository name each other by absolute path. `git worktree repair` is of no use here:
run in a copy, it rewrites the links of the original.
"""

import os
from pathlib import Path

from fracta_platform.agents.workspaces.git import Git
from fracta_platform.errors import ConflictError
from fracta_platform.util.files import write_private

_PREFIX = "gitdir: "


def relink(project: Git, worktree: Path) -> None:
    """Point the worktree and the project's repository at each other. Raises if that would unlink another project's."""
    link = worktree / ".git"
    entry = _target(link)
    if entry is None or _target(entry / "gitdir") == link.resolve():
        return
    own_entry = project.location("--git-common-dir").resolve() / "worktrees" / entry.name
    previous = _target(own_entry / "gitdir")
    if previous is None or previous.parts[-3:] != link.parts[-3:]:
        if _target(entry / "gitdir") is not None:
            raise _shared(worktree, entry)
        return
    if previous != link.resolve() and _target(previous) == own_entry:
        raise _shared(worktree, previous.parent)
    write_private(own_entry / "gitdir", f"{link}\n")
    write_private(link, f"{_PREFIX}{own_entry}\n")


def check_own_checkout(project: Git) -> None:
    """A checkout that is itself a worktree or a submodule shares its branch and index with any copy of it."""
    root = project.directory
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    if (entry := _target(top / ".git")) is None:
        return
    link = _target(entry / "gitdir")
    owner = link.parent if link else Path(project("rev-parse", "--show-toplevel"))
    if owner.exists() and not owner.samefile(top):
        raise _shared(top, owner)


def _target(file: Path) -> Path | None:
    if not file.is_file():
        return None
    return (file.parent / os.fsdecode(file.read_bytes()).removeprefix(_PREFIX).rstrip("\n")).resolve()


def _shared(copy: Path, original: Path) -> ConflictError:
    return ConflictError(
        f"{copy} is a copy, and git still ties it to {original}, so it is left alone.",
        hint="Work in the original project, or copy the whole repository.",
    )
