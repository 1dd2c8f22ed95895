"""Listing, matching and promoting strategies. It runs on the gateway, which alone can reach their files."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from anyio import to_thread
from pydantic import Field

from fracta_platform.auth.roles import Caller
from fracta_platform.errors import BadRequestError, ConflictError
from fracta_platform.governance.ledger import Ledger, parse_statuses
from fracta_platform.governance.matcher import MatchArguments, best_matches
from fracta_platform.governance.revision import Reason, Revisioned
from fracta_platform.governance.rules import Status
from fracta_platform.server.tools import Arguments
from fracta_platform.store.database import Store
from fracta_strategies import Contract
from fracta_strategies.host import clip

MAX_CASES_SHOWN = 5


class PromoteArguments(Arguments):
    name: str
    version: str | None = Field(None, description="The version that was reviewed. Any other is refused")
    reason: Reason = ""


class _Strategy(Revisioned, Protocol):
    @property
    def contract(self) -> Contract: ...


class _Repository(Protocol):
    async def listing(self) -> Sequence[_Strategy]: ...
    async def find(self, name: str) -> _Strategy: ...
    async def failing_cases(self, strategy: Revisioned, caller: str) -> list[str]: ...


@dataclass(frozen=True)
class GovernanceService:
    store: Store
    ledger: Ledger
    repository: _Repository

    async def listing(self, statuses: list[str]) -> list[dict[str, Any]]:
        wanted, strategies = parse_statuses(statuses), await self.repository.listing()
        all_stats = await self.store.run_read(self.ledger.stats_of_all, strategies)
        return [
            {"name": each.name, "version": each.version, **stats.to_dict()}
            for each, stats in zip(strategies, all_stats, strict=True)
            if stats.status in wanted
        ]

    async def match(self, _: Caller, wanted: MatchArguments) -> list[dict[str, Any]]:
        if not (wanted.has_lists or wanted.query):
            raise BadRequestError(
                "Give a query, tags, semantics or sources.", hint="strategy_list shows every strategy."
            )
        strategies = await self.repository.listing()
        all_stats = await self.store.run_read(self.ledger.stats_of_all, strategies)
        return await to_thread.run_sync(best_matches, wanted, [each.contract for each in strategies], all_stats)

    async def promote(self, caller: Caller, args: PromoteArguments) -> dict[str, str]:
        """Promotes exactly the revision whose cases passed."""
        strategy = await self.repository.find(args.name)
        if args.version not in (None, strategy.version):
            raise ConflictError(
                f"{strategy.name} is at version {strategy.version}, not {clip(args.version or '', 80)}.",
                code="version_mismatch",
                hint="Only the version on disk can be promoted.",
            )
        if await self.store.run_read(self.ledger.check_promotable, strategy) is not Status.PROMOTED:
            await self._require_passing_cases(strategy, caller)
        before = await self.store.run_write(self.ledger.promote, strategy, caller.name, args.reason)
        return {"name": strategy.name, "version": strategy.version, "status": Status.PROMOTED, "was": before}

    async def _require_passing_cases(self, strategy: Revisioned, caller: Caller) -> None:
        if failing := await self.repository.failing_cases(strategy, caller.owner):
            shown = "\n".join(clip(each, 500) for each in failing[:MAX_CASES_SHOWN])
            message = f"{strategy.name} is not promoted, because {len(failing)} of its cases failed:\n{shown}"
            raise ConflictError(message, code="cases_failed")
