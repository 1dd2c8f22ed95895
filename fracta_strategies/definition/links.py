"""No link is followed out of a strategy's folder. Otherwise a shared strategy could expose any of its user's files.

A link may lead to another place inside the folder, and the folder itself may be reached through one.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from fracta_strategies.errors import DefinitionError, Problem

LINKS_OUTSIDE = "links outside the strategy's folder"


def leads_outside(directory: Path, path: Path) -> bool:
    """Whether `path`, which is written as a path under `directory`, is really somewhere else."""
    if path.parent == directory and not os.path.islink(path):  # noqa: PTH114 - never raises
        return False
    return not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(directory))


def inside(directory: Path, path: Path) -> Path:
    """Return `path`, or raise if it leads outside `directory`."""
    if leads_outside(directory, path):
        raise DefinitionError([_problem(path)])
    return path


def own_file(directory: Path, name: str) -> str:
    """As `inside(directory, directory / name)`, but text: pathlib would take a third of a long listing's time."""
    path = os.path.join(directory, name).removeprefix("./")  # noqa: PTH118
    if os.path.islink(path):  # noqa: PTH114
        inside(directory, Path(path))
    return path


def outside_links(directory: Path, under: str = "") -> Iterator[Problem]:
    """A problem for each link that leads outside, in `directory` or only in `under`. Hidden folders are skipped."""
    if under and leads_outside(directory, directory / under):
        yield _problem(directory / under)
        return
    for folder, children, files in os.walk(directory / under):
        children[:] = [name for name in children if not name.startswith(".")]
        paths = (Path(folder, name) for name in sorted([*children, *files]))
        yield from (_problem(path) for path in paths if path.is_symlink() and leads_outside(directory, path))


def _problem(path: Path) -> Problem:
    return Problem(path, None, f"{LINKS_OUTSIDE}, and is not read. Replace it with a copy")
