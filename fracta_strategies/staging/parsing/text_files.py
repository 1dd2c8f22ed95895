"""Text files as UTF-8. One that is already UTF-8 is not copied."""

import codecs
import re
import shutil
from pathlib import Path

from fracta_strategies.staging.reader import ReadError

NOT_UTF8 = "it is not UTF-8 text. Save the file as UTF-8, or set encoding (such as cp1252 or utf-16) in a binding."

_UNSUPPORTED = {
    b"7z\xbc\xaf\x27\x1c": ("a 7-Zip archive", "Unpack it first."),
    b"Rar!\x1a\x07": ("a RAR archive", "Unpack it first."),
    b"\x04\x22\x4d\x18": ("packed with LZ4", "Unpack it first."),
    b"PK\x07\x08": ("one part of a split zip archive", "Unpack it first."),
    b"LPKSHHRH": ("a systemd journal", "Export it with journalctl --file FILE -o json."),
}
# A long run of NULs is what a crash, or rotation by copytruncate, leaves in a text log.
_STRAY_NUL = re.compile(rb"[^\0]\0{1,7}[^\0]")


def head(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


def as_utf8(label: str, path: Path, encoding: str | None, copy: Path) -> Path:
    """The file, or `copy` if it has to be converted."""
    start = head(path, 512)
    for magic, (what, hint) in _UNSUPPORTED.items():
        if start.startswith(magic):
            raise ReadError(f"{label} is {what}.", code="unsupported_format", hint=hint)
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    if encoding:
        return _recoded(label, path, encoding, copy)
    if len(_STRAY_NUL.findall(start)) > 1:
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
        message = f"{label} is not {encoding} text: {error}."
        raise ReadError(message, code="wrong_encoding") from None
    return copy
