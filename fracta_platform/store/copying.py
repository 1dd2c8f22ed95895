"""Copying the store between databases: rows are read from one snapshot, and written in one transaction."""

import importlib
import pkgutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from fracta_platform.config.roles import Kind
from fracta_platform.store.database import Store, metadata, sqlite_engine, upsert
from fracta_platform.store.migrations import upgrade
from fracta_platform.store.oauth import oauth_values
from fracta_platform.store.registry import servers
from fracta_platform.store.tokens import tokens

Row = dict[str, Any]

_BATCH_ROWS = 200  # a row can hold megabytes of an agent's log or a stored result
_STARTUP_ROWS = {tokens: tokens.c.kind == Kind.LOCAL.value, servers: servers.c.declared}
"""Rows that a platform writes merely by being started. A store with no others counts as empty."""


def all_tables() -> list[sa.Table]:
    """The tables of every module in this package, in foreign-key order. OAuth's tokens are never copied."""
    for module in pkgutil.iter_modules([str(Path(__file__).parent)], f"{__package__}."):
        importlib.import_module(module.name)
    return [table for table in metadata.sorted_tables if table is not oauth_values]


@contextmanager
def snapshot(store: Store) -> Iterator[sa.Connection]:
    """A connection that sees the store as it is now, and blocks no writer."""
    with store.read() as db:
        db.exec_driver_sql("BEGIN" if store.embedded else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        db.execute(sa.select(sa.func.count()).select_from(tokens))  # both databases fix the moment at the first read
        yield db


def rows_of(db: sa.Connection, table: sa.Table) -> Iterator[Row]:
    """A page at a time by primary key, so that memory does not grow with the table."""
    key = list(table.primary_key)
    query = first = table.select().order_by(*key).limit(_BATCH_ROWS)
    while page := db.execute(query).mappings().all():
        yield from map(dict, page)
        query = first.where(sa.tuple_(*key) > tuple(page[-1][column.name] for column in key))


@contextmanager
def migrated(revision: str, fill: Callable[[sa.Connection, sa.Table], None], folder: Path) -> Iterator[sa.Connection]:
    """A scratch store under `folder`: made at an older revision, filled table by table, then brought up to date."""
    with (
        tempfile.TemporaryDirectory(dir=folder, prefix="restore-") as scratch,
        Store(sqlite_engine(Path(scratch, "store.db"))) as store,
    ):
        with store.write() as db:
            upgrade(db, revision)
            old_schema = sa.MetaData()
            old_schema.reflect(db, only=lambda name, _: name not in ("alembic_version", oauth_values.name))
            for table in old_schema.sorted_tables:
                fill(db, table)
        store.migrate()
        with store.read() as db:
            yield db


def tables_in_use(db: sa.Connection) -> list[str]:
    return [
        table.name
        for table in all_tables()
        if db.execute(table.select().where(~_STARTUP_ROWS.get(table, sa.false())).limit(1)).first()
    ]


def lock_all(db: sa.Connection) -> None:
    """Keep other writers out until this write ends. On SQLite writes are serialised already."""
    if db.dialect.name == "postgresql":
        names = map(db.dialect.identifier_preparer.format_table, all_tables())
        db.exec_driver_sql(f"LOCK TABLE {', '.join(names)} IN EXCLUSIVE MODE")


def insert_rows(db: sa.Connection, table: sa.Table, rows: Iterable[Row]) -> int:
    """Returns the row count. Ids are kept, and the sequence continues from the highest."""
    insert, count, remaining = upsert(db, table), 0, iter(rows)
    if table in _STARTUP_ROWS:
        insert = insert.on_conflict_do_update(index_elements=table.primary_key, set_=dict(insert.excluded.items()))
    while batch := list(islice(remaining, _BATCH_ROWS)):
        db.execute(insert, batch)
        count += len(batch)
    if count and db.dialect.name == "postgresql" and (serial := table.autoincrement_column) is not None:
        sequence = sa.func.pg_get_serial_sequence(table.name, serial.name)
        db.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))
    return count
