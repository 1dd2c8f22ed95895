"""The tools that tell about strategies. None runs a strategy's code or fetches anything."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from anyio import to_thread
from pydantic import Field

from fracta_platform.auth.roles import Caller
from fracta_platform.governance.ledger import Ledger, wanted_statuses
from fracta_platform.governance.revision import TrustStats
from fracta_platform.governance.rules import Status
from fracta_platform.knowledge.inventory import StrategyEntry
from fracta_platform.proxy.pool import Backends
from fracta_platform.server.tools import Arguments, Tool
from fracta_platform.store.database import Store
from fracta_platform.strategies.planner import Planned, Planner
from fracta_platform.strategies.repository import LoadedStrategy, StrategyRepository
from fracta_strategies.errors import UsageError
from fracta_strategies.host import TemplateValues, check_params

MAX_LIST_BYTES = 4 * 2**20
"""A list is whole unless `limit` is given, and this is room for some thousands."""


class ListArguments(Arguments):
    tags: list[str] = Field([], description="Keep those with any of these tags")
    status: list[str] = Field([], description="Any of exploratory, validated, promoted, deprecated, retired")
    runnable: bool = Field(False, description="Keep those whose tables all have a source")
    limit: int | None = Field(None, ge=1)
    offset: int = Field(0, ge=0)


class NameArguments(Arguments):
    name: str


class ResolveArguments(NameArguments):
    params: dict[str, Any] = {}


@dataclass(frozen=True)
class Finding:
    store: Store
    ledger: Ledger
    shelf: StrategyRepository
    planner: Planner
    backends: Backends

    def tools(self) -> list[Tool]:
        listing = "List strategies with their params and status. With many, strategy_match costs less."
        describing = "A strategy's params, tables, steps and run statistics."
        resolving = "Where each table of a strategy would come from, and why. Fetches nothing."
        return [
            Tool("strategy_list", listing, ListArguments, self.listed, read_only=True, max_bytes=MAX_LIST_BYTES),
            Tool("strategy_describe", describing, NameArguments, self.describe, read_only=True),
            Tool("strategy_resolve", resolving, ResolveArguments, self.resolve, read_only=True),
        ]

    async def listed(self, _: Caller, given: ListArguments) -> list[dict[str, Any]]:
        wanted, tags = wanted_statuses(given.status), {tag.casefold() for tag in given.tags}
        strategies = await self.shelf.listing()
        if tags:
            strategies = [each for each in strategies if tags & {tag.casefold() for tag in each.contract.tags}]
        if given.runnable:
            strategies = await to_thread.run_sync(self.planner.runnable, strategies)
            wanted.discard(Status.RETIRED)
        statuses = await to_thread.run_sync(self._statuses, strategies)
        pairs = zip(strategies, statuses, strict=True)
        kept = [{**each.summary, "status": status.value} for each, status in pairs if status in wanted]
        return kept[given.offset :][: given.limit]

    async def describe(self, _: Caller, given: NameArguments) -> dict[str, Any]:
        strategy = await self.shelf.find(given.name)
        standing = await to_thread.run_sync(self._standing, strategy)
        hashes = {"code_sha256": strategy.code_sha256, "binding_sha256": strategy.binding_sha256}
        return {**await self.shelf.details(given.name), **standing.to_dict(), **hashes}

    async def resolve(self, _: Caller, given: ResolveArguments) -> dict[str, Any]:
        strategy = await self.shelf.find(given.name)
        planned = await self.planner.planned(strategy)
        faults, warnings, params = [planned.fault()] if planned.unresolved else [], [*planned.plan.warnings], None
        try:
            params, dropped = check_params(strategy.contract, given.params, datetime.now(UTC))
            warnings += dropped
        except UsageError as error:
            faults.append(str(error))
        tables = {name: self._source_of(planned, name, params, faults) for name in planned.plan.tables}
        notes = {key: value for key, value in {"faults": faults, "warnings": warnings}.items() if value}
        return {"strategy": strategy.name, "runnable": not faults, "tables": tables, **notes}

    async def tools_of_strategy(self, name: str) -> set[str]:
        planned = await self.planner.planned(await self.shelf.find(name))
        return {table.binding.tool for table in planned.plan.tables.values() if table.binding.mcp_tool}

    async def inventory(self) -> list[StrategyEntry]:
        strategies = await self.shelf.listing()

        def entries() -> list[StrategyEntry]:
            return [
                StrategyEntry(each.name, each.version, each.contract.description, status, self.planner.sources_of(each))
                for each, status in zip(strategies, map(str, self._statuses(strategies)), strict=True)
            ]

        return await to_thread.run_sync(entries)

    def _statuses(self, strategies: Sequence[LoadedStrategy]) -> list[Status]:
        with self.store.read() as db:
            return self.ledger.statuses(db, strategies)

    def _standing(self, strategy: LoadedStrategy) -> TrustStats:
        with self.store.read() as db:
            return self.ledger.standing(db, strategy)

    def _source_of(
        self, planned: Planned, name: str, params: dict[str, Any] | None, faults: list[str]
    ) -> dict[str, Any]:
        table = planned.plan.tables[name]
        binding, source = table.binding, {"from": table.kind, "why": planned.why[name]}
        details = {
            "tool": binding.tool,
            "fields": {column: mapping.path for column, mapping in binding.field_map.items() if mapping.path},
        }
        if table.kind == "fetch" and not self.backends.find(binding.tool):
            why = self.backends.withheld(binding.tool) or "not on offer"
            faults.append(f"Table {name!r} is fetched with {binding.tool}, which is {why} on this gateway.")
        if table.kind == "fetch" and params is not None:
            from fracta_strategies.host import check_fetch

            try:
                check_fetch(name, binding, TemplateValues(params, planned.strategy.contract.params))
            except UsageError as error:
                faults.append(str(error))
        return source | {key: value for key, value in details.items() if value}
