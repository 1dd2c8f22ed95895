"""Lists the data folders. Only names and sizes are read."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from pydantic import BaseModel

from fracta_platform.config.project import Project
from fracta_platform.runner.data_dirs import is_inside
from fracta_platform.runner.sandbox.paths import PrivatePaths
from fracta_platform.runner.sandbox.policy import private_paths

MAX_EXAMINED = 20_000
MAX_ENTRIES = 60


class DataFile(BaseModel):
    path: str
    bytes: int
    files: int | None = None
    """Set where a folder stands for its files."""


def list_files(project: Project, secret_files: Iterable[str]) -> tuple[list[DataFile], str | None]:
    """The files, and a note if some are left out. The fullest folders are summed up until the list is short."""
    found = list(islice(_walk(project, PrivatePaths([*private_paths(project), *secret_files])), MAX_EXAMINED + 1))
    entries = {path: DataFile(path=path, bytes=size) for path, size in found[:MAX_EXAMINED]}
    tops = {os.path.normpath(folder) for folder in project.config.strategy.data_dirs}
    while len(entries) > MAX_ENTRIES and (folder := _folder_to_sum_up(entries, tops)):
        members = [entries.pop(path) for path in list(entries) if path.startswith(f"{folder}/")]
        files, size = sum(each.files or 1 for each in members), sum(each.bytes for each in members)
        entries[folder] = DataFile(path=folder, bytes=size, files=files)
    notes = [f"Only the first {MAX_EXAMINED:,} files are counted."] * (len(found) > MAX_EXAMINED)
    if (left_out := len(entries) - MAX_ENTRIES) > 0:
        notes.append(f"{left_out:,} more files and folders are left out. A path may be a folder or a glob.")
    return [entries[path] for path in sorted(entries)[:MAX_ENTRIES]], " ".join(notes) or None


def _folder_to_sum_up(entries: Iterable[str], tops: set[str]) -> str | None:
    """Of the deepest folders, the one with the most entries."""
    counts: dict[str, int] = {}
    for path in entries:
        for parent in map(str, Path(path).parents):
            if parent in tops:
                break
            counts[parent] = counts.get(parent, 0) + 1
    several = [folder for folder, count in counts.items() if count > 1]
    enough = [folder for folder in several if counts[folder] > len(list(entries)) - MAX_ENTRIES]
    if enough:
        return min(enough, key=lambda folder: (counts[folder], -len(folder)))
    return max(several, key=lambda folder: (counts[folder], len(folder)), default=None)


def _walk(project: Project, private: PrivatePaths) -> Iterator[tuple[str, int]]:
    tops = {os.path.normpath(folder): project.path(folder) for folder in project.config.strategy.data_dirs}
    allowed = [os.path.realpath(top) for top in tops.values()]
    for shown, top in tops.items():
        for parent, folders, names in os.walk(top):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
                with suppress(OSError):
                    if is_inside(path, allowed, private):
                        yield str(shown / path.relative_to(top)), path.stat().st_size
