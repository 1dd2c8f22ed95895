"""Tests of the store that must hold on both databases. A test class inherits them and overrides `project`."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from fracta_platform.errors import ConflictError
from fracta_platform.governance.ledger import Ledger
from fracta_platform.store.copying import all_tables
from fracta_platform.store.database import connect_store, metadata, open_store
from fracta_platform.store.governance import created
from fracta_platform.store.migrations import revisions
from tests.support.governance import EDITION, finished
from tests.support.waiting import PATIENCE

_START_ON_A_WORD = """
import sys
import alembic.command
from pathlib import Path
from fracta_platform.config.project import load_project
from fracta_platform.store.database import open_store
project = load_project(Path(sys.argv[1]))
print("ready", flush=True)
sys.stdin.read()
open_store(project).close()
"""


def count(store, table):
    with store.read() as db:
        return db.scalar(sa.select(sa.func.count()).select_from(table))


def contents(project):
    """Every row of the project's store, by table, in an order that does not depend on the database."""
    with open_store(project) as store, store.read() as db:
        tables = all_tables()
        return {table.name: sorted(map(dict, db.execute(table.select()).mappings()), key=repr) for table in tables}


def fill(store, rows=210):
    """Synthetic rows in every table, whatever tables there are, with values that are awkward to carry."""
    kinds = {
        sa.Boolean: lambda n: n % 2 == 0,
        sa.Integer: lambda n: n + 1,
        sa.Double: lambda n: 1_800_000_000.123456 + n,
        sa.JSON: lambda n: {"n": [n, None, "é\n"]},
        sa.Text: lambda n: f"{n} Zürich \N{SNOWMAN} '\"\\\r\n",
    }

    def value(column, n):
        make = next(make for kind, make in kinds.items() if isinstance(column.type, kind))
        return None if column.nullable and n % 3 == 1 and column.name != "definition" else make(n)

    with store.write() as db:
        for table in all_tables():
            db.execute(table.insert(), [{column.name: value(column, n) for column in table.c} for n in range(rows)])


class StoreTests:
    def test_the_migrations_make_exactly_the_schema_that_the_code_declares(self, project):
        with open_store(project) as store, store.read() as db:
            all_tables()  # registers them
            differences = compare_metadata(MigrationContext.configure(db), metadata)
            assert not differences, differences
            for table in all_tables():
                made = sa.inspect(db).get_pk_constraint(table.name)["constrained_columns"]
                assert made == table.primary_key.columns.keys()

    def test_processes_that_start_together_on_a_new_store_all_succeed(self, project):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        starters = [subprocess.Popen([sys.executable, "-c", _START_ON_A_WORD, project.root], **pipes) for _ in range(3)]
        for starter in starters:
            starter.stdout.readline()
        for starter in starters:
            starter.stdin.close()
        for starter in starters:
            with starter:
                assert starter.wait(PATIENCE) == 0, starter.stderr.read()
        with connect_store(project) as store, store.read() as db:
            assert db.scalars(sa.text("SELECT version_num FROM alembic_version")).all() == revisions()[-1:]

    def test_a_migration_that_fails_leaves_nothing_behind(self, project):
        with connect_store(project) as store:
            with store.write() as db:
                db.exec_driver_sql("CREATE TABLE agents (other TEXT)")
            with pytest.raises(ConflictError, match=r"could not be set up.*agents.*already exists"):
                store.migrate()
            with store.read() as db:
                assert sa.inspect(db).get_table_names() == ["agents"]

    def test_a_store_of_a_newer_version_is_refused(self, project, store):
        with store.write() as db:
            db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999_later'")
        with pytest.raises(ConflictError, match="written by a newer fracta"):
            open_store(project)

    def test_a_write_that_fails_is_undone_whole(self, store):
        def write_twice():
            with store.write() as db:
                db.execute(created.insert().values(name="a", caller="dana"))
                db.execute(created.insert().values(name="a", caller="dana"))

        with pytest.raises(sa.exc.IntegrityError):
            write_twice()
        assert count(store, created) == 0

    def test_runs_that_end_together_on_two_gateways_are_each_counted_once(self, project, store):
        def record(turn):
            with (store, other)[turn % 2].write() as db:
                Ledger(store.now).record_run(db, EDITION, finished(session_id=f"run{turn // 2}"))

        with open_store(project) as other, ThreadPoolExecutor(6) as threads:
            list(threads.map(record, range(60)))
        with store.read() as db:
            stats = Ledger(store.now).stats(db, EDITION)
        assert (stats.run_count, stats.status) == (30, "promoted")
