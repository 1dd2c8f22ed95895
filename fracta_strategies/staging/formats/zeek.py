"""Zeek's tab-separated logs, which describe themselves in lines that start with `#`."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from duckdb import DuckDBPyConnection

from fracta_strategies.staging.formats.base import Format, FormatContext, Probe
from fracta_strategies.staging.formats.delimited import DelimitedReader
from fracta_strategies.staging.parsing.csv_dialects import Dialect, open_text
from fracta_strategies.staging.parsing.csv_records import CsvRecord, checked_record
from fracta_strategies.staging.reader import Field, Reader, ReadError, SourceFile
from fracta_strategies.util.sql import literal, matches
from fracta_strategies.util.text import listing

CHUNK_BYTES = 2**16  # Small enough to stay in the processor's cache.

_HEADER_LINE = re.compile(rb"\n(#(?:separator|set_separator|empty_field|unset_field|path|fields|types)[^\r\n]*)")
_TYPES = {
    "time": "TIMESTAMP",
    "interval": "DOUBLE",
    "double": "DOUBLE",
    "count": "BIGINT",
    "int": "BIGINT",
    "port": "INTEGER",
    "bool": "BOOLEAN",
}
_MARKS = ("set_separator", "empty_field", "unset_field", "path")
_ESCAPED_TEXT = r"([^\\]|\\\\|\\x[0-9a-fA-F]{2})*"
_ESCAPE = re.compile(r"\\x([0-7][0-9a-fA-F])")


@dataclass(frozen=True)
class ZeekHeader:
    separator: str = "\t"
    set_separator: str = ","
    empty_field: str = "(empty)"
    unset_field: str = "-"
    path: str = ""
    fields: tuple[str, ...] = ()
    types: tuple[str, ...] = ()

    def reader(self, db: DuckDBPyConnection, files: Sequence[SourceFile], scratch: Path) -> Reader:
        return ZeekReader(db, files, self, scratch)


def _open(probe: Probe, context: FormatContext) -> list[SourceFile]:
    """The log or, where logs with different fields were joined, a copy of each section of it."""
    label, path = probe.label, probe.path
    lines = _header_lines(path)
    if len({re.split(r"\W", line[1:], maxsplit=1)[0] for line in lines}) == len(lines):
        return [SourceFile(label, path, _header(label, lines))]
    files: list[SourceFile] = []
    for first_line, header, records in _sections(label, path):
        part = context.new_path(".log")
        with part.open("w", encoding="utf-8", errors="surrogateescape", newline="") as text:
            text.writelines(records)
        files.append(SourceFile(f"{label} from line {first_line}", part, header))
    return files


def _warnings(files: Sequence[SourceFile]) -> list[str]:
    logs = sorted({file.layout.path for file in files if isinstance(file.layout, ZeekHeader)} - {""})
    return [f"it mixes Zeek logs of several kinds ({listing(logs, 8)}). A glob can pick out one."] * (len(logs) > 1)


FORMAT = Format("zeek", lambda probe: probe.lines[0].startswith(("#separator", "#fields\t")), _open, _warnings)


def _header_lines(path: Path) -> list[str]:
    """Each distinct one, from anywhere in the file."""
    found: dict[bytes, None] = {}
    with path.open("rb") as file:
        while chunk := file.read(CHUNK_BYTES) + file.readline():
            if b"#" in chunk:
                found.update(dict.fromkeys(_HEADER_LINE.findall(b"\n" + chunk.removeprefix(b"\xef\xbb\xbf"))))
    return [line.decode(errors="replace") for line in found]


def _sections(label: str, path: Path) -> Iterator[tuple[int, ZeekHeader, Iterator[str]]]:
    with open_text(path) as text:
        header: list[str] = []
        for is_header, numbered in itertools.groupby(enumerate(text, 1), lambda each: each[1].startswith("#")):
            if is_header:
                header += [line.rstrip("\r\n") for _, line in numbered]
            else:
                number, line = next(numbered)
                yield number, _header(label, header), itertools.chain([line], (line for _, line in numbered))


def _header(label: str, lines: Iterable[str]) -> ZeekHeader:
    separator, directives = "\t", dict[str, list[str]]()
    for line in lines:
        if line.startswith("#separator"):
            written = line.removeprefix("#separator")[1:].rstrip("\t") or "\t"
            separator, directives = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), written), {}
            if len(separator) != 1 or not separator.isascii() or separator in "\0\r\n#":
                raise ReadError(
                    f"{label}: its #separator must be one character, such as \\x09, not {separator[:20]!r}."
                )
        else:
            key, *values = line[1:].rstrip(separator).split(separator)
            directives[key] = values
    fields, types = directives.get("fields", []), directives.get("types", [])
    if not fields or any("\0" in value for values in directives.values() for value in values):
        raise ReadError(f"{label} starts as a Zeek log does, but no #fields line names its columns.")
    if types and len(types) != len(fields):
        raise ReadError(f"{label}: its #fields line has {len(fields)} names, but its #types line {len(types)}.")
    marks = {key: directives[key][0] for key in _MARKS if directives.get(key)}
    return ZeekHeader(separator, fields=tuple(fields), types=tuple(types or ["string"] * len(fields)), **marks)


class ZeekReader(DelimitedReader):
    """Sets and vectors become JSON lists, as they are in Zeek's JSON logs."""

    has_quotes = False

    def __init__(self, db: DuckDBPyConnection, files: Sequence[SourceFile], header: ZeekHeader, scratch: Path) -> None:
        self._header = header
        super().__init__(db, files, Dialect(header.separator, header.fields, 0), scratch)

    def fields(self, paths: Sequence[str], as_json: bool = False) -> list[Field]:
        """`_path` is the log's name, as in JSON that holds several logs."""
        found = super().fields(paths, as_json)
        if "_path" in paths and self._header.path and "_path" not in self._header.fields:
            found.append(Field("_path", "#path", literal(self._header.path)))
        return found

    def value(self, position: int) -> str:
        header, cell = self._header, super().value(position)
        empty, value = "''", _restored(cell, [header.separator, header.unset_field, "#"])
        if header.types[position].startswith(("set[", "vector[", "table[")):
            item = _restored("item", [header.separator, header.set_separator, header.unset_field])
            items = f"list_transform(string_split({cell}, {literal(header.set_separator)}), lambda item: {item})"
            empty, value = "'[]'", f"CAST(to_json({items}) AS VARCHAR)"
        elif header.types[position] != "string":
            value = cell
        unset = f"{cell} IS NULL OR {cell} = {literal(header.unset_field)}"
        return f"CASE WHEN {unset} THEN NULL WHEN {cell} = {literal(header.empty_field)} THEN {empty} ELSE {value} END"

    def declared_type(self, field: Field) -> str | None:
        kind = dict(zip(self._header.fields, self._header.types, strict=True)).get(field.label, "")
        item = kind.partition("[")[2].removesuffix("]")
        return f"{_TYPES.get(item, 'VARCHAR')}[]" if item else _TYPES.get(kind, "VARCHAR")

    def regular_records(self) -> str:
        """A `#` starts a comment only at the start of a line. Padding those lines also pads a record that is cut."""
        options = f"delim = {literal(self._header.separator)}, quote = '', escape = '', null_padding = true"
        scan = self.scan([file.path for file in self.files], options, ["beyond"])
        complete = f"cell{len(self._header.fields) - 1} IS NOT NULL AND beyond IS NULL"
        return (
            f"{scan} WHERE CASE WHEN starts_with(cell0, '#') THEN false WHEN {complete} THEN true ELSE error('cut') END"
        )

    def each_record(self, file: SourceFile) -> Iterator[CsvRecord]:
        separator, width = self._header.separator, len(self._header.fields)
        with open_text(file.path) as text:
            for number, line in enumerate(text, 1):
                if line.strip() and not line.startswith("#"):
                    yield checked_record(number, line.rstrip("\r\n").split(separator), width, separator)


def _restored(text: str, marks: Iterable[str]) -> str:
    """Undo Zeek's escapes, as far as its JSON does: a backslash, a line's end, and what would be read as a marker."""
    piece = "piece"
    for mark in dict.fromkeys([*marks, "\t", "\n", "\r"]):
        if len(mark) == 1:
            escape = f"\\x{ord(mark):02x}"
            piece = f"replace({piece}, {literal(escape)}, {literal(mark)})"
    restored = rf"array_to_string(list_transform(string_split({text}, '\\'), lambda piece: {piece}), '\')"
    # Early versions did not escape a backslash. There, one may stand alone.
    is_escaped = rf"contains({text}, '\') AND {matches(text, _ESCAPED_TEXT)}"
    return f"CASE WHEN {is_escaped} THEN {restored} ELSE {text} END"
