import pytest

from tests.support.fixtures import *  # noqa: F403
from tests.support.projects import write_project


@pytest.fixture
def on_postgres(postgres):
    """The `runtime` section of a project whose store is a new PostgreSQL database."""
    return {"state": {"driver": "postgres", "postgres": {"dsn": postgres.new_database()}}}


@pytest.fixture
def project(tmp_path, on_postgres):
    return write_project(tmp_path / "project", runtime=on_postgres)
