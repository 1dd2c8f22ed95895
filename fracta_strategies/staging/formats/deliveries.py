"""Many small `{"Records": [...]}` files, as CloudTrail and Azure deliver them, split in memory.

Unpacking such a file, detecting its format and scanning it cost several times more than its records do. Only a file
that is plainly a delivery, and undamaged, is taken here. Any other is left to the formats, which word the errors.
"""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from zlib_ng import zlib_ng

from fracta_strategies.staging.parsing.json_scanner import ItemLines, array_lines
from fracta_strategies.staging.paths import folded
from fracta_strategies.staging.plan import StagingPlan

# It is held in memory, and no record in it can be over the limit.
MAX_DELIVERY_BYTES = 4 * 2**20

_KEYS = ("Records", "records")
_OPENING = re.compile(rb'\{"(\w+)": ?(?=\[\{)')
_OPENING_BYTES = 16
_GZIP_WINDOW = 16 + zlib_ng.MAX_WBITS


class Delivery(NamedTuple):
    key: str
    lines: ItemLines


def keys_of_rows(plan: StagingPlan) -> list[str]:
    """Those that hold the rows under this plan. None do if its binding has more to say about a document."""
    binding = plan.binding
    if binding.encoding or binding.columns_path or binding.single_item:
        return []
    if binding.pagination or binding.total_path or binding.truncated_path:
        return []
    if binding.items_path:
        return [key for key in _KEYS if key == binding.items_path]
    return [key for key in _KEYS if folded(key) not in plan.wanted_names]


def split_delivery(path: Path, keys: Collection[str]) -> Delivery | None:
    """None unless the file is a delivery with one of these keys."""
    if not keys:
        return None
    try:
        data = _content(path).rstrip(b" \r\n")
        if not data.isascii():
            data.decode()
    except (OSError, zlib_ng.error, UnicodeDecodeError):  # type: ignore[misc]
        return None
    opening = _OPENING.match(data)
    if not opening or (key := opening[1].decode()) not in keys or not data.endswith(b"}") or b"\r" in data:
        return None
    lines = array_lines(data[opening.end() : -1])
    return Delivery(key, lines) if lines else None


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
    if not _OPENING.match(zlib_ng.decompressobj(_GZIP_WINDOW).decompress(data, _OPENING_BYTES)):
        return b""
    stream = zlib_ng.decompressobj(_GZIP_WINDOW)
    data = stream.decompress(data, MAX_DELIVERY_BYTES)
    return data if stream.eof and not stream.unused_data else b""
