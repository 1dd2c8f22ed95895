"""What commands print. Control characters and markup in a value are escaped, never interpreted."""

from collections.abc import Mapping, Sequence
from typing import Any

from fracta_strategies.host import print_json, print_table, visible
from fracta_strategies.host import warn as print_warning

__all__ = ["print_json", "print_result", "print_rows", "print_text", "print_warning"]


def print_text(text: str) -> None:
    print(visible(text, lines=True), flush=True)


def print_result(value: object, as_json: bool, *lines: str) -> None:
    """The value as JSON, or the lines that describe it."""
    if as_json:
        print_json(value)
    else:
        print_text("\n".join(lines))


def print_rows(rows: Sequence[Mapping[str, Any]], columns: Sequence[str], as_json: bool, empty: str = "None.") -> None:
    """A table of some columns, or the whole rows as JSON."""
    if as_json:
        print_json(rows)
    elif rows:
        print_table([column.replace("_", " ") for column in columns], [list(map(row.get, columns)) for row in rows])
    else:
        print_text(empty)
