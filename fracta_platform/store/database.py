"""One store on SQLite or PostgreSQL, shared by any number of processes.

A write is one transaction. A database that cannot be reached is an `UnavailableError`, and is used again as soon as
it is back. No error shows a statement's values or the connection's password.
"""

import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

import sqlalchemy as sa
from anyio import to_thread
from sqlalchemy.dialects import postgresql, sqlite

from fracta_platform.config.secrets import expand
from fracta_platform.errors import BadRequestError, ConfigError, ConflictError, UnavailableError
from fracta_platform.store.migrations import is_current, upgrade
from fracta_platform.util.disks import full_disk
from fracta_platform.util.files import file_lock
from fracta_strategies.errors import require_extra

if TYPE_CHECKING:
    from fracta_platform.config.project import Project

T = TypeVar("T")

metadata = sa.MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_N_name)s",
        "pk": "pk_%(table_name)s",
    }
)

LOCK_SECONDS = 30  # transactions take milliseconds, so a longer wait means that the holder is stuck
_POSTGRES_DEFAULTS = {
    "connect_timeout": 5,
    "tcp_user_timeout": 15_000,  # milliseconds; without it a server that vanished is waited for a quarter of an hour
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
}


class Store:
    """Connections to the database, and the clock that every stored time is read from."""

    def __init__(self, engine: sa.Engine, now: Callable[[], float] = time.time) -> None:
        self.engine = engine
        self.now = now
        self.embedded = engine.dialect.name == "sqlite"
        """Whether a read is a local call that never waits, and so may be made from an event loop."""
        self._writing = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.engine.dispose()

    async def run_read(self, work: Callable[..., T], *args: object) -> T:
        """Calls `work(db, *args)` in a thread."""
        return await to_thread.run_sync(_run_in, self.read(), work, args)

    async def run_write(self, work: Callable[..., T], *args: object) -> T:
        """Calls `work(db, *args)` in a thread, as one transaction."""
        return await to_thread.run_sync(_run_in, self.write(), work, args)

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """A connection on which each statement sees all that was committed before it."""
        with _translate_errors(self.engine), self.engine.connect() as db:
            yield db

    @contextmanager
    def write(self, lock: str | None = None) -> Iterator[sa.Connection]:
        """A transaction, committed unless the block raises. Writes that name the same `lock` never overlap."""
        with self._writer_lock(), self.read() as db:
            db.exec_driver_sql(
                "BEGIN IMMEDIATE" if self.embedded else f"BEGIN; SET LOCAL lock_timeout='{LOCK_SECONDS}s'"
            )
            if lock is not None:
                hold_lock(db, lock)
            yield db
            db.commit()

    @contextmanager
    def _writer_lock(self) -> Iterator[None]:
        """Queue this process's SQLite writers. SQLite's own busy handler would sleep and retry."""
        if not self.embedded:
            yield
            return
        if not self._writing.acquire(timeout=LOCK_SECONDS):
            raise UnavailableError(
                f"the state store was busy for {LOCK_SECONDS} s.", code="store_busy", hint="Try again."
            )
        try:
            yield
        finally:
            self._writing.release()

    def first(self, query: sa.Select[*tuple[Any, ...]], **values: str) -> Sequence[Any] | None:
        """One row of text and numbers, for a query on every request. SQLAlchemy takes longer than SQLite itself."""
        if self.embedded:
            with suppress(sqlite3.Error), closing(self.engine.raw_connection()) as db:
                return cast(Sequence[Any] | None, db.execute(_for_sqlite(query), values).fetchone())
        with self.read() as slow:
            return slow.execute(query, values).first()

    def ping(self) -> None:
        with self.read() as db:
            db.execute(sa.select(1))

    def migrate(self) -> None:
        """Bring the schema up to date. Of several processes that start together, one does the work."""
        with self.read() as db:
            if is_current(db):
                return
        with self.write("migrations") as db:
            try:
                upgrade(db)
            except (sa.exc.OperationalError, sa.exc.ProgrammingError) as error:
                if error.connection_invalidated:
                    raise
                raise ConflictError(
                    f"the state store could not be set up: {_first_line(error)}.",
                    code="migration_failed",
                    hint="It needs a database of its own, in which it may create tables.",
                ) from None


@cache
def _for_sqlite(query: sa.Select[*tuple[Any, ...]]) -> str:
    return str(query.compile(dialect=sqlite.dialect(paramstyle="named")))


def hold_lock(db: sa.Connection, name: str) -> None:
    """Keep other holders of `name` out until this write ends. On SQLite writes are serialised already."""
    if db.dialect.name == "postgresql":
        db.execute(sa.select(sa.func.pg_advisory_xact_lock(zlib.crc32(name.encode()))))


def _run_in(connection: AbstractContextManager[sa.Connection], work: Callable[..., T], args: Sequence[object]) -> T:
    with connection as db:
        return work(db, *args)


def upsert(db: sa.Connection, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update` on either database."""
    return postgresql.insert(table) if db.dialect.name == "postgresql" else sqlite.insert(table)


def connect_store(project: "Project") -> Store:
    """The project's store, with its schema as it is."""
    state = project.config.runtime.state
    if state.driver == "postgres":
        return Store(postgres_engine(expand(state.postgres.dsn)))
    return Store(sqlite_engine(project.sqlite_path))


def open_store(project: "Project") -> Store:
    """The project's store, with its schema up to date."""
    store = connect_store(project)
    try:
        store.migrate()
    except BaseException:
        store.close()
        raise
    return store


def sqlite_engine(path: Path) -> sa.Engine:
    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(path, timeout=LOCK_SECONDS, isolation_level=None, check_same_thread=False)
        connection.executescript("PRAGMA synchronous=NORMAL; PRAGMA foreign_keys=ON")
        return connection

    url = sa.URL.create("sqlite", database=str(path))
    engine = sa.create_engine(
        url, creator=connect, poolclass=sa.QueuePool, pool_size=8, max_overflow=-1, hide_parameters=True
    )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Changing the journal mode does not wait for other connections, so processes that start together take a lock.
        with file_lock(path.with_name(f"{path.name}.lock"), LOCK_SECONDS), engine.connect() as db:
            path.chmod(0o600)
            db.exec_driver_sql("PRAGMA journal_mode=WAL")
    except (OSError, sa.exc.DatabaseError) as error:
        cause = full_disk(path) or f"{getattr(error, 'orig', error)}."
        raise UnavailableError(f"cannot open the state store {path}: {cause}", code="store_unavailable") from None
    return engine


def postgres_engine(dsn: str) -> sa.Engine:
    """An engine for anything that libpq reads: a URL, or `key=value` pairs."""
    require_extra("psycopg", "postgres")
    import psycopg

    try:
        settings: dict[str, Any] = _POSTGRES_DEFAULTS | psycopg.conninfo.conninfo_to_dict(dsn)
    except psycopg.ProgrammingError:
        raise ConfigError("runtime.state.postgres.dsn is not like postgresql://user:password@host/database.") from None
    return sa.create_engine(
        "postgresql+psycopg://",
        creator=lambda: psycopg.connect(**settings),
        isolation_level="AUTOCOMMIT",
        pool_pre_ping=True,
        pool_timeout=LOCK_SECONDS,
        hide_parameters=True,
    )


@contextmanager
def _translate_errors(engine: sa.Engine) -> Iterator[None]:
    try:
        yield
    except (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError) as error:
        file = engine.url.database  # only a SQLite engine has one
        cause = (file and full_disk(Path(file))) or _first_line(error)
        raise UnavailableError(f"the state store cannot be used just now: {cause}", code="store_unavailable") from None
    except sa.exc.DataError as error:
        raise BadRequestError(f"the state store cannot hold this value: {_first_line(error)}") from None


def _first_line(error: Exception) -> str:
    return str(getattr(error, "orig", error)).partition("\n")[0]
