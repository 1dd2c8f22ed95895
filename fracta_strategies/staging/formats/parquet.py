"""Parquet files and datasets, whose columns keep their types and can be read in place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection
from duckdb.sqltypes import DuckDBPyType

from fracta_strategies.staging.casting.casts import NESTED, as_text, is_text, members
from fracta_strategies.staging.dataset import Dataset
from fracta_strategies.staging.formats.base import Format, FormatContext, Probe
from fracta_strategies.staging.parquet_files import parquet_scan
from fracta_strategies.staging.paths import Step
from fracta_strategies.staging.reader import Field, Reader, ReadError, SourceFile, inside_json, label_of
from fracta_strategies.util.sql import identifier, literal
from fracta_strategies.util.text import clip


@dataclass(frozen=True)
class ParquetLayout:
    schema: tuple[tuple[str, str], ...]
    partitioned: bool

    def reader(self, db: DuckDBPyConnection, files: Sequence[SourceFile], scratch: Path) -> Reader:
        paths = [file.path for file in files]
        return TypedReader(db, files, self.schema, parquet_scan(paths, self.partitioned), paths)


@dataclass(frozen=True)
class DatasetLayout:
    dataset: Dataset

    def reader(self, db: DuckDBPyConnection, files: Sequence[SourceFile], scratch: Path) -> Reader:
        dataset = self.dataset
        return TypedReader(db, files, list(dataset.schema.items()), f"({dataset.select})", dataset.files)


def open_parquet(probe: Probe, context: FormatContext) -> list[SourceFile]:
    path = probe.path
    if path.parent == context.copies:  # The dataset may go on reading it.
        path = path.rename(context.staging.scratch / path.name)
        if any("=" in folder for folder in probe.label.split("/")[1:-1]):
            context.warnings.append(f"{probe.label} is packed, so folders such as day=2024-01-01 give no column.")
    try:
        columns = context.db.sql(f"FROM {parquet_scan([path], probe.partitioned)}")
    except duckdb.Error as error:
        message = f"{probe.label} is not a complete Parquet file: {clip(str(error).splitlines()[0], 300)}"
        raise ReadError(message, code="corrupt_file") from None
    schema = tuple(zip(columns.columns, map(str, columns.types), strict=True))
    return [SourceFile(probe.label, path, ParquetLayout(schema, probe.partitioned))]


FORMAT = Format("parquet", lambda probe: probe.suffix == ".parquet" or probe.head.startswith(b"PAR1"), open_parquet)


class TypedReader(Reader):
    """Reads `scan`, whose columns have the names and types of `schema`."""

    def __init__(
        self,
        db: DuckDBPyConnection,
        files: Sequence[SourceFile],
        schema: Sequence[tuple[str, str]],
        scan: str,
        paths: Sequence[Path],
    ) -> None:
        super().__init__(db, files)
        self._schema = schema
        self._scan = scan
        self.in_place = paths

    def names(self) -> list[str]:
        return [name for name, _ in self._schema]

    def leaves(self) -> list[str]:
        return [leaf for position, name in enumerate(self.names()) for leaf in _leaves(name, self._type(position))]

    def fields(self, paths: Sequence[str], as_json: bool = False) -> list[Field]:
        typed: list[Field] = []
        in_text: list[Field] = []
        for path in paths:
            for position, rests in self.starts(path):
                name, kind = self._schema[position][0], self._type(position)
                for rest in rests:
                    if found := _descend(Field(path, label_of(name, rest), identifier(name), kind), rest):
                        (in_text if is_text(kind) and rest else typed).append(found)
        # Looking for JSON in a text column costs a scan, so it is the last resort.
        return typed or in_text

    def declared_type(self, field: Field) -> str | None:
        return "VARCHAR" if field.type.id == "null" else str(field.type)

    def records(self) -> str:
        shadowed = len(self.files) == 1 or "file_index" in map(str.lower, self.names())
        return f"SELECT *, {0 if shadowed else 'file_index'} AS fracta_file, false AS fracta_broken FROM {self._scan}"

    def _type(self, position: int) -> DuckDBPyType:
        return self.db.sqltype(self._schema[position][1])


def _descend(field: Field, steps: Sequence[Step]) -> Field | None:
    if not steps:
        return field
    step, kind = steps[0], field.type
    if kind.id == "struct" and isinstance(step, str) and step in members(kind):
        return _descend(field._replace(sql=f"{field.sql}[{literal(step)}]", type=members(kind)[step]), steps[1:])
    if kind.id in ("list", "array") and isinstance(step, int):
        item = f"{field.sql}[{step + 1 if step >= 0 else step}]"
        return _descend(field._replace(sql=item, type=members(kind)["child"]), steps[1:])
    if kind.id == "varchar" or (kind.id in NESTED and kind.id not in ("struct", "list", "array")):
        return inside_json(field.path, field.label, as_text(field.sql, kind), [steps])
    return None


def _leaves(path: str, kind: DuckDBPyType) -> Iterator[str]:
    if kind.id != "struct":
        yield path
        return
    for name, member in members(kind).items():
        yield from _leaves(f"{path}.{name}", member)
