import json
import shutil
import zipfile

import pytest
import sqlalchemy as sa

from fracta_platform.auth import tokens as access
from fracta_platform.config.mcp_servers import McpServer
from fracta_platform.config.roles import Role
from fracta_platform.governance.ledger import Ledger
from fracta_platform.proxy.registry import Registry
from fracta_platform.store import copying
from fracta_platform.store.database import Store, open_store, sqlite_engine
from fracta_platform.store.mail import messages
from fracta_platform.store.migrations import revisions, upgrade
from fracta_platform.store.tokens import tokens
from fracta_strategies.connections.graph.embedded import embedded_server
from fracta_strategies.connections.graph.opener import open_graph
from tests.support.governance import EDITION, finished
from tests.support.graphs import export_graph, skip_without_falkordb
from tests.support.projects import write_project
from tests.support.stores import contents, fill

NO_GRAPH = {"connections": {"falkordb": {"enabled": False}}}


@pytest.fixture
def project(tmp_path):
    return write_project(tmp_path / "project", **NO_GRAPH)


@pytest.fixture
def target(tmp_path):
    return write_project(tmp_path / "target", **NO_GRAPH)


@pytest.fixture
def backup(cli, store, tmp_path):
    fill(store)
    assert cli("backup", tmp_path / "backup.zip").code == 0
    return tmp_path / "backup.zip"


def rewritten(path, member, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, change(content) if name == member else content)


def test_every_row_of_every_table_comes_back(cli, project, backup, target):
    assert "Restored" in cli("--root", target.root, "restore", backup).out
    assert contents(target) == contents(project)
    assert all(contents(target).values())
    assert backup.stat().st_mode & 0o777 == 0o600


def test_writes_made_during_a_backup_are_not_held_up_and_not_half_in_it(store):
    with copying.snapshot(store) as db:
        with store.write() as writer:
            Ledger(store.now).record_run(writer, EDITION, finished())
        assert [row for table in copying.all_tables() for row in copying.rows_of(db, table)] == []


def test_a_store_that_has_only_been_started_counts_as_empty(cli, store, project, target, tmp_path):
    token = access.create_token(store, "dana", Role.AUTHOR)
    for root in (project.root, target.root):
        started = write_project(root, mcp_servers={"servers": {"logs": {"local": {"command": root.name}}}}, **NO_GRAPH)
        with open_store(started) as own:
            Registry(started, own).seed()
            access.local_token(started, own, Role.OPERATOR)
    cli("backup", tmp_path / "backup.zip")
    assert cli("--root", target.root, "restore", tmp_path / "backup.zip").code == 0
    with open_store(target) as restored:
        assert access.authenticate(restored, token).name == "dana"


def test_nothing_is_ever_overwritten(cli, backup, project):
    saved, before = backup.read_bytes(), contents(project)
    assert "a backup overwrites nothing" in cli("backup", backup).err
    assert "the state store is not empty" in cli("restore", backup).err
    assert (backup.read_bytes(), contents(project)) == (saved, before)


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda path: path.unlink(), "No such file"),
        (lambda path: path.write_text("notes"), "is not a file that `fracta backup` wrote"),
        (lambda path: path.write_bytes(path.read_bytes()[:-200]), "is damaged"),
        (lambda path: rewritten(path, "tables/messages.jsonl", lambda rows: rows.partition(b"\n")[2]), "is damaged"),
        (lambda path: rewritten(path, "tables/tokens.jsonl", lambda rows: rows[:-9]), "is damaged"),
        (lambda path: rewritten(path, "manifest.json", lambda text: text.replace(b': "00', b': "99')), "that version"),
    ],
    ids=["missing", "other file", "cut", "row lost", "row cut", "other schema"],
)
def test_a_bad_file_is_refused_and_leaves_the_store_empty(cli, backup, target, damage, complaint):
    damage(backup)
    done = cli("--root", target.root, "restore", backup)
    assert (done.code, complaint in done.err) == (1, True), done.err
    assert not any(contents(target).values())


def test_a_backup_that_fails_leaves_no_file(cli, project, tmp_path):
    assert "has never run" in cli("backup", tmp_path / "backup.zip").err
    open_store(project).close()
    assert "cannot write" in cli("backup", tmp_path / "missing" / "backup.zip").err
    write_project(project.root, connections={"falkordb": {"url": f"unix://{tmp_path}/absent.sock"}})
    assert "--no-graph" in cli("backup", tmp_path / "backup.zip").err
    assert list(tmp_path.iterdir()) == [project.root]
    assert "and no graph" in cli("backup", tmp_path / "backup.zip", "--no-graph").out


def test_a_credential_is_left_out_with_a_warning(cli, project, store, tmp_path):
    server = McpServer.model_validate({"local": {"command": "siem", "env": {"API_KEY": "synthetic-secret"}}})
    Registry(project, store).add({"siem": server}, overwrite=False)
    assert "server siem spells out a credential" in cli("backup", tmp_path / "backup.zip").err
    with zipfile.ZipFile(tmp_path / "backup.zip") as archive:
        assert not any(b"synthetic-secret" in archive.read(name) for name in archive.namelist())


def test_the_embedded_graph_is_copied_while_the_platform_is_down(cli, project, store, target, tmp_path):
    skip_without_falkordb()
    write_project(project.root)
    file, into_target = tmp_path / "backup.zip", ("--root", target.root, "restore", tmp_path / "backup.zip")
    with open_graph(project.state_dir / "graph") as graph:
        graph.query("CREATE (:Host {name: 'web-1'})-[:TALKS_TO {port: 443}]->(:Host {name: 'db-1'})")
    with store.write() as db:
        db.execute(messages.insert().values(box="chessmaster", sender="scout", text="done", sent_at=1.0))
    assert json.loads(cli("backup", file, "--json").out)["graph"] == {"nodes": 2, "edges": 1}
    assert "this project has none" in cli(*into_target).err

    write_project(target.root)
    with open_graph(target.state_dir / "graph") as graph:
        graph.query("CREATE (:Note)")
    assert "already has 1 node" in cli(*into_target).err
    assert contents(target)["messages"] == []

    with open_graph(target.state_dir / "graph") as graph:
        graph.query("MATCH (n) DELETE n")
    assert "1 row and a graph of 2 nodes and 1 edge" in cli(*into_target).out
    with open_graph(target.state_dir / "graph") as graph, open_graph(project.state_dir / "graph") as original:
        assert export_graph(graph) == export_graph(original)


def test_a_shared_graph_comes_back_exactly_and_a_cut_one_is_refused(cli, project, store, target, tmp_path):
    skip_without_falkordb()
    file = tmp_path / "backup.zip"
    with embedded_server(tmp_path / "server") as url, open_graph(url, "old") as old, open_graph(url, "new") as new:
        write_project(project.root, connections={"falkordb": {"url": url, "graph_name": "old"}})
        write_project(target.root, connections={"falkordb": {"url": url, "graph_name": "new"}})
        old.query("CREATE (n:`` {at: 1712345678.123456, day: date({year: 20240})})-[:E]->(n)")
        assert cli("backup", file).code == 0
        cut = shutil.copy(file, tmp_path / "cut.zip")
        rewritten(cut, "graph/edges.jsonl", lambda _: b"")

        assert "is damaged" in cli("--root", target.root, "restore", cut).err
        assert cli("--root", target.root, "restore", file).code == 0

        same = "MATCH (n:``)-->(n) RETURN n.at = 1712345678.123456, n.day = date({year: 20240})"
        assert new.ro_query(same).result_set == [[True, True]]
        assert sorted(old.client.list_graphs()) == ["new", "old"]


@pytest.mark.parametrize("revision", revisions()[:-1])
def test_a_backup_of_an_older_store_is_migrated(cli, target, tmp_path, revision):
    with Store(sqlite_engine(tmp_path / "old.db")) as old, old.write() as db:
        upgrade(db, revision)
        rows = {name: [] for name in sa.inspect(db).get_table_names() if name != "alembic_version"}
    token = {"hash": "h", "name": "dana", "kind": "user", "role": "author", "owner": "dana", "created_at": 0.1 + 0.2}
    rows["tokens"] = [token]
    manifest = {"format": "fracta-backup-1", "fracta_version": "0", "schema_revision": revision, "created_at": ""}
    with zipfile.ZipFile(tmp_path / "old.zip", "w") as archive:
        archive.writestr("manifest.json", json.dumps(manifest | {"rows": {name: len(rows[name]) for name in rows}}))
        for name, table in rows.items():
            archive.writestr(f"tables/{name}.jsonl", "".join(json.dumps(row) + "\n" for row in table))

    assert "Restored 1 row" in cli("--root", target.root, "restore", tmp_path / "old.zip").out

    with open_store(target) as restored, restored.read() as db:
        [row] = copying.rows_of(db, tokens)
    assert token.items() <= row.items()


def test_every_row_survives_a_revision_that_comes_after_the_backup(cli, project, backup, target, monkeypatch):
    monkeypatch.setattr("fracta_platform.supervisor.backup.revisions", lambda: [*revisions(), "9999_later"])

    assert cli("--root", target.root, "restore", backup).code == 0

    assert contents(target) == contents(project)
    assert not list(target.state_dir.glob("restore-*"))
