"""OAuth grants, and logins in progress. These are the store's only secrets, so no backup holds this table."""

import secrets

import sqlalchemy as sa

from fracta_platform.store.database import metadata, upsert

oauth_values = sa.Table(
    "oauth_values",
    metadata,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("server", sa.Text),
    sa.Column("value", sa.Text, nullable=False),
    sa.Column("expires_at", sa.Double),
)

_LOGIN_PREFIX = "login/"


def get_value(db: sa.Connection, key: str, now: float) -> str | None:
    current = sa.or_(oauth_values.c.expires_at.is_(None), oauth_values.c.expires_at > now)
    value: str | None = db.scalar(sa.select(oauth_values.c.value).where(oauth_values.c.key == key, current))
    return value


def put_value(db: sa.Connection, key: str, server: str | None, value: str, expires_at: float | None = None) -> None:
    row = {"key": key, "server": server, "value": value, "expires_at": expires_at}
    db.execute(upsert(db, oauth_values).values(row).on_conflict_do_update(index_elements=["key"], set_=row))


def delete_value(db: sa.Connection, key: str) -> None:
    db.execute(oauth_values.delete().where(oauth_values.c.key == key))


def delete_expired(db: sa.Connection, now: float) -> None:
    db.execute(oauth_values.delete().where(oauth_values.c.expires_at <= now))


def record_login(db: sa.Connection, server: str) -> None:
    put_value(db, _LOGIN_PREFIX + server, server, secrets.token_hex(8))


def all_logins(db: sa.Connection) -> dict[str, str]:
    """An id for each server's login. Unlike the tokens, it changes only when someone logs in again."""
    query = sa.select(oauth_values.c.server, oauth_values.c.value).where(oauth_values.c.key.startswith(_LOGIN_PREFIX))
    return {row.server: row.value for row in db.execute(query)}


def forget_server(db: sa.Connection, server: str) -> None:
    db.execute(oauth_values.delete().where(oauth_values.c.server == server))
