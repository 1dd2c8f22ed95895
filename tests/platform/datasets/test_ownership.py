"""Who can reach a dataset, how long it lasts, and the quota."""

import pytest

from fracta_platform.datasets.files import MAX_ENTRIES, list_files
from fracta_platform.datasets.service import DatasetService
from fracta_platform.datasets.storage import DatasetStorage
from tests.support.projects import write_project
from tests.support.runner import running_strategies, write_strategy

COUNT = "SELECT count(*) AS n FROM t"


def file_of(project, handle):
    return project.state_dir / "datasets" / f"{handle}.parquet"


def listed(gateway, who):
    return [each["dataset"] for each in gateway.json("data_list", {}, who)["datasets"]]


@pytest.fixture
def later(gateway, monkeypatch):
    now = gateway.store.now
    return lambda hours: monkeypatch.setattr(gateway.store, "now", lambda: now() + 3600 * hours)


def test_a_dataset_is_its_callers_and_the_operators(gateway, project, new_token, me, load, query):
    handle, other = load("logins.csv")["dataset"], new_token()
    assert (listed(gateway, me), listed(gateway, other)) == ([handle], [])
    assert handle in listed(gateway, "operator")
    assert query(COUNT, "operator", t=handle)["result"] == [{"n": 3}]
    for table in (handle, {"dataset": handle}):
        assert "You have no dataset" in gateway.error("data_query", {"sql": COUNT, "tables": {"t": table}}, other)
    write_strategy(project.root, "count", f"return ctx.rows({COUNT!r})", requires={"tables": {"t": {}}})
    refused = gateway.json("strategy_run", {"name": "count", "tables": {"t": handle}}, other)
    assert refused["structured_error"]["code"] == "unknown_dataset"
    for method in ("GET", "DELETE"):
        response = gateway.http.request(method, f"/api/v1/datasets/{handle}", headers=gateway.headers(other))
        assert response.status_code == 404
    assert (
        gateway.http.get(f"/api/v1/run/datasets/{handle}?offset=0", headers=gateway.headers(other)).status_code == 403
    )


def test_no_sql_reaches_another_callers_dataset(project, new_token, load, query):
    handle, other = load("logins.csv")["dataset"], new_token()
    path = file_of(project, handle)
    assert path.exists()
    for sql in (
        f"FROM {handle}",
        f"FROM '{path}'",
        f"FROM read_parquet('{path}')",
        f"FROM glob('{path.parent}/*')",
        f"FROM query('FROM read_blob(''{path}'')')",
    ):
        answer = query(sql, other)
        assert (answer["status"], answer["result"]) == ("error", None), sql
    assert query(COUNT, other, t=str(path))["structured_error"]["code"] == "not_in_data_dirs"


def test_a_run_reads_only_the_datasets_that_it_was_given_and_stores_none(gateway, project, monkeypatch, me, load):
    given, kept_back = load("logins.csv")["dataset"], load("logins.csv")["dataset"]
    refusals, part_for_run = [], DatasetService.part_for_run

    def also_try_others(service, run, session_id, handle, offset):
        for attempt in (
            lambda: part_for_run(service, run, session_id, kept_back, 0),
            lambda: service.reserve_for_run(run, session_id, None),
        ):
            with pytest.raises(Exception, match=r"not given|cannot store") as refusal:
                attempt()
            refusals.append(refusal.value.status)
        return part_for_run(service, run, session_id, handle, offset)

    monkeypatch.setattr(DatasetService, "part_for_run", also_try_others)
    write_strategy(project.root, "count", f"return ctx.rows({COUNT!r})", requires={"tables": {"t": {}}})
    assert gateway.json("strategy_run", {"name": "count", "tables": {"t": given}}, me)["result"] == [{"n": 3}]
    assert refusals == [403, 403]


def test_it_lasts_a_day(gateway, project, later, me, load):
    handle = load("logins.csv")["dataset"]
    later(23.9)
    assert listed(gateway, me) == [handle]
    later(24.1)
    assert "may have expired" in gateway.error("data_load", {"table": handle}, me)
    DatasetService(project, gateway.store, gateway.backends, DatasetStorage(project)).delete_expired()
    assert not file_of(project, handle).exists()


def test_the_quota_evicts_the_oldest_but_none_under_an_hour_old(
    gateway, project, monkeypatch, later, new_token, me, load
):
    first, second = load("logins.csv")["dataset"], load("logins.csv")["dataset"]
    monkeypatch.setitem(vars(project.config.datasets), "quota", int(2.5 * file_of(project, first).stat().st_size))
    assert load("logins.csv")["structured_error"]["code"] == "dataset_quota"
    assert "dataset" in load("logins.csv", new_token())
    later(1.1)
    third = load("logins.csv")["dataset"]
    assert listed(gateway, me) == [third, second]
    assert not file_of(project, first).exists()


def test_a_missing_file_is_an_error(project, load, query):
    handle = load("logins.csv")["dataset"]
    file_of(project, handle).unlink()
    assert query(COUNT, t=handle)["structured_error"]["code"] == "dataset_gone"


def test_it_outlives_a_restart_and_its_folder_is_no_data_folder(tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/a.csv").write_text("n\n1\n2\n")
    sections = {"strategy": {"data_dirs": ["logs"], "pool_size": 1}, "connections": {"falkordb": {"enabled": False}}}
    project = write_project(tmp_path, datasets={"url": "logs/kept"}, **sections)
    with running_strategies(project) as gateway:
        handle = gateway.json("data_load", {"table": "a.csv"})["dataset"]
    with running_strategies(project) as gateway:
        assert gateway.json("data_query", {"sql": COUNT, "tables": {"t": handle}})["result"] == [{"n": 2}]
        assert gateway.json("data_list")["files"] == [{"path": "logs/a.csv", "bytes": 6}]
        assert gateway.json("data_load", {"table": f"logs/kept/{handle}.parquet"})["status"] == "error"


def test_many_files_are_listed_by_their_folder(tmp_path):
    for name in ["a.csv", *(f"trail/{n % 3}/{n}.json" for n in range(3 * MAX_ENTRIES))]:
        (path := tmp_path / "logs" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("1")
    files, note = list_files(write_project(tmp_path, strategy={"data_dirs": ["logs"]}), [])
    assert ([(each.path, each.files) for each in files], note) == ([("logs/a.csv", None), ("logs/trail", 180)], None)
