"""A JSON document, live or saved, split into its rows, as JSON Lines, and the envelope around them.

Rows are taken one at a time and copied as text, so the document's size does not matter and numbers keep every digit.
DuckDB would hold `{"Records": [...]}` in memory, and reads an array that is cut off after a comma as complete.
"""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, NamedTuple

from fracta_strategies.definition.binding import SourceBinding
from fracta_strategies.staging import exact_json
from fracta_strategies.staging.parsing.envelopes import (
    QUERY_TABLES,
    TABLE_COLUMNS,
    TABLE_ROWS,
    as_page,
    insights_row,
    is_insights_result,
)
from fracta_strategies.staging.parsing.items import (
    ShapeError,
    SpooledRows,
    column_names,
    named_row,
    rows_location,
    usual_location,
)
from fracta_strategies.staging.parsing.json_scanner import ItemLines, Scanner, as_lines, encoded
from fracta_strategies.staging.parsing.keyed_rows import EVERY_MEMBER, member_rows
from fracta_strategies.staging.paths import Step, readings

WRAPPER = re.compile(r'\{\s*"([^"\\]{0,200})"\s*:\s*(?=\[\s*[{\]])')
SEARCH_REPLY = re.compile(r'\{\s*"(?:took|_scroll_id|pit_id)"\s*:.*"_shards"\s*:', re.DOTALL)

_ANY_KEY = ""
_UNBOUND: list[tuple[Step, ...]] = [(), (_ANY_KEY,), ("hits", "hits")]


class SplitDocument(NamedTuple):
    envelope: Any
    """The parsed document, in which the rows can be indexed but are not held."""
    rows_at: tuple[Step, ...] | None
    """None where the document is itself one row."""
    rows: int


class DocumentSplitter:
    """Splits the documents of one text. An envelope's rows can be indexed until the next split, or `close`."""

    def __init__(
        self, binding: SourceBinding, scratch: Path, scanner: Scanner, record_keys: Collection[str] | None = None
    ) -> None:
        """A file may hold records as well as replies. `record_keys` are the top-level keys that mark a record."""
        self._binding, self._scratch, self._scanner, self._record_keys = binding, scratch, scanner, record_keys
        self._spools = ExitStack()
        self._documents = 0

    def close(self) -> None:
        self._spools.close()

    def split(self, lines: IO[bytes]) -> SplitDocument:
        """Write the rows of the next document to `lines`."""
        binding, scanner = self._binding, self._scanner
        self.close()
        self._documents += 1
        scanner.mark()
        envelope = self._walk(readings(binding.items_path)) if binding.items_path else as_page(self._walk(_UNBOUND))
        if self._record_keys is None or binding.items_path or binding.columns_path or binding.single_item:
            location: tuple[Step, ...] | None = rows_location(envelope, binding)
        else:
            is_alone = self._documents == 1 and not scanner.peek()
            location = usual_location(envelope, self._record_keys, is_alone)
        if location is None:
            lines.write(encoded(f"{scanner.marked_text()}\n"))
            return SplitDocument(None, None, 1)
        rows = envelope
        for step in location:
            rows = rows[step]
        columns_path = binding.columns_path
        if location == TABLE_ROWS and not binding.items_path:
            if len(envelope["tables"]) > 1:
                raise ShapeError(
                    f"it holds {len(envelope['tables'])} tables. For the first, set items_path: tables.0.rows and "
                    f"columns_path: {TABLE_COLUMNS} in a binding."
                )
            columns_path = columns_path or TABLE_COLUMNS
        elif not binding.items_path and location == ("results",) and is_insights_result(envelope):
            rows = self._spooled(as_lines([insights_row(cells)]) for cells in rows)
        count = self._write(rows, envelope, columns_path, lines)
        return SplitDocument(envelope, location if location or not binding.single_item else None, count)

    def _write(self, rows: Any, envelope: Any, columns_path: str | None, lines: IO[bytes]) -> int:
        binding = self._binding
        if isinstance(rows, list) and not isinstance(rows, SpooledRows):
            rows = self._spooled(as_lines([exact_json.dumps(row)]) for row in rows)
        if columns_path:
            names = column_names(envelope, columns_path)
            is_one_row = binding.single_item and isinstance(rows, SpooledRows)
            texts = [f"[{','.join(rows.texts())}]"] if is_one_row else rows.texts()
            lines.writelines(encoded(named_row(names, text, number)) for number, text in enumerate(texts, 1))
            return 1 if binding.single_item else len(rows)
        if isinstance(rows, SpooledRows):
            rows.copy_to(lines)
            return len(rows)
        lines.write(encoded(f"{rows.text if isinstance(rows, _Single) else json.dumps(rows)}\n"))
        return 1

    def _walk(self, routes: Sequence[tuple[Step, ...]]) -> Any:
        """The next value. A list at the end of one of the routes may be the rows, so it is spooled."""
        scanner, opening = self._scanner, self._scanner.peek()
        if () in routes and opening == "[":
            return self._spooled(scanner.item_batches())
        if () in routes and opening == "{" and self._binding.single_item:
            return _Single(*scanner.value())
        if (EVERY_MEMBER,) in routes and opening == "{":
            return {EVERY_MEMBER: self._spooled(member_rows(scanner))}
        onward = [route for route in routes if route]
        if onward and opening == "{":
            return {key: self._walk(self._routes_from(key, onward)) for key in scanner.keys()}  # noqa: SIM118
        indexed = [(first, tuple(rest)) for first, *rest in onward if isinstance(first, int)]
        if indexed and opening == "[":
            return [self._walk([rest for at, rest in indexed if at == index or at < 0]) for index in scanner.indexes()]
        return scanner.value()[0]

    def _routes_from(self, key: str, routes: Sequence[tuple[Step, ...]]) -> list[tuple[Step, ...]]:
        scanner = self._scanner
        if key == "tables" and (_ANY_KEY,) in routes and scanner.peek() and scanner.match(QUERY_TABLES):
            return [TABLE_ROWS[1:]]
        return [route[1:] for route in routes if route[0] in (key, _ANY_KEY)]

    def _spooled(self, batches: Iterable[ItemLines]) -> SpooledRows:
        rows = self._spools.enter_context(SpooledRows(self._scratch))
        for batch in batches:
            rows.add(batch.data, batch.items)
        return rows


class _Single(dict[str, Any]):
    """The one row of a `single_item` binding, with its exact text."""

    def __init__(self, members: dict[str, Any], text: str) -> None:
        super().__init__(members)
        self.text = text
