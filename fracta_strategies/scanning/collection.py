"""From the paths that a scan is given to plain files, each once. What is left out is reported, and stops nothing."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from fracta_strategies.errors import Audience, FractaError
from fracta_strategies.scanning.other_files import is_document, is_wanted, may_be_hidden_log
from fracta_strategies.scanning.result import Skipped
from fracta_strategies.staging.locations import expand_location
from fracta_strategies.staging.parsing.text_files import head
from fracta_strategies.staging.parsing.unpacking import UnpackedFile, Unpacker
from fracta_strategies.staging.plan import FileSource
from fracta_strategies.staging.reader import ReadError

_SORTED_BYTES = 2048
_CHUNK_BYTES = 2**16
_HIDDEN = "It is hidden. Name it to scan it."


class Collected(NamedTuple):
    file: UnpackedFile
    origin: str
    """The file on disk that it is, or that it was packed in."""


class Collector:
    def __init__(self, folder: Path, audience: Audience) -> None:
        """`folder` takes the unpacked copies."""
        self._unpacker = Unpacker(folder, is_wanted)
        self._audience = audience
        self.skipped: list[Skipped] = []
        self.incomplete: set[str] = set()
        """The origins of which something was left out."""

    def paths(self, sources: Sequence[FileSource], excluded: Collection[Path]) -> list[Path]:
        """A source that does not exist is a mistake in the request, and raises. `excluded` holds files and folders."""
        found: dict[Path, Path] = {}
        for source in sources:
            for path in list(map(Path, source.files)) or expand_location(source.location, self._left_out):
                if _is_special(path) and path != Path(source.location):  # Reading it may never end.
                    self.skipped.append(Skipped("file", str(path), "not_a_log", "It is a pipe, a socket or a device."))
                elif _is_broken_link(path) and path != Path(source.location):
                    self.skipped.append(Skipped("file", str(path), "link", "It is a link that leads nowhere."))
                else:
                    found.setdefault(Path(os.path.realpath(path)), path)
        own = {Path(os.path.realpath(path)) for path in excluded}
        return [path for real, path in found.items() if own.isdisjoint([real, *real.parents])]

    def unpack(self, paths: Sequence[Path], advance: Callable[[str], None]) -> list[Collected]:
        files: list[Collected] = []
        for path in paths:
            advance(str(path))
            if is_document(path.name):
                self._left_out(str(path), None)
                continue
            before = len(self.skipped)
            try:
                files.extend(Collected(file, str(path)) for file in self._unpacker.files(path, self._left_out))
            except ReadError as error:
                self._left_out(str(path), error)
            except OSError as error:
                self._left_out(str(path), ReadError(f"It cannot be read: {error.strerror}."))
            self.skipped += [
                Skipped("file", link, "link", "It is a link in an archive.") for link in self._unpacker.links
            ]
            self._unpacker.links.clear()
            if any(each.is_damaged for each in self.skipped[before:]):
                self.incomplete.add(str(path))
        return self._without_earlier_copies(self._distinct(files))

    def _left_out(self, label: str, error: FractaError | None) -> None:
        if error is None and os.path.islink(label):  # noqa: PTH114 - never raises
            self.skipped.append(
                Skipped("file", label, "link", "It is a link that leads elsewhere. Name it to scan it.")
            )
        elif error is None and may_be_hidden_log(label, os.path.isdir(label)):  # noqa: PTH112 - never raises
            self.skipped.append(Skipped("file", label, "hidden", _HIDDEN))
        elif error is None:
            self.skipped.append(Skipped("file", label, "not_a_log", "It is hidden, a marker, a document or a program."))
        else:
            is_damaged = error.code != "file_not_found"  # An archive with no data file.
            self.skipped.append(Skipped("file", label, error.code, error.text(self._audience), is_damaged))

    def _distinct(self, files: list[Collected]) -> list[Collected]:
        """Evidence often holds an archive beside its contents, and most logs give their events no identity."""
        sizes = [each.file.path.stat().st_size for each in files]
        counts = Counter(sizes)
        firsts: dict[bytes, Collected] = {}
        kept = []
        for each, size in zip(files, sizes, strict=True):
            first = firsts.setdefault(_digest(each.file.path), each) if size and counts[size] > 1 else each
            if first is each:
                kept.append(each)
            else:
                self.skipped.append(
                    Skipped("file", each.file.label, "duplicate", f"It is a copy of {first.file.label}.")
                )
                self.incomplete.add(each.origin)
        return kept

    def _without_earlier_copies(self, files: list[Collected]) -> list[Collected]:
        """A log that was collected twice has grown in between. Sorted by content, the two are neighbours."""
        ordered = sorted(files, key=lambda each: (head(each.file.path, _SORTED_BYTES), each.file.path.stat().st_size))
        earlier = set()
        for first, second in pairwise(ordered):
            if _is_first_lines_of(first.file.path, second.file.path):
                reason = f"It is the start of {second.file.label}."
                self.skipped.append(Skipped("file", first.file.label, "duplicate", reason))
                self.incomplete.add(first.origin)
                earlier.add(first)
        return [each for each in files if each not in earlier]


def hidden_logs(location: str) -> list[Skipped]:
    """What a scan would skip as hidden, for a caller that lists the location's files itself and follows links."""
    left_out: list[str] = []
    expand_location(location, lambda label, error: left_out.append(label), follow_links=True)
    hidden = (label for label in left_out if may_be_hidden_log(label, os.path.isdir(label)))  # noqa: PTH112 - never raises
    return [Skipped("file", label, "hidden", _HIDDEN) for label in hidden]


def _is_special(path: Path) -> bool:
    return os.path.exists(path) and not os.path.isfile(path)  # noqa: PTH110, PTH113 - never raise


def _is_broken_link(path: Path) -> bool:
    return os.path.islink(path) and not os.path.exists(path)  # noqa: PTH110, PTH114 - never raise


def _is_first_lines_of(short: Path, long: Path) -> bool:
    last = b""
    with short.open("rb") as start, long.open("rb") as rest:
        while chunk := start.read(_CHUNK_BYTES):
            if chunk != rest.read(len(chunk)):
                return False
            last = chunk
    return last.endswith(b"\n")


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
