"""A plain directory as a workspace, for projects outside git. What it holds is archived before it is removed."""

import os
from dataclasses import dataclass
from pathlib import Path

from fracta_platform.agents.workspaces.base import Workspace, archive, is_folder
from fracta_platform.errors import BadRequestError


@dataclass(frozen=True)
class Directory(Workspace):
    path: Path
    archives: Path

    def check(self, base: str | None) -> None:
        if base is not None:
            raise BadRequestError(f"The base {base!r} cannot be used: the workspace is a plain directory, outside git.")
        super().check(base)

    def create(self, base: str | None) -> None:
        self._make_parent()
        self.path.mkdir()

    def holds_work(self) -> bool:
        return any(self.path.iterdir()) if is_folder(self.path) else os.path.lexists(self.path)

    def remove(self) -> list[str]:
        saved = [str(archive({self.path.name: self.path}, self.archives))] if self.holds_work() else []
        self._delete(saved)
        return saved
