"""The rows of small JSON documents, joined into one file.

DuckDB never works on rows of two files at once. With ten rows in each, a log type takes twenty times as long.
"""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from fracta_strategies.staging.formats.json_lines import JsonLayout
from fracta_strategies.staging.reader import JoinedFile, SourceFile

# A larger file has enough rows, and is not worth copying.
MAX_JOINED_BYTES = 2**20
FORMAT_NAME = "json"


class FileJoiner(ExitStack):
    """Collects a table's files in order. They are complete once it is closed."""

    def __init__(self, new_path: Callable[[str], Path]) -> None:
        super().__init__()
        self.files: list[SourceFile] = []
        self._new_path = new_path
        self._lines: BinaryIO | None = None
        self._joined: list[JoinedFile] = []
        self._rows = 0

    def add(self, files: Iterable[SourceFile]) -> None:
        for file in files:
            if file.format == FORMAT_NAME and not file.has_lines and file.path.stat().st_size <= MAX_JOINED_BYTES:
                data = file.path.read_bytes()
                self.add_rows(file.label, data, data.count(b"\n"))
                file.path.unlink()
            else:
                self.close()
                self._lines = None
                self.files.append(file)

    def add_rows(self, label: str, lines: bytes, rows: int) -> None:
        if self._lines is None:
            path, self._joined, self._rows = self._new_path(".jsonl"), [], 0
            self._lines = self.enter_context(path.open("wb"))
            self.files.append(SourceFile(label, path, JsonLayout(), False, FORMAT_NAME, self._joined))
        self._lines.write(lines)
        self._joined.append(JoinedFile(label, self._rows))
        self._rows += rows
