"""`ctx.graph` on the platform: the values of a direct connection, under the guards of `graph_update`."""

import uuid

import pytest
import redis

from fracta_platform.knowledge.history import GraphHistory
from fracta_platform.knowledge.writes import undo_write
from fracta_strategies.host import open_graph
from tests.support.canaries import needs_sandbox
from tests.support.projects import write_project
from tests.support.runner import code_of, running_strategies, write_strategy

SEED = "CREATE (:Host:Linux {name: 'ü\"\\n', big: 9007199254740993})-[:TALKS {ports: [1, 2.5]}]->(:Host {name: 'b'})"
EVERY_TYPE = """
MATCH p = (a:Linux)-[e]->(b) RETURN a, e, p, null, true, 1.0, 1.0/0, 0.0/0, {node: [a], date: 'text'}, vecf32([1.5]),
point({latitude: 1, longitude: 2}), date('2024-02-29'), localtime('10:11:12'), localdatetime('2024-02-29T10:11:12'),
duration('P1Y2M3DT4H'), $given
"""
DESCRIBE = """
def describe(value):
    if isinstance(value, (list, dict)):
        return [type(value).__name__, *map(describe, value if isinstance(value, list) else map(list, value.items()))]
    if type(value).__name__ in ("Node", "Edge", "Path"):
        return [type(value).__name__, describe({k: v for k, v in vars(value).items() if k != "append_type"})]
    return repr(value)
"""
GIVEN = {"given": [2**63 - 1, 0.1, {"a b": "é"}]}
ATTEMPT = "try:\n    {}\nexcept redis.ResponseError as error:\n    return error.code"


@pytest.fixture(scope="module")
def project(tmp_path_factory, graph_url):
    falkordb = {"url": graph_url, "graph_name": uuid.uuid4().hex}
    settings = {"connections": {"falkordb": falkordb}, "strategy": {"library": False, "pool_size": 1}}
    return write_project(tmp_path_factory.mktemp("project"), **settings)


@pytest.fixture(scope="module")
def gateway(project):
    with running_strategies(project) as running:
        yield running


@pytest.fixture
def run(gateway, project):
    def run_step(body, top="import redis"):
        write_strategy(project.root, "s", body, top=top, requires={"graph": True})
        answer = gateway.json("strategy_run", {"name": "s"}, "agent")
        assert answer["status"] == "complete", answer
        return answer["result"]

    return run_step


def test_values_and_statistics_are_those_of_a_direct_connection(run, graph):
    counts = f"r = ctx.graph.query({SEED!r})\nreturn [r.nodes_created, r.relationships_created, r.result_set]"
    assert run(counts) == [2, 1, []]
    direct, names = graph.query(EVERY_TYPE, GIVEN), {}
    exec(DESCRIBE, names)
    body = f"r = ctx.graph.query({EVERY_TYPE!r}, {GIVEN!r})\nreturn [r.header, describe(r.result_set)]"
    assert run(body, DESCRIBE) == [direct.header, names["describe"](direct.result_set)]


def test_a_result_far_over_the_limit_of_a_tool_is_complete(run):
    query = "UNWIND range(1, 30000) AS n RETURN n, $text"
    body = f"rows = ctx.graph.ro_query({query!r}, {{'text': 'x' * 100}}).result_set\nreturn [len(rows), rows[-1][0]]"
    assert run(body) == [30000, 30000]


def test_index_methods_and_explain_work(run):
    body = """
        made = ctx.graph.create_node_range_index("User", "name").indices_created
        return [made, "Index Scan" in str(ctx.graph.explain("MATCH (u:User {name: $n}) RETURN u", {"n": "a"}))]
    """
    assert run(body) == [1, True]


def test_what_a_run_deletes_can_be_undone(run, graph, tmp_path):
    graph.query("CREATE (:Kept)")
    assert run("return ctx.graph.query('MATCH (n:Kept) DELETE n').nodes_deleted") == 1
    assert GraphHistory(graph).points()[0].caller == "local-agent"
    undo_write(graph, "operator", None, tmp_path)
    assert graph.query("MATCH (n:Kept) RETURN count(n)").result_set == [[1]]


@pytest.mark.parametrize(
    ("action", "code"),
    [
        ("ctx.graph.query(\"LOAD CSV FROM 'file://x.csv' AS r CREATE (:Row)\")", "load_csv_refused"),
        ("ctx.graph.ro_query(\"CALL { load csv FROM 'file://x.csv' AS r RETURN r } RETURN r\")", "load_csv_refused"),
        ("ctx.graph.execute_command('GRAPH.UDF', 'LIST')", "graph_command_refused"),
        ("ctx.graph.client.connection.migrate", "graph_command_refused"),
        ("ctx.graph.delete()", "graph_command_refused"),
        ("ctx.graph.profile('CREATE ()')", "graph_command_refused"),
        ("ctx.graph.ro_query('CREATE ()')", "graph_query_failed"),
        ("ctx.graph.query('RETURN \"csv\\ud800\"')", "graph_query_failed"),
        ("ctx.graph.query('RETURN 1', timeout='soon')", "graph_query_failed"),
    ],
)
def test_all_but_plain_queries_is_refused(run, action, code):
    assert run(ATTEMPT.format(action)) == code


def test_the_embedded_server_takes_no_command_that_connects_out_or_loads_code(graph_url):
    with open_graph(graph_url) as graph:
        for command in (["REPLICAOF", "NO", "ONE"], ["GRAPH.UDF", "LIST"], ["MIGRATE", "127.0.0.1", 0, "none", 0, 1]):
            with pytest.raises(redis.exceptions.NoPermissionError):
                graph.client.connection.execute_command(*command)


@needs_sandbox
def test_each_case_of_a_trial_has_its_own_guarded_graph(gateway, graph):
    def create(name, **tests):
        code = code_of("return ctx.graph.query('MATCH (n:Seed) RETURN count(n)').result_set[0][0]")
        contract = {"description": "Counts.", "tags": ["t"], "requires": {"graph": True}}
        return {"name": name, "code": code, "contract": contract, "tests": tests}

    one, two = {"graph": ["CREATE (:Seed)"], "expect": 1}, {"graph": ["CREATE (:Seed), (:Seed)"], "expect": 2}
    assert gateway.json("strategy_create", create("seeded", one=one, two=two))["tests_passed"] == 2
    assert graph.query("MATCH (n:Seed) RETURN count(n)").result_set == [[0]]
    loading = {"graph": ["LOAD CSV FROM 'file://x.csv' AS r CREATE (:Seed)"], "expect": 1}
    assert "LOAD CSV is not offered" in gateway.error("strategy_create", create("loading", one=loading))
