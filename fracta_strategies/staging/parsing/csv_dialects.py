"""How a delimited file is laid out: its separator, its header and any lines above that.

DuckDB's sniffer may take a title for the header, or `#` for a comment, and lose rows. We know the names that the
contract is looking for, so the header is the line that has the most of them.
"""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TextIO

from fracta_strategies.staging.paths import folded
from fracta_strategies.staging.reader import ReadError

SEPARATORS = ",\t;| "
SAMPLED_LINES = 100
SAMPLED_CHARACTERS = 2**20
MAX_LINE_BYTES = 2**21

_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')
_TIME_OR_ADDRESS = re.compile(r"\d\d?:\d\d:\d\d|^\d{1,3}(\.\d{1,3}){3}$|^\d{10}")


@dataclass(frozen=True)
class Dialect:
    separator: str
    names: tuple[str, ...]
    skip: int
    """The lines before the first record, the header's included."""
    padded: bool = False
    """Whether there are spaces around the separators."""


class Header(NamedTuple):
    dialect: Dialect
    known: int
    """How many of the wanted names it has."""
    titled: bool
    """Whether there is text above it."""
    ambiguous: bool
    """Whether a line above it looks like a record."""


class _Row(NamedTuple):
    end: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())


def open_text(path: Path) -> TextIO:
    """Bytes that are not UTF-8 are kept, so that an error can name their line."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    return path.open(encoding="utf-8-sig", errors="surrogateescape", newline="")


def find_header(label: str, path: Path, wanted: Collection[str]) -> Header | None:
    """None where the file holds nothing. `wanted` holds folded names."""
    with open_text(path) as text:
        lines = list(itertools.islice(_line_starts(text), SAMPLED_LINES))
        if not any(map(str.strip, lines)):
            lines += next(([*blank, line] for *blank, line in _up_to_text(text)), [])
    separators = SEPARATORS
    if lines and (hint := _EXCEL_HINT.fullmatch(lines[0])):
        separators, lines[0] = hint[1], "\n"
    samples = {separator: rows for separator in separators if (rows := list(_rows(lines, separator)))}
    if not samples or not any(line.strip(f'{SEPARATORS}"\r\n') for line in lines):
        return None
    headers = [_header(separator, rows, wanted) for separator, rows in samples.items()]
    best = max(headers, key=lambda header: _score(header, samples[header.dialect.separator]))
    if len(lines[best.dialect.skip - 1]) >= SAMPLED_CHARACTERS:
        raise ReadError(
            f"{label}, line {best.dialect.skip} is over the limit of {SAMPLED_CHARACTERS >> 20} MiB for a header."
        )
    return best


def rest_of_line(text: TextIO, start: str) -> Iterator[str]:
    """What follows `start` up to the line's end, in pieces of bounded size."""
    piece = start
    while not piece.endswith(("\n", "\r")) and (piece := text.readline(SAMPLED_CHARACTERS)):
        yield piece


def _line_starts(text: TextIO) -> Iterator[str]:
    while line := text.readline(SAMPLED_CHARACTERS):
        yield line
        for _ in rest_of_line(text, line):
            pass


def _up_to_text(text: TextIO) -> Iterator[list[str]]:
    lines = []
    for line in text:
        lines.append(line)
        if line.strip():
            yield lines


def _rows(lines: list[str], separator: str) -> Iterator[_Row]:
    reader = csv.reader(lines, delimiter=separator)
    try:
        yield from (row for cells in reader if (row := _Row(reader.line_num, cells)).filled)
    except csv.Error:
        return


def _header(separator: str, rows: list[_Row], wanted: Collection[str]) -> Header:
    def known(row: _Row) -> int:
        names = {at: name for at, cell in enumerate(row.cells) if (name := folded(_unquoted(cell))) in wanted}
        return 0 if names and _is_record(row, rows, names) else len(set(names.values()))

    width = Counter(len(row.cells) for row in rows[::-1]).most_common(1)[0][0]
    fullest = max(row.filled for row in rows if len(row.cells) == width)

    def full(row: _Row) -> bool:
        return row.filled >= min(fullest, max(2, fullest * 2 // 3 + (fullest > 3)))

    row = max(rows, key=lambda row: (known(row), full(row)))
    padded = len(row.cells) > 1 and all(cell.startswith(" ") for cell in row.cells[1:])
    dialect = Dialect(separator, tuple(map(_unquoted, row.cells)), row.end, padded)
    above = rows[: rows.index(row)]
    return Header(dialect, known(row), bool(above), any(other.filled >= row.filled for other in above))


def _is_record(row: _Row, rows: list[_Row], named: Collection[int]) -> bool:
    """Whether the row's wanted names, in the columns `named`, are values such as `success` below an unknown header."""
    alike = [other for other in rows if len(other.cells) == len(row.cells) and other.cells != row.cells]
    if not any(other.end < row.end and other.filled >= row.filled for other in alike):
        return False
    if any(_TIME_OR_ADDRESS.search(cell) for cell in row.cells):
        return True
    return len(named) == 1 and any(other.cells[at] == row.cells[at] for other in alike for at in named)


def _unquoted(cell: str) -> str:
    return cell.strip().strip('"').strip("\ufeff")


def _score(header: Header, rows: list[_Row]) -> tuple[float, ...]:
    dialect = header.dialect
    below = [row for row in rows if row.end >= dialect.skip]
    even = sum(len(row.cells) == len(dialect.names) for row in below) / len(rows)
    spaces = dialect.separator == " "
    if spaces and (header.known < 2 or even <= 0.5 or len(set(dialect.names)) < len(dialect.names)):
        return (-1,)  # Any sentence splits at its spaces.
    return header.known, not spaces, even if len(dialect.names) > 1 else 0.5, len(dialect.names)
