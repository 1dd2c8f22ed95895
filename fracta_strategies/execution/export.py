"""Every row of an answer as JSON, JSON Lines, CSV, Markdown or Parquet."""

import csv
import io
import json
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from duckdb import DuckDBPyConnection

from fracta_strategies.errors import FractaError, Hint, UsageError
from fracta_strategies.staging.parquet_files import write_parquet
from fracta_strategies.util.json_values import jsonable
from fracta_strategies.util.output_files import replacing
from fracta_strategies.util.terminal import visible
from fracta_strategies.util.text import listing

ExportFormat = Literal["json", "jsonl", "csv", "markdown", "parquet"]
FETCHED_ROWS = 2048

_SUFFIXES: dict[str, ExportFormat] = {
    ".csv": "csv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".md": "markdown",
    ".parquet": "parquet",
}
# A spreadsheet set to semicolons or tabs starts a new cell after one, whatever the quotes around it.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[ \"]*[=+\-@\uff1d\uff0b\uff0d\uff20])|^(?=[\t\r\n])")
_NUMBER_OR_DASH = re.compile(r"-|-[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_MARKDOWN = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.IGNORECASE)


def format_of(path: Path) -> ExportFormat:
    if path.suffix.lower() not in _SUFFIXES:
        advice = f"End its name with one of {listing(_SUFFIXES)}"
        raise UsageError(f"{path} has no known format.", hint=Hint(f"{advice}, or give --format.", f"{advice}."))
    return _SUFFIXES[path.suffix.lower()]


def export_table(db: DuckDBPyConnection, table: str, scratch: Path, path: Path, kind: ExportFormat) -> None:
    """The file appears complete or not at all. `db` need only be able to write under `scratch`."""
    try:
        with replacing(path) as draft:
            if kind == "parquet":
                write_parquet(db, table, scratch / "answer.parquet")
                shutil.copyfile(scratch / "answer.parquet", draft)
                return
            # Without the byte order mark, Excel misreads all but ASCII.
            with draft.open("w", encoding="utf-8-sig" if kind == "csv" else "utf-8", newline="") as file:
                file.writelines(table_lines(db, table, kind))
    except OSError as error:
        raise FractaError(f"Cannot write {path}: {error.strerror}.", code="write_failed") from None


def table_lines(db: DuckDBPyConnection, table: str, kind: ExportFormat) -> Iterator[str]:
    found = db.execute(f"FROM {table}")
    rows = chain.from_iterable(iter(lambda: jsonable(found.fetchmany(FETCHED_ROWS)), []))
    return text_lines([column[0] for column in found.description], rows, kind)


def text_lines(names: Sequence[str], rows: Iterable[Sequence[Any]], kind: ExportFormat) -> Iterator[str]:
    """From rows of JSON values."""
    if kind == "csv":
        yield from map(_csv_line, chain([names], rows))
    elif kind == "markdown":
        yield from map(_markdown_line, chain([names, ["---"] * len(names)], rows))
    elif kind == "jsonl":
        yield from (json.dumps(dict(zip(names, row, strict=True))) + "\n" for row in rows)
    else:
        yield "["
        for number, row in enumerate(rows):
            yield f"{',' if number else ''}\n{json.dumps(dict(zip(names, row, strict=True)))}"
        yield "\n]\n"


def spreadsheet_text(text: str) -> str:
    """An apostrophe goes before whatever a spreadsheet would run as a formula. A negative number is left alone."""
    return text if _NUMBER_OR_DASH.fullmatch(text) else _FORMULA.sub("'", text)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def _csv_line(row: Sequence[Any]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow([spreadsheet_text(_text(value)) for value in row])
    return line.getvalue().removesuffix("\r\n") + "\n"


def _markdown_line(row: Sequence[Any]) -> str:
    return "| " + " | ".join(_MARKDOWN.sub(r"\\\g<0>", visible(_text(value))) for value in row) + " |\n"
