"""JSON text of any size, taken one value at a time, each with its exact text."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, TextIO

if TYPE_CHECKING:
    from msgspec import Raw
    from msgspec.json import Decoder

MAX_RECORD_BYTES = 16 * 2**20
CHUNK_CHARACTERS = 1 << 20
# An error this near the end of what has been read may only be a token that is not complete yet.
TOKEN_CHARACTERS = 400
# How much of an array is first tried as a run of items. A shorter text is not worth importing the parser for.
RUN_CHARACTERS = 1 << 15
RUN_GROWTH = 8

_SPACE = re.compile(r"[ \t\r\n\ufeff]*")
_COMMA = re.compile(r"[ \t\r\n]*,[ \t\r\n]*")
_BETWEEN_OBJECTS = re.compile(r'[ \t\r\n]*,[ \t\r\n]*\{[ \t\r\n]*"[^"]*"')
_DECODER = json.JSONDecoder()


class ItemLines(NamedTuple):
    """Items of an array, each on a line that ends in a newline."""

    data: bytes
    items: int


class ScanError(ValueError):
    """The text is not JSON, or is over a limit. The message is a clause about "it", the text."""

    def __init__(self, message: str, line: int, syntax_error: str | None = None) -> None:
        super().__init__(message)
        self.line = line
        self.syntax_error = syntax_error


class Scanner:
    """A window on a text, from which the standard parser takes one value after another."""

    def __init__(self, source: TextIO | str) -> None:
        self._position = 0
        self._file = None if isinstance(source, str) else source
        self._window = source if isinstance(source, str) else ""
        self._lines_before = 0
        self._mark: int | None = None

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while True:
            if space := _SPACE.match(self._window, self._position):
                self._position = space.end()
            if len(self._window) - self._position > TOKEN_CHARACTERS or not self._read_more():
                return self._window[self._position : self._position + 1]

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self._window, self._position)

    def skip(self, mark: str) -> bool:
        found = self.peek() == mark
        self._position += found
        return found

    def expect(self, mark: str) -> None:
        if not self.skip(mark):
            raise self.invalid(f"Expecting {mark!r}")

    def mark(self) -> None:
        """Keep the text from here on, for as long as it could be one record."""
        self.peek()
        self._mark = self._position

    def marked_text(self) -> str:
        if self._mark is None:
            raise self._too_large()
        return self._window[self._mark : self._position].replace("\n", "")

    def value(self) -> tuple[Any, str]:
        """The next value, and its text on one line."""
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._window, self._position)
            except json.JSONDecodeError as error:
                near_the_end = error.pos > len(self._window) - TOKEN_CHARACTERS or "Unterminated" in error.msg
                if near_the_end and len(self._window) - self._position > MAX_RECORD_BYTES:
                    raise self._too_large() from None
                if not (near_the_end and self._read_more()):
                    raise self.invalid(error.msg, error.pos) from None
            except (RecursionError, ValueError):
                raise self.invalid("A value is nested too deeply, or a number is too long") from None
            else:
                start, self._position = self._position, end
                return value, self._window[start:end].replace("\n", "")

    def keys(self) -> Iterator[str]:
        """Those of the object that is next. The caller takes each one's value."""
        self.expect("{")
        while not self.skip("}"):
            if self.peek() != '"':
                raise self.invalid("Expecting a name in double quotes")
            key = self.value()[0]
            self.expect(":")
            yield key
            if not self.skip(","):
                self.expect("}")
                return

    def indexes(self) -> Iterator[int]:
        """Those of the array that is next. The caller takes each item."""
        self.expect("[")
        index = 0
        while not self.skip("]"):
            yield index
            index += 1
            if not self.skip(","):
                self.expect("]")
                return

    def item_batches(self) -> Iterator[ItemLines]:
        """The items of the array that is next, at most about a chunk at a time."""
        for _ in self.indexes():
            yield as_lines([self.value()[1]])
            limit = self._position + CHUNK_CHARACTERS
            yield from self._runs_of_objects(limit)
            if texts := self._following_items(limit):
                yield as_lines(texts)

    def _runs_of_objects(self, limit: int) -> Iterator[ItemLines]:
        """Most rows start with the same key, which suggests where one ends. If the text up to there is items, it does.

        Runs grow until one passes the end of the array or ends inside an item. From then on they shrink.
        """
        window, length, may_grow = self._window, RUN_CHARACTERS, True
        if len(window) - self._position < length or not (between := self.match(_BETWEEN_OBJECTS)):
            return
        separator, gap = between[0], between[0].index("{")
        while (end := window.rfind(separator, self._position + gap, min(self._position + length, limit))) > 0:
            if lines := array_lines(encoded(f"[{window[self._position + gap : end]}]")):
                self._position = end
                length *= RUN_GROWTH if may_grow else 1
                yield lines
            else:
                length, may_grow = (end - self._position) // RUN_GROWTH, False

    def _following_items(self, limit: int) -> list[str]:
        """It leaves whatever is unusual, such as an error or the window's end, to `value`."""
        window, position, texts = self._window, self._position, []
        limit = min(limit, len(window) - (TOKEN_CHARACTERS if self._file else 0))
        decode, comma_at = _DECODER.raw_decode, _COMMA.match
        try:
            while comma := comma_at(window, position):
                start = comma.end()
                end = decode(window, start)[1]
                if end > limit:
                    break
                texts.append(window[start:end].replace("\n", ""))
                position = end
        except (ValueError, RecursionError):
            pass
        self._position = position
        return texts

    def invalid(self, reason: str, position: int | None = None) -> ScanError:
        position = self._position if position is None else position
        rest = self._window[position : position + 60].partition("\n")[0]
        where = f"at {rest!r}" if position < len(self._window) else "where it ends, so it seems to be cut off"
        detail = f"{reason.removesuffix(' at')} {where}"
        return ScanError(f"it is not valid JSON. {detail}.", self._line(position), syntax_error=detail)

    def _too_large(self) -> ScanError:
        return ScanError(f"one record is over the limit of {MAX_RECORD_BYTES >> 20} MiB.", self._line(self._position))

    def _line(self, position: int) -> int:
        return self._lines_before + self._window.count("\n", 0, position) + 1

    def _read_more(self) -> bool:
        unread = len(self._window) - self._position
        if self._mark is not None and self._position - self._mark > MAX_RECORD_BYTES:
            self._mark = None
        more = self._file.read(max(CHUNK_CHARACTERS, min(3 * unread, MAX_RECORD_BYTES))) if self._file else ""
        if more:
            done = self._position if self._mark is None else self._mark
            if "\n" in self._window:  # Searching is much faster than counting.
                self._lines_before += self._window.count("\n", 0, done)
            self._window, self._position = self._window[done:] + more, self._position - done
            self._mark = None if self._mark is None else 0
        return bool(more)


def encoded(text: str) -> bytes:
    """Half a character, or a byte of another encoding, stays broken, so that the reader of the rows reports it."""
    return text.encode(errors="surrogatepass")


def as_lines(texts: list[str]) -> ItemLines:
    return ItemLines(encoded("\n".join([*texts, ""])), len(texts))


def item_texts(array: str) -> list[str]:
    """The exact text of each item of a valid array."""
    data = b"".join(batch.data for batch in Scanner(array).item_batches())
    return data.decode(errors="surrogatepass").split("\n")[:-1]


def array_lines(array: bytes) -> ItemLines | None:
    """None unless the text is a valid array. Whether its strings are UTF-8 is not checked."""
    try:
        items: list[Any] = _array_decoder().decode(array)
    except (ValueError, RecursionError):
        return None
    if b"\n" in array:
        items = [bytes(item).replace(b"\n", b"") for item in items]
    return ItemLines(b"\n".join([*items, b""]), len(items))


@cache
def _array_decoder() -> "Decoder[list[Raw]]":
    """It checks each item and finds its end but builds no values, in a ninth of the standard parser's time."""
    import msgspec

    return msgspec.json.Decoder(list[msgspec.Raw])
