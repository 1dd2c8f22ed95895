"""Parquet files, whose columns keep their types and can be read in place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection
from duckdb.sqltypes import DuckDBPyType

from fracta_strategies.staging.casting.casts import NESTED, as_text, is_text, members
from fracta_strategies.staging.paths import Step
from fracta_strategies.staging.reader import (
    Field,
    Reader,
    ReadError,
    SourceFile,
    file_list,
    inside_json,
    label_of,
)
from fracta_strategies.util.sql import identifier, literal
from fracta_strategies.util.text import clip


@dataclass(frozen=True)
class Schema:
    names: tuple[str, ...]
    types: tuple[str, ...]
    partitioned: bool
    """Whether folders such as `day=2024-01-01` are columns."""


def parquet_file(db: DuckDBPyConnection, label: str, path: Path, partitioned: bool = False) -> SourceFile:
    try:
        columns = db.sql(f"FROM {_scan([path], partitioned)}")
    except duckdb.Error as error:
        raise ReadError(f"{label} is not a whole Parquet file: {clip(str(error).splitlines()[0], 300)}") from None
    return SourceFile(label, path, Schema(tuple(columns.columns), tuple(map(str, columns.types)), partitioned))


class ParquetReader(Reader):
    in_place = True

    def __init__(self, db: DuckDBPyConnection, files: Sequence[SourceFile], schema: Schema) -> None:
        super().__init__(db, files)
        self._schema = schema

    def names(self) -> list[str]:
        return list(self._schema.names)

    def leaves(self) -> list[str]:
        return [leaf for position, name in enumerate(self.names()) for leaf in _leaves(name, self._type(position))]

    def fields(self, paths: Sequence[str], as_json: bool = False) -> list[Field]:
        typed: list[Field] = []
        in_text: list[Field] = []
        for path in paths:
            for position, rests in self.starts(path):
                name, kind = self._schema.names[position], self._type(position)
                for rest in rests:
                    if found := _descend(Field(path, label_of(name, rest), identifier(name), kind), rest):
                        (in_text if is_text(kind) and rest else typed).append(found)
        # Looking for JSON in a text column costs a scan, so it is the last resort.
        return typed or in_text

    def declared_type(self, field: Field) -> str | None:
        return "VARCHAR" if field.type.id == "null" else str(field.type)

    def records(self) -> str:
        scan = _scan([file.path for file in self.files], self._schema.partitioned)
        shadowed = len(self.files) == 1 or "file_index" in map(str.lower, self._schema.names)
        return f"SELECT *, {0 if shadowed else 'file_index'} AS fracta_file, false AS fracta_broken FROM {scan}"

    def _type(self, position: int) -> DuckDBPyType:
        return self.db.sqltype(self._schema.types[position])


def _scan(paths: Sequence[Path], partitioned: bool) -> str:
    hive = "hive_types_autocast = false" if partitioned else "hive_partitioning = false"
    return f"read_parquet({file_list(paths)}, {hive})"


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
