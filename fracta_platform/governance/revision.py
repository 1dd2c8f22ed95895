"""Trust belongs to a revision: a strategy's name with the exact bytes of its code, binding and log types."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from fracta_platform.governance.rules import Status
from fracta_platform.util.times import iso_time

Reason = Annotated[str, Field(max_length=1000)]

AUTOMATIC = "(automatic)"
"""The actor of a change of status that nobody made by hand."""


@dataclass(frozen=True)
class StrategyRevision:
    name: str
    version: str
    code_sha256: str
    binding_sha256: str | None = None
    log_types_hash: str | None = None


def key_of(strategy: StrategyRevision) -> dict[str, str]:
    """The version is left out: it is written in the contract, which the code's hash covers.

    The binding and the log types both say how the input is read, and share the store's `binding_sha256` column.
    """
    reading = (strategy.binding_sha256 or "") + (f"+{strategy.log_types_hash}" if strategy.log_types_hash else "")
    return {"name": strategy.name, "code_sha256": strategy.code_sha256, "binding_sha256": reading}


def hashes_in(stored: str | None) -> dict[str, str | None]:
    """The two hashes in a row's `binding_sha256` column."""
    binding, _, log_types = (stored or "").partition("+")
    return {"binding_sha256": binding or None, "log_types_hash": log_types or None}


@dataclass(frozen=True)
class TrustStats:
    """A revision's status and scores. It has no scores until a run has counted."""

    status: Status = Status.EXPLORATORY
    run_count: int = 0
    reliability: float | None = None
    median_seconds: float | None = None
    composite_score: float | None = None
    last_run_at: float | None = None
    created_by: str | None = None

    def to_dict(self) -> dict[str, Any]:
        shown = {name: round(value, 3) if isinstance(value, float) else value for name, value in vars(self).items()}
        shown["last_run_at"] = None if self.last_run_at is None else iso_time(self.last_run_at)
        return {name: value for name, value in shown.items() if value is not None}
