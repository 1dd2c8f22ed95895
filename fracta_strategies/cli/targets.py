"""What `validate`, `test` and `catalogue` work on: the user's own strategies and log types, or the ones named."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import typer

from fracta_strategies.definition.discovery import LIBRARY, Roots, find_strategy, strategy_directories
from fracta_strategies.definition.files import CODE, CONTRACT
from fracta_strategies.definition.log_type_files import LOG_TYPES, SHIPPED, log_type_paths
from fracta_strategies.errors import DefinitionError, Problem, UsageError
from fracta_strategies.testing.cases import FOLDER, case_files, is_case_file
from fracta_strategies.util.terminal import warn
from fracta_strategies.util.text import clip, listing

PathsArgument = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[PATH]...",
        help="Strategies by directory or name, folders of them, files in them, or log types. By default, all your own.",
    ),
]


@dataclass
class Targets:
    cases: dict[Path, list[Path]] = field(default_factory=dict)
    """The case files, by strategy directory."""
    log_types: dict[Path, Path | None] = field(default_factory=dict)
    """Each log type's file, and its file of cases."""
    problems: list[Problem] = field(default_factory=list)

    def add(self, directory: Path, cases: Sequence[Path] | None = None) -> None:
        more = case_files(directory) if cases is None else cases
        self.cases[directory] = sorted({*self.cases.get(directory, ()), *more})

    def add_log_types(self, path: Path) -> bool:
        """From a log type's file or its cases, their folders, or a folder of strategies. Whether it had any."""
        folder = next((each for each in (path, *path.parents[:2]) if each.absolute().name == LOG_TYPES), None)
        paths = log_type_paths(folder or path / LOG_TYPES)
        cases = case_files(folder or path / LOG_TYPES)
        if path.is_file():
            paths, cases = ([each for each in found if each.stem == path.stem] for found in (paths, cases))
        shipped = {each.stem: each for each in log_type_paths(SHIPPED)}  # A project may add cases to one of them.
        own = {each.stem: each for each in paths}
        self.log_types.update({each: None for each in paths if each not in self.log_types})
        for each in cases:
            if log_type := own.get(each.stem) or shipped.get(each.stem):
                self.log_types[log_type] = each
            else:
                raise UsageError(
                    f"{each} has cases for {each.stem}, but no log type is so named.", code="unknown_log_type"
                )
        return bool(paths or cases)


def own_roots(roots: Roots) -> Roots:
    """The roots without the shipped library, unless there is nothing else to check or document."""
    if not roots.library or roots.folders[0].is_dir():
        return Roots(roots.folders)
    if _is_strategy(Path()):
        return Roots((Path(),))
    warn("There is no ./strategies, so this is about the shipped library. --strategies DIR names another folder.")
    return Roots((LIBRARY,))


def targets(paths: Sequence[str] | None, roots: Roots) -> Targets:
    """Finding none is an error, so that a check of the wrong folder cannot pass."""
    found = Targets()
    for text in paths or map(str, own_roots(roots).folders):
        path = Path(text).expanduser()
        if not os.path.lexists(path):
            found.add(_find_by_name(text, roots))
        elif strategy := _enclosing_strategy(path):
            found.add(strategy, [path] if path.is_file() and is_case_file(path.absolute()) else None)
        else:
            directories = list(strategy_directories(path, found.problems, set()))
            for directory in directories:
                found.add(directory)
            if found.add_log_types(path) or directories:
                continue
            reasons = f" {listing(map(str, found.problems), 3)}." if found.problems else ""
            raise UsageError(
                f"There is no strategy at {clip(text, 300)}: one is a directory with {CONTRACT} and {CODE}, "
                f"and its cases are in its {FOLDER}/.{reasons}"
            )
    return found


def _find_by_name(text: str, roots: Roots) -> Path:
    if Path(text).name != text:
        raise UsageError(f"No such file or folder: {clip(text, 300)}.")
    try:
        return find_strategy(text, roots).directory
    except DefinitionError as error:
        return Path(error.problems[0].path).parent


def _is_strategy(directory: Path) -> bool:
    return all(os.path.lexists(directory / name) for name in (CONTRACT, CODE))


def _enclosing_strategy(path: Path) -> Path | None:
    """The strategy that `path` is, or is inside."""
    return next((place for place in (path, *path.parents, *path.resolve().parents) if _is_strategy(place)), None)
