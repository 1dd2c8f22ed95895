"""A field's distinct values, to rule out the tests that none of them can pass before any SQL is written."""

from functools import cached_property

from duckdb import DuckDBPyConnection

from fracta_strategies.sigma import tree
from fracta_strategies.sigma.records import FieldSql

MAX_BYTES = 8_000_000
"""A field with more than this in distinct values is not searched."""
MIN_BYTES_FOR_WORDS = 30_000

_WORDS_APART = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256))


class FieldValues:
    def __init__(self, text: str) -> None:
        """`text` has the values, with a newline between them."""
        self._text = f"\n{text}\n"
        self._known: dict[str, bool] = {}

    def may_pass(self, test: tree.Test) -> bool:
        """Of a text test. False is certain."""
        parts, last = test[2], len(test[2]) - 1
        return all(
            self._has("\n" * (at == 0) + part + "\n" * (at == last))
            for at, part in enumerate(parts)
            if isinstance(part, str)
        )

    def _has(self, part: str) -> bool:
        if part not in self._known:
            words = sorted(_words(part), key=len, reverse=True) if len(self._text) >= MIN_BYTES_FOR_WORDS else []
            self._known[part] = all(word in self._words for word in words) and part in self._text
        return self._known[part]

    @cached_property
    def _words(self) -> bytes:
        """Paths and scripts repeat their words, so this is a far shorter text to search."""
        return b" ".join(set(_words(self._text)))


def _words(text: str) -> list[bytes]:
    return text.encode(errors="surrogatepass").translate(_WORDS_APART).split()


def field_values(db: DuckDBPyConnection, table: str, column: FieldSql) -> FieldValues | None:
    """None if they are too many."""
    value = f"unnest({column.sql})" if column.is_list else column.sql
    values = f"(SELECT DISTINCT {value} AS value FROM {table})"
    [(size,)] = db.execute(f"SELECT coalesce(sum(strlen(value)), 0) FROM {values}").fetchall()
    if size > MAX_BYTES:
        return None
    [(text,)] = db.execute(f"SELECT string_agg(value, chr(10)) FROM {values}").fetchall()
    return FieldValues(text or "")
