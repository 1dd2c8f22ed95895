"""Finding strategies. Each call rereads the disk and runs no strategy code. A broken strategy hides no other."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from fracta_strategies.definition.files import CODE, CONTRACT, Definition, read_definition
from fracta_strategies.definition.links import own_file
from fracta_strategies.definition.yaml_file import parse_yaml, read_bounded, unreadable
from fracta_strategies.errors import DefinitionError, Hint, Problem, UsageError
from fracta_strategies.util.text import clip, listing, nearest

Folders = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_PACKAGE = Path(__file__).parent.parent
LIBRARY = _PACKAGE / "library" if (_PACKAGE / "library").is_dir() else _PACKAGE.parent / "strategies"
"""Inside the package in a wheel, and beside it in a checkout."""


class Roots(NamedTuple):
    """Where to look. A strategy in `folders` shadows a library strategy of the same name."""

    folders: tuple[Path, ...] = ()
    library: bool = False

    @classmethod
    def chosen(cls, folders: Folders | None = None) -> "Roots":
        """The first of: the given folders, those in FRACTA_STRATEGIES, or ./strategies plus the library."""
        given = [folders] if isinstance(folders, str | os.PathLike) else list(folders or ())
        named = given or [part for part in os.environ.get("FRACTA_STRATEGIES", "").split(os.pathsep) if part]
        paths = tuple(Path(folder).expanduser() for folder in named)
        if missing := [str(path) for path in paths if not os.path.isdir(path)]:  # noqa: PTH112 - never raises
            hint = Hint(cli="Check --strategies.", python="Check strategies=.") if given else "Check FRACTA_STRATEGIES."
            raise UsageError(f"There is no such folder: {listing(missing)}.", code="folder_not_found", hint=hint)
        return cls(paths) if paths else cls((Path("strategies"),), library=True)

    def beside(self, directory: Path) -> "Roots":
        """These roots plus the siblings of a strategy given by its directory, so that it can call them."""
        directory = directory.resolve()
        tree = next((parent for parent in directory.parents if parent.name == "strategies"), None)
        near = [tree] if tree else sorted(path.parent for path in directory.parent.glob(f"[!._]*/{CONTRACT}"))
        return self if directory.is_relative_to(LIBRARY) else self._replace(folders=(*self.folders, *near))


@dataclass
class StrategyIndex:
    """The strategies under some roots, sorted by name, and the problems found there."""

    strategies: list[Definition] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    _broken: dict[str, list[Problem]] = field(default_factory=dict, repr=False)

    def __iter__(self) -> Iterator[Definition]:
        return iter(self.strategies)

    def __len__(self) -> int:
        return len(self.strategies)

    def find(self, name: str) -> Definition:
        matches = [definition for definition in self.strategies if definition.name == name]
        if len(matches) > 1:
            places = listing(str(definition.directory) for definition in matches)
            message = f"{len(matches)} strategies are named {name!r}: {places}."
            raise UsageError(message, code="ambiguous_strategy", hint="Rename all but one.")
        if matches:
            return matches[0]
        if name in self._broken:
            raise DefinitionError(self._broken[name])
        names = [definition.name for definition in self.strategies]
        known = nearest(name, names) or f" There are: {listing(names)}."
        unread = [str(problems[0]) for problems in self._broken.values()][:3]
        hint = "\n".join([known.strip(), *dict.fromkeys(unread)])
        raise UsageError(f"No strategy is named {clip(name, 140)!r}.", code="unknown_strategy", hint=hint)


def discover(strategies: Folders | None = None) -> StrategyIndex:
    """The strategies under the given folders. The default is FRACTA_STRATEGIES, or ./strategies plus the library."""
    return scan(Roots.chosen(strategies))


def scan(roots: Roots, *, mentioning: str = "") -> StrategyIndex:
    """With `mentioning`, contracts that do not contain that name are skipped without being parsed."""
    found = StrategyIndex()
    seen: set[tuple[int, int]] = set()
    for folder in roots.folders:
        _scan_root(found, folder, seen, mentioning, shipped=False)
    if roots.library:
        _scan_root(found, LIBRARY, seen, mentioning, shipped=True)
    found.strategies.sort(key=lambda definition: definition.name)
    for first, second in zip(found.strategies, found.strategies[1:], strict=False):
        if first.name == second.name:
            message = f"the name {first.name!r} is also used by {first.directory}. Rename one"
            found.problems.append(Problem(second.directory / CONTRACT, None, message))
    return found


def find_strategy(name: str, roots: Roots) -> Definition:
    with suppress(UsageError):
        return scan(roots, mentioning=name).find(name)
    return scan(roots).find(name)


def locate(strategy: str | os.PathLike[str], roots: Roots) -> Definition:
    """A strategy by its directory or by its name."""
    text = os.fspath(strategy)
    path = Path(text).expanduser()
    directory = path.parent if path.name in (CONTRACT, CODE) else path
    missing = [name for name in (CONTRACT, CODE) if not os.path.lexists(directory / name)]
    if not missing:
        return read_definition(directory)
    if isinstance(strategy, os.PathLike) or path.name != text or len(missing) == 1:
        message = f"{clip(text, 300)} is not a strategy's directory: it has no {' and no '.join(missing)}."
        raise UsageError(message, code="unknown_strategy")
    return find_strategy(text, roots)


def strategy_directories(root: Path, problems: list[Problem], seen: set[tuple[int, int]]) -> Iterator[Path]:
    """Sorted by path. Links are followed, and `seen` ensures that each folder is visited once."""

    def report(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            problems.append(unreadable(error.filename, error))

    for folder, children, files in os.walk(root, onerror=report, followlinks=True):
        path = Path(folder)
        missing = [name for name in (CONTRACT, CODE) if name not in files]
        children[:] = sorted(name for name in children if name[0] not in "._") if missing else []
        if not _first_visit(path, seen):
            children.clear()
        elif not missing:
            yield path
        elif len(missing) == 1:
            problems.append(Problem(path, None, f"is skipped, because it has no {missing[0]}", "warning"))


def _first_visit(folder: Path, seen: set[tuple[int, int]]) -> bool:
    try:
        status = folder.stat()
    except OSError:
        return False
    before = len(seen)
    seen.add((status.st_dev, status.st_ino))
    return len(seen) > before


def _scan_root(found: StrategyIndex, root: Path, seen: set[tuple[int, int]], mentioning: str, *, shipped: bool) -> None:
    shadowing = {definition.name for definition in found.strategies} | found._broken.keys() if shipped else set()
    for directory in strategy_directories(root, found.problems, seen):
        try:
            if mentioning and not _mentions(directory, mentioning):
                continue
            relative = "/".join(directory.parts[len(root.parts) :]) or "."
            definition = read_definition(directory, relative, shipped=shipped)
        except DefinitionError as error:
            found.problems += error.problems
            found._broken.update(dict.fromkeys(_guess_names(directory), error.problems))
            continue
        if definition.name not in shadowing:
            found.strategies.append(definition)
            found.problems += definition.warnings


def _mentions(directory: Path, name: str) -> bool:
    path = own_file(directory, CONTRACT)
    content = read_bounded(path).replace(b"\0", b"")  # ASCII in UTF-16 is ASCII between zeros
    return not name.isascii() or name.encode() in content or name.replace("-", "_") == directory.name.replace("-", "_")


def _guess_names(directory: Path) -> set[str]:
    """A broken strategy's name, so that running it shows its errors instead of running the library's strategy."""
    with suppress(DefinitionError):
        content = read_bounded(own_file(directory, CONTRACT))
        with suppress(DefinitionError, TypeError, KeyError):
            return {str(parse_yaml(content, CONTRACT).data["name"])}
        for line in content.decode(errors="replace").splitlines():
            if line.startswith("name:"):
                return {line.removeprefix("name:").partition("#")[0].strip(" \t'\"")}
    return {directory.name, directory.name.replace("_", "-")}
