"""The members of a zip or tar archive, with the checks for a cut or damaged one that the standard library omits."""

import lzma
import stat
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

from fracta_strategies.staging.parsing.compression import CHUNK_BYTES
from fracta_strategies.staging.reader import ReadError
from fracta_strategies.util.text import clip

_WORKBOOK_PARTS = ("xl/workbook.xml", "xl/workbook.bin")
_ODS = b"application/vnd.oasis.opendocument.spreadsheet"
_ZIP_END = b"PK\x05\x06"
_ZIP_END_BYTES = 22 + 2**16
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    EOFError,
    OSError,
    ValueError,
    struct.error,
    zlib.error,
    lzma.LZMAError,
)


class ArchiveMember(NamedTuple):
    name: str
    """Only ever shown, never used as a path."""
    size: int
    is_link: bool
    chunks: Callable[[], Iterator[bytes]]


@contextmanager
def zip_members(label: str, path: Path, limit: int) -> Iterator[list[ArchiveMember]]:
    """At most `limit` of them. Folders are left out."""
    with path.open("rb") as file:
        with _reporting(label, "zip"):
            archive = zipfile.ZipFile(file)
            entries = archive.infolist()
            _check_zip(file, archive, limit)
        if any(entry.flag_bits & 1 for entry in entries):
            raise ReadError(f"{label} has a password.", code="unsupported_format", hint="Unpack it first.")
        yield [
            ArchiveMember(
                entry.filename,
                entry.file_size,
                stat.S_ISLNK(entry.external_attr >> 16),
                partial(_chunks, label, "zip", partial(archive.open, entry)),
            )
            for entry in entries[:limit]
            if not entry.filename.endswith(("/", "\\"))
        ]


@contextmanager
def tar_members(label: str, path: Path, limit: int) -> Iterator[list[ArchiveMember]]:
    """At most `limit` of them. Folders and devices are left out."""
    with path.open("rb") as file:
        with _reporting(label, "tar"):
            archive = tarfile.TarFile(fileobj=file)
            entries = list(islice((each for each in archive if each.isfile() or each.issym() or each.islnk()), limit))
            if len(entries) < limit:
                _check_tar_end(file, archive.offset)
        yield [
            ArchiveMember(
                entry.name,
                entry.size,
                not entry.isfile(),
                partial(_chunks, label, "tar", partial(archive.extractfile, entry)),
            )
            for entry in entries
        ]


def is_workbook(members: list[ArchiveMember]) -> bool:
    return any(
        each.name in _WORKBOOK_PARTS or (each.name == "mimetype" and next(each.chunks(), b"") == _ODS)
        for each in members
    )


def _check_zip(file: IO[bytes], archive: zipfile.ZipFile, limit: int) -> None:
    entries = archive.infolist()
    # Where a cut archive ends with a stored one, zipfile finds the inner one's list of files.
    file.seek(0)
    if file.read(4) != _ZIP_END and min((entry.header_offset for entry in entries), default=None) != 0:
        raise zipfile.BadZipFile("its list of files is missing")
    file.seek(max(0, file.seek(0, 2) - _ZIP_END_BYTES))
    (declared,) = struct.unpack_from("<H", file.read().rpartition(_ZIP_END)[2], 6)
    if declared not in (0xFFFF, len(entries) % 2**16):
        raise zipfile.BadZipFile(f"it lists {len(entries):,} of its {declared:,} files")
    for entry in entries[:limit]:
        if not entry.flag_bits & 1:
            archive.open(entry).close()  # Compares the two copies of its name, which decides whether it is read.


def _check_tar_end(file: IO[bytes], offset: int) -> None:
    """tarfile stops silently where a header is cut or damaged. A complete archive has only zeros from there on."""
    file.seek(offset)
    size = 0
    while chunk := file.read(CHUNK_BYTES):
        size += len(chunk)
        if chunk.count(0) < len(chunk):
            raise tarfile.ReadError(f"it is damaged or cut at byte {offset:,}")
    if size < tarfile.BLOCKSIZE:
        raise tarfile.ReadError("it ends too early")


def _chunks(label: str, kind: str, open_member: Callable[[], IO[bytes] | None]) -> Iterator[bytes]:
    with _reporting(label, kind):
        if stream := open_member():
            with stream:
                yield from iter(lambda: stream.read(CHUNK_BYTES), b"")


@contextmanager
def _reporting(label: str, kind: str) -> Iterator[None]:
    try:
        yield
    except NotImplementedError as error:
        message = f"{label} uses a feature of {kind} that cannot be read: {clip(str(error), 200)}."
        raise ReadError(message, code="unsupported_format", hint="Unpack it first.") from None
    except _DAMAGE as error:
        reason = "its list of files is missing" if "not a zip file" in str(error) else clip(str(error), 200)
        raise ReadError(
            f"{label} is not a complete {kind} file: {reason or 'it ends too early'}.", code="corrupt_file"
        ) from None
