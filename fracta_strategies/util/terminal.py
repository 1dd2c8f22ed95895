"""Printing for both command lines. Control characters and markup in a value are printed, never interpreted.

rich is imported on first use, because a run that prints JSON has no need of it.
"""

import io
import json
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

# Controls, the marks that hide, reorder or break text, and halves of surrogate pairs.
_INVISIBLE_CATEGORIES = ("Cc", "Cf", "Cs", "Zl", "Zp")
_PIPED_WIDTH = 240  # a pipe has no width, and a value wrapped at column 80 cannot be searched for


def visible(text: str, *, lines: bool = False, tabs: bool = False) -> str:
    """The text with its invisible characters escaped. Line feeds stay only with `lines`, and tabs with `tabs`."""
    if text.isprintable():
        return text
    kept = "\n" * lines + "\t" * tabs
    return "".join(
        character.encode("unicode_escape").decode()
        if character not in kept and unicodedata.category(character) in _INVISIBLE_CATEGORIES
        else character
        for character in text
    )


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")  # for a terminal that lacks a character
    width = None if stream.isatty() else _PIPED_WIDTH
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def styled(text: str, style: str = "", *, lines: bool = False) -> "Text":
    from rich.text import Text

    return Text(visible(text, lines=lines), style)


def say(text: str, style: str = "") -> None:
    console().print(styled(text, style, lines=True), soft_wrap=True)


def warn(message: str) -> None:
    _label("warning", "yellow", message)


def print_error(message: str) -> None:
    _label("error", "red", message)


def print_json(value: object) -> None:
    """One strict JSON document in ASCII, indented only for a terminal."""
    indent, separators = (2, None) if sys.stdout.isatty() else (None, (",", ":"))
    print(json.dumps(value, allow_nan=False, indent=indent, separators=separators), flush=True)


def cell(value: object) -> str:
    """A JSON value as a person reads it."""
    if value is None:
        return ""
    if isinstance(value, str):
        return value
    if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
        return ", ".join(map(cell, value))
    return json.dumps(value, ensure_ascii=False, default=str)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> "Table":
    """Numbers are right-aligned. A long value wraps, and is never cut."""
    from rich import box
    from rich.table import Table

    body = list(rows)
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, header in enumerate(headers):
        numeric = all(row[index] is None or type(row[index]) in (int, float) for row in body)
        grid.add_column(styled(header), justify="right" if numeric else "left", overflow="fold")
    for row in body:
        grid.add_row(*(styled(cell(value)) for value in row))
    return grid


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    console().print(table(headers, rows))


def _label(label: str, colour: str, message: str) -> None:
    console(stderr=True).print(styled(f"{label}:", f"bold {colour}"), styled(message, lines=True), soft_wrap=True)
