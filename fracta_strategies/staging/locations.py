"""The files that a location names: one file, a folder or a glob."""

import glob
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from fracta_strategies.staging.parsing.file_names import is_data
from fracta_strategies.staging.parsing.unpacking import LeftOut
from fracta_strategies.staging.reader import ReadError


def expand_location(location: str, left_out: LeftOut | None = None, *, follow_links: bool = False) -> list[Path]:
    """In order of name, and each once. An existing file is never treated as a pattern.

    `left_out` is told of what a folder holds besides data, and of a folder that cannot be listed. With it, a link that
    leads out of a folder needs `follow_links`: in files copied from another machine, it would lead into this one's.
    """
    location = os.path.expanduser(location)  # noqa: PTH111  Path's raises for a file such as ~notes.csv
    if not location or "\0" in location or "://" in location:
        raise ReadError(f"{location!r} is not a local file, folder or glob.", code="file_not_found")
    matches = [location] if os.path.lexists(location) else sorted(glob.glob(location, recursive=True))  # noqa: PTH207
    if not matches:
        pattern = any(mark in location for mark in "*?[")
        message = f"no file matches {location}." if pattern else f"there is no file or folder {location}."
        raise ReadError(message, code="file_not_found")
    files: dict[tuple[str, str], Path] = {}
    real_folder = cache(os.path.realpath)  # A folder may hold thousands of files.
    for match in map(Path, matches):
        for path in _within(match, left_out, follow_links) if match.is_dir() else [match]:
            is_link = os.path.islink(path)  # noqa: PTH114  Path's may raise
            folder, name = os.path.split(os.path.realpath(path) if is_link else path)
            files.setdefault((real_folder(folder), name), path)
    if not files and not left_out:
        raise ReadError(f"{location} holds no data file.", code="file_not_found")
    return list(files.values())


def _within(folder: Path, left_out: LeftOut | None, follow_links: bool) -> Iterator[Path]:
    """All but hidden files, markers such as `_SUCCESS`, and documentation."""

    def refuse(error: OSError) -> None:
        failure = ReadError(f"cannot list {error.filename}: {error.strerror}.")
        if not left_out:
            raise failure
        left_out(str(error.filename), failure)

    def is_wanted(parent: str, name: str, is_folder: bool = False) -> bool:
        if not left_out:
            return is_data(name, is_folder)
        is_reachable = follow_links or Path(os.path.realpath(Path(parent, name))).is_relative_to(root)
        if is_data(name, is_folder) and is_reachable:
            return True
        left_out(str(Path(parent, name)), None)
        return False

    seen, root = set(), os.path.realpath(folder)
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        seen.add(os.path.realpath(parent))
        folders[:] = [
            name
            for name in sorted(folders)
            if is_wanted(parent, name, is_folder=True) and os.path.realpath(Path(parent, name)) not in seen
        ]
        yield from (Path(parent, name) for name in sorted(names) if is_wanted(parent, name))
