"""The datasets in the SQL store: who owns each, how long it lasts, and each caller's quota.

A record is written before its file and deleted after it, so no file is left without one.
"""

import re
import secrets
from dataclasses import dataclass

import sqlalchemy as sa

from fracta_platform.auth.roles import Caller
from fracta_platform.config.roles import Role
from fracta_platform.errors import ConflictError, NotFoundError
from fracta_platform.runner.data_messages import DatasetDescription, NewDataset
from fracta_platform.store.database import hold_lock
from fracta_platform.store.datasets import datasets
from fracta_strategies.host import clip

HANDLE = re.compile(r"ds_[0-9a-f]{16}")
MAX_DATASETS = 1000  # For each caller.
PROTECTED_SECONDS = 3600.0
UPLOAD_SECONDS = 900.0


@dataclass(frozen=True)
class DatasetRecord:
    handle: str
    owner: str
    session_id: str
    stored_bytes: int
    description: DatasetDescription
    created_at: float
    expires_at: float


def get(db: sa.Connection, caller: Caller, handle: str, now: float) -> DatasetRecord:
    """Another caller's dataset reads as one that does not exist."""
    row = db.execute(_usable(now).where(datasets.c.id == handle)).first() if HANDLE.fullmatch(handle) else None
    if row is None or not caller.owns(row.owner):
        raise NotFoundError(
            f"You have no dataset {clip(handle, 40)!r}. It may have expired.",
            code="unknown_dataset",
            hint="data_list shows yours, and data_load makes a new one.",
        )
    return _record(row)


def latest(db: sa.Connection, caller: Caller, now: float, limit: int) -> tuple[list[DatasetRecord], int]:
    """The newest, and how many there are in all. An operator sees everyone's."""
    query = _usable(now) if caller.role is Role.OPERATOR else _usable(now).where(datasets.c.owner == caller.owner)
    count = db.scalar(sa.select(sa.func.count()).select_from(query.subquery())) or 0
    return [_record(row) for row in db.execute(query.order_by(datasets.c.created_at.desc()).limit(limit))], count


def reserve(db: sa.Connection, owner: str, session_id: str, new: NewDataset, quota: int, now: float) -> str:
    """A handle for a file that is yet to be stored. The owner's oldest datasets expire to make room for it."""
    hold_lock(db, f"datasets:{owner}")
    held = sa.select(*datasets.c["id", "stored_bytes", "created_at"])
    held = held.where(datasets.c.owner == owner, datasets.c.expires_at > now).order_by(datasets.c.created_at)
    kept, evicted = list(db.execute(held)), []
    used = sum(row.stored_bytes for row in kept)
    while used + new.stored_bytes > quota or len(kept) >= MAX_DATASETS:
        if not kept or now - kept[0].created_at < PROTECTED_SECONDS:
            raise ConflictError(
                f"A dataset of {new.stored_bytes:,} bytes does not fit your quota of {quota:,} bytes and "
                f"{MAX_DATASETS:,} datasets. Those under an hour old ({used:,} bytes) are never evicted.",
                code="dataset_quota",
                hint="Load fewer rows, or wait. An operator can raise datasets.quota.",
            )
        evicted.append(kept.pop(0))
        used -= evicted[-1].stored_bytes
    if evicted:
        db.execute(datasets.update().where(datasets.c.id.in_([row.id for row in evicted])).values(expires_at=now))
    handle = f"ds_{secrets.token_hex(8)}"
    row = {"id": handle, "owner": owner, "session_id": session_id, "is_stored": False}
    times = {"created_at": now, "expires_at": now + UPLOAD_SECONDS}
    description = new.description.model_dump_json()
    db.execute(datasets.insert().values(**row, **times, stored_bytes=new.stored_bytes, description=description))
    return handle


def reserved_bytes(db: sa.Connection, handle: str, session_id: str, now: float) -> int:
    mine = (datasets.c.id == handle, datasets.c.session_id == session_id, datasets.c.expires_at > now)
    size = db.scalar(sa.select(datasets.c.stored_bytes).where(*mine, ~datasets.c.is_stored))
    if size is None:
        raise NotFoundError("This run has reserved no such dataset.", code="unknown_dataset")
    return int(size)


def mark_stored(db: sa.Connection, handle: str, expires_at: float) -> None:
    db.execute(datasets.update().where(datasets.c.id == handle).values(is_stored=True, expires_at=expires_at))


def expire(db: sa.Connection, handle: str, now: float) -> None:
    db.execute(datasets.update().where(datasets.c.id == handle).values(expires_at=now))


def expired(db: sa.Connection, now: float) -> list[str]:
    return list(db.scalars(sa.select(datasets.c.id).where(datasets.c.expires_at <= now)))


def forget(db: sa.Connection, handle: str) -> None:
    db.execute(datasets.delete().where(datasets.c.id == handle))


def _usable(now: float) -> sa.Select[*tuple[object, ...]]:
    return datasets.select().where(datasets.c.is_stored, datasets.c.expires_at > now)


def _record(row: sa.Row[*tuple[object, ...]]) -> DatasetRecord:
    description = DatasetDescription.model_validate_json(row.description)
    return DatasetRecord(
        row.id, row.owner, row.session_id, row.stored_bytes, description, row.created_at, row.expires_at
    )
