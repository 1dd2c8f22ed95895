"""Ranking strategies by how much of what a caller asks for they have. Nothing here reads or writes."""

import difflib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field

from fracta_platform.governance.revision import TrustStats
from fracta_platform.governance.rules import Status
from fracta_platform.server.tools import Arguments
from fracta_platform.util.words import matches, split_words, stem, words
from fracta_strategies import Contract
from fracta_strategies.host import clip, listing

MAX_MATCHES = 5
MAX_DESCRIPTION_CHARACTERS = 400
WEIGHTS = {"tags": 0.3, "semantics": 0.5, "sources": 0.2}
WORD_WEIGHTS = {"name or tags": 1.0, "description": 0.5, "log types": 0.4, "tables or params": 0.3, "README": 0.2}
"""A word counts once, by the first place that has it."""
MAX_NEAREST_TAGS = 8
MAX_QUERY_WORDS = 200

_MATCHED_BY_START = ("name or tags", "description")  # In longer texts, too many words start alike.
_ALLOWED = {
    "explore": set(Status) - {Status.RETIRED},
    "recommend": {Status.VALIDATED, Status.PROMOTED},
    "auto_execute": {Status.PROMOTED},
}
_STOP_WORDS = split_words(
    "a an and any are as at be by can did do does find for from has have how i in is it me my of on or our show "
    "that the there this to was we were what when where which who with"
)


class MatchArguments(Arguments):
    query: str = ""
    tags: list[str] = []
    semantics: list[str] = Field([], description="Such as source_ip")
    sources: list[str] = []
    intent: Literal["explore", "recommend", "auto_execute"] = "explore"

    @property
    def has_lists(self) -> bool:
        return bool(self.tags or self.semantics or self.sources)


@dataclass(frozen=True)
class MatchCandidate:
    contract: Contract
    stats: TrustStats
    log_types: Sequence[str] = ()
    """Those that can fill its tables."""
    readme: str = ""


def best_matches(wanted: MatchArguments, candidates: Sequence[MatchCandidate]) -> list[dict[str, Any]]:
    """By score, then by how often it has the words, then by name. One with nothing of what is wanted is left out."""
    allowed = [each for each in candidates if each.stats.status in _ALLOWED[wanted.intent]]
    found = [(match, _mentions(wanted.query, each)) for each in allowed if (match := _match(wanted, each))]
    found.sort(key=lambda pair: (-pair[0]["score"], -pair[1], pair[0]["name"]))
    return [match for match, _ in found[:MAX_MATCHES]]


def no_match(wanted: MatchArguments, candidates: Sequence[MatchCandidate]) -> dict[str, Any]:
    """What to try next. The tags that are spelled most like what was asked come first, and then the commonest."""
    asked = _asked(" ".join([wanted.query, *wanted.tags, *wanted.semantics, *wanted.sources])).values()
    live = [each for each in candidates if each.stats.status is not Status.RETIRED]
    counts = Counter(tag for each in live for tag in sorted(_folded(each.contract.tags)))
    close = [tag for word in asked for tag in difflib.get_close_matches(word, counts, n=2)]
    tags = list(dict.fromkeys([*close, *(tag for tag, _ in counts.most_common(MAX_NEAREST_TAGS))]))
    advice = "Try one of these tags, or ask the data yourself with data_load and data_query."
    if wanted.intent != "explore" and best_matches(wanted.model_copy(update={"intent": "explore"}), live):
        advice = f"Some match, but none is trusted enough for {wanted.intent}. The intent explore lists them."
    return {"matches": [], "nearest_tags": [clip(tag, 80) for tag in tags[:MAX_NEAREST_TAGS]], "next": advice}


def _match(wanted: MatchArguments, candidate: MatchCandidate) -> dict[str, Any] | None:
    """Where both lists and words are given, each is half of the score."""
    contract, stats = candidate.contract, candidate.stats
    parts = [_overlap(wanted, candidate)] if wanted.has_lists else []
    if wanted.query:
        parts.append(_word_overlap(wanted.query, candidate))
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


def _overlap(wanted: MatchArguments, candidate: MatchCandidate) -> tuple[float, list[str]]:
    contract = candidate.contract
    columns = [column for table in contract.requires.tables.values() for column in table.columns.values()]
    offered = {
        "tags": contract.tags,
        "semantics": [column.semantic for column in columns if column.semantic],
        "sources": [*contract.requires.sources, *candidate.log_types],
    }
    score, reasons = 0.0, []
    for kind, weight in WEIGHTS.items():
        asked = _folded(getattr(wanted, kind))
        if shared := asked & _folded(offered[kind]):
            score += weight * len(shared) / len(asked)
            reasons.append(f"{kind}: {listing(sorted(shared))}")
    return score, reasons


def _word_overlap(query: str, candidate: MatchCandidate) -> tuple[float, list[str]]:
    asked = _asked(query)
    unfound, score, reasons = set(asked), 0.0, []
    for place, text in _texts(candidate).items():
        stems = words(text)
        if found := matches(unfound, stems) if place in _MATCHED_BY_START else unfound & stems:
            unfound -= found
            score += WORD_WEIGHTS[place] * len(found) / len(asked)
            reasons.append(f"words in {place}: {listing(sorted(asked[each] for each in found))}")
    return score, reasons


def _mentions(query: str, candidate: MatchCandidate) -> int:
    if not (asked := _asked(query)):
        return 0
    return sum(stem(word) in asked for text in _texts(candidate).values() for word in split_words(text))


def _asked(query: str) -> dict[str, str]:
    """The words that say something, by their stems."""
    return {stem(word): word for word in split_words(query)[:MAX_QUERY_WORDS] if word not in _STOP_WORDS}


def _texts(candidate: MatchCandidate) -> dict[str, str]:
    contract, inputs = candidate.contract, []
    for name, table in contract.requires.tables.items():
        inputs += [name, table.description, table.events or "", *table.columns]
    for name, param in contract.params.items():
        inputs += [name, param.description, param.default if isinstance(param.default, str) else ""]
    return {
        "name or tags": " ".join([contract.name, *contract.tags]),
        "description": contract.description,
        "log types": " ".join(candidate.log_types),
        "tables or params": " ".join(inputs),
        "README": candidate.readme,
    }


def _folded(names: Iterable[str]) -> set[str]:
    return {name.strip().casefold() for name in names}
