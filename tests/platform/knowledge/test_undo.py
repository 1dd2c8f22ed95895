import json
import time
from pathlib import Path

import pytest

from fracta_platform.errors import UnavailableError
from fracta_platform.knowledge import history as history_module
from fracta_platform.knowledge.history import GraphHistory, RestorePoint, points_to_keep
from fracta_platform.knowledge.importer import import_graph
from fracta_platform.knowledge.writes import guarded_write, undo_write
from fracta_platform.util.times import iso_time
from fracta_strategies.connections.graph.opener import open_graph
from fracta_strategies.errors import FractaError
from tests.support.graphs import export_graph

WIPE = "MATCH (n) DETACH DELETE n"


def write(graph, cypher):
    return guarded_write(graph, GraphHistory(graph), "scout", cypher, {})


def fill(graph):
    graph.query("CREATE (:Host {name: 'web', at: 1712345678.123456})-[:SEES {port: 22}]->(:Host {name: 'db'})")
    graph.query("CREATE INDEX FOR (h:Host) ON (h.name)")
    graph.query("CREATE FULLTEXT INDEX FOR (n:Note) ON (n.text)")
    return export_graph(graph)


def test_an_agents_wipe_is_listed_and_undone_and_later_writes_are_exported(gateway, graph, control_plane, cli):
    before = fill(graph)
    point = gateway.json("graph_update", {"cypher": WIPE}, "agent")["restore_point"]
    assert "restore_point" not in gateway.json("graph_update", {"cypher": "CREATE (:Later)"}, "agent")

    [listed] = cli("graph", "history", "--json").json()
    assert (listed["id"], listed["query"], listed["changes"]["nodes_deleted"]) == (point, WIPE, 2)
    assert "agent" in listed["caller"]
    assert "DETACH" in cli("graph", "history").out
    assert "--yes" in cli("graph", "undo").err
    assert "no restore point 99" in cli("graph", "undo", "99", "--yes").err
    undone = cli("graph", "undo", "--yes", "--json").json()

    assert export_graph(graph) == before
    exported = json.loads(Path(undone["export"]).read_text())
    assert [node["labels"] for node in exported["nodes"]] == [["Later"]]
    assert "no write to undo" in cli("graph", "undo", "--yes").err
    assert "graph-exports" in cli("graph", "undo", str(undone["redo"]), "--yes").out
    assert export_graph(graph) == exported


def test_every_way_to_lose_data_can_be_undone(graph, tmp_path):
    before = fill(graph)
    for cypher in [
        "MATCH ()-[e]->() delete e",
        "MATCH (n) SET n.name = 'x'",
        "MATCH ()-[e]->() SET e.port = null",
        "MATCH (n) REMOVE n:Host",
        "MERGE (n:Host) ON MATCH SET n = {}",
        "MATCH (n) FOREACH (x IN [1] | SET n += {name: 1})",
        "CALL { MATCH (n) DETACH DELETE n } RETURN 1",
        "RETURN 1 AS one UNION MATCH (n) DELETE n RETURN 1 AS one",
        "DROP INDEX FOR (h:Host) ON (h.name)",
        "CALL db.idx.fulltext.drop('Note')",
    ]:
        point = write(graph, cypher).restore_point
        assert point, cypher
        assert export_graph(graph) != before, cypher
        undo_write(graph, "dana", point, tmp_path)
        assert export_graph(graph) == before, cypher


def test_a_write_that_loses_nothing_leaves_no_point(graph):
    fill(graph)
    write(graph, "MERGE (n:Host {name: 'web'}) SET n.rack = 7, n.name = 'web'")
    with pytest.raises(FractaError, match="Division by zero"):
        write(graph, "MATCH (n) SET n.name = 0 WITH n RETURN 1 / n.name")
    with pytest.raises(FractaError, match="not empty"):
        write(graph, "CREATE INDEX FOR (n:``) ON (n.``)")

    assert [name for name in graph.client.list_graphs() if graph.name in name] == [graph.name]


@pytest.mark.parametrize("adding", ["CREATE (:New)", "MERGE (:New)", "FOREACH (x IN [1] | CREATE (:New))"])
def test_a_refused_write_that_deleted_and_created_leaves_every_edge_as_it_was(graph, adding):
    before = fill(graph)
    with pytest.raises(FractaError, match="Division by zero"):
        write(graph, f"{WIPE} {adding} WITH count(*) AS rows RETURN 1 / (rows - rows)")

    assert export_graph(graph) == before
    assert [name for name in graph.client.list_graphs() if graph.name in name] == [graph.name]


def test_a_write_whose_result_cannot_be_read_keeps_its_point(graph):
    fill(graph)
    with pytest.raises(FractaError, match="The query ran"):
        write(graph, f"{WIPE} RETURN date({{year: 20240}})")

    assert [point.changes for point in GraphHistory(graph).points()] == [None]


def test_nothing_is_discarded_without_its_copy(graph, tmp_path, monkeypatch):
    fill(graph)
    write(graph, "MATCH (n) SET n.name = 'x'")
    before = export_graph(graph)
    (tmp_path / "file").touch()
    with pytest.raises(UnavailableError, match="nothing was undone"):
        undo_write(graph, "dana", None, tmp_path / "file")

    def refuse(*_):
        raise FractaError("out of memory")

    monkeypatch.setattr(history_module, "copy_graph", refuse)
    with pytest.raises(UnavailableError, match="was not run"):
        write(graph, WIPE)

    assert export_graph(graph) == before


def test_the_history_is_bounded_keeps_the_wipe_and_survives_restarts(graph_url, tmp_path, monkeypatch):
    monkeypatch.setattr(history_module, "MAX_POINTS", 3)
    with open_graph(tmp_path / "graph") as graph:
        before = fill(graph)
        wipe = write(graph, WIPE).restore_point
        for n in range(5):
            write(graph, f"MERGE (c:Counter) SET c.n = {n}")
        assert len(graph.client.list_graphs()) == 1 + 3
    with open_graph(tmp_path / "graph") as graph:
        monkeypatch.undo()
        for n in (3, 2):
            undo_write(graph, "dana", None, tmp_path)
            assert graph.ro_query("MATCH (c) RETURN c.n").result_set == [[n]]
        undo_write(graph, "dana", wipe, tmp_path)
        graph.query("MATCH (n {name: 'db'}) SET n.name = 'db2'")
    before["nodes"][1]["properties"]["name"] = "db2"
    with open_graph(tmp_path / "graph") as graph:
        assert export_graph(graph) == before


def test_large_points_are_bounded_by_size():
    now = time.time()
    points = [
        RestorePoint(id=n, at=iso_time(now), caller="", query="", size=300_000, changes={"nodes_deleted": lost})
        for n, lost in enumerate([1, 500, 1, 1, 1, 1])
    ]

    assert points_to_keep(points, now) == {1, 4, 5}
    assert points_to_keep(points, now + 2 * history_module.LOSS_SECONDS) == {3, 4, 5}


def test_an_import_that_replaces_can_be_undone(graph, tmp_path):
    before = fill(graph)
    import_graph(graph, {"format": 1, "nodes": []}, replace_as="dana")

    undo_write(graph, "dana", None, tmp_path)

    assert export_graph(graph) == before
