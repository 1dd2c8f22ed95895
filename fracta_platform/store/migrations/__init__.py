"""The schema's history: one Alembic revision a file, named by its revision, in the order of their names."""

from pathlib import Path

import sqlalchemy as sa

from fracta_platform.errors import ConflictError

_FOLDER = Path(__file__).parent


def revisions() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("versions/[0-9]*.py"))


def is_current(db: sa.Connection) -> bool:
    """Whether there is nothing to migrate. This is asked at every start, so it does not import Alembic."""
    if not sa.inspect(db).has_table("alembic_version"):
        return False
    revision = db.scalar(sa.text("SELECT version_num FROM alembic_version"))
    if revision is not None and revision not in revisions():
        raise ConflictError(
            f"the state store was written by a newer fracta (schema {revision}).",
            code="newer_schema",
            hint="Upgrade this one.",
        )
    return bool(revision == revisions()[-1])


def upgrade(db: sa.Connection, revision: str = "head") -> None:
    """Apply the missing revisions, up to `revision`, inside the caller's transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    command.upgrade(config, revision)
