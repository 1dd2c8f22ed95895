"""Listing, matching, describing and resolving strategies. Nothing here starts a run or fetches anything."""

from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from typing import Any

from anyio import to_thread
from pydantic import Field

from fracta_platform.auth.roles import Caller
from fracta_platform.config.project import Project
from fracta_platform.errors import BadRequestError, UnavailableError
from fracta_platform.governance.ledger import Ledger, parse_statuses
from fracta_platform.governance.matcher import MatchArguments, MatchCandidate, best_matches, no_match
from fracta_platform.governance.revision import StrategyRevision
from fracta_platform.governance.rules import Status
from fracta_platform.knowledge.inventory import StrategyEntry
from fracta_platform.proxy.pool import Backends
from fracta_platform.runner.task_messages import Prepared, StrategyCall
from fracta_platform.server.tools import Arguments
from fracta_platform.store.database import Store
from fracta_platform.strategies.descriptions import drop_aliases, source_files
from fracta_platform.strategies.grants import grants_of
from fracta_platform.strategies.planner import Planner, StrategyPlan
from fracta_platform.strategies.repository import StrategyRepository
from fracta_platform.strategies.resolver import UnresolvedError
from fracta_strategies.errors import FractaError, UsageError
from fracta_strategies.host import TemplateValues, check_params, listing


class ListArguments(Arguments):
    tags: list[str] = []
    status: list[str] = Field([], description="Such as promoted")
    runnable: bool = Field(False, description="Its tables have sources")
    limit: int | None = Field(None, ge=1)
    offset: int = Field(0, ge=0)


class NameArguments(Arguments):
    name: str


class DescribeArguments(NameArguments):
    files: bool = False


class ResolveArguments(NameArguments):
    params: dict[str, Any] = {}


@dataclass(frozen=True)
class StrategyService:
    project: Project
    store: Store
    ledger: Ledger
    repository: StrategyRepository
    planner: Planner
    backends: Backends

    async def list_strategies(self, _: Caller, args: ListArguments) -> list[dict[str, Any]]:
        wanted, tags = parse_statuses(args.status), {tag.casefold() for tag in args.tags}
        strategies = await self.repository.listing()
        if tags:
            strategies = [each for each in strategies if tags & {tag.casefold() for tag in each.contract.tags}]
        if args.runnable:
            strategies = await to_thread.run_sync(self.planner.runnable, strategies)
            wanted.discard(Status.RETIRED)
        statuses = await self.store.run_read(self.ledger.statuses, strategies)
        pairs = zip(strategies, statuses, strict=True)
        kept = [{**each.summary, "status": status.value} for each, status in pairs if status in wanted]
        return kept[args.offset :][: args.limit]

    async def describe(self, _: Caller, args: DescribeArguments) -> dict[str, Any]:
        strategy = await self.repository.find(args.name)
        stats = await self.store.run_read(self.ledger.stats, strategy)
        hashes = {"code_sha256": strategy.code_sha256, "binding_sha256": strategy.binding_sha256}
        hashes |= {"log_types_hash": strategy.log_types_hash} if strategy.log_types_hash else {}
        described = {**await self.repository.details(args.name), **stats.to_dict(), **hashes}
        if args.files:
            return described | source_files(strategy)
        drop_aliases(described)
        return described

    async def resolve(self, _: Caller, args: ResolveArguments) -> dict[str, Any]:
        strategy = await self.repository.find(args.name)
        planned = await self.planner.plan(strategy)
        errors = [planned.why_unresolved()] if planned.unresolved else []
        warnings, params = list(planned.plan.warnings), None
        try:
            params, dropped = check_params(strategy.contract, args.params, datetime.now(UTC))
            warnings += dropped
        except UsageError as error:
            errors.append(error.text("tool"))
        tables = {name: self._source_of(planned, name, params, errors) for name in planned.plan.tables}
        notes = {key: value for key, value in {"faults": errors, "warnings": warnings}.items() if value}
        return {"strategy": strategy.name, "runnable": not errors, "tables": tables, **notes}

    async def trust_listing(self, statuses: list[str]) -> list[dict[str, Any]]:
        wanted, strategies = parse_statuses(statuses), await self.repository.listing()
        all_stats = await self.store.run_read(self.ledger.stats_of_all, strategies)
        return [
            {"name": each.name, "version": each.version, **stats.to_dict()}
            for each, stats in zip(strategies, all_stats, strict=True)
            if stats.status in wanted
        ]

    async def match(self, _: Caller, wanted: MatchArguments) -> list[dict[str, Any]] | dict[str, Any]:
        if not (wanted.has_lists or wanted.query):
            hint = "strategy_list shows every strategy."
            raise BadRequestError("Give a query, tags, semantics or sources.", hint=hint)
        strategies = await self.repository.listing()
        all_stats = await self.store.run_read(self.ledger.stats_of_all, strategies)
        candidates = [
            MatchCandidate(each.contract, stats, list(chain(*each.entry.log_types.values())), each.entry.readme)
            for each, stats in zip(strategies, all_stats, strict=True)
        ]
        return await to_thread.run_sync(lambda: best_matches(wanted, candidates) or no_match(wanted, candidates))

    async def tools_of_strategy(self, name: str) -> set[str]:
        planned = await self.planner.plan(await self.repository.find(name))
        return {
            tool for table in planned.plan.tables.values() if table.binding.mcp_tool for tool in table.binding.tools
        }

    async def prepare_call(self, call: StrategyCall) -> Prepared:
        """For `ctx.run_strategy`: the called strategy and its plan."""
        try:
            strategy = await self.repository.find(call.name)
        except FractaError as error:
            if error.category == "transient":
                raise UnavailableError(error.message, code=error.code, hint=error.hint) from None
            raise
        planned = await self.planner.plan(strategy, passed=call.passed)
        tables, hint = strategy.contract.requires.tables, "Pass it with ctx.run_strategy(..., tables=...)."
        if planned.unresolved:
            raise UnresolvedError(f"{strategy.name}: {planned.why_unresolved()}", hint=hint)
        if by_agent := [name for name in planned.of_kind("agent") if not tables[name].optional]:
            raise UnresolvedError(f"{strategy.name}: no agent can stage {listing(by_agent)} within a call.", hint=hint)
        warnings = await self.store.run_write(self.ledger.admit, strategy, StrategyRevision(*call.caller))
        return self.planner.prepare(planned, warnings, await self.store.run_read(grants_of, self.project, strategy))

    async def inventory(self) -> list[StrategyEntry]:
        strategies = await self.repository.listing()
        statuses = await self.store.run_read(self.ledger.statuses, strategies)

        def entries() -> list[StrategyEntry]:
            return [
                StrategyEntry(each.name, each.version, each.contract.description, status, self.planner.sources_of(each))
                for each, status in zip(strategies, map(str, statuses), strict=True)
            ]

        return await to_thread.run_sync(entries)

    def _source_of(
        self, planned: StrategyPlan, name: str, params: dict[str, Any] | None, errors: list[str]
    ) -> dict[str, Any]:
        table = planned.plan.tables[name]
        binding, source = table.binding, {"from": table.kind, "why": planned.why[name]}
        fields = {column: mapping.path for column, mapping in binding.field_map.items() if mapping.path}
        for tool in binding.tools if table.kind == "fetch" else []:
            if not self.backends.find(tool):
                why = self.backends.withheld(tool) or "not on offer"
                errors.append(f"Table {name!r} is fetched with {tool}, which is {why} on this gateway.")
        if table.kind == "fetch" and params is not None:
            from fracta_strategies.host import fetch_arguments

            try:
                fetch_arguments(name, binding, TemplateValues(params, planned.strategy.contract.params))
            except UsageError as error:
                errors.append(error.text("tool"))
        return source | {key: value for key, value in {"tool": binding.tool, "fields": fields}.items() if value}
