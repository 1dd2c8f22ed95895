"""Quick looks at a delimited file, for what makes DuckDB lose rows with no error.

DuckDB reads the file in stretches, and guesses where each one's first record starts. A line there that is blank,
broken or ends unlike the others can cost the rest of the stretch. It also drops a last line that is too long.
"""

import re
from pathlib import Path
from typing import BinaryIO

from fracta_strategies.staging.parsing.csv_dialects import MAX_LINE_BYTES, Dialect

STRETCH_BYTES = MAX_LINE_BYTES
"""In DuckDB it is the longest line allowed, or a quarter of the buffer if that is more."""
MARGINS = (2**11, 2**18)
"""The bytes that are read on each side of a stretch's start. The first is enough for most records."""


def may_have_long_line(path: Path) -> bool:
    """A line that is over the limit covers one of the pieces that are sampled here."""
    piece = MAX_LINE_BYTES // 2
    with path.open("rb") as file:
        for start in range(0, path.stat().st_size - piece, piece):
            file.seek(start)
            if len(line := file.readline(piece)) == piece and b"\r" not in line:
                return True
    return False


def has_regular_starts(path: Path, dialect: Dialect, *, has_quotes: bool) -> bool:
    """Whether the records around each stretch's start are well formed, and end as the first line does."""
    if not (starts := range(STRETCH_BYTES, path.stat().st_size, STRETCH_BYTES)):
        return True
    with path.open("rb") as file:
        if not (line_end := re.search(rb"\r\n?|\n", file.read(MARGINS[-1]))):
            return False
        record = _record(dialect, line_end[0].decode(), has_quotes)
        return all(
            any(_is_regular(file, start, margin, record) for margin in MARGINS)
            and not _splits_line_end_before_quotes(file, start, dialect.separator)
            for start in starts
        )


def _splits_line_end_before_quotes(file: BinaryIO, start: int, separator: str) -> bool:
    """Even in a valid file, a stretch that starts inside CRLF may be lost if the next cell needs its quotes."""
    file.seek(start - 1)
    text = file.read(MARGINS[0]).decode(errors="replace")
    return bool(re.match(rf'\r\n"(?![^"\r\n{re.escape(separator)}]*"[^"])', text))


def _record(dialect: Dialect, line_end: str, has_quotes: bool) -> re.Pattern[str]:
    separator, undecoded = re.escape(dialect.separator), "\udc80-\udcff"
    cell = rf"[^{separator}\r\n{undecoded}]*+"
    if has_quotes:
        # An opening quote with a separator or a line end after it can be taken for a closing one.
        cell = rf'(?:"(?!(?:"")*+[{separator}\r\n])(?:[^"{undecoded}]++|"")*+"|(?! ?"){cell})'
    cells = f"{cell}(?:{separator}{cell}){{{len(dialect.names) - 1}}}{separator}?"
    return re.compile(rf"(?<={line_end})(?![\r\n]|\Z){cells}(?:{line_end}|\Z)")


def _is_regular(file: BinaryIO, start: int, margin: int, record: re.Pattern[str]) -> bool:
    """Whether records follow each other from before `start` to the end of the second after it, or of the file."""
    file.seek(start - margin)
    data = file.read(2 * margin)
    text, middle = data.decode(errors="surrogateescape"), len(data[:margin].decode(errors="surrogateescape"))
    run_start, run_end, after = 0, -1, 0
    for found in record.finditer(text):
        run_start, run_end = run_start if found.start() == run_end else found.start(), found.end()
        after += found.start() > middle
        if run_end == len(text):
            return run_start < middle - 2 and len(data) < 2 * margin
        if after == 2:
            return run_start < middle - 2
    return False
