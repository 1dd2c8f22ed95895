"""Which of a strategy's tables some logs can feed. `scan` and `profile` both ask, of events that they have staged."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from fracta_strategies.definition.contract import Column, Contract, Table, kind_column
from fracta_strategies.definition.event_kinds import event_kind
from fracta_strategies.errors import FractaError
from fracta_strategies.staging.dataset import Dataset
from fracta_strategies.util.text import listing


class UnfedError(FractaError):
    """The logs lack what a table needs."""

    code = "no_events"


@dataclass
class TableMatch:
    fitting: list[str] = field(default_factory=list)
    unfed: dict[str, UnfedError] = field(default_factory=dict)
    """The required tables that do not fit, each with the reason."""


def match_tables(contract: Contract, check: Callable[[Table], None]) -> TableMatch:
    """`check` raises UnfedError for a table that does not fit."""
    match = TableMatch()
    for name, table in contract.requires.tables.items():
        try:
            check(table)
        except UnfedError as error:
            match.unfed |= {} if table.optional else {name: error}
        else:
            match.fitting.append(name)
    return match


def check_events(table: Table, datasets: Mapping[str, Dataset]) -> None:
    """`datasets` is by kind, and was staged with `event_columns`."""
    if not table.events:
        raise UnfedError("It reads a table that is not of events.")
    if not (dataset := datasets.get(table.events)) or not dataset.receipt.rows:
        raise UnfedError(f"There are no {table.events} events.")
    if missing := [name for name in required_columns(table) if name in dataset.receipt.absent]:
        raise UnfedError(f"The {table.events} events have no {listing(missing)}.", code="missing_column")


def required_columns(table: Table) -> dict[str, Column]:
    return {name: column for name, column in table.columns.items() if not column.optional}


def event_columns(kind: str, names: Iterable[str]) -> dict[str, Column]:
    """The time, and those of `names` that the kind has. All are optional, so the receipt says which are absent."""
    known, wanted = event_kind(kind), {"ts", "time", *names}
    return {name: kind_column(known, name) for name in known.columns if name in wanted}
