"""One reader's records as the table's columns, with a tally of where each value came from and what did not fit."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from duckdb import InvalidInputException

from fracta_strategies.staging.casting import ambiguities
from fracta_strategies.staging.casting.batches import BATCH_COLUMNS, Batch, Tally, write_batch
from fracta_strategies.staging.casting.columns import ColumnSpec
from fracta_strategies.staging.casting.field_choice import FieldChoice, choose_fields, distinct
from fracta_strategies.staging.parquet_files import parquet_scan
from fracta_strategies.staging.reader import Reader
from fracta_strategies.util.sql import identifier


@dataclass
class Part:
    reader: Reader
    select: str
    files: Sequence[Path]
    records: int
    tallies: list[Tally]
    broken: int = 0
    notes: list[str] = field(default_factory=list)
    """For each column, the notes of the batch that it is in. Empty if the source is read in place."""
    assumed: list[str] = field(default_factory=list)

    def first_invalid(self, column: int) -> tuple[str, str]:
        """The value's place and its text."""
        file, row, text = self._first(self.notes[column], f"invalid{column}")
        return self.reader.place(file, row), text

    def first_broken(self) -> tuple[str, str]:
        """The record's place, and why it cannot be read."""
        file, row, _ = self._first(self.notes[0], "nullif(fracta_broken, false)")
        return self.reader.place(file, row), self.reader.why_broken(file, row)

    def first_with(self, note: str) -> tuple[str, Any]:
        """The place of the first record for which an expression over the reader's notes has a value, and that value."""
        file, row, value = self._first(self.notes[0], note)
        return self.reader.place(file, row), value

    def _first(self, notes: str, note: str) -> tuple[int, int, Any]:
        db = self.reader.db
        query = f"SELECT fracta_file, file_row_number, {note} AS note FROM {notes} WHERE note IS NOT NULL LIMIT 1"
        [(file, position, text)] = db.execute(query).fetchall()
        [(start,)] = db.execute(f"SELECT min(file_row_number) FROM {notes} WHERE fracta_file = {file}").fetchall()
        return file, position - start + 1, text


def part_in_place(reader: Reader, columns: Sequence[ColumnSpec], limit: int | None) -> Part | None:
    """None unless the source is typed, and every column fits without a cast that could fail."""
    if not reader.in_place:
        return None
    choices, records = choose_fields(reader, columns, limit)
    return _in_place(reader, choices, records) if all(choice.fits for choice in choices) else None


def make_part(reader: Reader, columns: Sequence[ColumnSpec], target: Path, limit: int | None) -> Part:
    if part := part_in_place(reader, columns, limit):
        return part
    batches = [_settled_batch(reader, columns, start, target, limit) for start in range(0, len(columns), BATCH_COLUMNS)]
    typed = [sql for batch in batches for sql in batch.values]
    values = ", ".join(f"{sql} AS {identifier(column.name)}" for sql, column in zip(typed, columns, strict=True))
    first = batches[0]
    scans = " POSITIONAL JOIN ".join(
        f"{parquet_scan([batch.path])} AS batch{number}" for number, batch in enumerate(batches)
    )
    select = f"SELECT {values} FROM {scans}{' WHERE NOT batch0.notes.fracta_broken' if first.broken else ''}"
    tallies = [tally for batch in batches for tally in batch.tallies]
    notes = [batch.notes for batch in batches for _ in batch.tallies]
    files, assumed = [batch.path for batch in batches], [each for batch in batches for each in batch.assumed]
    return Part(reader, select, files, first.records, tallies, first.broken, notes, assumed)


def _in_place(reader: Reader, choices: Sequence[FieldChoice], records: str) -> Part:
    """Where each column has one field, this reads no more than the files' footers."""
    values = ", ".join(f"{each.value(each.candidates)} AS {identifier(each.column.name)}" for each in choices)
    used = {choice: distinct(choice.source(choice.candidates)) for choice in choices if len(choice.fields) > 1}
    [(count, *found)] = reader.db.execute(f"SELECT {', '.join(['count(*)', *used.values()])} FROM {records}").fetchall()
    positions = dict(zip(used, found, strict=True))
    tallies = [Tally(choice.sources(positions.get(choice), reader, records), count > 0) for choice in choices]
    return Part(reader, f"SELECT {values} FROM {records}", reader.in_place, count, tallies)


def _settled_batch(reader: Reader, columns: Sequence[ColumnSpec], first: int, target: Path, limit: int | None) -> Batch:
    """Written again if the source as a whole shows how to read values that did not fit."""
    columns, assumed = list(columns), list[str]()
    batch = _first_attempt(reader, columns, first, target, limit)
    for attempt in range(ambiguities.MAX_ROUNDS):
        changed = False
        for number, tally in enumerate(batch.tallies, first):
            texts = f"SELECT invalid{number} AS text FROM {batch.notes} WHERE text IS NOT NULL"
            unfit = ambiguities.Unfit(columns[number], texts, tally.sources, tally.has_valid)
            if tally.invalid and (settled := ambiguities.settle(reader, unfit)):
                columns[number], changed = settled.column, True
                assumed += filter(None, [settled.assumed])
        if not changed:
            break
        batch.path.unlink()
        batch = write_batch(reader, columns, first, target.with_stem(f"{target.stem}-settled{attempt}"), limit)
    return batch._replace(assumed=assumed)


def _first_attempt(reader: Reader, columns: Sequence[ColumnSpec], first: int, target: Path, limit: int | None) -> Batch:
    with suppress(InvalidInputException):
        if limit is None and (sampled := reader.from_sample()):
            batch = write_batch(sampled, columns, first, target.with_stem(f"{target.stem}-sampled"), limit)
            sampled.confirm_sample()
            return batch
    return write_batch(reader, columns, first, target, limit)
