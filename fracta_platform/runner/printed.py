"""Keeps the end of what a strategy prints, so that a failed run can return it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from typing import Any, TextIO, cast


@dataclass
class Printed:
    max_characters: int
    tail: str = ""
    total: int = 0

    def add(self, text: str) -> None:
        self.total += len(text)
        self.tail = (self.tail + text[-self.max_characters :])[-self.max_characters :]

    def text(self) -> str:
        cut = self.total - len(self.tail)
        return f"[{cut:,} earlier characters are left out]\n{self.tail}" if cut else self.tail


class _Tee:
    """Also writes to the real stream at once, since that is all that is left of a process that crashes."""

    def __init__(self, stream: TextIO, printed: Printed) -> None:
        self._stream, self._printed = stream, printed

    def write(self, text: str) -> int:
        written = self._stream.write(text)
        self._printed.add(text)
        if "\n" in text:
            self._stream.flush()
        return written

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def keeping_printed(max_characters: int) -> Iterator[Printed]:
    """Only for a process that does one run, as it replaces `sys.stdout` and `sys.stderr`."""
    printed = Printed(max_characters)
    out, err = (cast(TextIO, _Tee(stream, printed)) for stream in (sys.stdout, sys.stderr))
    with redirect_stdout(out), redirect_stderr(err):
        yield printed
