"""Where the rows are in a JSON document, as a binding describes it. Rows that are not there are never zero rows."""

import json
from collections.abc import Iterator
from typing import Any

from fracta_strategies.definition.binding import SourceBinding
from fracta_strategies.staging.paths import MISSING, find
from fracta_strategies.text import clip, counted, listing

MAX_HINT_DEPTH = 4


class ShapeError(ValueError):
    """A document is not shaped as the binding says. The message is a clause about "it", the document."""


def records_of(document: Any, binding: SourceBinding) -> list[Any]:
    items = _at(document, "items_path", binding.items_path) if binding.items_path else document
    if binding.single_item:
        items = [items] if binding.columns_path or not isinstance(items, list | tuple) else items
    elif not binding.items_path and isinstance(items, dict) and len(items) == 1:
        [(key, only)] = items.items()
        items = only if isinstance(only, list) and key not in ("errors", "warnings") else items
    if not isinstance(items, list | tuple):
        holder = f"its items_path, {binding.items_path}, holds" if binding.items_path else "it is"
        single = " If that is the one row, set single_item: true." if isinstance(items, dict) else ""
        raise ShapeError(f"{holder} {kind_of(items)}, not a list of rows.{items_hint(document)}{single}")
    if binding.columns_path:
        names = _names(_at(document, "columns_path", binding.columns_path))
        return [_named(names, cells, number) for number, cells in enumerate(items, 1)]
    return list(items)


def items_hint(document: Any) -> str:
    """A sentence, with a space before it, that names the lists of rows in a document. Empty where it has none."""
    found = list(_lists_of_rows(document, "", MAX_HINT_DEPTH))
    return f" For the rows in {listing(found, 5)}, set items_path in a binding." if found else ""


def kind_of(value: Any) -> str:
    if isinstance(value, dict):
        return f"an object (with {listing(map(str, value), 10)})"
    return "a list" if isinstance(value, list | tuple) else clip(json.dumps(value, default=str), 100)


def _lists_of_rows(value: Any, prefix: str, depth: int) -> Iterator[str]:
    for key, member in value.items() if depth and isinstance(value, dict) else ():
        if isinstance(member, list) and member and isinstance(member[0], dict | list):
            yield f"{prefix}{key}"
        yield from _lists_of_rows(member, f"{prefix}{key}.", depth - 1)


def _at(document: Any, key: str, path: str) -> Any:
    if (value := find(document, path)) is MISSING:
        hint = items_hint(document) if key == "items_path" else ""
        raise ShapeError(f"it has nothing at its {key}, {clip(path, 200)}: it is {kind_of(document)}.{hint}")
    return value


def _names(columns: Any) -> list[str]:
    """Servers list their columns as names, or as objects with a name and a type."""
    listed = columns if isinstance(columns, list | tuple) else [None]
    given = [each.get("name", each.get("ColumnName")) if isinstance(each, dict) else each for each in listed]
    names = [name for name in given if isinstance(name, str)]
    if len(names) < len(given):
        raise ShapeError(f"its columns_path holds {kind_of(columns)}, not the names of columns.")
    if len(set(names)) < len(names):
        raise ShapeError(f"its columns_path names a column twice: {listing(names)}.")
    return names


def _named(names: list[str], cells: Any, number: int) -> dict[str, Any]:
    if not isinstance(cells, list | tuple):
        raise ShapeError(f"its row {number} is {kind_of(cells)}, where columns_path wants a list of cells.")
    if len(cells) != len(names):
        raise ShapeError(f"its row {number} has {counted(len(cells), 'cell')} for {counted(len(names), 'column')}.")
    return dict(zip(names, cells, strict=True))
