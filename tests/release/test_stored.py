"""What each release stored still opens, whole. tests/integration/store runs the same on PostgreSQL."""

import json
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from zipfile import ZipFile

import anyio
import pytest
import sqlalchemy as sa

from fracta_platform.apps.control_plane import build_app
from fracta_platform.config.mcp_servers import OAuthClient
from fracta_platform.knowledge.history import GraphHistory
from fracta_platform.knowledge.writes import undo_write
from fracta_platform.proxy.oauth import user_auth
from fracta_platform.server.routing import Services
from fracta_platform.store import copying, oauth
from fracta_platform.store.database import Store, connect_store, open_store, sqlite_engine
from fracta_platform.store.migrations import upgrade
from fracta_platform.supervisor.backup import restore
from fracta_strategies.connections.graph.opener import open_graph
from tests.release.oauth_server import REFRESH_TOKEN
from tests.release.write_stored import QUERY, STORED
from tests.support.graphs import skip_without_falkordb
from tests.support.projects import served
from tests.support.runner import running_strategies
from tests.support.swarm import Api, swarm_project

each_release = pytest.mark.parametrize("release", sorted(STORED.iterdir()), ids=lambda folder: folder.name)
each_way = pytest.mark.parametrize("way", ["in place", "backup"])


@dataclass
class Stored:
    release: Path
    from_backup: bool

    def member(self, archive, name):
        with ZipFile(self.release / archive) as opened:
            return opened.read(name).decode()

    @property
    def manifest(self):
        return json.loads(self.member("backup.zip", "manifest.json"))

    def since(self, *version):
        return tuple(map(int, self.release.name.split("."))) >= version

    def extract(self, folder, prefix=""):
        with ZipFile(self.release / "state.zip") as state:
            state.extractall(folder, [name for name in state.namelist() if name.startswith(prefix)])


@each_way
@each_release
def test_it_opens_on_sqlite(release, way, tmp_path, monkeypatch):
    check_that_it_opens(release, way, tmp_path, monkeypatch)


def check_that_it_opens(release, way, folder, monkeypatch, **config):
    skip_without_falkordb()
    stored = Stored(release, from_backup=way == "backup")
    then = datetime.fromisoformat(stored.manifest["created_at"]).timestamp()
    monkeypatch.setattr(Store.__init__, "__defaults__", (lambda: then + 60,))  # Nothing has expired yet.
    project = swarm_project(folder, strategy={"library": False}, **config)
    stored.extract(folder, "strategies/" if stored.from_backup else "")
    rows = restore_backup(stored, project) if stored.from_backup else put_in_place(stored, project)

    with open_store(project) as store:
        check_rows(store, rows)
        if stored.since(0, 2):
            check_oauth(stored, store)
    with open_graph(project.state_dir / "graph") as graph:
        found = graph.query("MATCH (a:Host)-[t:TALKS_TO]->(b) RETURN a.name, a.ports, t.bytes, b.name").result_set
        assert found == [["web-1", [22, 443], 1.5, "db-1"]]
        if stored.since(0, 2):
            check_restore_points(stored, graph, folder)
    with (
        running_strategies(project) as gateway,
        served(build_app(Services(project, gateway.store)), project.config.control_plane_api),
    ):
        dana, operator = Api(project, stored.member("state.zip", "synthetic-token")), Api(project, gateway.token())
        check_agents_and_runs(gateway, dana, operator)
        if stored.since(0, 2):
            check_authorship(gateway, operator)
            check_datasets(stored, gateway, dana)


def restore_backup(stored, project):
    """Gives the backup's rows, by table."""
    restore(project, stored.release / "backup.zip")
    lines = {name: stored.member("backup.zip", f"tables/{name}.jsonl") for name in stored.manifest["rows"]}
    return {name: list(map(json.loads, text.splitlines())) for name, text in lines.items()}


def put_in_place(stored, project):
    """Gives the old store's rows, by table. PostgreSQL gets them at the release's revision, not yet migrated."""
    with Store(sqlite_engine(project.state_dir / "state.db")) as old, old.read() as db:
        rows = {table.name: list(copying.rows_of(db, table)) for table in tables_in(db)}
    if project.config.runtime.state.driver == "postgres":
        with connect_store(project) as store, store.write() as db:
            upgrade(db, stored.manifest["schema_revision"])
            for table in tables_in(db):
                copying.insert_rows(db, table, rows[table.name])
        for path in project.state_dir.glob("state.db*"):
            path.unlink()
    return rows


def tables_in(db):
    schema = sa.MetaData()
    schema.reflect(db, only=lambda name, _: name != "alembic_version")
    return schema.sorted_tables


def check_rows(store, rows):
    with store.read() as db:
        current = {table.name: list(copying.rows_of(db, table)) for table in tables_in(db)}
    for name, old_rows in rows.items():
        assert len(current[name]) == len(old_rows), name
        assert [old for old in old_rows if not any(new == new | old for new in current[name])] == [], name


def check_agents_and_runs(gateway, dana, operator):
    assert (dana.agent("scout")["status"], dana.log("scout")) == ("completed", "found\n")
    assert ("chessmaster", "Zürich is quiet") in dana.inbox()
    [standing], [run] = dana.ok("GET", "/strategies", status="promoted"), dana.ok("GET", "/runs", strategy="trusted")
    assert (standing["name"], standing["run_count"]) == ("trusted", 1)
    assert operator.ok("GET", "/strategies/trusted")["promoted_by_hand"]
    assert gateway.json("strategy_run", {"session_id": run["session_id"]}, dana.token)["result"] == 42
    assert list(gateway.backends.states()) == ["logs"]
    assert operator.ok("GET", "/audit", tool="strategy_run", caller="dana")
    assert gateway.json("strategy_run", {"name": "trusted"}, dana.token)["result"] == 42
    assert len(dana.ok("GET", "/runs", strategy="trusted")) == 2


def check_authorship(gateway, operator):
    shown = {name: operator.ok("GET", f"/strategies/{name}") for name in ("trusted", "drafted", "merged", "saved")}
    assert [name for name, each in shown.items() if each["written_by_model"]] == ["drafted", "merged", "saved"]
    assert shown["drafted"]["status"] == "deprecated"
    code = gateway.project.root / "strategies" / "trusted" / "strategy.py"
    code.write_text(code.read_text().replace("42", "43"))
    assert "-        return 42" in json.dumps(operator.ok("GET", "/strategies/trusted/diff"))


def check_datasets(stored, gateway, dana):
    [dataset] = gateway.json("data_list", {}, dana.token)["datasets"]
    tables = {"flows": dataset["dataset"]}
    if stored.from_backup:  # It holds a dataset's record, and the rows stay where they are stored.
        assert "dataset_gone" in repr(gateway.call("data_query", {"sql": QUERY, "tables": tables}, dana.token))
        stored.extract(gateway.project.root, ".fracta/datasets/")
    assert gateway.json("data_query", {"sql": QUERY, "tables": tables}, dana.token)["result"] == [{"bytes": 42}]
    assert gateway.json("strategy_run", {"name": "saved", "tables": tables}, dana.token)["result"] == [{"bytes": 42}]


def check_oauth(stored, store):
    """The project no longer declares this server, so nothing calls its address."""
    client = OAuthClient(True, None, None, None, None, None, None, False)
    tokens = anyio.run(user_auth("siem", stored.member("state.zip", "oauth-url"), client, store).get_tokens)
    with store.read() as db:
        logins = list(oauth.all_logins(db))
    if stored.from_backup:
        assert (tokens, logins) == (None, [])
        with ZipFile(stored.release / "backup.zip") as backup:
            assert not any(REFRESH_TOKEN.encode() in backup.read(name) for name in backup.namelist())
    else:
        assert (tokens.refresh_token, logins) == (REFRESH_TOKEN, ["siem"])


def check_restore_points(stored, graph, folder):
    points = [point.query for point in GraphHistory(graph).points()]
    assert points == ([] if stored.from_backup else ["MATCH (note:Note) DELETE note"])
    if points:
        undo_write(graph, "operator", None, folder)
        assert graph.query("MATCH (note:Note) RETURN note.text").result_set == [["deleted"]]
