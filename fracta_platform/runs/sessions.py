"""Sessions in the SQL store, so that any gateway can continue one.

    pending -> staging -> executing -> complete | error

Each change names the state that it expects, so of two gateways only one starts a run and only one ends it. The
gateway that tracks a run touches its session every second; one left untouched for `LEASE_SECONDS` was interrupted.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

import sqlalchemy as sa

from fracta_platform.auth.roles import Caller
from fracta_platform.errors import NotFoundError
from fracta_platform.runner.results import compact
from fracta_platform.runner.task_messages import Progress
from fracta_platform.store.sessions import session_results, sessions
from fracta_strategies.host import clip

LEASE_SECONDS = 15.0
KEEP_SECONDS = 24 * 3600
RUNNING = ("staging", "executing")

SessionKind = Literal["run", "load", "capture", "query", "save", "scan"]
"""Only a `run` executes code that is not shipped."""

_INSERT = sessions.insert()
_IS = sessions.c.id == sa.bindparam("session")
_GET = sessions.select().where(_IS)
_UPDATE_PENDING = sessions.update().where(_IS, sessions.c.state == "pending")
_UPDATE_RUNNING = sessions.update().where(_IS, sa.or_(*(sessions.c.state == state for state in RUNNING)))


@dataclass(frozen=True)
class Session:
    id: str
    owner: str
    strategy: str
    params: dict[str, Any]
    """As they were given."""
    tables: dict[str, Any]
    """Table references, as they were given."""
    now: datetime
    """When it began, which relative times in its params are counted from however late it runs."""
    state: str = "new"
    progress: Progress | None = None
    answer: dict[str, Any] | None = None
    touched_at: float = 0.0
    kind: SessionKind = "run"
    sql: str | None = None


def get(db: sa.Connection, caller: Caller, session_id: str) -> Session:
    """Another caller's session reads as one that does not exist."""
    row = db.execute(_GET, {"session": session_id}).first() if session_id.isalnum() and session_id.isascii() else None
    if row is None or not caller.owns(row.owner):
        raise NotFoundError(
            f"You have no session {clip(session_id, 40)!r}; one is kept for {KEEP_SECONDS // 3600} hours.",
            code="unknown_session",
            hint="Leave session_id out to start again.",
        )
    request = json.loads(row.request)
    return Session(
        row.id,
        row.owner,
        row.strategy,
        request["params"],
        request["tables"],
        datetime.fromisoformat(request["now"]),
        row.state,
        Progress.model_validate_json(row.progress) if row.progress else None,
        json.loads(row.answer) if row.answer else None,
        row.touched_at,
        request.get("kind", "run"),
        request.get("sql"),
    )


def lock_pending(db: sa.Connection, session: Session, time: float) -> bool:
    """Keeps a session pending until this transaction ends. False if another call has moved it on first."""
    return bool(db.execute(_UPDATE_PENDING, {"session": session.id, "touched_at": time}).rowcount)


def set_state(db: sa.Connection, session: Session, state: str, time: float) -> None:
    """Moves a new session, or a pending one that is locked, to `state`."""
    changes = {"state": state, "touched_at": time}
    if session.state == "new":
        asked = {"kind": session.kind, "sql": session.sql, "params": session.params, "tables": session.tables}
        request = compact({**asked, "now": session.now.isoformat()})
        row = {"id": session.id, "owner": session.owner, "strategy": session.strategy, "request": request}
        db.execute(_INSERT, {**row, "created_at": time, **changes})
    else:
        db.execute(_UPDATE_PENDING, {"session": session.id, **changes})


def touch(db: sa.Connection, running: Mapping[str, Progress], time: float) -> None:
    for session_id, progress in sorted(running.items()):
        changes = {"state": progress.state, "progress": progress.model_dump_json(), "touched_at": time}
        db.execute(_UPDATE_RUNNING, {"session": session_id, **changes})


def finish(db: sa.Connection, session_id: str, answer: Mapping[str, Any], full: str | None, time: float) -> bool:
    """False if the session has ended already."""
    changes = {"state": answer["status"], "answer": compact(answer), "touched_at": time}
    if not db.execute(_UPDATE_RUNNING, {"session": session_id, **changes}).rowcount:
        return False
    if full is not None:
        db.execute(session_results.insert().values(session_id=session_id, content=full))
    return True


def full_result(db: sa.Connection, session_id: str) -> str | None:
    stored = db.scalar(sa.select(session_results.c.content).where(session_results.c.session_id == session_id))
    return None if stored is None else str(stored)


def keep_query(db: sa.Connection, session_id: str, repeatable: str) -> None:
    db.execute(sessions.update().where(sessions.c.id == session_id).values(repeatable_query=repeatable))


def repeatable_query(db: sa.Connection, session_id: str) -> str | None:
    stored = db.scalar(sa.select(sessions.c.repeatable_query).where(sessions.c.id == session_id))
    return None if stored is None else str(stored)


def delete_expired(db: sa.Connection, time: float) -> None:
    db.execute(sessions.delete().where(sessions.c.touched_at < time - KEEP_SECONDS))
