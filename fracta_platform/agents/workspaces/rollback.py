"""Restores a checkout after a merge that failed.

`git merge --abort` is not enough: it writes files anew, which a full disk does not allow, and leaves those that git
had only begun. So copies are made beforehand, and renamed back.
"""

import filecmp
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path, PurePosixPath

from fracta_platform.agents.workspaces.base import is_folder
from fracta_platform.agents.workspaces.git import Git, GitKilledError
from fracta_platform.errors import ConflictError


class Snapshot:
    """The index and the given paths of a checkout, as they are now."""

    def __init__(self, checkout: Git, paths: set[str]) -> None:
        self._checkout, self._root = checkout, checkout.directory
        self._git_dir = checkout.location("--git-dir")
        self._files = {path for path in paths if is_file_in(self._root, path)}
        self._others = paths - self._files
        folders = {str(folder) for path in paths for folder in (PurePosixPath(path), *PurePosixPath(path).parents)}
        self._folder_modes = {
            folder: (self._root / folder).stat().st_mode
            for folder in folders
            if is_folder(self._root / folder) and not file_above(self._root, folder)
        }
        self._new_folders = folders - self._folder_modes.keys()
        self._copies = Path(tempfile.mkdtemp(prefix="fracta-merge-", dir=self._git_dir))
        try:
            if (self._git_dir / "index").exists():
                shutil.copy2(self._git_dir / "index", self._copies)
            for path in self._files:
                copy = self._copies / "files" / path
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(self._root / path, copy, follow_symlinks=False)
        except OSError:
            self.discard()
            raise

    def restore(self, failure: ConflictError) -> None:
        lock = self._git_dir / "index.lock"
        if isinstance(failure, GitKilledError):
            lock.unlink(missing_ok=True)
        try:
            self._checkout("merge", "--abort")  # where it works, it also undoes what was not foreseen
        except GitKilledError:
            lock.unlink(missing_ok=True)
        except ConflictError:
            pass
        try:
            self._remove_what_is_new()
            for folder, mode in sorted(self._folder_modes.items()):
                if not (self._root / folder).exists():
                    (self._root / folder).mkdir(mode, parents=True)
            for path in self._files:
                _restore_file(self._copies / "files" / path, self._root / path)
            # A lock means that another git process is running, and that the merge could not change the index.
            if (self._copies / "index").exists() and not lock.exists():
                _restore_file(self._copies / "index", self._git_dir / "index")
        except OSError as error:
            raise ConflictError(
                f"The merge failed, and could not be undone: {error}. The earlier files are in {self._copies}."
            ) from None
        self._checkout.try_run("merge", "--quit")
        self.discard()

    def discard(self) -> None:
        shutil.rmtree(self._copies, ignore_errors=True)

    def _remove_what_is_new(self) -> None:
        for path in self._others:
            if is_file_in(self._root, path):
                (self._root / path).unlink()
        for folder in sorted(self._new_folders, reverse=True):
            if not file_above(self._root, folder):
                with suppress(OSError):  # it was never made, or someone else has put a file in it
                    (self._root / folder).rmdir()


def file_above(root: Path, path: str) -> str | None:
    """The file or link that stands where `path` needs a folder."""
    for parent in reversed(PurePosixPath(path).parents[:-1]):
        if not is_folder(root / parent):
            return str(parent) if os.path.lexists(root / parent) else None
    return None


def is_file_in(root: Path, path: str) -> bool:
    """Whether a file or a link is there, reached without following a link."""
    return not file_above(root, path) and os.path.lexists(root / path) and not is_folder(root / path)


def _restore_file(copy: Path, path: Path) -> None:
    plain_files = all(file.is_file() and not file.is_symlink() for file in (copy, path))
    if plain_files and copy.stat().st_mode == path.stat().st_mode and filecmp.cmp(copy, path, shallow=False):
        return
    path.unlink(missing_ok=True)
    shutil.move(copy, path)
