"""Finding log types. A run reads every file, but parses only those whose signature its source has."""

import hashlib
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import yaml

from fracta_strategies.definition.discovery import LIBRARY, Roots
from fracta_strategies.definition.event_kinds import event_kind
from fracta_strategies.definition.files import log_types_hash
from fracta_strategies.definition.yaml_file import YamlDocument, parse_yaml, read_bounded, unreadable
from fracta_strategies.definition.yaml_tree import LOADER
from fracta_strategies.errors import DefinitionError, Problem, UsageError
from fracta_strategies.util.text import clip, listing, nearest

if TYPE_CHECKING:
    from fracta_strategies.definition.log_types import LogType

LOG_TYPES = "_log_types"
SHIPPED = LIBRARY / LOG_TYPES
NO_LOG_TYPE = "none"
"""As a binding's `log_type`, it turns log types off."""

_MAX_SIGNATURE_BYTES = 800  # Too few to nest so deeply that the YAML loader would fail.
_SIGNATURE = re.compile(rb"^signature:(?=\s).*(?:\n(?:[ #\]-].*|\r?))*", re.MULTILINE)


@dataclass(frozen=True)
class LogTypeFile:
    path: Path
    content: bytes

    @cached_property
    def name(self) -> str:
        return self.path.stem

    @property
    def shipped(self) -> bool:
        return self.path.parent == SHIPPED

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @cached_property
    def signature(self) -> list[list[str]]:
        """Parsed apart from the rest of the file where that is possible, which is many times quicker."""
        with suppress(yaml.YAMLError):
            found = _SIGNATURE.search(self.content)
            is_small = found and len(found[0]) <= _MAX_SIGNATURE_BYTES
            listed = yaml.load(found[0], LOADER)["signature"] if found and is_small else None
            if listed and isinstance(listed, list):
                alternatives = [each if isinstance(each, list) else [each] for each in listed]
                if all(isinstance(name, str) for names in alternatives for name in names):
                    return alternatives
        return self.log_type.signature

    @cached_property
    def document(self) -> YamlDocument:
        return parse_yaml(self.content, self.path)

    @cached_property
    def log_type(self) -> "LogType":
        """Raises DefinitionError. An unknown key is an error, since a mistyped `when` would change the events."""
        from fracta_strategies.definition.log_types import LogType

        document = parse_yaml(self.content, self.path)
        log_type, unknown = document.to_model(LogType, forbid_unknown=True)
        if problems := [*unknown, *self._name_problems(log_type, document)]:
            raise DefinitionError(problems)
        return log_type

    @cached_property
    def kinds(self) -> list[str]:
        """Those that it gives events of. A broken file gives none."""
        try:
            return list(self.log_type.events)
        except DefinitionError:
            return []

    def _name_problems(self, log_type: "LogType", document: YamlDocument) -> Iterable[Problem]:
        if log_type.name != self.name:
            yield document.problem(("name",), f"the name {log_type.name!r} must be that of the file, {self.name!r}")
        if log_type.name == NO_LOG_TYPE:
            yield document.problem(("name",), f"the name {NO_LOG_TYPE!r} is reserved for turning log types off")

    def check_columns(self, kind: str) -> list[Problem]:
        """Apart from `log_type`, so that a run loads only the kind that it wants."""
        known = [name for name in event_kind(kind).columns if name != "log_type"]
        event = self.log_type.events[kind]  # type: ignore[index]
        named = [(("columns", name), name) for name in event.columns]
        named += [(("combine", "fill"), name) for name in (event.combine.fill if event.combine else ())]
        return [
            self.document.problem(("events", kind, *place), f"{kind} has no column {name!r}.{nearest(name, known)}")
            for place, name in named
            if name not in known
        ]


def log_type_folders(roots: Roots, strategy: Path | None = None) -> tuple[Path, ...]:
    """Where a project's own log types may be: under its roots and, for a strategy given by its directory, beside it."""
    trees = list(roots.folders)
    if strategy and not (directory := strategy.resolve()).is_relative_to(LIBRARY):
        trees += [directory.parent, *[parent for parent in directory.parents if parent.name == "strategies"][:1]]
    return tuple(dict.fromkeys(tree.absolute() / LOG_TYPES for tree in trees))


def find_log_types(folders: Iterable[Path] = ()) -> dict[str, LogTypeFile]:
    """By name: those in the folders, and the shipped ones. The first of a name hides the others."""
    found: dict[str, LogTypeFile] = {}
    for folder in (*folders, SHIPPED):
        for path in log_type_paths(folder):
            if path.stem not in found:
                found[path.stem] = read_log_type(path)
    return dict(sorted(found.items()))


def log_types_under(trees: Iterable[Path]) -> list[LogTypeFile]:
    """Only those of these folders of strategies."""
    return [read_log_type(path) for tree in trees for path in log_type_paths(tree / LOG_TYPES)]


def log_type_paths(folder: Path) -> list[Path]:
    try:
        paths = sorted(folder.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise DefinitionError([unreadable(folder, error)]) from None
    return [path for path in paths if path.suffix in (".yaml", ".yml") and path.name[0] not in "._"]


def read_log_type(path: Path) -> LogTypeFile:
    return _shared_file(path, read_bounded(path))


@lru_cache(maxsize=512)
def _shared_file(path: Path, content: bytes) -> LogTypeFile:
    """One object for each content, so that a process parses it once."""
    return LogTypeFile(path, content)


def log_types_by_kind(files: Mapping[str, LogTypeFile], kinds: Iterable[str]) -> dict[str, list[str]]:
    """The names of those that give events of each kind."""
    return {kind: [name for name, file in files.items() if kind in file.kinds] for kind in kinds}


def hash_for_kinds(files: Mapping[str, LogTypeFile], kinds: Collection[str]) -> str | None:
    """Covers those that give events of the kinds, and those that give none but may take a record from them."""
    relevant = (file for file in files.values() if not file.kinds or not set(kinds).isdisjoint(file.kinds))
    return log_types_hash({file.name: file.sha256 for file in relevant}) if kinds else None


def write_log_types(files: Mapping[str, bytes], folder: Path) -> None:
    """Makes a folder for `find_log_types` from file names and contents."""
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / Path(name).name).write_bytes(content)


def readable(files: Iterable[LogTypeFile], problems: list[Problem]) -> list[LogTypeFile]:
    """Those whose `log_type` can be read. The problems of the others are added to the list."""
    found = []
    for file in files:
        try:
            found += [file] if file.log_type else []
        except DefinitionError as error:
            problems += error.problems
    return found


def named_log_type(name: str, files: Mapping[str, LogTypeFile]) -> LogTypeFile:
    if name not in files:
        hint = nearest(name, files).strip() or f"There are: {listing(files, 60)}."
        raise UsageError(f"No log type is named {clip(name, 80)!r}.", code="unknown_log_type", hint=hint)
    return files[name]
