import json
import random

import networkx
import pytest

from fracta_platform.config.graph_location import embedded_url_file
from fracta_platform.knowledge import queries, service
from fracta_platform.knowledge.connection import GraphConnector
from fracta_platform.knowledge.sources import GraphSourceReader
from fracta_platform.server.tools import MAX_REPLY_BYTES
from fracta_strategies.connections.graph.embedded import embedded_server
from tests.platform.knowledge.gateways import graph_gateway
from tests.support.gateway import running_gateway
from tests.support.graphs import export_graph
from tests.support.projects import write_project

OFFICE = """
    CREATE (ip:IP {address: '203.0.113.9'})-[:OBSERVED_ON {port: 22}]->(web:Host {hostname: 'web', rack: 7}),
           (web)-[:CONNECTS_TO]->(db:Host {hostname: 'db', rack: 7}), (:User {name: 'dana'})-[:ADMIN_OF]->(db),
           (:Host {hostname: 'alone'})
"""
WRITES = [
    "CREATE (:Host)",
    "MATCH (n) SET n.seen = true",
    "MATCH (n) REMOVE n.rack",
    "MATCH (n) DETACH DELETE n",
    "MERGE (:Host {hostname: 'new'})",
    "CALL { CREATE (:Host) } RETURN 1",
    "FOREACH (x IN [1] | CREATE (:Host))",
    "RETURN 1 AS one UNION CREATE (:Host) RETURN 1 AS one",
    "CREATE INDEX FOR (h:Host) ON (h.hostname)",
    "CALL db.idx.fulltext.createNodeIndex('Host', 'hostname')",
]
RUNAWAY = "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b"


def ask(gateway, cypher, **params):
    return gateway.json("graph_query", {"cypher": cypher, "params": params}, "agent")


def names(answer):
    return [next(iter(node["properties"].values())) for node in answer["nodes"]]


def test_what_an_update_writes_is_read_back_with_its_provenance(gateway):
    cypher = "MERGE (i:IP {address: $ip}) SET i.source = $source, i.confidence = $confidence, i.at = $updated_at"
    given = {"cypher": cypher, "params": '{"ip": "203.0.113.9"}', "source": "case 12", "confidence": "0.8"}

    assert gateway.json("graph_update", given, "agent")["changes"]["nodes_created"] == 1

    [row] = ask(gateway, "MATCH (i:IP) RETURN i")["rows"]
    assert row["i"]["labels"] == ["IP"]
    assert row["i"]["properties"].pop("at").endswith("Z")
    assert row["i"]["properties"] == {"address": "203.0.113.9", "source": "case 12", "confidence": 0.8}


def test_provenance_is_the_callers_name_by_default_and_is_never_dropped_silently(gateway):
    assert "agent" in gateway.json("graph_update", {"cypher": "RETURN $source AS s"}, "agent")["rows"][0]["s"]
    assert "$confidence" in gateway.json("graph_update", {"cypher": "CREATE ()", "confidence": "high"})["warning"]
    assert "confidence" in gateway.error("graph_update", {"cypher": "CREATE ()", "confidence": "80"})
    assert "both" in gateway.error("graph_update", {"cypher": "CREATE ()", "source": "a", "params": {"source": "b"}})


def test_parameters_come_back_as_they_went_in(gateway):
    value = {"@timestamp": "2024-01-01T00:00:00Z", "lines": "a\nb", "path": 'C:\\x\\"', "word": "x' OR 1=1 //"}

    assert ask(gateway, "RETURN $value AS value", value=value)["rows"] == [{"value": value}]


def test_graph_query_cannot_write(gateway, graph):
    graph.query(OFFICE)
    before = export_graph(graph)

    for cypher in WRITES:
        assert "graph_update" in gateway.error("graph_query", {"cypher": cypher}), cypher
    gateway.error("graph_query", {"cypher": "RETURN 1; CREATE (:Host)"})

    assert export_graph(graph) == before


def test_no_query_has_the_server_load_a_file(gateway):
    for tool in ("graph_query", "graph_update"):
        cypher = "load /* rows */ csv FROM $file AS row RETURN row"
        assert "not offered" in gateway.error(tool, {"cypher": cypher, "params": {"file": "file://none.csv"}})
    assert ask(gateway, "RETURN 'Load CSV' AS text")["rows"] == [{"text": "Load CSV"}]


def test_a_runaway_query_is_stopped_and_the_next_one_works(project, store, monkeypatch):
    monkeypatch.setattr(service, "TOOL_SECONDS", 0.5)
    with graph_gateway(project) as gateway:
        assert "timed out" in gateway.error("graph_query", {"cypher": f"{RUNAWAY} RETURN count(*)"})
        write = f"CREATE (:Half) WITH 1 AS one {RUNAWAY} RETURN count(*)"
        assert "timed out" in gateway.error("graph_update", {"cypher": write})

        assert ask(gateway, "MATCH (n:Half) RETURN count(n) AS n")["rows"] == [{"n": 0}]


def test_a_long_result_is_cut_between_rows_and_gives_its_true_length(gateway):
    text = gateway.text("graph_query", {"cypher": "UNWIND range(1, 20000) AS n RETURN n"})
    answer = json.loads(text)

    assert len(text.encode()) <= MAX_REPLY_BYTES
    assert (answer["row_count"], answer["truncated"]) == (20000, True)
    assert answer["rows"][-1] == {"n": len(answer["rows"])}


def test_a_huge_cell_is_shortened_and_a_huge_result_is_dropped_unread(gateway):
    answer = ask(gateway, "RETURN $text AS text", text="x" * 100_000)
    assert answer["truncated"]
    assert "more characters" in answer["rows"][0]["text"]

    assert "Add a LIMIT" in gateway.error("graph_query", {"cypher": "UNWIND range(1, 400000) AS n RETURN n"})
    assert ask(gateway, "RETURN 1 AS one")["rows"] == [{"one": 1}]


def test_paths_and_times_are_json(gateway, graph):
    graph.query(OFFICE)

    [row] = ask(gateway, "MATCH p = (:IP)-->() RETURN p, date('2024-01-02') AS day, duration({hours: 2}) AS span")[
        "rows"
    ]

    assert names(row["p"]) == ["203.0.113.9", "web"]
    assert row["p"]["edges"] == [{"from": 0, "type": "OBSERVED_ON", "to": 1, "properties": {"port": 22}}]
    assert (row["day"], row["span"]) == ("2024-01-02", "P0Y0M0DT2H0M0S")


def test_the_schema_counts_labels_and_edges(gateway, graph):
    empty = gateway.json("graph_schema")
    assert (empty["labels"], empty["edges"]) == ([], [])
    assert "(i)-[:OBSERVED_ON]->(:Host {hostname})" in empty["patterns"]["indicator-enrich"]
    graph.query(OFFICE)

    schema = gateway.json("graph_schema")

    assert schema["labels"][0] == {"label": "Host", "count": 3, "properties": ["hostname", "rack"]}
    assert {"from": "User", "type": "ADMIN_OF", "to": "Host", "count": 1} in schema["edges"]


def test_neighbors_are_found_in_either_direction_to_a_depth(gateway, graph):
    graph.query(OFFICE)
    web = {"label": "Host", "key": "hostname", "value": "web"}

    assert names(gateway.json("graph_neighbors", web)) == ["web", "203.0.113.9", "db"]
    deeper = gateway.json("graph_neighbors", web | {"depth": "2", "edge_types": "CONNECTS_TO, ADMIN_OF"})
    assert names(deeper) == ["web", "db", "dana"]
    assert [node["hops"] for node in deeper["nodes"]] == [0, 1, 2]
    by_number = gateway.json("graph_neighbors", {"label": "Host", "key": "rack", "value": "7"})
    assert [node["hops"] for node in by_number["nodes"]] == [0, 0, 1, 1]
    assert len(by_number["edges"]) == 3


def test_a_hub_gives_its_first_edges_and_says_so(gateway, graph):
    graph.query(
        "CREATE (hub:Host {hostname: 'hub'}) WITH hub UNWIND range(1, 500) AS n CREATE (hub)-[:SEES]->(:IP {n: n})"
    )

    answer = gateway.json("graph_neighbors", {"label": "Host", "key": "hostname", "value": "hub", "depth": 3})

    assert answer["truncated"]
    assert len(answer["edges"]) == queries.MAX_EDGES


def test_a_node_that_is_not_there_is_told_from_one_with_no_neighbors(gateway, graph):
    graph.query(OFFICE)

    def why(label, key, value, **more):
        return gateway.error("graph_neighbors", {"label": label, "key": key, "value": value, **more})

    assert gateway.json("graph_neighbors", {"label": "Host", "key": "hostname", "value": "alone"})["edges"] == []
    assert "Did you mean 'Host'" in why("Hosts", "hostname", "web")
    assert "Did you mean 'hostname'" in why("Host", "host_name", "web")
    assert "No Host node has hostname = 'mail'" in why("Host", "hostname", "mail")
    assert "label 'Ho`st'" in why("Ho`st", "hostname", "web")
    assert "key 'a`b'" in why("Host", "a`b", "web")
    assert "edge type 'A`'" in why("Host", "hostname", "web", edge_types=["A`"])


def test_a_path_runs_from_the_first_node_to_the_second(gateway, graph):
    graph.query(OFFICE)
    start = {"from_label": "IP", "from_key": "address", "from_value": "203.0.113.9"}

    answer = gateway.json("graph_path", start | {"to_label": "User", "to_key": "name", "to_value": "dana"})

    assert names(answer) == ["203.0.113.9", "web", "db", "dana"]
    assert [edge["type"] for edge in answer["edges"]] == ["OBSERVED_ON", "CONNECTS_TO", "ADMIN_OF"]
    assert not gateway.json("graph_path", start | {"to_label": "Host", "to_key": "hostname", "to_value": "alone"})[
        "found"
    ]
    assert "Several" in gateway.error("graph_path", start | {"to_label": "Host", "to_key": "rack", "to_value": 7})


def test_paths_and_neighbors_agree_with_networkx(graph):
    chance = random.Random(4)
    pairs = [[chance.randrange(40), chance.randrange(40)] for _ in range(48)]
    peer = networkx.MultiGraph(pairs)
    graph.query("UNWIND $pairs AS p MERGE (a:N {n: p[0]}) MERGE (b:N {n: p[1]}) CREATE (a)-[:E]->(b)", {"pairs": pairs})

    for start in list(peer)[:8]:
        around = queries.neighbors(graph, "N", "n", start, 3, [])
        hops = networkx.single_source_shortest_path_length(peer, start, queries.MAX_HOPS)
        assert {node["properties"]["n"]: node["hops"] for node in around["nodes"]} == {
            node: far for node, far in hops.items() if far <= 3
        }
        for end in peer:
            path = queries.shortest_path(graph, ("N", "n", start), ("N", "n", end))
            assert path.get("hops") == hops.get(end)
            if path["found"]:
                ids = [node["id"] for node in path["nodes"]]
                assert (names(path)[0], names(path)[-1]) == (start, end)
                assert [{edge["from"], edge["to"]} for edge in path["edges"]] == [
                    set(ids[i : i + 2]) for i in range(len(ids) - 1)
                ]


def test_the_tools_say_that_the_graph_is_down_and_find_it_again(tmp_path, graph_url):
    project = write_project(tmp_path / "project")
    with graph_gateway(project) as gateway:
        sources = GraphSourceReader(GraphConnector(project))
        assert "is not running" in gateway.error("graph_schema")
        for _ in range(2):
            with embedded_server(tmp_path / "graph") as url:
                embedded_url_file(project).write_text(url)
                assert ask(gateway, "RETURN 1 AS one")["rows"] == [{"one": 1}]
            assert "Cannot reach the graph" in gateway.error("graph_schema")
            assert sources.read() == []


@pytest.mark.parametrize("settings", [{"connections": {"falkordb": {"enabled": False}}}])
def test_with_the_graph_off_its_tools_are_not_listed(project):
    with running_gateway(project) as gateway:
        assert {name.partition("_")[0] for name in gateway.tools()} & {"graph", "strategy"} == {"strategy"}


def test_a_write_is_refused_while_the_embedded_graphs_disk_is_full(tmp_path, monkeypatch):
    with graph_gateway(write_project(tmp_path / "project")) as gateway:
        token = gateway.token()
        monkeypatch.setattr("fracta_platform.util.disks.full_disk", lambda path: f"the disk of {path.name} is full")

        assert "the disk of graph is full" in gateway.error("graph_update", {"cypher": "CREATE ()"}, token)
