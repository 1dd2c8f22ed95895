"""Files that a command is told to write."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from glob import iglob
from pathlib import Path
from tempfile import TemporaryDirectory

from fracta_strategies.errors import UsageError


def check_output(path: Path, inputs: Iterable[object]) -> None:
    """Before any work is done. `inputs` are files, folders and globs, none of which may be overwritten."""
    if path.is_dir():
        raise UsageError(f"Cannot write {path}: it is a folder.")
    if not path.parent.is_dir():
        raise UsageError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path.exists() and not path.is_file():
        raise UsageError(f"Cannot write {path}: it is not a regular file.")
    if not os.access(path.parent, os.W_OK):
        raise UsageError(f"Cannot write {path}: {path.parent} is read-only.")
    target = path.resolve()
    for given in (Path(each).expanduser() for each in inputs if isinstance(each, str | os.PathLike) and path.exists()):
        places = [given] if given.exists() else map(Path, iglob(str(given), recursive=True))  # noqa: PTH207
        if any(target.is_relative_to(place.resolve()) for place in places):
            raise UsageError(f"{path} is among the inputs, and would be overwritten.", hint="Choose another name.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a path to write, which replaces `path` if nothing is raised."""
    target = path.resolve()
    with TemporaryDirectory(prefix=".fracta-", dir=target.parent) as folder:
        yield Path(folder, "draft")
        if target.exists():
            Path(folder, "draft").chmod(target.stat().st_mode & 0o777)
        Path(folder, "draft").replace(target)
