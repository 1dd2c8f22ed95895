"""Reading back what the ledger recorded: runs, and changes of status."""

import json
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from fracta_platform.auth.roles import Caller
from fracta_platform.config.roles import Role
from fracta_platform.governance.revision import hashes_in
from fracta_platform.store.governance import changes, runs
from fracta_platform.store.sessions import sessions
from fracta_platform.util.times import iso_time


@dataclass(frozen=True)
class RunFilter:
    name: str | None = None
    caller: str | None = None
    status: str | None = None
    before: int | None = None
    """Where the previous page ended."""


def latest_runs(db: sa.Connection, caller: Caller, name: str | None, limit: int) -> list[dict[str, Any]]:
    """Newest first. An operator sees everyone's, and anyone else their own."""
    return page_of_runs(db, caller, RunFilter(name), limit)[0]


def page_of_runs(
    db: sa.Connection, caller: Caller, wanted: RunFilter, limit: int
) -> tuple[list[dict[str, Any]], int | None]:
    """As `latest_runs`, with the `before` of the next page if there is one."""
    if_failed = sa.and_(sessions.c.id == runs.c.session_id, sessions.c.state == "error")
    query = sa.select(runs, sessions.c.answer).outerjoin_from(runs, sessions, if_failed)
    query = query.order_by(runs.c.id.desc()).limit(limit + 1)
    for column, value in (("name", wanted.name), ("caller", wanted.caller), ("status", wanted.status)):
        if value is not None:
            query = query.where(runs.c[column] == value)
    if wanted.before is not None:
        query = query.where(runs.c.id < wanted.before)
    if caller.role is not Role.OPERATOR:
        query = query.where(runs.c.owner == caller.owner)
    rows = db.execute(query).all()
    page = [run_summary(row, row.answer and json.loads(row.answer).get("error")) for row in rows[:limit]]
    return page, rows[limit - 1].id if len(rows) > limit else None


def run_summary(row: sa.Row[Any], error: str | None = None) -> dict[str, Any]:
    kept_out = max(row.staged_bytes - row.returned_bytes, 0)
    return {**_to_dict(row), "seconds": round(row.seconds, 3), "bytes_kept_out": kept_out, "error": error}


def changes_of(db: sa.Connection, name: str) -> list[dict[str, Any]]:
    """Oldest first."""
    query = changes.select().where(changes.c.name == name).order_by(changes.c.time, changes.c.id)
    return [_to_dict(row) for row in db.execute(query)]


def is_recorded(db: sa.Connection, name: str) -> bool:
    """Whether a strategy of this name has ever run or changed its status."""
    return any(db.scalar(sa.select(sa.exists().where(table.c.name == name))) for table in (runs, changes))


def _to_dict(row: sa.Row[Any]) -> dict[str, Any]:
    members = {name: value for name, value in row._mapping.items() if name not in ("id", "owner", "answer")}
    return {**members, "time": iso_time(row.time), **hashes_in(row.binding_sha256)}
