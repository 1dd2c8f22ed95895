import pytest

from fracta_platform.config.settings import DeclaredSource
from fracta_platform.errors import UnavailableError
from fracta_platform.knowledge.inventory import Inventory, StrategyEntry, mirror
from fracta_platform.knowledge.sources import GraphSource, written_sources
from tests.platform.knowledge.gateways import graph_gateway
from tests.support.graphs import export_graph
from tests.support.scripted_server import scripted
from tests.support.waiting import eventually

SSH = {"mcp_server": "siem", "mcp_tool": "echo", "index": "ssh-*", "fields": {"source.ip": "source_ip"}}
HUNT = StrategyEntry("hunt", "1.0.0", "Finds things.", "validated", ("ssh",))
CHAIN = """
    MATCH (v:StrategyVersion)<-[:HAS_VERSION]-(:Strategy)-[:USES_SOURCE]->(s:DomainSource)-[:HAS_FIELD]->(f:FieldType),
          (s)-[:STORED_IN]->(d:DataStore)-[:QUERYABLE_VIA]->(:MCPServer)-[:PROVIDES]->(t:MCPTool {name: s.mcp_tool})
    RETURN [v.status, s.name, f.name, f.semantic, d.name, t.name] AS chain
"""
COMPLETE = [{"chain": ["validated", "ssh", "source.ip", "source_ip", "siem/ssh-*", "siem.echo"]}]


@pytest.fixture
def settings(tmp_path):
    siem = scripted(tmp_path / "siem", {"echo": {"echo": True}})
    return {"mcp_servers": {"servers": {"siem": {"local": siem}}}, "sources": {"ssh": SSH}}


def inventory(*strategies, sources=("ssh",)):
    wanted = Inventory()
    wanted.add_server("siem", {"siem.echo": "Says it\0 back."})
    for name in sources:
        wanted.add_source(name, DeclaredSource.model_validate(SSH))
    for strategy in strategies:
        wanted.add_strategy(strategy)
    return wanted


def test_the_gateway_keeps_its_inventory_and_rebuilds_it(project, store, graph, monkeypatch):
    runner_is_down = False

    async def strategies():
        if runner_is_down:
            raise UnavailableError("down")
        return [HUNT]

    def chain():
        return gateway.json("graph_query", {"cypher": CHAIN})["rows"]

    with graph_gateway(project, strategies) as gateway:
        assert eventually(chain) == COMPLETE

        for damage in ("MATCH (v:StrategyVersion) SET v.status = 'promoted'", "MATCH (n) DETACH DELETE n"):
            assert gateway.json("graph_update", {"cypher": damage})["changes"]
            assert chain() == COMPLETE
        graph.delete()
        assert eventually(chain) == COMPLETE

        runner_is_down = True
        gateway.json("graph_update", {"cypher": "RETURN 1"})
        assert chain() == COMPLETE


def test_an_inventory_that_is_already_true_is_not_written_again(graph, monkeypatch):
    graph.query("CREATE (:MCPServer {name: 'siem'})")
    mirror(graph, inventory(HUNT))
    assert graph.ro_query(CHAIN).result_set == [[COMPLETE[0]["chain"]]]

    monkeypatch.setattr(graph, "query", pytest.fail)
    mirror(graph, inventory(HUNT))


def test_what_has_gone_is_removed_but_never_what_an_agent_wrote(graph):
    mirror(graph, inventory(HUNT))
    graph.query("MATCH (s:Strategy) CREATE (:Finding)-[:FOUND_BY]->(s), (:DomainSource {name: 'vpn'})")

    mirror(graph, Inventory())

    left = export_graph(graph)
    assert sorted(node["labels"][0] for node in left["nodes"]) == ["DomainSource", "Finding", "Strategy"]
    assert [edge["type"] for edge in left["edges"]] == ["FOUND_BY"]


def test_only_sources_that_agents_described_are_offered_to_auto_resolve(graph):
    mirror(graph, inventory(HUNT))
    graph.query(
        """MATCH (server:MCPServer), (shared:FieldType)
        CREATE (s:DomainSource {name: 'vpn', query_hint: 'index=vpn', mcp_tool: 7})-[:HAS_FIELD]->(shared),
               (s)-[:HAS_FIELD]->(:FieldType {name: 'result', semantic: 'outcome'}),
               (s)-[:HAS_FIELD]->(:FieldType {name: 'who', semantic: 'user'}),
               (s)-[:HAS_FIELD]->(:FieldType {name: 'who', semantic: 'host'}),
               (s)-[:HAS_FIELD]->(:FieldType {name: 3, semantic: ['x']}),
               (s)-[:STORED_IN]->(:DataStore)-[:QUERYABLE_VIA]->(server), (:DomainSource)-[:HAS_FIELD]->(shared)"""
    )

    fields = {"result": "outcome", "source.ip": "source_ip"}
    assert written_sources(graph) == [GraphSource("vpn", fields, "siem", None, "index=vpn")]
