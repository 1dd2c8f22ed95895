"""Lays out any JSON value as tables, lists and facts. The page's size is bounded, and each cut is counted."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, ClassVar, TypeVar

from fracta_strategies.report.values import MAX_NAME_CHARACTERS, Scalar, scalar
from fracta_strategies.util.text import clip

MAX_ROWS = 1000
MAX_NESTED_ITEMS = 50
MAX_COLUMNS = 60
MAX_DEPTH = 5  # anything deeper is shown as JSON
MAX_PAGE_BYTES = 3_000_000  # roughly: a browser opens this at once, and a ticket accepts it
_MARKUP_BYTES = 60  # around each value
_MAX_CELL_CHARACTERS = 300  # a column with a longer value goes under its row, where it has the table's width
_TABLE_WIDTH = 155  # in characters, on a laptop's screen
_WRAPPED_WIDTH = 28
_MAX_CELL_ITEMS = 8

T = TypeVar("T")


@dataclass(frozen=True)
class Items:
    kind: ClassVar[str] = "items"
    entries: list["Node"]
    omitted: int

    @property
    def inline(self) -> bool:
        return all(isinstance(entry, Scalar) and entry.kind != "text" for entry in self.entries)


@dataclass(frozen=True)
class Facts:
    kind: ClassVar[str] = "facts"
    entries: list[tuple[str, "Node"]]
    omitted: int


@dataclass(frozen=True)
class TableColumn:
    name: str
    numeric: bool


@dataclass(frozen=True)
class Row:
    cells: list["Node"]
    details: list[tuple[str, "Node"]]
    """Values too large for a cell."""


@dataclass(frozen=True)
class TableNode:
    kind: ClassVar[str] = "table"
    columns: list[TableColumn]
    rows: list[Row]
    omitted: int
    omitted_columns: int


Node = Scalar | Items | Facts | TableNode


def is_records(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) and item for item in value)


class Layout:
    """Lays out values until the room is used up."""

    def __init__(self, room: int = MAX_PAGE_BYTES) -> None:
        self._room = room

    def node(self, value: Any, name: str = "", depth: int = 0) -> Node:
        self._room -= _MARKUP_BYTES + min(len(name), MAX_NAME_CHARACTERS)
        if depth >= MAX_DEPTH or not value or not isinstance(value, dict | list):
            shown = scalar(value, name)
            self._room -= len(shown.text)
            return shown
        if isinstance(value, dict):
            facts = [self._fact(key, item, depth) for key, item in self._fitting(value.items(), depth)]
            return Facts(facts, len(value) - len(facts))
        if is_records(value):
            return self._table(value, depth)
        entries = [self.node(item, "", depth + 1) for item in self._fitting(value, depth)]
        return Items(entries, len(value) - len(entries))

    def _fact(self, name: str, value: Any, depth: int) -> tuple[str, Node]:
        return clip(name, MAX_NAME_CHARACTERS), self.node(value, name, depth + 1)

    def _fitting(self, items: Iterable[T], depth: int) -> Iterator[T]:
        """The first item, and then as many as there is room for."""
        for item in islice(items, MAX_NESTED_ITEMS if depth else MAX_ROWS):
            yield item
            if self._room <= 0:
                return

    def _table(self, records: Sequence[Mapping[str, Any]], depth: int) -> Node:
        head = records[: MAX_NESTED_ITEMS if depth else MAX_ROWS]
        every_name = list(dict.fromkeys(name for record in head for name in record))
        names = every_name[:MAX_COLUMNS]
        in_cells = _cell_columns(head, names)
        below = [name for name in names if name not in in_cells]
        rows = [
            Row(
                [self.node(record.get(name), name, depth + 1) for name in in_cells],
                [self._fact(name, record[name], depth) for name in below if record.get(name) not in (None, [], {})],
            )
            for record in self._fitting(head, depth)
        ]
        columns = [TableColumn(clip(name, MAX_NAME_CHARACTERS), _is_numeric(head, name)) for name in in_cells]
        return TableNode(columns, rows, len(records) - len(rows), len(every_name) - len(names))


def _cell_columns(records: Sequence[Mapping[str, Any]], names: list[str]) -> list[str]:
    """The columns that stay in the row. Long ones move under it, where that saves scrolling sideways."""
    fitting = [name for name in names if all(_fits_cell(record.get(name)) for record in records)]
    if not fitting:
        return names
    lengths = {name: max(len(str(record.get(name))) for record in records) for name in fitting}
    widths = {name: max(len(name), min(length, _WRAPPED_WIDTH)) + 3 for name, length in lengths.items()}
    subject = "title" if "title" in fitting else fitting[0]
    movable = [
        name
        for name in fitting
        if name != subject
        and (lengths[name] > _WRAPPED_WIDTH or any(isinstance(record.get(name), list) for record in records))
    ]
    movable.sort(key=lengths.__getitem__)
    while sum(widths.values()) > _TABLE_WIDTH:
        if not movable:
            return fitting
        del widths[movable.pop()]
    return list(widths)


def _fits_cell(value: object) -> bool:
    if isinstance(value, dict | list):
        members = value.values() if isinstance(value, dict) else value
        if len(value) > _MAX_CELL_ITEMS or any(isinstance(member, dict | list) for member in members):
            return False
    return len(str(value)) <= _MAX_CELL_CHARACTERS


def _is_numeric(records: Sequence[Mapping[str, Any]], name: str) -> bool:
    types = {type(record.get(name)) for record in records} - {type(None)}
    return bool(types) and types <= {int, float}
