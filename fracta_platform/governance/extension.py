"""Governance on the gateway, which alone knows the strategies' files: two tools, and routes for the control plane."""

from dataclasses import dataclass
from typing import Any

from anyio import to_thread
from fastapi import APIRouter
from pydantic import Field

from fracta_platform.auth.roles import Caller, Role
from fracta_platform.errors import BadRequestError, ConflictError
from fracta_platform.governance.ledger import Ledger, wanted_statuses
from fracta_platform.governance.matcher import MAX_MATCHES, Wanted, best_matches
from fracta_platform.governance.revision import Reason, TrustStats
from fracta_platform.governance.routes import Promotion
from fracta_platform.governance.rules import Status
from fracta_platform.proxy.extension import Extension, Gateway
from fracta_platform.server.routing import AsAgent, AsOperator
from fracta_platform.server.tools import Arguments, Tool
from fracta_platform.store.database import Store
from fracta_platform.strategies.repository import LoadedStrategy, StrategyRepository
from fracta_strategies.host import clip

MAX_CASES_SHOWN = 5


class PromoteArguments(Arguments):
    name: str
    version: str | None = Field(None, description="The version that was reviewed. Any other is refused")
    reason: Reason = ""


@dataclass(frozen=True)
class Governance:
    store: Store
    ledger: Ledger
    shelf: StrategyRepository

    async def listing(self, statuses: list[str]) -> list[dict[str, Any]]:
        wanted, strategies = wanted_statuses(statuses), await self.shelf.listing()
        return [
            {"name": each.name, "version": each.version, **standing.to_dict()}
            for each, standing in zip(strategies, await to_thread.run_sync(self._standings, strategies), strict=True)
            if standing.status in wanted
        ]

    async def match(self, _: Caller, wanted: Wanted) -> list[dict[str, Any]]:
        if not (wanted.has_lists or wanted.query):
            raise BadRequestError("Give a query, tags, semantics or sources. strategy_list shows every strategy.")
        strategies = await self.shelf.listing()
        contracts = [each.contract for each in strategies]
        return await to_thread.run_sync(lambda: best_matches(wanted, contracts, self._standings(strategies)))

    async def promote(self, caller: Caller, given: PromoteArguments) -> dict[str, str]:
        """Trust goes to the bytes whose cases passed, and to no others."""
        strategy = await self.shelf.find(given.name)
        if given.version not in (None, strategy.version):
            raise ConflictError(
                f"{strategy.name} is at version {strategy.version}, not {clip(given.version or '', 80)}. "
                "Only the version on disk can be promoted."
            )
        if await to_thread.run_sync(self._promotable, strategy) is not Status.PROMOTED:
            await self._pass_cases(strategy, caller)
        before = await to_thread.run_sync(self._promote, strategy, caller.name, given.reason)
        return {"name": strategy.name, "version": strategy.version, "status": Status.PROMOTED, "was": before}

    async def _pass_cases(self, strategy: LoadedStrategy, caller: Caller) -> None:
        if failing := await self.shelf.failing_cases(strategy, caller.owner):
            shown = "\n".join(clip(each, 500) for each in failing[:MAX_CASES_SHOWN])
            raise ConflictError(
                f"{strategy.name} is not promoted, because {len(failing)} of its cases failed:\n{shown}"
            )

    def _standings(self, strategies: list[LoadedStrategy]) -> list[TrustStats]:
        with self.store.read() as db:
            return self.ledger.standings(db, strategies)

    def _promotable(self, strategy: LoadedStrategy) -> Status:
        with self.store.read() as db:
            return self.ledger.check_promotable(db, strategy)

    def _promote(self, strategy: LoadedStrategy, actor: str, reason: str) -> Status:
        with self.store.write() as db:
            return self.ledger.promote(db, strategy, actor, reason)


def extension(gateway: Gateway) -> Extension:
    governance = Governance(gateway.store, Ledger(lambda: gateway.store.now()), gateway.parts[StrategyRepository])
    router = APIRouter(prefix="/api/v1/strategies")

    @router.get("")
    async def listing(_: AsAgent, status: str = "") -> list[dict[str, Any]]:
        return await governance.listing([name for name in status.split(",") if name.strip()])

    @router.post("/{name}/promote")
    async def promote(caller: AsOperator, name: str, given: Promotion) -> dict[str, str]:
        return await governance.promote(caller, PromoteArguments(name=name, **given.model_dump()))

    finding = f"Find the {MAX_MATCHES} strategies that best fit a question or your data. Then call strategy_run."
    promoting = "Recommend a strategy, as its files are now, for routine use. Its test cases must pass."
    tools = [
        Tool("strategy_match", finding, Wanted, governance.match, read_only=True),
        Tool("strategy_promote", promoting, PromoteArguments, governance.promote, role=Role.OPERATOR),
    ]
    return Extension(tools=tools, routers=[router])
