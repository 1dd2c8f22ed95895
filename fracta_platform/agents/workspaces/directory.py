"""A plain directory as a workspace, for projects outside git. What it holds is archived before it is removed."""

import os
from dataclasses import dataclass
from pathlib import Path

from fracta_platform.agents.workspaces.base import (
    GitAccess,
    MergeOutcome,
    WorkspaceDiff,
    archive,
    check_free,
    check_present,
    delete,
    is_folder,
    make_parent,
)
from fracta_platform.errors import BadRequestError, ConflictError


@dataclass(frozen=True)
class Directory:
    path: Path
    archives: Path
    branch: None = None

    def check(self, base: str | None) -> None:
        if base is not None:
            raise BadRequestError(f"The base {base!r} cannot be used: the workspace is a plain directory, outside git.")
        check_free(self.path)

    def create(self, base: str | None) -> None:
        make_parent(self.path)
        self.path.mkdir()

    def access(self) -> GitAccess:
        check_present(self.path)
        return GitAccess()

    def holds_work(self) -> bool:
        return any(self.path.iterdir()) if is_folder(self.path) else os.path.lexists(self.path)

    def remove(self) -> list[str]:
        saved = [str(archive({self.path.name: self.path}, self.archives))] if self.holds_work() else []
        delete(self.path, saved)
        return saved

    def diff(self) -> WorkspaceDiff:
        raise self._without_git("compare")

    def merge(self) -> MergeOutcome:
        raise self._without_git("merge")

    def _without_git(self, verb: str) -> ConflictError:
        return ConflictError(
            f"There is no branch to {verb}: this workspace is a plain directory, not a git worktree.",
            code="no_branch",
            hint=f"Copy what you need from {self.path}.",
        )
