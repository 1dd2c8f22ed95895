import json
import math
import random
import struct
import sys
import uuid

import hypothesis
import pytest
from hypothesis import strategies as st

from fracta_platform.errors import ConflictError
from fracta_platform.knowledge import exporter, importer
from fracta_platform.knowledge.importer import import_graph
from fracta_platform.knowledge.values import raw_query
from fracta_strategies.connections.graph.opener import open_graph
from fracta_strategies.errors import FractaError
from tests.support.graphs import export_graph

VARIED = [
    """CREATE (a:Host:`Crown jewel` {name: 'db', `@timestamp`: 'a\\nb \\\\ "é"', big: 9007199254740993, whole: 1.0,
       tags: ['x', 2], none: [], day: date('2024-01-02'), at: localdatetime('2024-01-02T03:04:05'),
       hour: localtime('10:11:12'), span: duration({days: 40, hours: 1}), where: point({latitude: 1.5, longitude: 2.5}),
       shape: vecf32([1.5, 2]), days: [date('2024-01-03'), 'x'], far: 1.0 / 0}), (b),
       (a)-[:SEES {since: date('2020-02-02')}]->(b), (a)-[:SEES]->(b), (a)-[:SEES]->(b),
       (b)-[:`IS SELF` {n: 1}]->(b)""",
    "CREATE INDEX FOR (h:Host) ON (h.name)",
    "CREATE INDEX FOR ()-[e:SEES]-() ON (e.since)",
    "CREATE FULLTEXT INDEX FOR (h:Host) ON (h.name)",
    "CREATE VECTOR INDEX FOR (h:Host) ON (h.shape) OPTIONS {dimension: 2, similarityFunction: 'euclidean'}",
]
TYPES = "MATCH (n:Host) UNWIND keys(n) AS key RETURN key, typeOf(n[key]), n[key] ORDER BY key"
ONE_NODE = {"format": 1, "nodes": [{"id": 7, "labels": ["New"]}]}


def test_every_kind_of_value_edge_and_index_survives_an_export_an_import_and_a_restart(graph, tmp_path):
    for cypher in VARIED:
        graph.query(cypher)
    document = json.loads(json.dumps(export_graph(graph), allow_nan=False))

    with open_graph(tmp_path / "copy") as copy:
        copy.query("CREATE (:MCPServer {inventory: true})")
        assert import_graph(copy, document) == {"nodes": 2, "edges": 4, "indexes": 4}
        copy.query("CREATE (:Later)")

    with open_graph(tmp_path / "copy") as copy:
        assert copy.query("MATCH (n:Later) DELETE n").nodes_deleted == 1
        assert copy.ro_query(TYPES).result_set == graph.ro_query(TYPES).result_set
        assert export_graph(copy) == document
        assert copy.client.list_graphs() == [copy.name]


def test_an_import_overwrites_only_when_told_to(graph):
    graph.query("CREATE (:Old)")

    with pytest.raises(ConflictError, match="1 node and 0 edges"):
        import_graph(graph, ONE_NODE)
    import_graph(graph, ONE_NODE, replace_as="dana")

    assert graph.ro_query("MATCH (n) RETURN labels(n)").result_set == [[["New"]]]


@pytest.mark.parametrize(
    ("document", "said"),
    [
        ([], "export: expected a mapping"),
        ({"format": 2, "nodes": []}, "export: format"),
        ({"format": 1, "nodes": [{"id": 1}, {"id": 1}]}, "Two nodes have the id 1"),
        (ONE_NODE | {"edges": [{"from": 7, "type": "E", "to": 8}]}, "names the node 8"),
        (ONE_NODE | {"edges": [{"from": 7, "type": "E`", "to": 7}]}, "edge type 'E`'"),
        ({"format": 1, "nodes": [{"id": 1, "properties": {"a": {"b": 1}}}]}, "cannot be the map"),
        ({"format": 1, "nodes": [{"id": 1, "properties": {"a": {"date": "soon"}}}]}, "date"),
    ],
)
def test_a_bad_import_changes_nothing_and_leaves_nothing(graph, document, said):
    graph.query("CREATE (:Old)")
    before = (export_graph(graph), graph.client.list_graphs())

    with pytest.raises(FractaError, match=said):
        import_graph(graph, document, replace_as="dana")

    assert (export_graph(graph), graph.client.list_graphs()) == before


def test_the_commands_query_export_and_import(graph, control_plane, cli, tmp_path):
    graph.query("UNWIND range(1, 2500) AS n CREATE (:Host {n: n})-[:HAS]->(:Disk {n: n})")
    file = tmp_path / "graph.json"
    paired = "MATCH (h:Host)-->(d) WHERE h.n = d.n AND h.n > $n RETURN count(d) AS disks"

    assert "5,000 nodes and 2,500 edges" in cli("graph", "export", file).out
    assert "--replace" in cli("graph", "import", file).err
    assert cli("graph", "import", file, "--replace", "--json").json()["edges"] == 2500
    assert cli("graph", "query", paired, "--params", '{"n": 100}', "--json").json() == [{"disks": 2400}]
    assert "2500" in cli("graph", "query", "MATCH (h:Host) RETURN toString(max(h.n))").out
    assert "would change the graph" in cli("graph", "query", "CREATE ()").err
    assert "--params is not valid JSON" in cli("graph", "query", paired, "--params", "n=1").err
    assert "cannot read" in cli("graph", "import", tmp_path / "none.json").err


def stored(graph):
    """The server's own account of each value, which no code of ours has touched."""
    query = "MATCH (n) UNWIND keys(n) AS key RETURN labels(n), key, n[key] ORDER BY key"
    return graph.execute_command("GRAPH.RO_QUERY", graph.name, query, "--compact", NEVER_DECODE=True)[1]


def copy_of(graph):
    copy = graph.sibling(uuid.uuid4().hex)
    import_graph(copy, export_graph(graph))
    return copy


def test_every_bit_of_a_float_survives_at_any_depth(graph):
    chance = random.Random(6)
    floats = [1712345678.123456, 0.1 + 0.2, 5e-324, 2.2250738585072014e-308, sys.float_info.max, -0.0, 1.0, 2.0**63]
    floats += filter(math.isfinite, struct.unpack("2000d", chance.randbytes(16000)))
    properties = {"top": floats[0], "all": floats, "deep": ["x", [], [[floats[1], 1]]]}
    graph.query("CREATE (n)-[e:E]->(n) SET n = $p, e = $p", {"p": properties})

    document = export_graph(copy_of(graph))

    for part in ("nodes", "edges"):
        assert json.dumps(document[part][0]["properties"]) == json.dumps(properties, sort_keys=True)


def test_odd_names_dates_and_text_survive(graph):
    graph.query(
        """CREATE (n:``:`a b` {``: 1, far: date({year: 20240}), bc: date({year: -5, month: 2, day: 3}),
        zero: date({year: 0}), early: localdatetime({year: 5, month: 1, day: 2, hour: 3, minute: 4, second: 5}),
        late: localdatetime({year: 20240, month: 2, day: 29, hour: 1}), ago: duration({days: -45, seconds: -1}),
        ages: duration({years: 90000, months: 3, days: 5, seconds: 1}), eons: duration({years: -90000, seconds: 1}),
        place: point({latitude: 1.23456789, longitude: 0.000000123}), low: -1.0 / 0, least: -9223372036854775807 - 1,
        shapes: [vecf32([0.1, 1.0 / 0]), [date({year: 20240})]], yes: true})-[:`` {``: ''}]->(n)"""
    )
    graph.execute_command("GRAPH.QUERY", graph.name, b"MATCH (n) SET n.bytes = 'caf\xe9'")

    copy = copy_of(graph)

    assert stored(copy) == stored(graph)
    assert export_graph(copy)["edges"] == [{"from": 0, "type": "", "to": 0, "properties": {"": ""}}]


@hypothesis.settings(max_examples=15, derandomize=True, deadline=None, suppress_health_check=hypothesis.HealthCheck)
@hypothesis.given(
    st.lists(st.integers(-(10**7), 10**7), min_size=1, max_size=20),
    st.integers(0, 86_399),
    st.text(st.characters(codec="utf-8", exclude_characters="\0")),
)
def test_any_time_and_text_survives(graph, days, seconds, text):
    graph.query("MATCH (n) DELETE n")
    graph.query(
        "WITH [d IN $days | duration({days: d, seconds: $seconds})] AS spans CREATE ({spans: spans, text: $text, "
        "times: [s IN spans | localdatetime('1970-01-01T00:00:00') + s], days: [s IN spans | date('1970-01-01') + s]})",
        {"days": days, "seconds": seconds, "text": text},
    )

    assert stored(copy_of(graph)) == stored(graph)


def test_a_full_text_index_keeps_its_options(graph):
    options = {"language": "german", "stopwords": ["der"], "weight": 2.0, "nostem": True, "phonetic": "dm:en"}
    settings = ", ".join(f"{name}: ${name}" for name in options)
    graph.query(f"CREATE FULLTEXT INDEX FOR (n:Note) ON (n.text) OPTIONS {{{settings}}}", options)
    graph.query("CREATE FULLTEXT INDEX FOR (n:Note) ON (n.title)")
    graph.query("CREATE INDEX FOR (n:Note) ON (n.at)")

    assert [index.get("options") for index in export_graph(copy_of(graph))["indexes"]] == [None, options, None]


def test_pages_lose_nothing_around_hubs_gaps_and_later_writes(graph, monkeypatch):
    monkeypatch.setattr(exporter, "PAGE_NODES", 4)
    monkeypatch.setattr(exporter, "PAGE_EDGES", 3)
    graph.query("UNWIND range(0, 29) AS n CREATE ({n: n})")
    graph.query("MATCH (hub {n: 1}), (b) UNWIND [1, 2] AS twice CREATE (hub)-[:E {n: b.n}]->(b)")
    graph.query("MATCH (a) WHERE 6 < a.n < 20 DETACH DELETE a")
    left = [*range(7), *range(20, 30)]

    lines = exporter.document_lines(graph)
    start = next(lines)
    graph.query("MATCH (n) DETACH DELETE n")
    document = json.loads(start + "".join(lines))

    assert [node["properties"]["n"] for node in document["nodes"]] == left
    assert sorted(edge["properties"]["n"] for edge in document["edges"]) == sorted(left * 2)


def test_an_edge_is_imported_without_a_scan_of_the_nodes(graph, monkeypatch):
    plans = []

    def explained(draft, cypher, **options):
        plans.extend(draft.operations(cypher, {}))
        return raw_query(draft, cypher, **options)

    monkeypatch.setattr(importer, "raw_query", explained)
    import_graph(graph, ONE_NODE | {"edges": [{"from": 7, "type": "E", "to": 7}]})

    assert [step for step in plans if "Scan" in step or "Seek" in step] == ["NodeByIdSeek"] * 2
