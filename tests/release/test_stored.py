"""What each release stored still opens, whole."""

import json
import shutil
from datetime import datetime
from zipfile import ZipFile

import pytest

from fracta_platform.apps.control_plane import build_app
from fracta_platform.server.routing import Services
from fracta_platform.store.database import Store
from fracta_platform.supervisor.backup import restore
from fracta_strategies.connections.graph.opener import open_graph
from tests.release.write_stored import STORED
from tests.support.graphs import skip_without_falkordb
from tests.support.projects import served
from tests.support.runner import running_strategies
from tests.support.swarm import Api, swarm_project


@pytest.mark.parametrize("way", ["state folder", "backup"])
@pytest.mark.parametrize("release", sorted(STORED.iterdir()), ids=lambda folder: folder.name)
def test_it_opens(release, way, tmp_path, monkeypatch):
    skip_without_falkordb()
    with ZipFile(release / "backup.zip") as backup, ZipFile(release / "state.zip") as state:
        then = datetime.fromisoformat(json.loads(backup.read("manifest.json"))["created_at"]).timestamp()
        monkeypatch.setattr(Store.__init__, "__defaults__", (lambda: then + 60,))  # Nothing has expired yet.
        token, project = state.read("synthetic-token").decode(), swarm_project(tmp_path)
        state.extractall(tmp_path)
    if way == "backup":
        shutil.rmtree(tmp_path / ".fracta")
        restore(project, release / "backup.zip")

    with open_graph(project.state_dir / "graph") as graph:
        found = graph.query("MATCH (a:Host)-[t:TALKS_TO]->(b) RETURN a.name, a.ports, t.bytes, b.name").result_set
    assert found == [["web-1", [22, 443], 1.5, "db-1"]]
    with (
        running_strategies(project) as gateway,
        served(build_app(Services(project, gateway.store)), project.config.control_plane_api),
    ):
        dana, operator = Api(project, token), Api(project, gateway.token())
        assert (dana.agent("scout")["status"], dana.log("scout")) == ("completed", "found\n")
        assert dana.inbox() == [("chessmaster", "Zürich is quiet")]
        [standing], [run] = dana.ok("GET", "/strategies", status="promoted"), dana.ok("GET", "/runs")
        assert (standing["name"], standing["run_count"]) == ("trusted", 1)
        assert gateway.json("strategy_run", {"session_id": run["session_id"]}, token)["result"] == 42
        assert list(gateway.backends.states()) == ["logs"]
        assert operator.ok("GET", "/audit", tool="strategy_run", caller="dana")
