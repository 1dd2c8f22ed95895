"""The one place where a status is read or changed. It trusts the SQL store alone, never the graph.

Each method works in its caller's transaction. Its cost does not grow with the number of runs recorded.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from fracta_platform.errors import BadRequestError, ConflictError
from fracta_platform.governance.approvals import approve, is_approved, revoke_approvals
from fracta_platform.governance.authorship import mark_code, was_created
from fracta_platform.governance.revision import AUTOMATIC, StrategyRevision, TrustStats, key_of
from fracta_platform.governance.rules import (
    RETIRE_DAYS,
    RETIRE_SECONDS,
    Outcome,
    RunRecord,
    Status,
    next_status,
    outcome_of,
)
from fracta_platform.store.database import hold_lock, upsert
from fracta_platform.store.governance import changes, created, deprecations, runs, trust
from fracta_strategies.errors import Hint
from fracta_strategies.host import clip

"""Who made a change that the rules made. No token can have this name."""

_KEY = [trust.c.name, trust.c.code_sha256, trust.c.binding_sha256]
_SCORES = [trust.c.run_count, trust.c.reliability, trust.c.median_seconds, trust.c.composite_score, trust.c.last_run_at]
_IS_REVISION = [column == sa.bindparam(f"is_{column.name}") for column in _KEY]
_RECORD = sa.select(trust.c.status, trust.c.run_count, trust.c.recent).where(*_IS_REVISION)
_UPDATE_TRUST = trust.update().where(*_IS_REVISION)
_TRUSTED = sa.select(*_KEY, trust.c.status).where(trust.c.status != Status.EXPLORATORY.value)
_DEPRECATION = deprecations.select().where(deprecations.c.name == sa.bindparam("name"))
_RECORDED = sa.select(runs.c.id).where(runs.c.session_id == sa.bindparam("session_id"))
_INSERT_RUN = runs.insert()


@dataclass(frozen=True)
class FinishedRun:
    session_id: str
    caller: str
    owner: str
    result: Mapping[str, Any]
    """The run's result object. Only `status`, `receipt` and `structured_error` are read."""
    seconds: float
    returned_bytes: int
    uncounted_reason: str | None = None
    """Why this run says nothing about the strategy, where its result cannot tell: "no graph", "interrupted"."""
    sql: str | None = None
    """The statement, if the run was a query."""


@dataclass(frozen=True)
class Ledger:
    now: Callable[[], float]
    auto_promote: bool = True

    def status(self, db: sa.Connection, strategy: StrategyRevision) -> Status:
        if deprecation := db.execute(_DEPRECATION, {"name": strategy.name}).first():
            return self._deprecation_status(deprecation)
        return self.earned_status(db, strategy)

    def earned_status(self, db: sa.Connection, strategy: StrategyRevision) -> Status:
        """Its status apart from any deprecation, which can be undone."""
        return Status(db.scalar(_RECORD, _where(strategy)) or Status.EXPLORATORY)

    def statuses(self, db: sa.Connection, strategies: Iterable[StrategyRevision]) -> list[Status]:
        withdrawn = {row.name: self._deprecation_status(row) for row in db.execute(deprecations.select())}
        trusted: dict[tuple[str, ...], Status] = {row[:3]: Status(row[3]) for row in db.execute(_TRUSTED).all()}
        return [
            withdrawn.get(each.name) or trusted.get(tuple(key_of(each).values()), Status.EXPLORATORY)
            for each in strategies
        ]

    def stats(self, db: sa.Connection, strategy: StrategyRevision) -> TrustStats:
        return self.stats_of_all(db, [strategy])[0]

    def stats_of_all(self, db: sa.Connection, strategies: Sequence[StrategyRevision]) -> list[TrustStats]:
        scores = {row[:3]: row[3:] for row in db.execute(sa.select(*_KEY, *_SCORES))}
        creators = {row.name: row.caller for row in db.execute(created.select())}
        return [
            replace(
                TrustStats(status, *scores.get(tuple(key_of(each).values()), ())), created_by=creators.get(each.name)
            )
            for each, status in zip(strategies, self.statuses(db, strategies), strict=True)
        ]

    def admit(
        self, db: sa.Connection, strategy: StrategyRevision, called_by: StrategyRevision | None = None
    ) -> list[str]:
        """Call just before a run, nested or not. Returns the run's warnings, and refuses a retired strategy."""
        name, warnings = strategy.name, []
        if deprecation := db.execute(_DEPRECATION, {"name": name}).first():
            why = f" ({deprecation.reason})" if deprecation.reason else ""
            if self._deprecation_status(deprecation) is Status.RETIRED:
                hint = "Use another strategy, or ask an operator to restore it."
                raise ConflictError(f"{name} is retired{why}.", phase="resolution", code="strategy_retired", hint=hint)
            db.execute(deprecations.update().where(deprecations.c.name == name).values(idle_since=self.now()))
            warnings.append(f"{name} is deprecated{why}, and retires after {RETIRE_DAYS} days without a run.")
        relied_on = called_by is not None and self.status(db, called_by) is Status.PROMOTED
        if called_by and relied_on and (status := self.status(db, strategy)) is not Status.PROMOTED:
            warnings.append(f"{called_by.name} is promoted, but calls {name}, which is {status}.")
        return warnings

    def record_run(self, db: sa.Connection, strategy: StrategyRevision, run: FinishedRun) -> None:
        """Add a run to the history and make the changes that it earns. A session is only ever counted once."""
        _lock(db, strategy.name)
        if db.scalar(_RECORDED, {"session_id": run.session_id}) is not None:
            return
        outcome, note = (Outcome.UNCOUNTED, run.uncounted_reason) if run.uncounted_reason else outcome_of(run.result)
        tables = run.result.get("receipt", {}).get("tables", {}).values()
        row = {
            **key_of(strategy),
            **{name: getattr(run, name) for name in ("session_id", "caller", "owner", "seconds", "returned_bytes")},
            "version": strategy.version,
            "time": self.now(),
            "status": run.result["status"],
            "outcome": outcome.value,
            "note": note,
            "partial": bool(run.result.get("receipt", {}).get("partial")),
            "sql": run.sql,
            "rows": sum(table.get("rows") or 0 for table in tables),
            "staged_bytes": sum(table.get("bytes") or 0 for table in tables),
        }
        db.execute(_INSERT_RUN, row)
        if outcome is not Outcome.UNCOUNTED:
            self._count(db, strategy, outcome is Outcome.SUCCESS, run.seconds)

    def record_created(self, db: sa.Connection, strategy: StrategyRevision, caller: str) -> Status:
        """Call before `strategy_create` writes any file. From then on the name is never promoted automatically."""
        _lock(db, strategy.name)
        insert = upsert(db, created).values(name=strategy.name, caller=caller)
        db.execute(insert.on_conflict_do_update(index_elements=["name"], set_={"caller": caller}))
        mark_code(db, strategy.code_sha256)
        self._record_change(db, strategy, "created", caller, "through strategy_create")
        return self.status(db, strategy)

    def record_removed(self, db: sa.Connection, strategy: StrategyRevision, actor: str, reason: str) -> None:
        _lock(db, strategy.name)
        revoke_approvals(db, strategy.name)
        self._record_change(db, strategy, "removed", actor, reason)

    def check_promotable(self, db: sa.Connection, strategy: StrategyRevision) -> Status:
        status = self.status(db, strategy)
        if status in (Status.DEPRECATED, Status.RETIRED):
            command = f"First run `fracta strategy restore {strategy.name}`."
            hint = Hint(cli=command, python=command, tool="An operator must restore it first.")
            raise ConflictError(f"{strategy.name} is {status}.", code=f"strategy_{status}", hint=hint)
        return status

    def promote(
        self,
        db: sa.Connection,
        strategy: StrategyRevision,
        actor: str,
        reason: str,
        files: Mapping[str, bytes] | None = None,
    ) -> Status:
        """An operator's promotion, which also approves the code with its binding. Returns the previous status."""
        _lock(db, strategy.name)
        before = self.check_promotable(db, strategy)
        if before is not Status.PROMOTED or not is_approved(db, strategy):
            _record_of(db, strategy)
            db.execute(_UPDATE_TRUST, {**_where(strategy), "status": Status.PROMOTED.value})
            self._record_change(db, strategy, Status.PROMOTED, actor, reason)
        approve(db, strategy, files, self.now())
        return before

    def deprecate(self, db: sa.Connection, name: str, actor: str, reason: str) -> None:
        _lock(db, name)
        if deprecation := db.execute(_DEPRECATION, {"name": name}).first():
            status = self._deprecation_status(deprecation)
            raise ConflictError(f"{name} is {status} already.", code="already_deprecated")
        db.execute(deprecations.insert().values(name=name, reason=reason, idle_since=self.now(), retired=False))
        self._record_change(db, name, Status.DEPRECATED, actor, reason)

    def restore(self, db: sa.Connection, name: str, actor: str, reason: str) -> None:
        """Undo a deprecation or a retirement. Each revision has the status that it had earned."""
        self.retire_idle(db)
        _lock(db, name)
        if not db.execute(deprecations.delete().where(deprecations.c.name == name)).rowcount:
            raise ConflictError(f"{clip(name, 80)!r} is neither deprecated nor retired.", code="not_deprecated")
        self._record_change(db, name, "restored", actor, reason)

    def retire_idle(self, db: sa.Connection) -> None:
        """Record the retirements that are due. They apply from their due time, recorded or not."""
        due = deprecations.update().where(~deprecations.c.retired, deprecations.c.idle_since <= self._idle_limit())
        retiring = due.values(retired=True).returning(deprecations.c.name, deprecations.c.idle_since)
        for name, idle_since in db.execute(retiring).all():
            reason = f"no run in {RETIRE_DAYS} days"
            self._record_change(db, name, Status.RETIRED, AUTOMATIC, reason, at=idle_since + RETIRE_SECONDS)

    def _count(self, db: sa.Connection, strategy: StrategyRevision, succeeded: bool, seconds: float) -> None:
        status, record = _record_of(db, strategy)
        record = record.after(succeeded, round(seconds, 4))
        while (after := next_status(status, record, self.auto_promote)) is not None:
            if after is Status.PROMOTED and not _may_auto_promote(db, strategy):
                break
            reason = (
                f"{record.run_count} runs, reliability {record.reliability:.2f}, score {record.composite_score:.2f}"
            )
            self._record_change(db, strategy, "demoted" if status is Status.PROMOTED else after, AUTOMATIC, reason)
            status = after
        scores = {name: getattr(record, name) for name in ("reliability", "median_seconds", "composite_score")}
        values = {**vars(record), **scores, "status": status.value, "last_run_at": self.now()}
        db.execute(_UPDATE_TRUST, _where(strategy) | values)

    def _idle_limit(self) -> float:
        return self.now() - RETIRE_SECONDS

    def _deprecation_status(self, deprecation: sa.Row[Any]) -> Status:
        retired = deprecation.retired or deprecation.idle_since <= self._idle_limit()
        return Status.RETIRED if retired else Status.DEPRECATED

    def _record_change(
        self, db: sa.Connection, of: StrategyRevision | str, event: str, actor: str, reason: str, at: float = 0.0
    ) -> None:
        subject = {"name": of} if isinstance(of, str) else {**key_of(of), "version": of.version}
        when = at or self.now()
        db.execute(changes.insert().values(**subject, time=when, event=str(event), actor=actor, reason=reason))


def parse_statuses(names: Collection[str]) -> set[Status]:
    """The statuses that a filter selects. An empty one, or `all`, selects every status."""
    wanted = {name.strip().lower() for name in names}
    if unknown := wanted - {"all", *Status}:
        hint = f"Use all, or some of {', '.join(Status)}."
        raise BadRequestError(f"{clip(min(unknown), 80)!r} is no status.", code="unknown_status", hint=hint)
    return set(Status) if not wanted or "all" in wanted else {Status(name) for name in wanted}


def _lock(db: sa.Connection, name: str) -> None:
    hold_lock(db, f"strategy:{name}")


def _where(strategy: StrategyRevision) -> dict[str, str]:
    return {f"is_{name}": value for name, value in key_of(strategy).items()}


def _record_of(db: sa.Connection, strategy: StrategyRevision) -> tuple[Status, RunRecord]:
    """A revision's own status and run record. Inserts its row if it has none."""
    if row := db.execute(_RECORD, _where(strategy)).first():
        return Status(row.status), RunRecord(row.run_count, tuple(map(tuple, row.recent)))
    db.execute(trust.insert().values(**key_of(strategy), status=Status.EXPLORATORY.value, run_count=0, recent=[]))
    return Status.EXPLORATORY, RunRecord()


def _may_auto_promote(db: sa.Connection, strategy: StrategyRevision) -> bool:
    return not was_created(db, strategy) and db.execute(_DEPRECATION, {"name": strategy.name}).first() is None
