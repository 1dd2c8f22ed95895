"""Ranking strategies by how much of what a caller asks for they have. Nothing here reads or writes."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

from pydantic import Field

from fracta_platform.governance.revision import TrustStats
from fracta_platform.governance.rules import Status
from fracta_platform.proxy.search import matches, words
from fracta_platform.server.tools import Arguments
from fracta_strategies import Contract
from fracta_strategies.host import clip, listing

MAX_MATCHES = 5
MAX_DESCRIPTION_CHARACTERS = 400
WEIGHTS = {"tags": 0.3, "semantics": 0.5, "sources": 0.2}
DESCRIPTION_WEIGHT = 0.5
"""A word that is only in the description counts this much of one in the name or the tags."""

_ALLOWED = {
    "explore": set(Status) - {Status.RETIRED},
    "recommend": {Status.VALIDATED, Status.PROMOTED},
    "auto_execute": {Status.PROMOTED},
}
_STOP_WORDS = words("a an and any are by find for from in is me my of on or show that the to what which who with")


class MatchArguments(Arguments):
    query: str = Field("", description="Words to find in names, tags and descriptions")
    tags: list[str] = []
    semantics: list[str] = Field([], description="What your data's fields mean, such as source_ip")
    sources: list[str] = Field([], description="Names of data sources")
    intent: Literal["explore", "recommend", "auto_execute"] = Field(
        "explore", description="recommend keeps validated and promoted strategies; auto_execute, promoted ones"
    )

    @property
    def has_lists(self) -> bool:
        return bool(self.tags or self.semantics or self.sources)


def best_matches(
    wanted: MatchArguments, contracts: Sequence[Contract], all_stats: Sequence[TrustStats]
) -> list[dict[str, Any]]:
    """Best first, then by name. A strategy that has nothing of what is wanted is left out."""
    found = [
        match
        for contract, stats in zip(contracts, all_stats, strict=True)
        if stats.status in _ALLOWED[wanted.intent] and (match := _match(wanted, contract, stats))
    ]
    return sorted(found, key=lambda match: (-match["score"], match["name"]))[:MAX_MATCHES]


def _match(wanted: MatchArguments, contract: Contract, stats: TrustStats) -> dict[str, Any] | None:
    """Where both lists and words are given, each is half of the score."""
    parts = [_overlap(wanted, contract)] if wanted.has_lists else []
    if wanted.query:
        parts.append(_word_overlap(wanted.query, contract))
    if not (reasons := [reason for _, own in parts for reason in own]):
        return None
    score = sum(share for share, _ in parts) / len(parts)
    if stats.composite_score is not None:
        score *= stats.composite_score
        reasons.append(f"composite score: {stats.composite_score:.2f}")
    return {
        "name": contract.name,
        "version": contract.version,
        "description": clip(contract.description, MAX_DESCRIPTION_CHARACTERS),
        "status": stats.status,
        "score": round(score, 4),
        "reasons": reasons,
    }


def _overlap(wanted: MatchArguments, contract: Contract) -> tuple[float, list[str]]:
    columns = [column for table in contract.requires.tables.values() for column in table.columns.values()]
    offered = {
        "tags": contract.tags,
        "semantics": [column.semantic for column in columns if column.semantic],
        "sources": contract.requires.sources,
    }
    score, reasons = 0.0, []
    for kind, weight in WEIGHTS.items():
        asked = _folded(getattr(wanted, kind))
        if shared := asked & _folded(offered[kind]):
            score += weight * len(shared) / len(asked)
            reasons.append(f"{kind}: {listing(sorted(shared))}")
    return score, reasons


def _word_overlap(query: str, contract: Contract) -> tuple[float, list[str]]:
    asked = words(query) - _STOP_WORDS
    named = matches(asked, words(" ".join([contract.name, *contract.tags])))
    described = matches(asked, words(contract.description)) - named
    if not (named or described):
        return 0.0, []
    score = (len(named) + DESCRIPTION_WEIGHT * len(described)) / len(asked)
    return score, [f"words: {listing(sorted(named | described))}"]


def _folded(names: Iterable[str]) -> set[str]:
    return {name.strip().casefold() for name in names}
