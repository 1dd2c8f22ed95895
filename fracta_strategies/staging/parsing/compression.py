"""gzip, zstd, bzip2 and xz. A stream that is cut or damaged is an error, where DuckDB would read part of it."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from fracta_strategies.staging.reader import ReadError

CHUNK_BYTES = 2**20


class Compression(NamedTuple):
    name: str
    magic: bytes
    """A pattern."""
    read: Callable[[Path], Iterator[bytes]]

    def chunks(self, label: str, path: Path) -> Iterator[bytes]:
        import lzma

        from zlib_ng import zlib_ng

        try:
            yield from self.read(path)
        except (OSError, EOFError, zlib_ng.error, lzma.LZMAError) as error:  # type: ignore[misc]
            message = f"{label} is not a complete {self.name} file: {str(error).rstrip('.')}."
            raise ReadError(message, code="corrupt_file") from None


def compression_of(head: bytes) -> Compression | None:
    return next((each for each in _COMPRESSIONS if re.match(each.magic, head)), None)


def _gzip(path: Path) -> Iterator[bytes]:
    """zlib-ng takes less than half of the standard library's time."""
    from zlib_ng import gzip_ng

    with gzip_ng.open(path) as stream:  # type: ignore[no-untyped-call]
        yield from iter(lambda: stream.read(CHUNK_BYTES), b"")


def _zstd(path: Path) -> Iterator[bytes]:
    import pyarrow

    with path.open("rb") as file, pyarrow.CompressedInputStream(file, "zstd") as stream:
        yield from iter(lambda: stream.read(CHUNK_BYTES), b"")


def _bzip2(path: Path) -> Iterator[bytes]:
    import bz2

    return _joined_streams(path, bz2.BZ2Decompressor)


def _xz(path: Path) -> Iterator[bytes]:
    import lzma

    return _joined_streams(path, lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ))


def _joined_streams(path: Path, new_decompressor: Callable[[], Any]) -> Iterator[bytes]:
    """`bz2.open` and `lzma.open` stop silently at a later stream that starts with damage, and pbzip2 writes many."""
    with path.open("rb") as file:
        data = b""
        while data or (data := file.read(CHUNK_BYTES)):
            if not (data := data.lstrip(b"\0")):  # Padding.
                continue
            stream = new_decompressor()
            yield stream.decompress(data, CHUNK_BYTES)
            while not stream.eof:
                data = file.read(CHUNK_BYTES) if stream.needs_input else b""
                if stream.needs_input and not data:
                    raise EOFError("it ends too early")
                yield stream.decompress(data, CHUNK_BYTES)
            data = stream.unused_data


_COMPRESSIONS = (
    Compression("gzip", rb"\x1f\x8b", _gzip),
    Compression("zstd", rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", _zstd),  # pzstd starts with a skippable frame.
    Compression("bzip2", rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", _bzip2),
    Compression("xz", rb"\xfd7zXZ", _xz),
)
