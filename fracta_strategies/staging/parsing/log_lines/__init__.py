"""Parsers for one line of a text log. Each `parse_line` is pure, and gives None for a line of another format."""

from typing import Any

Record = dict[str, Any]
"""A time in it is ISO 8601 text. One with no year starts with `--`, as in `--03-27T13:06:56`."""


def add_field(record: Record, name: str, value: Any) -> None:
    """A second `name` becomes `name_2`, so that no value is lost or replaces another."""
    if name in record:
        name = f"{name}_2" if f"{name}_2" not in record else f"{name}_{len(record) + 1}"
    while name in record:
        name += "_"
    record[name] = value
