"""One reader's records as the table's columns, with a tally of where each value came from and what did not fit.

The records are written to Parquet with those notes beside the values. So the source is cast only once, and the tally
and the search for the first bad value read just the notes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from fracta_strategies.staging.casting import ambiguities, casts
from fracta_strategies.staging.casting.columns import ColumnSpec
from fracta_strategies.staging.parquet_files import parquet_scan, storage_type
from fracta_strategies.staging.reader import Field, Reader
from fracta_strategies.util.sql import identifier, literal

# Each thread holds a few row groups while they wait to be written in order.
ROW_GROUP_ROWS = 32_768
PARQUET_OPTIONS = "FORMAT parquet, WRITE_BLOOM_FILTER false"
# DuckDB's memory grows with the width of a query, so a wide table is written as several files, side by side.
BATCH_COLUMNS = 100
# From this many columns of one type on, they share one copy of the cast's SQL, which is slow to plan.
MIN_COLUMNS_SHARING_CAST = 5


@dataclass
class Tally:
    """Of one column."""

    sources: list[Field] = field(default_factory=list)
    """The fields that gave a value or, where none did, one that exists."""
    valid: int = 0
    invalid: int = 0


@dataclass
class Part:
    reader: Reader
    select: str
    files: Sequence[Path]
    records: int
    tallies: list[Tally]
    broken: int = 0
    notes: list[str] = field(default_factory=list)
    """For each column, the scan of the Parquet that it was written to. Empty if the source is read in place."""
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
    choices, records = _query(reader, columns, limit)
    return _in_place(reader, choices, records) if all(choice.fits for choice in choices) else None


def make_part(reader: Reader, columns: Sequence[ColumnSpec], target: Path, limit: int | None) -> Part:
    if part := part_in_place(reader, columns, limit):
        return part
    batches = [_settled_batch(reader, columns, start, target, limit) for start in range(0, len(columns), BATCH_COLUMNS)]
    values = ", ".join(
        f"CAST(value{number} AS {column.type}) AS {identifier(column.name)}" for number, column in enumerate(columns)
    )
    first = batches[0]
    scans = " POSITIONAL JOIN ".join(f"{batch.scan} AS batch{number}" for number, batch in enumerate(batches))
    select = f"SELECT {values} FROM {scans}{' WHERE NOT batch0.fracta_broken' if first.broken else ''}"
    tallies = [tally for batch in batches for tally in batch.tallies]
    notes = [batch.scan for batch in batches for _ in batch.tallies]
    files, assumed = [batch.path for batch in batches], [each for batch in batches for each in batch.assumed]
    return Part(reader, select, files, first.records, tallies, first.broken, notes, assumed)


class _Batch(NamedTuple):
    """Some of the columns, for every record."""

    path: Path
    scan: str
    records: int
    broken: int
    tallies: list[Tally]
    assumed: Sequence[str] = ()


def _query(reader: Reader, columns: Sequence[ColumnSpec], limit: int | None) -> tuple[list["_FieldChoice"], str]:
    reader.forget_fields()
    choices = [_FieldChoice(column, reader) for column in columns]
    return choices, f"({reader.records()}{'' if limit is None else f' LIMIT {limit}'})"


class _FieldChoice:
    """SQL for the first of a column's fields that has a value in a record, where a scalar beats an object."""

    def __init__(self, column: ColumnSpec, reader: Reader) -> None:
        fields = reader.column_fields(column.name, column.paths, casts.is_json(column.type))
        self.column = column
        self.found = fields
        self.fields = sorted(fields, key=lambda each: each.type.id in ("struct", "map"))
        widened = [casts.widened(each.sql, each.type, column.type) for each in self.fields]
        self.fits = not column.is_converted and None not in widened
        self.candidates = [str(each) for each in widened] if self.fits else list(map(self._text, self.fields))
        for rewrite in column.rewrites:
            self.candidates = [rewrite(reader, text) for text in self.candidates]
        self._is_text = not self.fits or casts.is_text(column.type)

    def _text(self, field: Field) -> str:
        text = casts.as_text(field.sql, field.type)
        return text if casts.is_text(self.column.type) and not self.column.is_converted else casts.trimmed(text)

    def pick(self, names: Sequence[str], results: Sequence[str], otherwise: str) -> str:
        """The item of `results` that corresponds to the winner among `names`, the candidates."""
        pairs = list(zip(names, results, strict=True))
        cases = [f"WHEN {name} IS NOT NULL THEN {result}" for name, result in pairs]
        if len(pairs) > 1 and self._is_text and self.column.type.id not in casts.NESTED:
            cases[:0] = [f"WHEN NOT ({_is_object(name)}) THEN {result}" for name, result in pairs]
        return f"CASE {' '.join(cases)} END" if cases else otherwise

    def value(self, names: Sequence[str]) -> str:
        nothing = f"CAST(NULL AS {self.column.type if self.fits else 'VARCHAR'})"
        return names[0] if len(names) == 1 else self.pick(names, names, nothing)

    def source(self, names: Sequence[str]) -> str:
        return self.pick(names, [str(position) for position in range(len(names))], "CAST(NULL AS INTEGER)")

    def sources(self, positions: Sequence[int] | None, reader: Reader, records: str) -> list[Field]:
        """The fields at `positions`. Failing those, one that is null in every record is still a field."""
        if positions:
            return [self.fields[position] for position in sorted(positions)]
        certain = [each for each in self.found if not each.exists]
        if certain or not self.found:
            return certain[:1]
        cases = " ".join(f"WHEN {each.exists} THEN {position}" for position, each in enumerate(self.found))
        query = f"SELECT CASE {cases} END AS fracta_field FROM {records} WHERE fracta_field IS NOT NULL LIMIT 1"
        return [self.found[position] for (position,) in reader.db.execute(query).fetchall()]


def _is_object(text: str) -> str:
    return f"starts_with({text}, '{{\"') OR starts_with({text}, '{{ ') OR {text} = '{{}}'"


def _distinct(value: str) -> str:
    return f"map_keys(histogram({value}))"


def _in_place(reader: Reader, choices: Sequence[_FieldChoice], records: str) -> Part:
    """Where each column has one field, this reads no more than the files' footers."""
    values = ", ".join(f"{each.value(each.candidates)} AS {identifier(each.column.name)}" for each in choices)
    used = {choice: _distinct(choice.source(choice.candidates)) for choice in choices if len(choice.fields) > 1}
    [(count, *found)] = reader.db.execute(f"SELECT {', '.join(['count(*)', *used.values()])} FROM {records}").fetchall()
    positions = dict(zip(used, found, strict=True))
    tallies = [Tally(choice.sources(positions.get(choice), reader, records), count) for choice in choices]
    return Part(reader, f"SELECT {values} FROM {records}", reader.in_place, count, tallies)


def _settled_batch(
    reader: Reader, columns: Sequence[ColumnSpec], first: int, target: Path, limit: int | None
) -> _Batch:
    """Written again if the source as a whole shows how to read values that did not fit."""
    columns, assumed = list(columns), list[str]()
    batch = _write_batch(reader, columns, first, target, limit)
    for attempt in range(ambiguities.MAX_ROUNDS):
        changed = False
        for number, tally in enumerate(batch.tallies, first):
            texts = f"SELECT invalid{number} AS text FROM {batch.scan} WHERE text IS NOT NULL"
            unfit = ambiguities.Unfit(columns[number], texts, tally.sources, tally.valid)
            if tally.invalid and (settled := ambiguities.settle(reader, unfit)):
                columns[number], changed = settled.column, True
                assumed += filter(None, [settled.assumed])
        if not changed:
            break
        batch.path.unlink()
        batch = _write_batch(reader, columns, first, target.with_stem(f"{target.stem}-settled{attempt}"), limit)
    return batch._replace(assumed=assumed)


def _write_batch(reader: Reader, columns: Sequence[ColumnSpec], first: int, target: Path, limit: int | None) -> _Batch:
    """The batch of the table's columns that starts at `first`."""
    columns, target = columns[first : first + BATCH_COLUMNS], target.with_suffix(f".{first}.parquet")
    choices, records = _query(reader, columns, limit)
    cast, results = _casts(choices, first)
    candidates, picked, noted, aggregates = [], [], [], []
    for number, choice in enumerate(choices, first):
        column, names = choice.column, [f"field{number}_{each}" for each in range(len(choice.fields))]
        candidates += [f"{sql} AS {name}" for sql, name in zip(choice.candidates, names, strict=True)]
        raw, value, source, invalid = (f"{name}{number}" for name in ("raw", "value", "source", "invalid"))
        picked += [f"{choice.value(names)} AS {raw}", f"{choice.source(names)} AS {source}"]
        result = results.get(number, raw)
        noted.append(f"CAST({result} AS {storage_type(column.type)}) AS {value}")
        # Even a column of NULLs takes time to write, so a note is written only where it can say something.
        if names:
            noted.append(source)
        if not choice.fits:
            noted.append(f"CASE WHEN {result} IS NULL THEN {raw} END AS {invalid}")
        given = f"count({source})" if names else "0"
        used = _distinct(source) if len(names) > 1 else f"if({given} > 0, [0], [])"
        aggregates += [used, given, "0" if choice.fits else f"count({invalid})"]
    query, carried = records, ["fracta_file", "fracta_broken", *reader.notes]
    for layer in (candidates, picked, [f"* EXCLUDE ({', '.join(carried)})", *cast], noted):
        query = f"(SELECT {', '.join([*carried, *layer])} FROM {query})"
    query = reader.after_cast(query, {column.name: f"value{number}" for number, column in enumerate(columns, first)})
    # A reader of every column holds a row group of each.
    rows = ROW_GROUP_ROWS if len(columns) < BATCH_COLUMNS // 4 and not first else ROW_GROUP_ROWS // 8
    reader.db.execute(f"COPY {query} TO {literal(str(target))} ({PARQUET_OPTIONS}, ROW_GROUP_SIZE {rows})")

    scan = parquet_scan([target])
    tally = f"SELECT count(*), count(*) FILTER (fracta_broken), {', '.join(aggregates)} FROM {scan}"
    [(count, broken, *counts)] = reader.db.execute(tally).fetchall()
    tallies = [
        Tally(choice.sources(positions, reader, records), found - invalid, invalid)
        for choice, positions, found, invalid in zip(choices, counts[::3], counts[1::3], counts[2::3], strict=True)
    ]
    return _Batch(target, scan, count, broken, tallies)


def _casts(choices: Sequence[_FieldChoice], first: int) -> tuple[list[str], dict[int, str]]:
    """The select list that casts the raw texts, and how to refer to each column's result, by its number."""
    alike: dict[str, list[int]] = {}
    for number, choice in enumerate(choices, first):
        if not choice.fits:
            alike.setdefault(casts.checked("raw", choice.column.type, choice.column.mapping), []).append(number)
    selected = []
    results: dict[int, str] = {}
    for cast, numbers in alike.items():
        if len(numbers) >= MIN_COLUMNS_SHARING_CAST:
            raws = ", ".join(f"raw{number}" for number in numbers)
            selected.append(f"list_transform([{raws}], lambda raw: {cast}) AS cast{numbers[0]}")
            results |= {number: f"cast{numbers[0]}[{place}]" for place, number in enumerate(numbers, 1)}
            continue
        for number in numbers:
            column = choices[number - first].column
            selected.append(f"{casts.checked(f'raw{number}', column.type, column.mapping)} AS cast{number}")
            results[number] = f"cast{number}"
    return selected, results
