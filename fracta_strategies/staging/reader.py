"""What every format offers to staging: its records as a query, and the ways to find a path in them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

from duckdb import DuckDBPyConnection
from duckdb.sqltypes import VARCHAR, DuckDBPyType

from fracta_strategies.errors import InputError
from fracta_strategies.staging import exact_json
from fracta_strategies.staging.paths import Step, folded, json_path, readings
from fracta_strategies.util.sql import literal


class ReadError(InputError, ValueError):
    """A source cannot be read. `stage` puts the table's name before the message."""

    code = "unreadable_file"


class FileLayout(Protocol):
    """How a file's records are laid out. Adjacent files with equal layouts are read in one scan."""

    def reader(self, db: DuckDBPyConnection, files: Sequence["SourceFile"], scratch: Path) -> "Reader": ...


class JoinedFile(NamedTuple):
    label: str
    rows_before: int


@dataclass(frozen=True)
class SourceFile:
    label: str
    """What messages call it."""
    path: Path
    """The file itself or, where that is packed or in another encoding, a plain copy."""
    layout: FileLayout
    has_lines: bool = True
    """Whether the lines of `path` are those that the user sees."""
    format: str = ""
    """The name of the format that opened it. The registry sets it."""
    joined: Sequence[JoinedFile] = ()
    """The user's files, where `path` holds the rows of several."""

    @property
    def origins(self) -> Sequence[JoinedFile]:
        """The user's files that its rows come from."""
        return self.joined or [JoinedFile(self.label, 0)]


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

    in_place: Sequence[Path] = ()
    """The Parquet files that `records` reads, if a dataset may go on reading them with no copy."""
    notes: Sequence[str] = ()
    """More columns of `records`, which are staged beside the values."""
    computed: Sequence[str] = ()
    """The table's columns to which `after_cast` may give a value though no field does."""

    def __init__(self, db: DuckDBPyConnection, files: Sequence[SourceFile]) -> None:
        self.db = db
        self.files = list(files)

    @abstractmethod
    def names(self) -> list[str]:
        """The headers, or the top-level keys."""

    @abstractmethod
    def fields(self, paths: Sequence[str], as_json: bool = False) -> list[Field]:
        """Where one column's paths may lead, in order of precedence. `as_json` asks that `"1"` and `1` stay apart."""

    def column_fields(self, name: str, paths: Sequence[str], as_json: bool = False) -> list[Field]:
        """Where the value of the table's column `name` may be."""
        return self.fields(paths, as_json)

    def after_cast(self, query: str, values: Mapping[str, str]) -> str:
        """A last step before the rows are written. `values` says what `query` calls each of the table's columns."""
        return query

    @abstractmethod
    def records(self) -> str:
        """A query for the fields found so far, with the columns `fracta_file` (from 0) and `fracta_broken`."""

    def forget_fields(self) -> None:  # noqa: B027  # Most formats do not track the fields.
        """Start a new query, which need not extract the fields found so far."""

    def from_sample(self) -> "Reader | None":
        """A faster reader that takes the first records to be like the rest.

        If they are not, reading all its records raises `duckdb.InvalidInputException`.
        """
        return None

    def confirm_sample(self) -> None:  # noqa: B027  # Most formats have no sample.
        """Called on a reader from `from_sample` once it has read every record."""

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

    def hint(self) -> str:
        """Advice on why a field may be missing."""
        return ""

    def keyed_rows_hint(self) -> str:
        """Advice for a record that seems to be an object of rows."""
        return ""

    def place(self, file: int, row: int) -> str:
        origin = next(each for each in reversed(self.files[file].origins) if each.rows_before < row)
        return f"{origin.label}, row {row - origin.rows_before}"

    def labels(self) -> list[str]:
        """What messages call the user's files."""
        return [origin.label for file in self.files for origin in file.origins]

    def why_broken(self, file: int, row: int) -> str:
        return "it cannot be read"

    def recover(self) -> bool:
        """Called when DuckDB has refused the files. Whether to try again."""
        return False


def label_of(name: str, rest: Sequence[Step]) -> str:
    return ".".join([name, *map(str, rest)])


def inside_json(path: str, label: str, text: str, rests: Sequence[Sequence[Step]]) -> Field:
    """A field within a cell that holds JSON."""
    may_be_json = f"starts_with({text}, '{{') OR starts_with({text}, '[')"
    document = f"TRY_CAST({text} AS JSON)"
    places = [literal(json_path(rest)) for rest in rests]
    found = exact_json.extract(document, f"[{', '.join(places)}]", many=True)
    exists = " OR ".join(f"json_exists({document}, {place})" for place in places)
    value, exists = (f"CASE WHEN {may_be_json} THEN {sql} END" for sql in (f"list_any_value({found})", exists))
    return Field(path, label, value, exists=exists)
