"""Parsed rules on disk: one file of JSON behind its checksum. A cache that cannot be read or written is not used."""

import hashlib
import json
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from fracta_strategies.sigma.rules import RuleSet, cache_key, load_rules

FILE_NAME = "sigma-rules.json"
MAX_BYTES = 32 * 2**20
"""About six times SigmaHQ's rules. Past it, only the latest run's rules are kept, if they fit."""


def load_cached(texts: list[tuple[str, str]], folder: Path | None) -> RuleSet:
    cache = _read(folder / FILE_NAME) if folder else {}
    known = len(cache)
    rules = load_rules(texts, cache)
    if folder and len(cache) > known:
        data = json.dumps(cache).encode()
        if len(data) > MAX_BYTES:
            data = json.dumps({key: cache[key] for key in (cache_key(text) for _, text in texts)}).encode()
        if len(data) <= MAX_BYTES:
            _write(folder / FILE_NAME, data)
    return rules


def _checksum(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest().encode()


def _read(path: Path) -> dict[str, list[dict[str, Any]]]:
    with suppress(OSError, ValueError), path.open("rb") as file:
        checksum, data = file.readline(100).strip(), file.read(MAX_BYTES)
        if checksum == _checksum(data):
            return dict(json.loads(data))
    return {}


def _write(path: Path, data: bytes) -> None:
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            (draft := Path(folder, path.name)).write_bytes(_checksum(data) + b"\n" + data)
            draft.replace(path)
