"""What every format offers to staging: its records as a query, and the ways to find a path in them."""

import glob
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from duckdb import DuckDBPyConnection
from duckdb.sqltypes import VARCHAR, DuckDBPyType

from fracta_strategies.staging import exact_json
from fracta_strategies.staging.paths import Step, folded, json_path, readings
from fracta_strategies.util.sql import literal


class ReadError(ValueError):
    """A source cannot be read. The message lacks only the table's name."""


@dataclass(frozen=True)
class SourceFile:
    label: str
    """What messages call it."""
    path: Path
    """The file itself or, where that is packed or in another encoding, a plain copy."""
    layout: Hashable = None
    """Files of one layout are read in one scan."""
    has_lines: bool = True
    """Whether the lines of `path` are those that the user sees."""


class Field(NamedTuple):
    """One place where a column's value may be."""

    path: str
    """What was asked for."""
    label: str
    """The same, as the source spells it."""
    sql: str
    type: DuckDBPyType = VARCHAR
    exists: str | None = None
    """A condition on a record, unless every record has the field."""


class Reader(ABC):
    """The records of some files of one layout."""

    in_place = False
    """Whether a view may read the files as they are."""

    def __init__(self, db: DuckDBPyConnection, files: Sequence[SourceFile]) -> None:
        self.db = db
        self.files = list(files)

    @abstractmethod
    def names(self) -> list[str]:
        """The headers, or the top-level keys."""

    @abstractmethod
    def fields(self, paths: Sequence[str], as_json: bool = False) -> list[Field]:
        """Where one column's paths may lead, in order of precedence. `as_json` asks that `"1"` and `1` stay apart."""

    @abstractmethod
    def records(self) -> str:
        """A query for the fields found so far, with the columns `fracta_file` (from 0) and `fracta_broken`."""

    def forget_fields(self) -> None:  # noqa: B027  # Most formats keep no note of the fields.
        """Start a new query, which need not extract the fields found so far."""

    def starts(self, path: str) -> list[tuple[int, list[tuple[Step, ...]]]]:
        """The position of each name that the path may start with, and the steps that may follow it."""
        onward: dict[str, list[tuple[Step, ...]]] = {}
        for first, *rest in readings(path):
            if isinstance(first, str) and "" not in rest:
                onward.setdefault(first, []).append(tuple(rest))
        found = []
        for first, rests in onward.items():
            alike = sorted(self._by_folded_name.get(folded(first), []), key=lambda named: named[1] != first)
            found += [(position, rests) for position, _ in alike]
        return found

    def indexed_names(self) -> Sequence[str]:
        """The names in the order that the positions from `starts` refer to."""
        return self.names()

    @cached_property
    def _by_folded_name(self) -> dict[str, list[tuple[int, str]]]:
        index: dict[str, list[tuple[int, str]]] = {}
        for position, name in enumerate(self.indexed_names()):
            index.setdefault(folded(name), []).append((position, name))
        return index

    def leaves(self) -> list[str]:
        """The paths to offer someone who is looking for a field."""
        return self.names()

    def declared_type(self, field: Field) -> str | None:
        """The type that the source itself gives a field."""
        return None

    def advice(self) -> str:
        """Why a field may be missing, with a space before it."""
        return ""

    def place(self, file: int, row: int) -> str:
        return f"{self.files[file].label}, row {row}"

    def fault(self, file: int, row: int) -> str:
        """Why a broken record cannot be read."""
        return "it cannot be read"

    def recover(self) -> bool:
        """Called when DuckDB has refused the files. Whether it is now worth another try."""
        return False


def file_list(paths: Iterable[Path]) -> str:
    """DuckDB takes every name for a glob."""
    return f"[{', '.join(literal(glob.escape(str(path))) for path in paths)}]"


def heads(paths: Iterable[str]) -> set[str]:
    """The folded names that any of the paths may start with."""
    return {folded(first) for path in paths for first, *_ in readings(path) if isinstance(first, str)}


def label_of(name: str, rest: Sequence[Step]) -> str:
    return ".".join([name, *map(str, rest)])


def inside_json(path: str, label: str, text: str, rests: Sequence[Sequence[Step]]) -> Field:
    """A field within a cell that holds JSON."""
    document = f"CASE WHEN {text}[1] IN ('{{', '[') THEN TRY_CAST({text} AS JSON) END"
    places = [literal(json_path(rest)) for rest in rests]
    found = exact_json.extract(document, f"[{', '.join(places)}]", many=True)
    value = f"list_any_value({found})"
    return Field(path, label, value, exists=" OR ".join(f"json_exists({document}, {place})" for place in places))
