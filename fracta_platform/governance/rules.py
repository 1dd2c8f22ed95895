"""Which runs count, what they score, and when a status changes by itself. Nothing here reads or writes."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from statistics import median
from typing import Any

WINDOW = 50
"""Scores look at this many counted runs, so that an old record neither hides nor outlasts a change in behaviour."""

VALIDATE_RUNS, VALIDATE_RELIABILITY = 5, 0.8
PROMOTE_RUNS, PROMOTE_RELIABILITY, PROMOTE_SCORE = 20, 0.95, 0.7
DEMOTE_RELIABILITY = 0.7
RETIRE_DAYS = 30
RETIRE_SECONDS = RETIRE_DAYS * 86400


class Status(StrEnum):
    """The first three belong to a strategy's bytes, the last two to its name."""

    EXPLORATORY = "exploratory"
    VALIDATED = "validated"
    PROMOTED = "promoted"
    DEPRECATED = "deprecated"
    RETIRED = "retired"


class Outcome(StrEnum):
    SUCCESS = "success"
    FAILURE = "failure"
    UNCOUNTED = "uncounted"


@dataclass(frozen=True)
class RunRecord:
    """How many runs have counted, and whether each of the latest succeeded and in how many seconds."""

    run_count: int = 0
    recent: tuple[tuple[bool, float], ...] = ()

    def after(self, succeeded: bool, seconds: float) -> "RunRecord":
        return RunRecord(self.run_count + 1, (*self.recent, (succeeded, max(seconds, 0.0)))[-WINDOW:])

    @property
    def reliability(self) -> float:
        return sum(succeeded for succeeded, _ in self.recent) / len(self.recent)

    @property
    def median_seconds(self) -> float:
        return median(seconds for _, seconds in self.recent)

    @property
    def composite_score(self) -> float:
        """Rounded, so that a score that is exactly at a threshold on paper is so in floating point too."""
        return round(0.6 * self.reliability + 0.4 / (1 + self.median_seconds / 60), 12)


def outcome_of(result: Mapping[str, Any]) -> tuple[Outcome, str | None]:
    """How a finished run counts, with the reason where it does not. Only what the strategy did is held against it."""
    failed = result["status"] != "complete"
    phase = result.get("structured_error", {}).get("phase")
    if failed and phase != "execution":
        return Outcome.UNCOUNTED, f"failed in {phase or 'resolution'}"
    if result.get("receipt", {}).get("partial"):
        return Outcome.UNCOUNTED, "partial data"
    return (Outcome.FAILURE if failed else Outcome.SUCCESS), None


def next_status(status: Status, record: RunRecord, may_promote: bool) -> Status | None:
    """The new status after the latest run, or None. A success never undoes an operator's promotion."""
    runs, reliability, (succeeded, _) = record.run_count, record.reliability, record.recent[-1]
    if status is Status.EXPLORATORY and runs >= VALIDATE_RUNS and reliability >= VALIDATE_RELIABILITY:
        return Status.VALIDATED
    proven = runs >= PROMOTE_RUNS and reliability >= PROMOTE_RELIABILITY and record.composite_score >= PROMOTE_SCORE
    if status is Status.VALIDATED and proven and may_promote:
        return Status.PROMOTED
    if status is Status.PROMOTED and not succeeded and reliability < DEMOTE_RELIABILITY:
        return Status.VALIDATED
    return None
