"""The code that an operator promoted by hand. Only that is ever given access outside the sandbox.

An approval belongs to a name, a `code_sha256` and the binding that was promoted with it, since a binding steers the
code. Runs neither earn nor lose it, so a demotion leaves it in place.
"""

import json
from base64 import b64decode, b64encode
from collections.abc import Mapping

import sqlalchemy as sa

from fracta_platform.governance.revision import AUTOMATIC, StrategyRevision, hashes_in
from fracta_platform.store.database import upsert
from fracta_platform.store.governance import approvals, changes

_OF_NAME = changes.c.name == sa.bindparam("name")
_LAST_REMOVAL = sa.select(sa.func.coalesce(sa.func.max(changes.c.id), 0)).where(_OF_NAME, changes.c.event == "removed")
_APPROVED_BINDINGS = (
    sa.select(changes.c.binding_sha256)
    .join(approvals, sa.and_(approvals.c.name == changes.c.name, approvals.c.code_sha256 == changes.c.code_sha256))
    .where(_OF_NAME, changes.c.code_sha256 == sa.bindparam("code"))
    .where(changes.c.event == "promoted", changes.c.actor != AUTOMATIC)
    .where(changes.c.id > _LAST_REMOVAL.correlate(None).scalar_subquery())
)


def is_approved(db: sa.Connection, strategy: StrategyRevision) -> bool:
    stored = db.scalars(_APPROVED_BINDINGS, {"name": strategy.name, "code": strategy.code_sha256}).all()
    return any(hashes_in(each)["binding_sha256"] == strategy.binding_sha256 for each in stored)


def approve(db: sa.Connection, strategy: StrategyRevision, files: Mapping[str, bytes] | None, now: float) -> None:
    """The files, with the binding, take the place of those kept from the name's earlier promotion."""
    db.execute(approvals.update().where(approvals.c.name == strategy.name).values(files=None))
    kept = json.dumps({name: b64encode(data).decode() for name, data in files.items()}) if files else None
    values = {"time": now, "files": kept}
    insert = upsert(db, approvals).values(name=strategy.name, code_sha256=strategy.code_sha256, **values)
    db.execute(insert.on_conflict_do_update(index_elements=approvals.primary_key, set_=values))


def revoke_approvals(db: sa.Connection, name: str) -> None:
    db.execute(approvals.delete().where(approvals.c.name == name))


def last_promoted(db: sa.Connection, name: str) -> tuple[str, dict[str, bytes] | None] | None:
    """The hash that an operator last promoted, else the last that was promoted at all, with its files if kept."""
    by_hand = approvals.select().where(approvals.c.name == name)
    if row := db.execute(by_hand.order_by(approvals.c.files.is_(None), approvals.c.time.desc()).limit(1)).first():
        files = None if row.files is None else {path: b64decode(data) for path, data in json.loads(row.files).items()}
        return row.code_sha256, files
    promoted = sa.select(changes.c.code_sha256).where(changes.c.name == name, changes.c.event == "promoted")
    code_sha256 = db.scalar(promoted.order_by(changes.c.id.desc()).limit(1))
    return (code_sha256, None) if code_sha256 else None
