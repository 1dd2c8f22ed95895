"""Parquet that already holds canonical events is not copied, and any other reads as it would if it were."""

from contextlib import closing

import duckdb
import pytest

from fracta_strategies.definition.binding import SourceBinding
from fracta_strategies.definition.contract import Table
from fracta_strategies.execution import database
from fracta_strategies.staging.log_types import events
from fracta_strategies.staging.pipeline import stage
from fracta_strategies.staging.plan import FileSource, StagingContext, StagingPlan

CONN, LOGIN = "network_connection", "authentication"
PLAIN = "SELECT '10.0.0.1' AS src_ip, 443 AS dst_port"
LOGINS = "SELECT 'ann' AS user, 'failure' AS outcome"
OWN = {"type": "VARCHAR"}


def staged(file, kind, columns, scratch):
    scratch.mkdir()
    plan = StagingPlan(
        "t", FileSource(str(file)), Table(events=kind, columns=columns).columns, SourceBinding(), events=kind
    )
    with closing(database.connect()) as db:
        dataset = stage(plan, StagingContext(db, scratch))
        result = db.execute(dataset.select)
        types, rows = [str(each[1]) for each in result.description], result.fetchall()
    return list(dataset.files), (types, rows, dataset.receipt.to_dict(), dataset.warnings, dataset.events)


@pytest.mark.parametrize(
    ("kind", "columns", "first", "last", "in_place"),
    [
        (CONN, ["src_ip", "dst_port"], PLAIN, "'2001:db8::1', NULL", True),
        (CONN, ["src_ip"], "SELECT '10.0.0.1' AS srcaddr", "NULL", True),
        (CONN, {"src_ip": {}, "bytes_in": {"optional": True}, "own": OWN}, f"{PLAIN}, 'a' AS own", "'', 1, 'b'", False),
        (CONN, {"src_ip": {}, "bytes_in": {"optional": True}, "own": OWN}, f"{PLAIN}, 'a' AS own", "NULL, 1, ''", True),
        (CONN, ["src_ip", "dst_port"], PLAIN, "'::ffff:10.0.0.2', 80", False),
        (CONN, ["src_ip", "dst_port"], PLAIN, "'10.0.0.2, 10.0.0.3', 80", False),
        (CONN, ["src_ip"], f"{PLAIN}, 'flow' AS event_type", "'10.0.0.2', 80, 'alert'", False),
        (CONN, ["direction"], f"{PLAIN}, '8.8.8.8' AS dst_ip", "'10.0.0.2', 80, '10.0.0.3'", False),
        (CONN, ["outcome"], "SELECT 'rejected' AS outcome", "'perhaps'", False),
        (CONN, ["dst_port"], "SELECT '443' AS dst_port", "'80'", False),
        (LOGIN, ["user", "outcome"], LOGINS, "'bob', 'success'", True),
        (LOGIN, ["user", "outcome"], LOGINS, "'bob', 'Accepted'", False),
        (LOGIN, ["user"], f"{LOGINS}, '4624' AS event_kind", "'bob', 'success', '4634'", False),
    ],
)
def test_only_canonical_events_are_read_in_place(kind, columns, first, last, in_place, tmp_path, monkeypatch):
    file = tmp_path / "events.parquet"
    duckdb.sql(f"SELECT rows.* FROM ({first}) AS rows, range(3000) UNION ALL SELECT {last}").write_parquet(str(file))
    files, found = staged(file, kind, columns, tmp_path / "first")
    monkeypatch.setattr(events, "is_canonical", lambda *_: False)
    copies, expected = staged(file, kind, columns, tmp_path / "second")
    assert (found, files == [file], file in copies) == (expected, in_place, False)
