"""A cache on disk: one file of JSON behind its checksum. A cache that cannot be read or written is not used."""

import hashlib
import json
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

MAX_BYTES = 32 * 2**20
"""About six times SigmaHQ's rules."""


def read_cache(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError), path.open("rb") as file:
        checksum, data = file.readline(100).strip(), file.read(MAX_BYTES)
        if checksum == _checksum(data):
            return dict(json.loads(data))
    return {}


def write_cache(path: Path, entries: dict[str, Any], latest: Iterable[str]) -> None:
    """Past `MAX_BYTES`, only the entries under the `latest` keys are kept, if they fit."""
    data = json.dumps(entries).encode()
    if len(data) > MAX_BYTES:
        data = json.dumps({key: entries[key] for key in latest}).encode()
    if len(data) > MAX_BYTES:
        return
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            (draft := Path(folder, path.name)).write_bytes(_checksum(data) + b"\n" + data)
            draft.replace(path)


def _checksum(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest().encode()
