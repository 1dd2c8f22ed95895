"""What all workspaces share, including one guarantee: nothing is removed before it is saved."""

import os
import shutil
import stat
import tarfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from fracta_platform.errors import ConflictError
from fracta_platform.util.times import time_stamp

Announce = Callable[[Collection[Path]], None]
"""Told which files a merge will change, before it changes any. It raises to refuse the merge."""


@dataclass(frozen=True)
class MergeOutcome:
    into: str
    commit: str | None  # None when the branch held nothing new
    files: list[str]
    uncommitted: list[str]  # changed in the workspace, and so not part of the merge


@dataclass(frozen=True)
class WorkspaceDiff:
    files: list[str]
    patch: str


@dataclass(frozen=True)
class GitAccess:
    """What an agent needs, beyond its own folder, to commit."""

    writable: list[Path] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)


class Workspace(ABC):
    path: Path

    @property
    def branch(self) -> str | None:
        return None

    def check(self, base: str | None) -> None:
        """Raise unless `create` can work without touching anything that is already there."""
        if os.path.lexists(self.path):
            hint = "Choose another name, or move it away."
            raise ConflictError(f"{self.path} already exists.", code="name_taken", hint=hint)

    @abstractmethod
    def create(self, base: str | None) -> None:
        """Make the workspace. A failure leaves nothing behind."""

    def access(self) -> GitAccess:
        self._check_present()
        return GitAccess()

    @abstractmethod
    def holds_work(self) -> bool:
        """Whether there is anything here that has not been merged."""

    @abstractmethod
    def remove(self) -> list[str]:
        """Save whatever would be lost, then remove the workspace. Returns the refs and archives that hold the work."""

    def diff(self) -> WorkspaceDiff:
        raise self._without_git("compare")

    def merge(self, announce: Announce | None = None) -> MergeOutcome:
        raise self._without_git("merge")

    def _without_git(self, verb: str) -> ConflictError:
        message = f"There is no branch to {verb}: this workspace is a plain directory, not a git worktree."
        return ConflictError(message, code="no_branch", hint=f"Copy what you need from {self.path}.")

    def _check_present(self) -> None:
        if not self.path.is_dir():
            raise ConflictError(f"The workspace {self.path} is gone.", code="no_workspace")

    def _make_parent(self) -> None:
        """Make the folder that holds the workspaces, hidden from git without a change to the user's .gitignore."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with (self.path.parent / ".gitignore").open("a+b") as file:
            file.seek(0)
            rules = file.read()
            if b"*" not in rules.splitlines():
                file.write(b"\n*\n" if rules else b"*\n")

    def _delete(self, saved: list[str]) -> None:
        """`saved` holds its work. Some tools leave read-only folders, such as Go's module cache."""
        try:
            if not is_folder(self.path):
                self.path.unlink(missing_ok=True)
                return
            for folder, _, _ in os.walk(self.path):
                if not os.access(folder, os.W_OK):
                    Path(folder).chmod(stat.S_IRWXU)
            shutil.rmtree(self.path)
        except OSError as error:
            where = f" Its work is saved in {' and '.join(saved)}." if saved else ""
            raise ConflictError(f"Could not remove all of {self.path}: {error}.{where}") from None


def archive(members: Mapping[str, Path], folder: Path) -> Path:
    """Write files and folders to a new archive in `folder`, each under its key. Links are kept as links."""
    target = folder / f"{time_stamp()}.tar.gz"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Ignored files are where people keep their secrets.
        with open(target, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            with tarfile.open(fileobj=file, mode="w:gz", compresslevel=1) as tar:
                for name, path in members.items():
                    tar.add(path, arcname=name)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        if target.exists():
            target.unlink()
        raise ConflictError(
            f"Could not save the work in {folder}, so nothing was removed: {error}", code="save_failed"
        ) from None
    return target


def is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def files_under(folder: Path) -> Iterator[Path]:
    """Everything but folders. No link is followed, and a folder that cannot be read is an error."""
    pending = [folder]
    while pending:
        for path in sorted(pending.pop().iterdir()):
            if is_folder(path):
                pending.append(path)
            else:
                yield path
