"""What a model needs to find, write and fix a strategy with nothing but the tools."""

import re
import sys
from dataclasses import fields

import pytest

from fracta_platform.knowledge.tools import LIBRARY_PATTERNS
from fracta_strategies import StrategyContext
from fracta_strategies.definition.discovery import Roots, scan
from tests.support.projects import write_project
from tests.support.runner import code_of, running_strategies, write_strategy
from tests.support.scripted_server import scripted

SHOP = """
from mcp.server import MCPServer

server = MCPServer("shop")
ORDERS = [{"region": "north" if n < 250 else "south", "buyer": {"name": f"c{n % 2}"}, "amount": n} for n in range(300)]

@server.tool()
def list_orders(region: str, offset: int, limit: int) -> dict:
    found = [order for order in ORDERS if order["region"] == region]
    return {"total": len(found), "orders": found[offset : offset + limit]}

server.run()
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return write_project(
        tmp_path_factory.mktemp("shop"),
        mcp_servers={"servers": {"shop": {"local": {"command": sys.executable, "args": ["-c", SHOP]}}}},
        connections={"falkordb": {"enabled": False}},
    )


@pytest.fixture(scope="module")
def gateway(project):
    with running_strategies(project) as running:
        running.await_backends()
        yield running


def draft(body="return 1", contract=None, **more):
    contract = {"description": "Made.", "tags": ["hunt"], **(contract or {})}
    return {"name": "made", "code": code_of(body), "contract": contract, **more}


def test_the_example_in_help_is_created_and_fetches_every_page(gateway, run):
    code, contract, binding, case = re.findall(r"```\w+\n(.*?)```", gateway.text("help", who="agent"), re.DOTALL)
    files = {"code": code, "contract": contract, "binding": binding, "tests": {"one": case}}
    made = gateway.json("strategy_create", {"name": "top", **files}, "author")
    assert (made["tests_passed"], made.get("warnings")) == (1, None)
    top = run("top", params={"region": "north", "limit": 1})["result"]["top"]
    assert top == [{"customer": "c1", "total": sum(range(1, 250, 2))}]


def test_help_has_every_public_member_of_ctx(gateway):
    members = {name for name in [*vars(StrategyContext), *(f.name for f in fields(StrategyContext))] if name[0] != "_"}
    assert set(re.findall(r"^- ctx\.(\w+)", gateway.text("help"), re.MULTILINE)) == members


def test_describe_gives_the_source_only_when_asked_and_never_data(gateway, write):
    data = {"fixtures/t.csv": "secret", "tests/one.yaml": "expect: secret", "people.csv": "secret"}
    code = {"helper.py": "X = 1\n", "huge.py": "#" * 70_000}
    tables = {"t": {"columns": {"ip": {"aliases": ["client"]}}}}
    write("shown", requires={"tables": tables}, binding={"source_bindings": {"t": {}}}, files=data | code)
    assert not re.search(r"aliases|files", gateway.text("strategy_describe", {"name": "shown"}, "agent"))
    full = gateway.json("strategy_describe", {"name": "shown", "files": True}, "agent")
    assert list(full["files"]) == ["contract.yaml", "binding.yaml", "strategy.py", "helper.py"]
    assert list(full["files_left_out"].values()) == ["huge.py", "people.csv"]
    assert (full["files"]["strategy.py"], "secret" in str(full)) == (code_of("return 1"), False)


@pytest.mark.parametrize(
    ("contract", "words"),
    [
        ({"tables": {"t": {}}}, "It belongs at requires.tables."),
        ({"graph": True}, "It belongs at requires.graph."),
        ({"requires": {"params": {}}}, "It belongs at the top level."),
    ],
)
def test_a_key_at_the_wrong_level_is_told_its_place_even_when_a_case_fails(gateway, contract, words):
    assert words in gateway.error("strategy_create", draft(contract=contract, tests={"one": {"expect": 2}}), "author")


@pytest.mark.parametrize(
    ("body", "requires", "words"),
    [
        ("ctx.query('SELECT 1')", {}, "ctx has: duckdb, graph, mcp, now, params, receipt, rows, run_strategy, stage."),
        ("ctx.graph.query('RETURN 1')", {}, "unless contract.yaml sets requires.graph: true"),
        ("ctx.graph.ro_query('RETURN 1')", {"graph": True}, "this run has no graph"),
    ],
)
def test_a_misuse_of_ctx_says_what_is_there(run, write, body, requires, words):
    write("wrong", body, requires=requires)
    assert words in run("wrong")["error"]


def test_only_a_failed_run_returns_the_end_of_what_it_printed(gateway, run, write):
    body = "print('x' * 100_000)\nprint('last', file=sys.stderr)\nreturn 1 / ctx.params['n']"
    write("noisy", body, top="import sys", params={"n": {"type": "int"}})
    printed = run("noisy", params={"n": 0})["printed"]
    assert re.fullmatch(r"\[98,006 earlier characters are left out\]\nx{1994}\nlast\n", printed)
    assert "printed" not in run("noisy", params={"n": 1})
    failing = draft("print('seen', 7)", tests={"one": {"expect": 2}})
    assert "The cases printed: seen 7" in gateway.error("strategy_create", failing, "author")


@pytest.mark.parametrize("items", [3, 50_000])
def test_warnings_come_before_the_result_and_an_index_past_a_list_gives_its_length(gateway, run, write, items):
    write("long", f"return {{'findings': list(range({items}))}}", params={"limit": {}, "user": {}})
    answer = run("long", params={"src_ip": "192.0.2.7"})
    assert answer["warnings"] == ["Unknown param 'src_ip' was dropped. The params are: limit, user."]
    assert list(answer).index("warnings") < list(answer).index("result")
    past = {"session_id": answer["session_id"], "path": f"findings.{items}.events"}
    assert f"'findings' is a list of {items:,} items" in gateway.error("strategy_result", past, "agent")


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("beaconing", "beacon-hunt"),
        ("tunneling", "dns-anomaly-hunt"),
        ("tunnelling", "dns-anomaly-hunt"),
        ("DGA", "dns-anomaly-hunt"),
        ("exfiltration", "dns-anomaly-hunt"),
        ("sshd", "login-brute-force"),
        ("sign-in", "impossible-travel"),
        ("windows", "process-tree"),
        ("okta", "impossible-travel"),
        ("zeek", "beacon-hunt"),
        ("lsass", "process-tree"),
    ],
)
def test_an_analysts_word_finds_its_shipped_strategy(gateway, query, name):
    assert name in [match["name"] for match in gateway.json("strategy_match", {"query": query}, "agent")]


def test_an_edited_readme_is_searched_and_no_match_offers_the_nearest_tags(gateway, write):
    folder = write("quiet", tags=["kerberoast"])
    missed = gateway.json("strategy_match", {"query": "kerberost"})
    assert (missed["matches"], missed["nearest_tags"][0]) == ([], "kerberoast")
    (folder / "README.md").write_text("Also spelled kerberost.")
    assert [match["name"] for match in gateway.json("strategy_match", {"query": "kerberost"})] == ["quiet"]


def test_the_graph_patterns_have_each_label_and_edge_that_a_shipped_strategy_names():
    readers = [each for each in scan(Roots(library=True)) if each.contract.requires.graph]
    assert {each.name for each in readers} == set(LIBRARY_PATTERNS)
    for each in readers:
        named = re.findall(r"(?:\(|-\[)\w*(:[A-Z][A-Za-z_]+)(?=[\]) ])", (each.directory / "strategy.py").read_text())
        assert named
        assert [name for name in named if name not in " ".join(LIBRARY_PATTERNS[each.name])] == []


@pytest.mark.parametrize(
    ("binding", "words"),
    [
        ({"t": {"mcp_tool": "shop.list_orders"}}, "has no source_bindings"),
        ({"mcp_tool": "shop.list_orders"}, "It belongs at source_bindings.NAME.mcp_tool."),
        ({"source_bindings": {"t": {"tool": "shop.list_orders"}}}, "names no mcp_tool"),
        ({"source_bindings": {"t": {"mcp_tool": "list_orders"}}}, "Did you mean 'shop.list_orders'?"),
        ({"source_bindings": {"t": {"mcp_tool": "x.y"}}}, "Its tools are: shop.list_orders."),
    ],
)
def test_a_binding_that_cannot_fetch_is_refused_with_the_right_shape(gateway, binding, words):
    refusal = gateway.error(
        "strategy_create", draft(contract={"requires": {"tables": {"t": {}}}}, binding=binding), "author"
    )
    assert words in refusal
    assert "source_bindings:\n  orders:" in refusal
    assert "made" not in [each["name"] for each in gateway.json("strategy_list")]


@pytest.mark.parametrize("entry", [{"fetch_mode": "mcp", "mcp_tool": "agents.own"}, {"field_map": {"a": "b"}}])
def test_a_binding_that_the_gateway_does_not_fetch_needs_no_known_tool(gateway, entry):
    given = draft(contract={"requires": {"tables": {"t": {}}}}, binding={"source_bindings": {"t": entry}})
    assert gateway.json("strategy_create", given, "author")["name"] == "made"


def test_a_run_that_is_stopped_gives_its_last_output_and_a_server_that_is_down_only_warns(tmp_path):
    project = write_project(
        tmp_path,
        mcp_servers={"servers": {"down": {"local": scripted(tmp_path / "server", {}, start="exit")}}},
        strategy={"timeout": "3s", "library": False, "pool_size": 1},
        connections={"falkordb": {"enabled": False}},
    )
    write_strategy(tmp_path, "stuck", "print('reached the loop')\nwhile True: time.sleep(1)")
    binding = {"source_bindings": {"t": {"mcp_tool": "down.search"}}}
    with running_strategies(project) as gateway:
        failure = gateway.json("strategy_run", {"name": "stuck"})["structured_error"]
        made = gateway.json("strategy_create", draft(contract={"requires": {"tables": {"t": {}}}}, binding=binding))
    assert (failure["code"], "Its last output: reached the loop" in failure["message"]) == ("run_timeout", True)
    assert made["warnings"][0].startswith("down.search could not be checked")
