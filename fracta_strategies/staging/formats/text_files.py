"""From a file as it was saved to plain UTF-8. A file that already is so is not copied."""

import gzip
import io
import shutil
import zlib
from pathlib import Path

from fracta_strategies.staging.reader import ReadError

NOT_UTF8 = "it is not UTF-8 text. Save the file as UTF-8, or set encoding (such as cp1252 or utf-16) in a binding."

PARQUET = b"PAR1"
_GZIP = b"\x1f\x8b"
_UNREAD = {
    b"PK\x03\x04": "a zip archive or a workbook. Unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook. Save the sheet as CSV",
    b"\x28\xb5\x2f\xfd": "packed with zstd. Unpack it: only gzip is read",
    b"\xfd7zXZ": "packed with xz. Unpack it: only gzip is read",
    b"BZh91AY": "packed with bzip2. Unpack it: only gzip is read",
    b"ElfFile": "a Windows event log. Export it as JSON Lines or CSV",
}


def head(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


def plain_file(label: str, path: Path, encoding: str | None, copy: Path) -> Path:
    """The file, or a copy with a name that starts as `copy` does. Python unpacks gzip, since it checks the sum."""
    if not path.is_file():  # A pipe can be read only once.
        with path.open("rb") as pipe, (path := copy.with_suffix(".piped")).open("wb") as saved:
            shutil.copyfileobj(pipe, saved)
    if head(path, 2) == _GZIP:
        try:
            with gzip.open(path) as packed, (path := copy.with_suffix(".unpacked")).open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked, 2**20)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ReadError(f"{label} is not a whole gzip file: {error}.") from None
    start = head(path, 512)
    if start.startswith(PARQUET):
        return path
    for mark, what in _UNREAD.items():
        if start.startswith(mark):
            raise ReadError(f"{label} is {what}.")
    if encoding:
        return _recoded(label, path, encoding, copy.with_suffix(".utf8"))
    if b"\0" in start:
        raise ReadError(f"{label} has NUL bytes near its start, so {NOT_UTF8}")
    return path


def _recoded(label: str, path: Path, encoding: str, copy: Path) -> Path:
    try:
        with (
            path.open("rb") as raw,
            io.TextIOWrapper(raw, encoding, newline="") as text,
            copy.open("w", encoding="utf-8", newline="") as recoded,
        ):
            shutil.copyfileobj(text, recoded, 2**20)
    except LookupError:
        raise ReadError(f"the encoding {encoding!r} is not known. Use one such as cp1252 or utf-16.") from None
    except UnicodeError as error:
        raise ReadError(f"{label} is not in the binding's encoding, {encoding}: {error}.") from None
    return copy
