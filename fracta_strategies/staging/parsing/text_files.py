"""Text files as UTF-8. One that is already UTF-8 is not copied."""

import shutil
from pathlib import Path

from fracta_strategies.staging.reader import ReadError

NOT_UTF8 = "it is not UTF-8 text. Save the file as UTF-8, or set encoding (such as cp1252 or utf-16) in a binding."

_UNSUPPORTED = {
    b"PK\x03\x04": ("a zip archive or a workbook", "Unpack it, or save the sheet as CSV."),
    b"\xd0\xcf\x11\xe0": ("an Excel workbook", "Save the sheet as CSV."),
    b"\x28\xb5\x2f\xfd": ("packed with zstd", "Unpack it: only gzip is read."),
    b"\xfd7zXZ": ("packed with xz", "Unpack it: only gzip is read."),
    b"BZh91AY": ("packed with bzip2", "Unpack it: only gzip is read."),
}


def head(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


def as_utf8(label: str, path: Path, encoding: str | None, copy: Path) -> Path:
    """The file, or `copy` if it has to be converted."""
    start = head(path, 512)
    for magic, (what, hint) in _UNSUPPORTED.items():
        if start.startswith(magic):
            raise ReadError(f"{label} is {what}.", code="unsupported_format", hint=hint)
    if encoding:
        return _recoded(label, path, encoding, copy)
    if b"\0" in start:
        raise ReadError(f"{label} has NUL bytes near its start, so {NOT_UTF8}", code="wrong_encoding")
    return path


def _recoded(label: str, path: Path, encoding: str, copy: Path) -> Path:
    try:
        with path.open(encoding=encoding, newline="") as text, copy.open("w", encoding="utf-8", newline="") as recoded:
            shutil.copyfileobj(text, recoded, 2**20)
    except LookupError:
        hint = "Use one such as cp1252 or utf-16."
        raise ReadError(f"the encoding {encoding!r} is not known.", code="wrong_encoding", hint=hint) from None
    except UnicodeError as error:
        message = f"{label} is not in the binding's encoding, {encoding}: {error}."
        raise ReadError(message, code="wrong_encoding") from None
    return copy
