"""JSON that is not a record to a line, written again as JSON Lines.

Arrays, and CloudTrail's `{"Records": [...]}`, are taken a record at a time, so their size does not matter. DuckDB would
hold the latter whole, and reads an array that is cut off after a comma as if it were complete.
"""

import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, TextIO

from fracta_strategies.definition.binding import SourceBinding
from fracta_strategies.staging.items import ShapeError, records_of
from fracta_strategies.staging.paths import folded
from fracta_strategies.staging.reader import ReadError

CHUNK_CHARACTERS = 1 << 20
# A fault this near the end of what has been read may only be a token that is not whole yet.
TOKEN_CHARACTERS = 400

WRAPPER = re.compile(r'\{\s*"([^"\\]{0,200})"\s*:\s*(?=\[\s*[{\]])')
_SPACE = re.compile(r"[ \t\r\n\ufeff]*")
_DECODER = json.JSONDecoder()


def rewrite(label: str, source: Path, target: Path, binding: SourceBinding, wanted: Collection[str]) -> None:
    """`wanted` holds the top-level keys that columns are read from, which are never taken for a wrapper."""
    with (
        source.open(encoding="utf-8", errors="surrogateescape") as text,
        target.open("w", encoding="utf-8", errors="surrogateescape", newline="") as lines,
    ):
        scanner = _Scanner(label, text)
        while scanner.peek():
            if binding.items_path or binding.columns_path or binding.single_item:
                lines.writelines(f"{json.dumps(record)}\n" for record in _bound(scanner, binding))
            else:
                _copy_document(scanner, lines, wanted)
            scanner.skip(",")


def _bound(scanner: "_Scanner", binding: SourceBinding) -> list[Any]:
    try:
        return records_of(scanner.value()[0], binding)
    except ShapeError as error:
        raise ReadError(f"{scanner.label}: {error}") from None


def _copy_document(scanner: "_Scanner", lines: TextIO, wanted: Collection[str]) -> None:
    if scanner.peek() == "[":
        lines.writelines(f"{record}\n" for record in scanner.array())
        return
    wrapper = scanner.match(WRAPPER)
    if not wrapper or folded(wrapper[1]) in wanted:
        lines.write(f"{scanner.value()[1]}\n")
        return
    scanner.position, start = wrapper.end(), lines.tell()
    lines.writelines(f"{record}\n" for record in scanner.array())
    others = []
    while scanner.skip(","):
        key = scanner.value()[1]
        scanner.expect(":")
        others.append(f"{key}:{scanner.value()[1]}")
    scanner.expect("}")
    if others:  # It was no wrapper after all, but one record that begins with a list.
        lines.flush()
        with Path(lines.name).open(encoding="utf-8", errors="surrogateescape", newline="") as written:
            written.seek(start)
            items = written.read().rstrip("\n").replace("\n", ",")
        lines.seek(start)
        lines.truncate()
        lines.write(f'{{"{wrapper[1]}":[{items}],{",".join(others)}}}\n')


class _Scanner:
    """A window on a text, from which the standard parser takes one value after another."""

    def __init__(self, label: str, text: TextIO) -> None:
        self.label = label
        self.position = 0
        self._text = text
        self._window = ""
        self._lines_before = 0

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while True:
            if space := _SPACE.match(self._window, self.position):
                self.position = space.end()
            if len(self._window) - self.position > TOKEN_CHARACTERS or not self._read_on():
                return self._window[self.position : self.position + 1]

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self._window, self.position)

    def skip(self, mark: str) -> bool:
        found = self.peek() == mark
        self.position += found
        return found

    def expect(self, mark: str) -> None:
        if not self.skip(mark):
            raise self._fault(self.position, f"Expecting {mark!r}")

    def value(self) -> tuple[Any, str]:
        """The next value, and its text on one line."""
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._window, self.position)
            except json.JSONDecodeError as error:
                near_the_end = error.pos > len(self._window) - TOKEN_CHARACTERS or "Unterminated" in error.msg
                if not (near_the_end and self._read_on()):
                    raise self._fault(error.pos, error.msg) from None
            except (RecursionError, ValueError):
                raise self._fault(self.position, "A value is nested too deeply, or a number is too long") from None
            else:
                start, self.position = self.position, end
                return value, self._window[start:end].replace("\n", "")

    def array(self) -> Iterator[str]:
        self.expect("[")
        while not self.skip("]"):
            yield self.value()[1]
            if not self.skip(","):
                self.expect("]")
                return

    def _read_on(self) -> bool:
        more = self._text.read(max(CHUNK_CHARACTERS, 3 * (len(self._window) - self.position)))
        if more:
            self._lines_before += self._window.count("\n", 0, self.position)
            self._window, self.position = self._window[self.position :] + more, 0
        return bool(more)

    def _fault(self, position: int, reason: str) -> ReadError:
        line = self._lines_before + self._window.count("\n", 0, position) + 1
        rest = self._window[position : position + 60].partition("\n")[0]
        where = f"at {rest!r}" if position < len(self._window) else "where the file ends, so it seems to be cut off"
        return ReadError(f"{self.label}, line {line}: it is not valid JSON. {reason.removesuffix(' at')} {where}.")
