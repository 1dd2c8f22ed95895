"""The interface of a workspace, and helpers for the guarantee that all share: nothing is removed before it is saved."""

import os
import shutil
import stat
import tarfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol

from fracta_platform.errors import ConflictError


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


class Workspace(Protocol):
    @property
    def path(self) -> Path: ...

    @property
    def branch(self) -> str | None: ...

    def check(self, base: str | None) -> None:
        """Raise unless `create` can work without touching anything that is already there."""

    def create(self, base: str | None) -> None:
        """Make the workspace. A failure leaves nothing behind."""

    def access(self) -> GitAccess:
        """Raises if the workspace is gone."""

    def holds_work(self) -> bool:
        """Whether there is anything here that has not been merged."""

    def remove(self) -> list[str]:
        """Save whatever would be lost, then remove the workspace. Returns the refs and archives that hold the work."""

    def diff(self) -> WorkspaceDiff: ...

    def merge(self) -> MergeOutcome: ...


def time_stamp() -> str:
    """Names a saved state. It is valid in a ref and in a file name, and sorts by time."""
    return datetime.now(UTC).strftime("%Y%m%dT%H%M%S.%fZ")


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


def make_parent(path: Path) -> None:
    """Make the folder that holds the workspaces, hidden from git without a change to the user's .gitignore."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with (path.parent / ".gitignore").open("a+b") as file:
        file.seek(0)
        rules = file.read()
        if b"*" not in rules.splitlines():
            file.write(b"\n*\n" if rules else b"*\n")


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


def delete(path: Path, saved: list[str]) -> None:
    """Delete a workspace whose work is in `saved`. Some tools leave read-only folders, such as Go's module cache."""
    try:
        if not is_folder(path):
            path.unlink(missing_ok=True)
            return
        for folder, _, _ in os.walk(path):
            if not os.access(folder, os.W_OK):
                Path(folder).chmod(stat.S_IRWXU)
        shutil.rmtree(path)
    except OSError as error:
        where = f" Its work is saved in {' and '.join(saved)}." if saved else ""
        raise ConflictError(f"Could not remove all of {path}: {error}.{where}") from None


def check_free(path: Path) -> None:
    if os.path.lexists(path):
        raise ConflictError(f"{path} already exists.", code="name_taken", hint="Choose another name, or move it away.")


def check_present(path: Path) -> None:
    if not path.is_dir():
        raise ConflictError(f"The workspace {path} is gone.", code="no_workspace")
