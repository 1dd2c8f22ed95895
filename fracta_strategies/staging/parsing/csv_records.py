"""The records of a delimited file, one by one, each with its line number or the reason that it is broken."""

import csv
import itertools
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple, TextIO

from fracta_strategies.staging.parsing.csv_dialects import MAX_LINE_BYTES, Dialect, find_header, open_text, rest_of_line
from fracta_strategies.staging.parsing.text_files import NOT_UTF8
from fracta_strategies.util.text import clip, counted

_OVER_THE_LIMIT = f"it is over the limit of {MAX_LINE_BYTES >> 20} MiB for one record"
UNDECODED = re.compile("[\udc80-\udcff]")


class CsvRecord(NamedTuple):
    line: int
    cells: list[str]
    error: str | None = None


def count_rows(path: Path, wanted_names: Collection[str]) -> int:
    """How many records staging will find in a file, broken ones included."""
    header = find_header("it", path, wanted_names)
    return sum(1 for _ in read_records(path, header.dialect)) if header else 0


def checked_record(line: int, cells: list[str], width: int, separator: str) -> CsvRecord:
    """Empty cells past the last column hold nothing. Any other difference in width may have shifted the values."""
    text = separator.join(cells)
    if not text.isascii() and UNDECODED.search(text):
        return CsvRecord(line, cells, NOT_UTF8)
    if len(text) > MAX_LINE_BYTES // 4 and len(text.encode()) + text.count('"') + 3 * width >= MAX_LINE_BYTES:
        return CsvRecord(line, cells, f"{_OVER_THE_LIMIT}.")
    if len(cells) < width or any(map(str.strip, cells[width:])):
        return CsvRecord(
            line, cells, f"it has {counted(len(cells), 'cell')} under a header of {width}: {clip(text, 200)!r}."
        )
    return CsvRecord(line, cells[:width])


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


def read_records(path: Path, dialect: Dialect) -> Iterator[CsvRecord]:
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
                last = line if error.closed else lines.count
                yield from (CsvRecord(lost, [], reason) for lost in range(line, last + 1))
                continue
            except csv.Error as error:
                # A quote that runs on has swallowed the records after it, and each of those is lost too.
                reason = f'its quotes do not pair up ({error}). Within a quoted cell, write " as "".'
                yield from (CsvRecord(lost, [], reason) for lost in range(line, lines.count + 1))
                continue
            if dialect.padded:
                cells = [cell.strip(" ") for cell in cells]
            if not "".join(cells).strip(" \t") or (len(names) > 1 and [cells[0].lstrip("\ufeff"), *cells[1:]] == names):
                continue
            if len(cells) >= named:
                cells += [""] * (len(names) - len(cells))
            yield checked_record(line, cells, len(names), dialect.separator)
