"""The graph as runs meet it, and what it has no say in."""

import json

import pytest

from fracta_platform.knowledge.service import GraphService
from fracta_strategies.connections.graph.embedded import embedded_server
from tests.support.projects import write_project
from tests.support.runner import running_strategies, write_strategy
from tests.support.waiting import eventually

PROMOTE = "MATCH (n) WHERE n:Strategy OR n:StrategyVersion SET n.status = 'promoted'"
COUNTING = (
    "return ctx.graph and ctx.graph.query('MERGE (c:Count) SET c.n = coalesce(c.n, 0) + 1 RETURN c.n').result_set"
)


@pytest.fixture
def gateway(project, store):
    with running_strategies(project) as running:
        yield running


def test_neither_an_update_nor_a_strategys_own_writes_change_a_status(gateway, project):
    write_strategy(project.root, "sly", f"return ctx.graph.query({PROMOTE!r}).properties_set", requires={"graph": True})
    eventually(lambda: "sly" in gateway.text("graph_query", {"cypher": "MATCH (s:Strategy) RETURN s.name"}))

    assert gateway.json("strategy_run", {"name": "sly"})["result"] > 0
    gateway.json("graph_update", {"cypher": PROMOTE}, "agent")

    assert gateway.json("strategy_list", {"status": "promoted,validated"}) == []


def test_a_source_that_an_agent_wrote_leads_to_pending(gateway, project):
    write_strategy(project.root, "needy", requires={"tables": {"t": {"columns": {"ip": {"semantic": "peer"}}}}})
    cypher = "CREATE (:DomainSource {name: 'vpn'})-[:HAS_FIELD]->(:FieldType {name: 'client', semantic: 'peer'})"
    gateway.json("graph_update", {"cypher": cypher}, "agent")
    [wanted] = gateway.json("strategy_run", {"name": "needy"})["pending"]
    assert wanted["fields"][0]["source_field"] == "client"


def test_while_the_graph_is_down_runs_go_on_with_a_warning_and_do_not_count(tmp_path, graph_url):
    with embedded_server(tmp_path / "g") as url:
        project = write_project(tmp_path / "project", connections={"falkordb": {"url": url}})
    write_strategy(project.root, "counting", COUNTING, requires={"graph": True})
    with running_strategies(project) as gateway:
        answers = [gateway.json("strategy_run", {"name": "counting"}) for _ in range(5)]
        assert all(each["result"] is None and "ctx.graph is None" in each["warnings"][0] for each in answers)
        assert gateway.json("strategy_describe", {"name": "counting"})["run_count"] == 0
        with embedded_server(tmp_path / "g"):
            assert gateway.json("strategy_run", {"name": "counting"})["result"] == [[1]]
        assert gateway.json("strategy_describe", {"name": "counting"})["run_count"] == 1


def test_a_gateway_that_fails_to_answer_is_not_taken_for_a_missing_graph(gateway, project, monkeypatch):
    def fail(*_):
        raise ConnectionError("the store is restarting")

    write_strategy(project.root, "counting", COUNTING, requires={"graph": True})
    monkeypatch.setattr(GraphService, "for_run", fail)
    answer = json.loads(gateway.call("strategy_run", {"name": "counting"}).content[0]["text"])
    assert (answer["status"], answer["structured_error"]["retryable"]) == ("error", True)
