"""Reads a checkout's files as they are on disk, even where flags in git's index hide changes."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from fracta_platform.agents.workspaces.git import Git

# Each of these lets git skip a file without reading it, or refuse to add one.
_SETTINGS_OFF = ("fsmonitor", "ignoreStat", "safecrlf", "sparseCheckout", "splitIndex", "untrackedCache")


@dataclass(frozen=True)
class IndexEntry:
    path: str
    mode: str
    object_id: str
    stage: str  # "0", unless the file has a conflict
    tag: str  # from `ls-files -v`: S for skip-worktree, and lower case for assume-unchanged

    @property
    def skipped(self) -> bool:
        return self.tag.upper() == "S"

    @property
    def unchecked(self) -> bool:
        return self.skipped or self.tag.islower()


def read_index(git: Git) -> list[IndexEntry]:
    entries = []
    for line in git.paths("ls-files", "--stage", "-v"):
        details, path = line.split("\t", 1)
        tag, mode, object_id, stage = details.split()
        entries.append(IndexEntry(path, mode, object_id, stage, tag))
    return entries


@contextmanager
def fresh_index(git: Git, entries: list[IndexEntry]) -> Iterator[Git]:
    """Git with a temporary index that has no flags and no cached file times, so that it reads every file."""
    with tempfile.TemporaryDirectory() as scratch:
        fresh = git.using({"GIT_INDEX_FILE": f"{scratch}/index"})
        fresh = fresh.configured(*(f"core.{name}=false" for name in _SETTINGS_OFF))
        lines = "".join(f"{entry.mode} {entry.object_id} {entry.stage}\t{entry.path}\0" for entry in entries)
        fresh("update-index", "-z", "--index-info", stdin=lines)
        # What a sparse checkout leaves out was not deleted.
        absent = [entry.path for entry in entries if entry.skipped and not os.path.lexists(git.directory / entry.path)]
        if absent:
            fresh("update-index", "-z", "--skip-worktree", "--stdin", stdin="\0".join(absent) + "\0")
        yield fresh


def changed_files(git: Git, *options: str) -> list[str]:
    return [line[3:] for line in git.paths("status", "--no-renames", *options)]
