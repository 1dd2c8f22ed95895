"""From a file as it was saved to the plain files that it holds. One that is already plain is not copied."""

import gzip
import shutil
import zlib
from collections.abc import Iterator
from pathlib import Path

from fracta_strategies.staging.formats.base import FormatContext
from fracta_strategies.staging.parsing.text_files import head
from fracta_strategies.staging.reader import ReadError

_GZIP = b"\x1f\x8b"


def unpack(label: str, path: Path, context: FormatContext) -> Iterator[tuple[str, str, Path]]:
    """The label, the name and the path of each file. Python unpacks gzip, since it verifies the checksum."""
    name = path.name.lower().removesuffix(".gz")
    if not path.is_file():  # A pipe can be read only once.
        with path.open("rb") as pipe, (path := context.new_path(".piped")).open("wb") as saved:
            shutil.copyfileobj(pipe, saved)
    if head(path, 2) == _GZIP:
        try:
            with gzip.open(path) as packed, (path := context.new_path(".unpacked")).open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked, 2**20)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ReadError(f"{label} is not a complete gzip file: {error}.", code="corrupt_file") from None
    yield label, name, path
