"""Many small `{"Records": [...]}` files, as CloudTrail and Azure deliver them, split in memory on several threads.

Unpacking such a file, detecting its format and scanning it cost several times more than its records do. Only a file
that is plainly a delivery, and undamaged, is taken here. Any other is left to the formats, which word the errors.
"""

import os
import re
import zlib
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fracta_strategies.staging.formats.base import FormatContext
from fracta_strategies.staging.parsing.json_scanner import array_lines
from fracta_strategies.staging.paths import folded
from fracta_strategies.staging.plan import StagingPlan

# Each thread holds a few copies of one file. No record in it can be over the limit.
MAX_DELIVERY_BYTES = 4 * 2**20
# Only inflating and file access run in parallel, so more would wait for Python.
MAX_THREADS = 3

_KEYS = ("Records", "records")
_OPENING = re.compile(rb'\{"(\w+)": ?(?=\[\{)')
_OPENING_BYTES = 16
_GZIP_WINDOW = 16 + zlib.MAX_WBITS


class Delivery(NamedTuple):
    key: str
    lines: Path
    """Its records, as JSON Lines."""
    records: int


def split_deliveries(paths: Sequence[Path], context: FormatContext) -> list[Delivery | None]:
    """For each path, its records if it is a delivery."""
    if not (keys := _keys_of_rows(context.plan)):
        return [None] * len(paths)
    targets = [context.new_path(".jsonl") for _ in paths]
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS))
    try:
        return list(pool.map(partial(_split, keys), paths, targets))
    finally:
        pool.shutdown(cancel_futures=True)


def _keys_of_rows(plan: StagingPlan) -> list[str]:
    """Those that hold the rows under this plan. None do if its binding has more to say about a document."""
    binding = plan.binding
    if binding.encoding or binding.columns_path or binding.single_item:
        return []
    if binding.pagination or binding.total_path or binding.truncated_path:
        return []
    if binding.items_path:
        return [key for key in _KEYS if key == binding.items_path]
    return [key for key in _KEYS if folded(key) not in plan.wanted_names]


def _split(keys: Collection[str], path: Path, target: Path) -> Delivery | None:
    try:
        data = _content(path).rstrip(b" \r\n")
        if not data.isascii():
            data.decode()
    except (OSError, zlib.error, UnicodeDecodeError):
        return None
    opening = _OPENING.match(data)
    if not opening or (key := opening[1].decode()) not in keys or not data.endswith(b"}") or b"\r" in data:
        return None
    if not (lines := array_lines(data[opening.end() : -1])):
        return None
    target.write_bytes(lines.data)
    return Delivery(key, target, lines.items)


def _content(path: Path) -> bytes:
    """Nothing, unless the file is small and complete, and starts as a delivery does."""
    if not path.name.endswith((".json", ".json.gz")) or not path.is_file():
        return b""
    with path.open("rb") as file:
        if os.fstat(file.fileno()).st_size > MAX_DELIVERY_BYTES:
            return b""
        data = file.read()
    if path.suffix == ".json":
        return data
    if not _OPENING.match(zlib.decompressobj(_GZIP_WINDOW).decompress(data, _OPENING_BYTES)):
        return b""
    stream = zlib.decompressobj(_GZIP_WINDOW)
    data = stream.decompress(data, MAX_DELIVERY_BYTES)
    return data if stream.eof and not stream.unused_data else b""
