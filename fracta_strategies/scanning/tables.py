"""The tables that a scan gives its strategies. Events of one kind are staged once, from every file that has them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from fracta_strategies.definition.contract import Column, Contract, Table, kind_column
from fracta_strategies.definition.event_kinds import event_kind
from fracta_strategies.errors import Audience, FractaError
from fracta_strategies.scanning.evidence import Evidence, LogFile, as_source, attempt
from fracta_strategies.staging.dataset import Dataset
from fracta_strategies.staging.formats.base import FormatContext
from fracta_strategies.staging.pipeline import stage
from fracta_strategies.staging.plan import TableSource
from fracta_strategies.util.text import listing


class Feed(NamedTuple):
    source: TableSource
    files: Sequence[LogFile]


class UnfedError(FractaError):
    """The evidence lacks what a table needs."""

    code = "no_events"


class EventTables:
    def __init__(
        self, evidence: Evidence, context: FormatContext, contracts: Iterable[Contract], audience: Audience
    ) -> None:
        self._evidence, self._context, self._audience = evidence, context, audience
        self._tables = [table for contract in contracts for table in contract.requires.tables.values()]
        self.datasets: dict[str, Dataset] = {}
        """By kind."""

    def kinds(self) -> list[str]:
        """Those that some strategy asks for and some file has."""
        return sorted({table.events for table in self._tables if table.events and self._files(table.events)})

    def stage(self, kind: str) -> None:
        """A file that cannot be staged is left out of the scan."""

        def leave_out(file: LogFile, error: FractaError) -> None:
            self._evidence.leave_out(file, error.code, error.text(self._audience), is_damaged=True)

        files, staged = self._files(kind), list[Dataset]()
        if files:
            attempt(files, lambda some: staged.append(self._stage(kind, some)), leave_out)
        if staged:
            self.datasets[kind] = staged[0] if len(staged) == 1 else self._stage(kind, self._files(kind))

    def feed(self, table: Table, contract: Contract) -> Feed:
        if not table.events:
            raise UnfedError("It reads a table that is not of events.")
        if not (dataset := self.datasets.get(table.events)) or not dataset.receipt.rows:
            raise UnfedError(f"There are no {table.events} events.")
        files, receipt = self._files(table.events), dataset.receipt
        if missing := [name for name in receipt.absent if name in table.columns and not table.columns[name].optional]:
            raise UnfedError(f"The {table.events} events have no {listing(missing)}.", code="missing_column")
        has_codes = any(contract.params[name].default for name in table.also_events if name in contract.params)
        if has_codes or any(name not in dataset.schema or table.own_aliases(name) for name in table.columns):
            return Feed(as_source(files), files)  # It wants more of the records than their kind keeps.
        own = replace(
            receipt,
            absent=[name for name in receipt.absent if name in table.columns],
            fields={name: field for name, field in receipt.fields.items() if name in table.columns},
            invalid={name: count for name, count in receipt.invalid.items() if name in table.columns},
        )
        return Feed(replace(dataset, receipt=own), files)

    def _files(self, kind: str) -> list[LogFile]:
        files = self._evidence.files
        return [file for file in files if kind in file.summary.kinds] or [
            file for file in files if kind in file.summary.fallback_kinds
        ]

    def _columns(self, kind: str) -> dict[str, Column]:
        wanted = {name for table in self._tables if table.events == kind for name in table.columns}
        known = event_kind(kind)
        return {name: kind_column(known, name) for name in known.columns if name in wanted | {"ts", "time"}}

    def _stage(self, kind: str, files: Sequence[LogFile]) -> Dataset:
        context = self._context
        plan = replace(context.plan, name=kind, source=as_source(files), columns=self._columns(kind), events=kind)
        folder = context.new_path("")
        folder.mkdir()
        return stage(plan, replace(context.staging, scratch=folder))
