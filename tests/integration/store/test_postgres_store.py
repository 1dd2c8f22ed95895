import pytest

from fracta_platform.errors import UnavailableError
from fracta_platform.store.database import open_store
from tests.support.projects import write_project
from tests.support.stores import StoreTests


class TestOnPostgres(StoreTests):
    pass


def test_a_refused_password_is_reported_and_not_shown(tmp_path, postgres):
    dsn = postgres.dsn().replace(postgres.password, "synthetic-wrong")
    with pytest.raises(UnavailableError, match="password authentication failed") as raised:
        open_store(write_project(tmp_path, runtime={"state": {"driver": "postgres", "postgres": {"dsn": dsn}}}))
    assert "synthetic-wrong" not in str(raised.value)
