"""From one machine to several: the gateway and the runner apart, and a backup from SQLite into PostgreSQL."""

import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from zipfile import ZipFile

import pytest

from fracta_platform.auth.tokens import local_token
from fracta_platform.config.roles import Role
from fracta_platform.store.database import open_store
from fracta_platform.supervisor.backup import back_up, restore
from tests.integration.cluster.services import running_services, tools_at
from tests.release.write_stored import STORED
from tests.support.projects import fracta, running_platform, write_project
from tests.support.runner import write_strategy
from tests.support.scripted_server import scripted
from tests.support.swarm import Api, swarm_project
from tests.support.waiting import eventually


def test_code_in_the_runners_folder_and_a_binding_in_the_gateways_run_on_the_next_call(tmp_path):
    settings = {
        "strategy": {"bindings_dir": "strategies"},
        "mcp_servers": {"servers": {"logs": {"local": scripted(tmp_path / "logs", {"search": {"json": [{"n": 7}]}})}}},
    }
    gateway, runner = (write_project(tmp_path / name, **settings) for name in ("gateway", "runner"))
    (runner.root / ".fracta").symlink_to(gateway.state_dir)  # The pod's shared volume, which holds the socket.
    with running_services(("gateway", gateway), ("runner", runner)), open_store(gateway) as store:
        call = tools_at(gateway, local_token(gateway, store, Role.AGENT))
        assert call("strategy_run", name="copied")["status"] == "error"

        write_strategy(runner.root, "copied", "return ctx.rows('FROM t')", requires={"tables": {"t": {}}})
        (gateway.root / "strategies/copied").mkdir()
        (gateway.root / "strategies/copied/binding.yaml").write_text("source_bindings: {t: {mcp_tool: logs.search}}")

        assert call("strategy_run", name="copied")["result"] == [{"n": 7}]


def test_a_backup_taken_under_load_restores_into_postgresql(postgres, tmp_path):
    state = {"driver": "postgres", "postgres": {"dsn": postgres.new_database()}}
    laptop, server = swarm_project(tmp_path / "laptop"), swarm_project(tmp_path / "server", runtime={"state": state})
    for project in (laptop, server):
        write_strategy(project.root, "trusted", description="Trusted.")
    acknowledged, done = [], threading.Event()

    with running_platform(laptop.root) as platform, ThreadPoolExecutor(1) as pool:
        operator = Api(laptop, platform.token())
        dana = operator.person("dana", "author")
        dana.run("scout", "echo found")
        platform.fracta("strategy", "promote", "trusted")

        def load():
            for n in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
                operator.send("dana", str(n))
                platform.call("graph_update", {"cypher": "CREATE (:Note {n: $n})", "params": {"n": n}})
                platform.call("strategy_run", {"name": "trusted"})
                acknowledged.append(n)

        loading = pool.submit(load)
        try:
            eventually(lambda: len(acknowledged) >= 5 or loading.done())
            before = len(acknowledged)
            platform.fracta("backup", tmp_path / "backup.zip")
        finally:
            done.set()
        loading.result()
        assert len(acknowledged) > before

    fracta(server.root, "restore", tmp_path / "backup.zip")
    with running_platform(server.root) as platform:
        dana = Api(server, dana.token)
        mail = [int(text) for _, text in dana.inbox()]
        notes = platform.call("graph_query", {"cypher": "MATCH (n:Note) RETURN collect(n.n) AS ns"})["rows"][0]["ns"]
        for kept in (mail, sorted(notes)):
            assert (kept, len(kept) >= before) == (list(range(len(kept))), True)
        assert (dana.agent("scout")["status"], dana.log("scout")) == ("completed", "found\n")
        [standing] = json.loads(platform.fracta("strategy", "list", "--status", "promoted", "--json").stdout)
        assert (standing["name"], standing["run_count"] >= before) == ("trusted", True)
        dana.run("after-the-move")
        assert platform.call("strategy_run", {"name": "trusted"}, token=dana.token)["result"] == 1


@pytest.mark.parametrize("release", sorted(STORED.iterdir()), ids=lambda folder: folder.name)
def test_a_releases_backup_gives_postgresql_what_it_gives_sqlite(release, postgres, tmp_path):
    state = {"driver": "postgres", "postgres": {"dsn": postgres.new_database()}}
    held = []
    for project in (write_project(tmp_path / "laptop"), write_project(tmp_path / "server", runtime={"state": state})):
        assert restore(project, release / "backup.zip").rows["tokens"]
        back_up(project, project.root / "again.zip")
        with ZipFile(project.root / "again.zip") as again:
            parts = [name for name in again.namelist() if name.endswith(".jsonl")]
            held.append({name: sorted(again.read(name).splitlines()) for name in parts})

    assert held[0]["graph/edges.jsonl"]
    assert held[1] == held[0]
