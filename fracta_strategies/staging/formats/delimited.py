"""CSV and its kin. DuckDB reads a regular file, strictly and with fixed options.

A file that it refuses is gone through by Python's `csv`, which mends what is not in doubt, such as mixed line ends, and
marks each record that is. That is also how a row is traced back to its line.
"""

import csv
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TextIO

from duckdb import DuckDBPyConnection

from fracta_strategies.staging.casting.columns import wanted_names
from fracta_strategies.staging.formats.text_files import NOT_UTF8
from fracta_strategies.staging.job import StagingJob
from fracta_strategies.staging.parsing.csv_dialects import MAX_LINE_BYTES, Dialect, find_header, open_text, rest_of_line
from fracta_strategies.staging.reader import (
    Field,
    Reader,
    ReadError,
    SourceFile,
    file_list,
    inside_json,
    label_of,
)
from fracta_strategies.util.sql import literal
from fracta_strategies.util.text import clip, counted

BUFFER_BYTES = 4 * MAX_LINE_BYTES
QUICK_CELLS = 3
# Finding blank rows in SQL reads every cell in every scan. For a wider file it is quicker to drop them once, in Python.
MAX_FILTERED_CELLS = 300

_OVER_THE_LIMIT = f"it is over the limit of {MAX_LINE_BYTES >> 20} MiB for one record"
_UNDECODED = re.compile("[\udc80-\udcff]")


class Record(NamedTuple):
    line: int
    cells: list[str]
    fault: str | None = None


def count_rows(path: Path, job: StagingJob) -> int:
    """How many records staging will meet in a file, broken ones included."""
    header = find_header("it", path, wanted_names(job))
    return sum(1 for _ in _records(path, header.dialect)) if header else 0


class DelimitedReader(Reader):
    def __init__(self, db: DuckDBPyConnection, files: Sequence[SourceFile], dialect: Dialect, scratch: Path) -> None:
        super().__init__(db, files)
        self._dialect = dialect
        self._scratch = scratch
        self._cells = [f"cell{position}" for position in range(len(dialect.names))]
        self._names = [name or f"column{position}" for position, name in enumerate(dialect.names, 1)]
        self._mended: list[Path] = []
        # DuckDB skips every row if a title's line ends as no other does, and drops a last line that is too long.
        unsafe = dialect.skip > 1 or any(_may_have_long_line(file.path) for file in files)
        if dialect.padded or unsafe or len(self._cells) > MAX_FILTERED_CELLS:
            self.recover()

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
        """Of headers that differ only in case, the one spelled as asked. A tie is not ours to break."""
        found = self.starts(path)
        whole = [start for start in found if start[1] == [()]]
        exact = [start for start in whole if self._names[start[0]] == path] or whole
        if len(exact) > 1:
            places = " and ".join(str(position + 1) for position, _ in exact)
            raise ReadError(
                f"{self.files[0].label} has {path!r} as the header of columns {places}. Rename all but one."
            )
        return exact + [start for start in found if start not in whole]

    def advice(self) -> str:
        is_prose = len(self._names) == 1 and self._names[0].count(" ") > 3
        return " A log of free text, such as syslog, must first be parsed into CSV or JSON Lines." if is_prose else ""

    def value(self, position: int) -> str:
        return self._cells[position]

    def records(self) -> str:
        if self._mended:
            scan = self.scan(self._mended, "delim = ',', quote = '\"', escape = '\"', new_line = '\\n'", ["fault"])
            return f"SELECT *, file_index AS fracta_file, fault IS NOT NULL AS fracta_broken FROM {scan}"
        return f"SELECT *, file_index AS fracta_file, false AS fracta_broken FROM {self.regular_records()}"

    def regular_records(self) -> str:
        """What follows FROM. Blank rows, and the header again where files were joined, are no records."""
        dialect = self._dialect
        options = f"delim = {literal(dialect.separator)}, quote = '\"', escape = '\"', skip = {dialect.skip}"
        # A few cells settle most rows, and only the others are joined, which keeps a wide file's query small.
        filled = " ".join(f"WHEN trim({cell}, ' \t') != '' THEN true" for cell in self._cells[:QUICK_CELLS])
        filled += f" ELSE trim(concat({', '.join(self._cells)}), ' \t') != ''"
        first, name = self._cells[0], dialect.names[0]
        starts_as_header = f"coalesce({first}, '') IN ({literal(name)}, {literal(chr(0xFEFF) + name)})"
        others = ", '\n', ".join(self._cells[1:]) or "''"
        header = f"{starts_as_header} AND concat({others}) = {literal(chr(10).join(dialect.names[1:]))}"
        kept = f"CASE WHEN {len(self._cells) > 1} AND {header} THEN false {filled} END"
        return f"{self.scan([file.path for file in self.files], options)} WHERE {kept}"

    def scan(self, paths: Sequence[Path], options: str, more: Sequence[str] = ()) -> str:
        columns = ", ".join(f"{cell}: 'VARCHAR'" for cell in [*self._cells, *more])
        return (
            f"read_csv({file_list(paths)}, {options}, columns = {{{columns}}}, auto_detect = false, header = false, "
            f"comment = '', strict_mode = true, compression = 'none', hive_partitioning = false, "
            f"max_line_size = {MAX_LINE_BYTES}, buffer_size = {BUFFER_BYTES})"
        )

    def each_record(self, file: SourceFile) -> Iterator[Record]:
        return _records(file.path, self._dialect)

    def place(self, file: int, row: int) -> str:
        return f"{super().place(file, row)} (line {self._record(file, row).line})"

    def fault(self, file: int, row: int) -> str:
        return self._record(file, row).fault or super().fault(file, row)

    def recover(self) -> bool:
        if self._mended:
            return False
        blank = [""] * len(self._cells)
        for file in self.files:
            self._mended.append(self._scratch / f"mended-{id(self)}-{len(self._mended)}.csv")
            with self._mended[-1].open("w", encoding="utf-8", newline="") as mended:
                rows = ([*blank, "x"] if fault else [*cells, ""] for _, cells, fault in self.each_record(file))
                csv.writer(mended, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(rows)
        return True

    def _record(self, file: int, row: int) -> Record:
        return next(itertools.islice(self.each_record(self.files[file]), row - 1, None), Record(row, []))


def checked_record(line: int, cells: list[str], width: int, separator: str) -> Record:
    """Empty cells past the last column hold nothing. Any other difference in width may have shifted the values."""
    text = separator.join(cells)
    if not text.isascii() and _UNDECODED.search(text):
        return Record(line, cells, NOT_UTF8)
    if len(text) > MAX_LINE_BYTES // 4 and len(text.encode()) + text.count('"') + 3 * width >= MAX_LINE_BYTES:
        return Record(line, cells, f"{_OVER_THE_LIMIT}.")
    if len(cells) < width or any(map(str.strip, cells[width:])):
        return Record(
            line, cells, f"it has {counted(len(cells), 'cell')} under a header of {width}: {clip(text, 200)!r}."
        )
    return Record(line, cells[:width])


def _may_have_long_line(path: Path) -> bool:
    """A line that is over the limit covers one of the stretches that are sampled here."""
    stretch = MAX_LINE_BYTES // 2
    with path.open("rb") as file:
        for start in range(0, path.stat().st_size - stretch, stretch):
            file.seek(start)
            if len(line := file.readline(stretch)) == stretch and b"\r" not in line:
                return True
    return False


class _OverLimitError(Exception):
    """A record was skipped for its length. `closed` says whether its quotes paired up before the file's end."""

    def __init__(self, closed: bool) -> None:
        self.closed = closed


class _Lines:
    """Gives `csv.reader` its lines, and skips a record that is over the limit without holding it."""

    def __init__(self, text: TextIO, dialect: Dialect) -> None:
        self._text = text
        self._opens_quote = re.compile(f'(^|{re.escape(dialect.separator)}) *"')
        self.count = sum(1 for _ in itertools.islice(text, dialect.skip))
        self.start_record()

    def start_record(self) -> None:
        self._room = MAX_LINE_BYTES
        self._taken: list[str] = []

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        if not (line := self._text.readline(MAX_LINE_BYTES)):
            raise StopIteration
        self.count += 1
        self._room -= len(line)
        self._taken.append(line)
        if self._room <= 0:
            raise _OverLimitError(self._skip_record(line))
        return line

    def _skip_record(self, line: str) -> bool:
        start = "".join(self._taken)
        quotes = start.count('"') + self._quotes_after(line)
        is_quoted = self._opens_quote.search(start)
        while is_quoted and quotes % 2:
            if not (line := self._text.readline(MAX_LINE_BYTES)):
                return False
            self.count += 1
            quotes += line.count('"') + self._quotes_after(line)
        return True

    def _quotes_after(self, line: str) -> int:
        return sum(piece.count('"') for piece in rest_of_line(self._text, line))


def _records(path: Path, dialect: Dialect) -> Iterator[Record]:
    names = list(dialect.names)
    named = max((position for position, name in enumerate(names, 1) if name), default=0)
    with open_text(path) as text:
        lines = _Lines(text, dialect)
        reader = csv.reader(lines, delimiter=dialect.separator, skipinitialspace=dialect.padded, strict=True)
        while True:
            line = lines.count + 1
            lines.start_record()
            try:
                cells = next(reader)
            except StopIteration:
                return
            except _OverLimitError as error:
                reason = f"{_OVER_THE_LIMIT}{'' if error.closed else ', with a quote that is never closed'}."
                yield from (
                    Record(lost, [], reason) for lost in range(line, (line if error.closed else lines.count) + 1)
                )
                continue
            except csv.Error as error:
                # A quote that runs on has swallowed the records after it, and each of those is lost too.
                fault = f'its quotes do not pair up ({error}). Within a quoted cell, write " as "".'
                yield from (Record(lost, [], fault) for lost in range(line, lines.count + 1))
                continue
            if dialect.padded:
                cells = [cell.strip(" ") for cell in cells]
            if not "".join(cells).strip(" \t") or (len(names) > 1 and [cells[0].lstrip("\ufeff"), *cells[1:]] == names):
                continue
            if len(cells) >= named:
                cells += [""] * (len(names) - len(cells))
            yield checked_record(line, cells, len(names), dialect.separator)
