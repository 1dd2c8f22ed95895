"""Fixtures for tests of the platform. A conftest takes them with `from tests.support.fixtures import *`."""

import os
import shutil
from dataclasses import dataclass

import pytest

from fracta_platform.store.database import Store, open_store, sqlite_engine
from tests.support.commands import PrintedOnSuccess, command_line
from tests.support.postgres import running_postgres
from tests.support.projects import served, write_project

__all__ = ["cli", "clock", "control_plane", "migrated_database", "no_other_platform", "postgres", "project", "store"]


@dataclass
class Clock:
    """Does not advance until a test moves it."""

    time: float = 1_800_000_000.0

    def __call__(self):
        return self.time

    def advance(self, seconds):
        self.time += seconds


@pytest.fixture(autouse=True)
def no_other_platform(monkeypatch):
    for name in [name for name in os.environ if name.startswith("FRACTA_") and not name.startswith("FRACTA_TEST_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def project(tmp_path):
    """The defaults, on free ports. Override this with `write_project(tmp_path, section=...)` for other settings."""
    return write_project(tmp_path / "project")


@pytest.fixture(scope="session")
def migrated_database(tmp_path_factory):
    path = tmp_path_factory.mktemp("store") / "state.db"
    with Store(sqlite_engine(path)) as store:
        store.migrate()
    return path


@pytest.fixture
def store(project, migrated_database):
    """The project's store."""
    if project.config.runtime.state.driver == "sqlite" and not project.sqlite_path.exists():
        shutil.copy(migrated_database, project.sqlite_path)
    with open_store(project) as opened:
        yield opened


@pytest.fixture
def clock(store):
    """Becomes the store's clock. Ask for it before any fixture that keeps `store.now`."""
    store.now = Clock()
    return store.now


@pytest.fixture
def control_plane(project, store):
    """The control plane, in this process. Gives its URL."""
    from fracta_platform.apps.control_plane import build_app
    from fracta_platform.server.routing import Services

    with served(build_app(Services(project, store)), project.config.control_plane_api) as url:
        yield url


@pytest.fixture
def cli(project, capsys):
    """Runs a `fracta` command on the project, in this process."""
    from fracta_platform.cli.app import main

    return command_line(main, capsys, "--root", project.root, printed=PrintedOnSuccess)


@pytest.fixture(scope="session")
def postgres(tools):
    with running_postgres(tools) as server:
        yield server
