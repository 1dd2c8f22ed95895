"""Windows event logs. The `evtx` library skips damage in silence, so the file's own bookkeeping is checked against it.

A file is a header and chunks of 64 KiB. Each chunk states its first and last record numbers, and can be read alone.
"""

import io
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from fracta_strategies.errors import Hint
from fracta_strategies.staging import exact_json
from fracta_strategies.staging.formats.base import Format, FormatContext, Probe
from fracta_strategies.staging.formats.json_lines import converted_file
from fracta_strategies.staging.parsing.windows_events import flatten
from fracta_strategies.staging.reader import ReadError, SourceFile
from fracta_strategies.util.text import counted, listing

FILE_MAGIC = b"ElfFile\0"
CHUNK_MAGIC = b"ElfChnk\0"
HEADER_BYTES = 4096
CHUNK_BYTES = 65536
CHUNK_HEADER_BYTES = 512
DIRTY = 1

_READ_THE_REST = Hint(
    cli="Copy it again. To read what is left, as a partial table, use --on-invalid nullify.",
    python="Copy it again. To read what is left, as a partial table, pass on_invalid='nullify'.",
    tool="Copy it again. To read what is left, as a partial table, set on_invalid: nullify in the binding.",
)


class _Header(NamedTuple):
    """While Windows has the log open, these may be behind the chunks, but never ahead of them."""

    next_record: int
    chunks: int
    flags: int


class _Chunk(NamedTuple):
    first: int
    last: int
    """Identifiers of records. They run on from one file of a channel to the next."""
    records: int
    position: int


@dataclass
class _Audit:
    """What the file says that it holds, against what was read."""

    problems: list[str] = field(default_factory=list)
    lost: int = 0
    """Records that are known to be missing. More may be."""


def _open(probe: Probe, context: FormatContext) -> list[SourceFile]:
    rows, audit = context.new_path(".jsonl"), _Audit()
    with rows.open("w", encoding="utf-8") as lines:
        lines.writelines(f"{exact_json.dumps(record)}\n" for record in _records(probe, audit))
    if audit.problems:
        lost = f" At least {counted(audit.lost, 'record')} cannot be read." if audit.lost else ""
        message = f"{probe.label} is cut or damaged: {listing(audit.problems, 4)}.{lost}"
        if context.plan.binding.on_invalid == "fail":
            raise ReadError(message, code="corrupt_file", hint=_READ_THE_REST)
        context.receipt.invalid_rows += audit.lost
        context.receipt.stop_reason = "source_truncated"
        context.warnings.append(message)
    return [converted_file(probe.label, rows)]


def _records(probe: Probe, audit: _Audit) -> Iterator[dict[str, Any]]:
    """In the order that they were written in, which is not that of the chunks once the log has wrapped round."""
    with probe.path.open("rb") as file:
        start = file.read(HEADER_BYTES)
        if len(start) < HEADER_BYTES or not start.startswith(FILE_MAGIC):
            raise ReadError(f"{probe.label} is cut or damaged: it has no complete EVTX header.", code="corrupt_file")
        header = _Header(*struct.unpack_from("<Q10xH76xI", start, 24))
        chunks = sorted(_chunks(file, header, audit))
        for chunk in chunks:
            file.seek(HEADER_BYTES + chunk.position * CHUNK_BYTES)
            # The checksum of a chunk that Windows is still filling may be out of date, so there the count has to do.
            is_open = bool(header.flags & DIRTY) and chunk is chunks[-1]
            yield from _checked_events(start, file.read(CHUNK_BYTES), chunk, is_open, audit)
    _check_gaps(header, chunks, audit)


def _checked_events(start: bytes, data: bytes, chunk: _Chunk, is_open: bool, audit: _Audit) -> list[dict[str, Any]]:
    name = f"chunk {chunk.position + 1}"
    if len(data) < min(struct.unpack_from("<I", data, 48)[0], CHUNK_BYTES):
        audit.problems.append(f"{name} is cut")
        audit.lost += chunk.records
        return []
    events = _events(start + data.ljust(CHUNK_BYTES, b"\0"), chunk.records)
    if (missing := chunk.records - len(events)) > 0:
        audit.problems.append(f"{name} is damaged")
        audit.lost += missing
    if not is_open and not _is_intact(data):
        audit.problems.append(f"{name} fails its checksum, so its values may be wrong")
    return events


def _chunks(file: io.BufferedReader, header: _Header, audit: _Audit) -> Iterator[_Chunk]:
    """Those that are in use."""
    number = 0
    while chunk := file.read(CHUNK_BYTES):
        if _has_header(chunk):
            first_number, last_number, first, last, free = struct.unpack_from("<4Q8xI", chunk, 8)
            if free > CHUNK_HEADER_BYTES:
                yield _Chunk(first, last, last_number - first_number + 1, number)
        elif chunk.strip(b"\0") and (number < header.chunks or chunk.startswith(CHUNK_MAGIC) or b"**\0\0" in chunk):
            audit.problems.append(f"chunk {number + 1} has no valid header")
        elif number < header.chunks and header.next_record > 1:
            audit.problems.append(f"chunk {number + 1} is blank")
        number += 1
    if number < header.chunks:
        audit.problems.append(f"it has {number:,} of its {counted(header.chunks, 'chunk')}")


def _check_gaps(header: _Header, chunks: list[_Chunk], audit: _Audit) -> None:
    for (_, last, *_), (first, *_) in pairwise([*chunks, _Chunk(header.next_record, 0, 0, 0)]):
        if first > last + 1:
            audit.problems.append(f"records {last + 1:,} to {first - 1:,} are missing")
            audit.lost += first - last - 1


def _has_header(chunk: bytes) -> bool:
    if len(chunk) < CHUNK_HEADER_BYTES or not chunk.startswith(CHUNK_MAGIC):
        return False
    first, last, checksum = struct.unpack_from("<QQ100xI", chunk, 8)
    is_plausible = -1 <= last - first < CHUNK_BYTES or last == 2**64 - 1
    return is_plausible and _fits(checksum, chunk[:120] + chunk[128:CHUNK_HEADER_BYTES])


def _is_intact(chunk: bytes) -> bool:
    """In an archived log the free space may be said to start at the chunk's end, past the last record."""
    last, free, checksum = struct.unpack_from("<3I", chunk, 44)
    end_of_last = last + int.from_bytes(chunk[last + 4 : last + 8], "little")
    return any(_fits(checksum, chunk[CHUNK_HEADER_BYTES:end]) for end in (free, end_of_last))


def _fits(checksum: int, data: bytes) -> bool:
    """Some logs are written with no checksums, and have zeros in their place."""
    return checksum in (0, zlib.crc32(data))


def _events(log: bytes, expected: int) -> list[dict[str, Any]]:
    """Those that can be read. The library raises at a bad record, and can then go on."""
    from evtx import PyEvtxParser

    events, errors = [], 0
    try:
        records = PyEvtxParser(io.BytesIO(log), number_of_threads=1).records_json()
    except (RuntimeError, OSError):
        return []
    while errors <= expected:
        try:
            if (record := next(records, None)) is None:
                break
            events.append(flatten(exact_json.loads(record["data"])["Event"]))
        except (RuntimeError, OSError, ValueError, KeyError, TypeError, AttributeError):
            errors += 1
    return events


FORMAT = Format("evtx", lambda probe: probe.head.startswith(FILE_MAGIC), _open)
