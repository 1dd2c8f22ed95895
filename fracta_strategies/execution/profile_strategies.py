"""The strategies that a profile offers. Its source is staged as each kind of event that it may hold, as in a scan."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from fracta_strategies.definition.contract import Column, Contract, Table
from fracta_strategies.definition.event_kinds import event_kind
from fracta_strategies.errors import InputError, UsageError
from fracta_strategies.execution.matching import UnfedError, check_events, event_columns, match_tables, required_columns
from fracta_strategies.staging.dataset import Dataset, TableReceipt
from fracta_strategies.staging.formats.base import FormatContext
from fracta_strategies.staging.log_types.census import Census
from fracta_strategies.staging.log_types.events import shape_events
from fracta_strategies.staging.plan import StagingContext
from fracta_strategies.staging.reader import Reader, ReadError


def fitting_strategies(
    contracts: Sequence[Contract],
    context: FormatContext,
    census: Census,
    readers: Sequence[Reader],
    unwrapped: Sequence[Reader],
) -> list[dict[str, Any]]:
    """Each with the `tables` that the source can be, and any others that it `needs`."""
    wanted: dict[str, set[str]] = {}
    for table in (table for contract in contracts for table in contract.requires.tables.values()):
        if table.events and (census.kinds[table.events] or (census.unknown and _may_be_events(table, unwrapped))):
            wanted.setdefault(table.events, set()).update(required_columns(table))
    datasets: dict[str, Dataset] = {}
    for kind, names in wanted.items():
        with suppress(InputError, UsageError):  # A run of such a strategy would fail in the same way.
            datasets[kind] = _stage(kind, event_columns(kind, names), context, unwrapped)

    def check(table: Table) -> None:
        own = required_columns(table)
        if table.events:
            check_events(table, datasets)
            own = {name: column for name, column in own.items() if name not in datasets[table.events].schema}
        if not (own or table.events) or not _has_all(unwrapped if table.events else readers, own):
            raise UnfedError("The source lacks a column.", code="missing_column")

    found = []
    for contract in contracts:
        match, tables = match_tables(contract, check), contract.requires.tables
        if match.fitting and (not match.unfed or any(not tables[name].optional for name in match.fitting)):
            needs = {"needs": list(match.unfed)} if match.unfed else {}
            found.append({"name": contract.name, "tables": match.fitting, **needs})
    return found


def _stage(kind: str, columns: Mapping[str, Column], context: FormatContext, readers: Sequence[Reader]) -> Dataset:
    binding = context.plan.binding.model_copy(update={"on_invalid": "nullify"})
    plan = replace(context.plan, columns=columns, events=kind, binding=binding)
    (folder := context.new_path("")).mkdir()
    return shape_events(plan, StagingContext(readers[0].db, folder), readers, TableReceipt(), None)


def _may_be_events(table: Table, readers: Sequence[Reader]) -> bool:
    """Records of no known log type are read by their fields' names. This saves staging those that lack some."""
    known = event_kind(str(table.events)).columns
    read = {name: each for name, each in required_columns(table).items() if not (name in known and known[name].derived)}
    return bool(read) and _has_all(readers, read)


def _has_all(readers: Sequence[Reader], columns: Mapping[str, Column]) -> bool:
    return any(all(_has(reader, [name, *each.aliases]) for name, each in columns.items()) for reader in readers)


def _has(reader: Reader, paths: Sequence[str]) -> bool:
    try:
        found = reader.fields(paths)
    except ReadError:  # It has the header twice.
        return True
    nested = {each.label.lower() for each in found if each.exists}
    return any(not each.exists for each in found) or not nested.isdisjoint(map(str.lower, reader.leaves()))
