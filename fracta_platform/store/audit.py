"""Who called which tool, and how it went. Arguments and replies are never kept."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from fracta_platform.store.database import metadata

calls = sa.Table(
    "audit",
    metadata,
    sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    sa.Column("time", sa.Double, nullable=False, index=True),
    sa.Column("caller", sa.Text, nullable=False),
    sa.Column("role", sa.Text, nullable=False),
    sa.Column("tool", sa.Text, nullable=False),
    sa.Column("outcome", sa.Text, nullable=False),
    sa.Column("seconds", sa.Double, nullable=False),
    sa.Column("bytes", sa.BigInteger, nullable=False),
)


class CallOutcome(StrEnum):
    OK = "ok"
    ERROR = "error"
    """The tool itself answered with an error."""
    DENIED = "denied"
    UNKNOWN = "unknown"
    UNAVAILABLE = "unavailable"
    TIMEOUT = "timeout"
    CANCELLED = "cancelled"


def add_calls(db: sa.Connection, batch: Sequence[dict[str, Any]]) -> None:
    db.execute(calls.insert(), batch)


def latest_calls(db: sa.Connection, limit: int, since: float, **equal: str | None) -> Sequence[sa.RowMapping]:
    """Newest first."""
    query = (
        calls.select()
        .where(calls.c.time >= since, *(calls.c[name] == value for name, value in equal.items() if value is not None))
        .order_by(calls.c.time.desc(), calls.c.id.desc())
        .limit(limit)
    )
    return db.execute(query).mappings().all()
