"""CSV and other delimited text. DuckDB reads a regular file, strictly and with fixed options.

A file that it refuses is rewritten by Python's `csv`, which repairs what is unambiguous, such as mixed line ends, and
marks the other records as broken. That is also how a row is traced back to its line.
"""

import csv
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from duckdb import DuckDBPyConnection

from fracta_strategies.staging.formats.base import Format, FormatContext
from fracta_strategies.staging.parquet_files import file_list
from fracta_strategies.staging.parsing import csv_stretches
from fracta_strategies.staging.parsing.csv_dialects import Dialect, find_header
from fracta_strategies.staging.parsing.csv_records import UNDECODED, CsvRecord, read_records
from fracta_strategies.staging.parsing.text_files import NOT_UTF8
from fracta_strategies.staging.reader import Field, Reader, ReadError, SourceFile, inside_json, label_of
from fracta_strategies.util.sql import literal
from fracta_strategies.util.text import clip, listing

QUICK_CELLS = 3
TAIL_BYTES = 4096
# Finding blank rows in SQL reads every cell in every scan. For a wider file it is quicker to drop them once, in Python.
MAX_FILTERED_CELLS = 300

_TOTALS = re.compile(rb'[",;\t]*(grand )?totals?:?"?[,;\t|].*\d', re.IGNORECASE)
_FREE_TEXT = "A log of free text in a format of its own must first be parsed into CSV or JSON Lines."
# How a record starts and a header does not: with a date and a time, or an address. Or it is a VPC flow record.
_RECORD_START = re.compile(
    r"\[?(\d{2,4}[-/.]\w{2,3}[-/.]\d{2,4}|(\w{3} )?\w{3} +\d\d?)[T ,;:\t]+\d\d?:\d\d"
    r"|\d{1,3}(\.\d{1,3}){3}\b|.{0,100} eni-[0-9a-f]{8}"
)
# A time, an IP address, a date, a hash, a URL, a mail address and a domain. A header such as `host.name` is none.
_VALUES = (
    r"\d\d:\d\d:\d\d",
    r"(?<![\d.])\d{1,3}(\.\d{1,3}){3}(?![\d.])",
    r"^(\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4})",
    r"(?i)^[0-9a-f-]{32,128}$",
    r"^https?://",
    r"^[\w.+-]+@[\w-]+\.",
    r"(?i)^[a-z0-9.-]+\.(com|net|org|io|ru|cn|xyz|biz|de|uk|example|test)$",
)


class UnknownFormatError(ReadError):
    """Text that is no table, and was in no other format either. Nothing shows that it is damaged."""


def open_delimited(label: str, path: Path, context: FormatContext) -> list[SourceFile]:
    plan = context.plan
    if not (header := find_header(label, path, plan.wanted_names)):
        return []
    dialect = header.dialect
    if any("\0" in name or UNDECODED.search(name) for name in dialect.names):
        raise ReadError(f"{label}, line {dialect.skip}: {NOT_UTF8}", code="wrong_encoding")
    if plan.columns and not header.known and not any(read_records(path, dialect)):
        # A single line, such as an error message, is not an empty table.
        text = clip(dialect.separator.join(dialect.names), 200)
        message = f"{label} has no rows, and no header for {listing(plan.columns, 8)}: {text!r}."
        raise UnknownFormatError(message, code="missing_column")
    if not header.known and _is_record(path, dialect):
        text = dialect.separator.join(dialect.names)
        message = f"{label} has no header, and is no log of a known format. Line {dialect.skip} is {clip(text, 200)!r}."
        raise UnknownFormatError(
            message, code="unsupported_format", hint=f"A table needs a first line that names its columns. {_FREE_TEXT}"
        )
    if header.ambiguous or (header.titled and not header.known):
        context.warnings.append(
            f"the header of {label} is taken to be line {dialect.skip}. What is above it is not read."
        )
    if len(dialect.names) > 1 and _ends_in_totals(path):
        context.warnings.append(f"the last row of {label} seems to hold totals. It is read as a record: remove it.")
    return [SourceFile(label, path, DelimitedLayout(dialect))]


def _ends_in_totals(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - TAIL_BYTES))
        last = file.read().rstrip(b'\r\n",;\t ').rpartition(b"\n")[2]
    return bool(_TOTALS.match(last))


def _is_record(path: Path, dialect: Dialect) -> bool:
    """Whether the header is a record. A pivot table's header has times or addresses too, but counts below them."""
    if _RECORD_START.match(dialect.separator.join(dialect.names)):
        return True
    below = next((record.cells for record in read_records(path, dialect)), [])
    return any(
        re.search(pattern, name) and re.search(pattern, cell)
        for name, cell in zip(dialect.names, below, strict=False)
        for pattern in _VALUES
    )


FORMAT = Format(
    "delimited", lambda probe: True, lambda probe, context: open_delimited(probe.label, probe.path, context)
)


@dataclass(frozen=True)
class DelimitedLayout:
    dialect: Dialect

    def reader(self, db: DuckDBPyConnection, files: Sequence[SourceFile], scratch: Path) -> Reader:
        return DelimitedReader(db, files, self.dialect, scratch)


class DelimitedReader(Reader):
    has_quotes = True

    def __init__(self, db: DuckDBPyConnection, files: Sequence[SourceFile], dialect: Dialect, scratch: Path) -> None:
        super().__init__(db, files)
        self._dialect = dialect
        self._scratch = scratch
        self._cells = [f"cell{position}" for position in range(len(dialect.names))]
        self._names = [name or f"column{position}" for position, name in enumerate(dialect.names, 1)]
        self._repaired: list[Path] = []
        if dialect.padded or len(self._cells) > MAX_FILTERED_CELLS or any(map(self._may_lose_rows, files)):
            self.recover()

    def _may_lose_rows(self, file: SourceFile) -> bool:
        return (
            self._dialect.skip > 1  # DuckDB skips every row if a title's line ends as no other does.
            or csv_stretches.may_have_long_line(file.path)
            or not csv_stretches.has_regular_starts(file.path, self._dialect, has_quotes=self.has_quotes)
        )

    def names(self) -> list[str]:
        return self._names

    def fields(self, paths: Sequence[str], as_json: bool = False) -> list[Field]:
        fields = []
        for path in paths:
            for position, rests in self._distinct(path):
                label, value = label_of(self._names[position], rests[0]), self.value(position)
                fields.append(Field(path, label, value) if rests == [()] else inside_json(path, label, value, rests))
        return fields

    def _distinct(self, path: str) -> list[tuple[int, list[tuple[str | int, ...]]]]:
        """Of headers that differ only in case, the one spelled as asked. A tie is an error."""
        found = self.starts(path)
        direct = [start for start in found if start[1] == [()]]
        exact = [start for start in direct if self._names[start[0]] == path] or direct
        if len(exact) > 1:
            places = " and ".join(str(position + 1) for position, _ in exact)
            message = f"{self.files[0].label} has {path!r} as the header of columns {places}."
            raise ReadError(message, code="duplicate_header", hint="Rename all but one.")
        return exact + [start for start in found if start not in direct]

    def hint(self) -> str:
        is_prose = len(self._names) == 1 and self._names[0].count(" ") > 3
        return _FREE_TEXT if is_prose else ""

    def value(self, position: int) -> str:
        return self._cells[position]

    def records(self) -> str:
        if self._repaired:
            options = "delim = ',', quote = '\"', escape = '\"', new_line = '\\n', parallel = false"
            scan = self.scan(self._repaired, options, ["error"])
            return f"SELECT *, file_index AS fracta_file, error IS NOT NULL AS fracta_broken FROM {scan}"
        return f"SELECT *, file_index AS fracta_file, false AS fracta_broken FROM {self.regular_records()}"

    def regular_records(self) -> str:
        """What follows FROM. Blank rows, and the header again where files were joined, are not records."""
        dialect = self._dialect
        options = f"delim = {literal(dialect.separator)}, quote = '\"', escape = '\"', skip = {dialect.skip}"
        # A few cells decide most rows, and only the others are joined, which keeps a wide file's query small.
        filled = " ".join(f"WHEN {cell} >= '!' THEN true" for cell in self._cells[:QUICK_CELLS])
        filled += f" ELSE trim(concat({', '.join(self._cells)}), ' \t') != ''"
        first, name = self._cells[0], dialect.names[0]
        starts_as_header = f"coalesce({first}, '') IN ({literal(name)}, {literal(chr(0xFEFF) + name)})"
        others = ", '\n', ".join(self._cells[1:]) or "''"
        ends_as_header = f"concat({others}) = {literal(chr(10).join(dialect.names[1:]))}"
        header = f"CASE WHEN {starts_as_header} THEN {ends_as_header} END"  # With AND, DuckDB may join every row.
        kept = f"CASE WHEN {len(self._cells) > 1} AND {header} THEN false {filled} END"
        return f"{self.scan([file.path for file in self.files], options)} WHERE {kept}"

    def scan(self, paths: Sequence[Path], options: str, more: Sequence[str] = ()) -> str:
        columns = ", ".join(f"{cell}: 'VARCHAR'" for cell in [*self._cells, *more])
        return (
            f"read_csv({file_list(paths)}, {options}, columns = {{{columns}}}, auto_detect = false, header = false, "
            f"comment = '', strict_mode = true, compression = 'none', hive_partitioning = false, "
            f"max_line_size = {csv_stretches.STRETCH_BYTES}, buffer_size = {4 * csv_stretches.STRETCH_BYTES})"
        )

    def each_record(self, file: SourceFile) -> Iterator[CsvRecord]:
        return read_records(file.path, self._dialect)

    def place(self, file: int, row: int) -> str:
        return f"{super().place(file, row)} (line {self._record(file, row).line})"

    def why_broken(self, file: int, row: int) -> str:
        return self._record(file, row).error or super().why_broken(file, row)

    def recover(self) -> bool:
        if self._repaired:
            return False
        blank = [""] * len(self._cells)
        for file in self.files:
            self._repaired.append(self._scratch / f"repaired-{id(self)}-{len(self._repaired)}.csv")
            with self._repaired[-1].open("w", encoding="utf-8", newline="") as repaired:
                rows = ([*blank, "x"] if error else [*cells, ""] for _, cells, error in self.each_record(file))
                csv.writer(repaired, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(rows)
        return True

    def _record(self, file: int, row: int) -> CsvRecord:
        return next(itertools.islice(self.each_record(self.files[file]), row - 1, None), CsvRecord(row, []))
