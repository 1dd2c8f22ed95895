"""From the records of any source to a table with exactly the contract's columns.

Every record is staged, counted on the receipt, or an error. So is every value.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

import duckdb

from fracta_strategies.definition.contract import Column
from fracta_strategies.errors import InputError
from fracta_strategies.staging.casting import casts
from fracta_strategies.staging.casting.columns import ColumnSpec, wanted_columns
from fracta_strategies.staging.casting.projection import Part, make_part
from fracta_strategies.staging.job import StagedTable, StagingJob, TableReceipt
from fracta_strategies.staging.paths import folded
from fracta_strategies.staging.reader import Reader, ReadError
from fracta_strategies.util.sql import identifier
from fracta_strategies.util.text import clip, counted, listing, nearest

MAX_LISTED_FIELDS = 60

_NULLIFY = "use --on-invalid nullify, or on_invalid: nullify in a binding."
_T = TypeVar("_T")
_UNREADABLE = (duckdb.InvalidInputException, duckdb.IOException, duckdb.ConversionException)


def shape(job: StagingJob, readers: Sequence[Reader], source: str, max_rows: int | None = None) -> StagedTable:
    columns = wanted_columns(job, job.table.columns or _own_columns(job, readers))
    parts = [part for part in _parts(job, readers, columns, max_rows) if part.records]
    receipt = TableReceipt(source, sum(part.records - part.broken for part in parts))
    paths = [str(file.path) for part in parts if not part.notes for file in part.reader.files]
    staged = StagedTable(_union([part.select for part in parts]) or _empty(columns), paths, receipt)
    if not job.table.columns:
        staged.warnings += _hidden_twins(job, readers, columns)
    if receipt.rows:
        _refuse_missing_columns(job, columns, parts)
    _account_for_records(job, parts, staged)
    for number, column in enumerate(columns if receipt.rows else ()):
        _account_for_column(job, column, number, parts, staged)
    return staged


def reading(readers: Sequence[Reader], work: Callable[[], _T]) -> _T:
    """Do the work, and once more if DuckDB refuses files that their readers can mend."""
    try:
        try:
            return work()
        except _UNREADABLE:
            if True not in [reader.recover() for reader in readers]:
                raise
            return work()
    except _UNREADABLE as error:
        labels = listing((file.label for reader in readers for file in reader.files), 3)
        raise ReadError(f"{labels} cannot be read: {clip(str(error).splitlines()[0], 300)}") from None


def _parts(job: StagingJob, readers: Sequence[Reader], columns: list[ColumnSpec], room: int | None) -> Iterator[Part]:
    for number, reader in enumerate(readers):
        target = job.scratch / f"part-{number}.parquet"
        part = reading([reader], partial(make_part, reader, columns, target, room))
        room = None if room is None else room - part.records
        yield part


def _own_columns(job: StagingJob, readers: Sequence[Reader]) -> dict[str, Column]:
    """Those that the binding maps, then whatever the source has. A table needs one, even if it has no rows."""
    from fracta_strategies.staging.casting.inference import distinct_names, infer_types, type_for

    mapped = job.binding.field_map
    names = distinct_names([*mapped, *reading(readers, lambda: [name for each in readers for name in each.names()])])
    paths = [(name in mapped and mapped[name].path) or name for name in names]
    types = reading(readers, lambda: infer_types(readers, paths))
    return {
        name: Column(type=(name in mapped and type_for(mapped[name])) or kind, optional=name not in mapped)
        for name, kind in zip(names, types, strict=True)
    } or {"empty": Column(optional=True)}


def _hidden_twins(job: StagingJob, readers: Sequence[Reader], columns: Sequence[ColumnSpec]) -> list[str]:
    kept = {folded(column.name): column.name for column in columns}
    twins = []
    for reader in readers:
        names = dict.fromkeys(reader.names())
        twins += [name for name in names if kept.get(folded(name), name) != name and kept[folded(name)] in names]
    return [
        f"Table {job.name}: {name} differs from {kept[folded(name)]} only in letter case, and so has no column."
        for name in twins
    ]


def _union(selects: Sequence[str]) -> str:
    return " UNION ALL ".join(selects)


def _empty(columns: Sequence[ColumnSpec]) -> str:
    return f"SELECT {', '.join(f'CAST(NULL AS {each.type}) AS {identifier(each.name)}' for each in columns)} LIMIT 0"


def _account_for_records(job: StagingJob, parts: Sequence[Part], staged: StagedTable) -> None:
    if not (damaged := [part for part in parts if part.broken]):
        return
    place, fault = damaged[0].first_broken()
    count = sum(part.broken for part in damaged)
    if job.binding.on_invalid == "fail":
        them = "it" if count == 1 else f"all {count:,} such records"
        mend = f"To leave {them} out and count the loss, {_NULLIFY}{damaged[0].reader.advice()}"
        raise InputError(f"Table {job.name}, {place}: {fault.rstrip('.')}. {mend}", table=job.name)
    staged.receipt.invalid_rows = count
    staged.warnings.append(f"Table {job.name}: left out {counted(count, 'record')}. The first is {place}: {fault}")


def _refuse_missing_columns(job: StagingJob, columns: Sequence[ColumnSpec], parts: Sequence[Part]) -> None:
    missing = [
        column
        for number, column in enumerate(columns)
        if not column.optional and not any(part.tallies[number].sources for part in parts)
    ]
    if not missing:
        return
    readers = [part.reader for part in parts]
    there = list(dict.fromkeys(leaf for reader in readers for leaf in reader.leaves()))
    labels = listing((file.label for reader in readers for file in reader.files), 3)
    sought = "; ".join(
        each.name if each.paths == (each.name,) else f"{each.name} (looked for {listing(each.paths, 8)})"
        for each in missing[:10]
    )
    first = missing[0]
    raise InputError(
        f"Table {job.name}: no row of {labels} has a field for the column{'s' * (len(missing) > 1)} {sought}."
        f"{nearest(first.paths[0], there)} The fields there are: {listing(there, MAX_LISTED_FIELDS)}. "
        f"Name the field with --map {job.name}.{first.name}=FIELD, or in a binding's field_map.{readers[0].advice()}",
        table=job.name,
        column=first.name,
    )


def _account_for_column(
    job: StagingJob, column: ColumnSpec, at: int, parts: Sequence[Part], staged: StagedTable
) -> None:
    receipt, about = staged.receipt, f"Table {job.name}, column {column.name}"
    sources = [each for part in parts for each in part.tallies[at].sources]
    labels = listing(dict.fromkeys(each.label for each in sources), 5)
    if not sources:
        receipt.absent += [column.name] if job.table.columns else []
        if column.mapping.path:
            staged.warnings.append(f"{about}: no row has {column.mapping.path}, which it is mapped to, so it is NULL.")
        return
    if invalid := sum(part.tallies[at].invalid for part in parts):
        place, text = next(part for part in parts if part.tallies[at].invalid).first_invalid(at)
        complaint = f"{place}: {_complaint(column, text)}"
        guessed = not column.mapping.path and all(each.path != column.name for each in sources)
        if column.optional and guessed and not any(part.tallies[at].valid for part in parts):
            receipt.absent.append(column.name)
            staged.warnings.append(f"{about} is NULL, since no value of {labels} can be read. {complaint}")
            return
        if job.binding.on_invalid == "fail":
            source = "" if labels == column.name else f" (from {labels})"
            them = "it" if invalid == 1 else f"all {invalid:,} such values"
            mend = f"To read {them} as NULL and count the loss, {_NULLIFY}"
            raise InputError(f"{about}{source}, {complaint} {mend}", table=job.name, column=column.name)
        receipt.invalid[column.name] = invalid
    if labels != column.name:
        receipt.fields[column.name] = labels
    lacking = [file.label for part in parts if not part.tallies[at].sources for file in part.reader.files]
    if lacking and not column.optional:
        staged.warnings.append(f"{about} is NULL for the rows of {listing(lacking, 3)}, where no field gives it.")


def _complaint(column: ColumnSpec, text: str) -> str:
    mapping, shown = column.mapping, repr(clip(text, 200))
    option = f"in a binding's field_map.{column.name}"
    if mapping.values is not None and not any(text in sources for sources in mapping.values.values()):
        return f"{shown} is not among the values listed {option}."
    unfit = f"{shown} does not fit the type {clip(str(column.type), 200)}"
    if mapping.format:
        return f"{unfit} in the format {mapping.format!r}."
    if column.type.id in casts.TIMES and re.search(r"\d", text):
        return f"{unfit}. {_time_advice(text)} {option}."
    if casts.is_number(column.type) and re.fullmatch(r"[+-]?[\d. ]*,\d+", text):
        return f"{unfit}. If its comma is the decimal mark, set format: decimal_comma {option}."
    return f"{unfit}."


def _time_advice(text: str) -> str:
    if re.match(r"\d\d?[/-]\d\d?[/-]\d", text):
        return "Day and month could be either way round: set format (such as %d/%m/%Y %H:%M or %m/%d/%Y %H:%M)"
    if re.fullmatch(r"[\d.-]+", text):
        return "Say how it is written: set format (epoch_s, epoch_ms or a strptime pattern)"
    if re.match(r"[A-Za-z]{3} +\d\d? \d\d?:", text):
        return "If it lacks the year, set year"
    return "Say how it is written: set format (a strptime pattern), and timezone if need be,"
