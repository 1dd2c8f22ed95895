"""Loading, querying and saving through the gateway."""

import shutil

import pytest

from fracta_platform.auth.tokens import authenticate
from fracta_platform.governance.history import latest_runs
from fracta_platform.runner.pool import Pool
from fracta_platform.runner.sandbox.messages import SandboxStatus
from fracta_strategies.connections.mcp.gateway import GatewayCaller
from tests.platform.datasets.conftest import ORDERS
from tests.support.runner import write_strategy
from tests.support.shop_client import ShopClient, expected_top
from tests.support.shop_server import CUSTOMERS, calls

COUNT = "SELECT count(*) AS n FROM t"
LIST_ORDERS = {"tool": "shop.list_orders"}


def test_a_client_that_knows_only_the_tool_list_looks_asks_and_keeps(gateway, me):
    client = ShopClient(GatewayCaller(gateway.url, me))
    paid, refunded = client.top_customers()
    assert paid["result"] == expected_top(ORDERS, "paid")
    assert refunded["result"] == expected_top(ORDERS, "refunded")
    assert not refunded["receipt"]["partial"]
    assert len(client.replies) <= 8
    assert client.reply_bytes <= 12_000
    assert gateway.json("strategy_describe", {"name": "top-customers"})["created_by"].startswith("person-")


def test_a_load_says_where_the_rows_were_and_later_queries_fetch_nothing(gateway, project, load, query, me):
    loaded = load(LIST_ORDERS)
    assert (loaded["rows"], loaded["receipt"]["partial"]) == (ORDERS, False)
    assert (loaded["receipt"]["rows_at"], loaded["receipt"]["paging"]) == ("orders", "by cursor, 1000 a page")
    assert "item.sku" in [field["name"] for field in loaded["profile"]["fields"]]
    before = calls(project.root / "shop")
    sql = "SELECT count(DISTINCT item.sku) AS n FROM t"
    answer = query(sql, t=loaded["dataset"])
    assert answer["result"] == [{"n": 300}]
    assert answer["receipt"]["tables"]["t"]["dataset"] == loaded["dataset"]
    assert calls(project.root / "shop") == before
    with gateway.store.read() as db:
        asked, fetched = latest_runs(db, authenticate(gateway.store, me), None, 5)
    assert (asked["name"], asked["sql"], fetched["name"]) == ("(query)", sql, "(load)")
    assert asked["bytes_kept_out"] > 100 * ORDERS
    details = gateway.http.get(f"/api/v1/datasets/{loaded['dataset']}", headers=gateway.headers(me)).json()
    assert details["profile"] == loaded["profile"]


def test_a_tool_that_is_not_read_only_is_called_once_and_every_query_on_it_is_partial(project, load, query):
    before = len(calls(project.root / "shop"))
    loaded = load({"tool": "shop.claim_orders"})
    assert [call["arguments"] for call in calls(project.root / "shop")[before:]] == [{}]
    assert (loaded["rows"], loaded["receipt"]["partial"]) == (100, True)
    assert query(COUNT, t=loaded["dataset"])["receipt"]["partial"]


def test_wrong_sql_calls_no_tool(project, query):
    before = calls(project.root / "shop")
    assert query("SELEC 1 FROM t", t={"tool": "shop.claim_orders"})["status"] == "error"
    assert calls(project.root / "shop") == before


@pytest.mark.parametrize(
    ("table", "rows"),
    [
        ("logs/logins.csv", 3),
        ("people", CUSTOMERS),
        ({"tool": "shop.list_customers"}, CUSTOMERS),
        ('{"tool": "shop.list_orders", "max_rows": 7}', 7),
    ],
)
def test_one_reference_serves_a_query_a_load_and_a_strategy(gateway, project, me, load, query, table, rows):
    write_strategy(project.root, "count", f"return ctx.rows({COUNT!r})", requires={"tables": {"t": {}}})
    assert query(COUNT, t=table)["result"] == [{"n": rows}]
    for given in (table, load(table)["dataset"]):
        assert gateway.json("strategy_run", {"name": "count", "tables": {"t": given}}, me)["result"] == [{"n": rows}]


def test_a_file_takes_a_field_map_and_is_saved_without_a_binding(gateway, me, query):
    table = {"path": "logins.csv", "field_map": {"day": {"path": "when", "format": "%d/%m/%Y"}}}
    asked = query("SELECT month(min(day)) AS m FROM t", t=table)
    assert asked["result"] == [{"m": 2}]
    saved = gateway.json("strategy_save", {"session_id": asked["session_id"], "name": "first-month"}, me)
    assert gateway.json("strategy_run", {"name": "first-month", "tables": saved["tables"]}, me)["result"] == [{"m": 2}]


def test_a_param_in_a_tools_arguments_is_kept_in_the_saved_binding(gateway, me, query):
    asked = query(COUNT, params={"lines": 5}, t={"tool": "shop.read_log", "arguments": {"lines": "{{lines}}"}})
    assert asked["result"] == [{"n": 5}]
    gateway.json("strategy_save", {"session_id": asked["session_id"], "name": "log-lines"}, me)
    assert gateway.json("strategy_run", {"name": "log-lines", "params": {"lines": 9}}, me)["result"] == [{"n": 9}]


@pytest.mark.parametrize("sample", [False, True])
def test_real_rows_are_saved_only_when_asked(gateway, project, me, load, query, sample):
    asked = query("SELECT min(name) AS name FROM t", t=load("people")["dataset"])
    saved = gateway.json(
        "strategy_save", {"session_id": asked["session_id"], "name": f"min-{sample}", "sample": sample}, me
    )
    text = "".join(path.read_text() for path in (project.root / "strategies" / saved["path"]).rglob("*.yaml"))
    assert "mcp_tool: list_customers" in text
    assert ("Customer " in text) == sample


def test_only_an_author_saves_and_only_their_own_query(gateway, new_token, me, load, query):
    asked = {"session_id": query("SELECT 1 AS n")["session_id"], "name": "one"}
    assert "author role" in gateway.error("strategy_save", asked, new_token("agent"))
    assert "You have no session" in gateway.error("strategy_save", asked, new_token())
    loaded = {"session_id": load("logins.csv")["session_id"], "name": "one"}
    assert "holds no query" in gateway.error("strategy_save", loaded, me)


def test_a_long_answer_is_paged(gateway, me, query):
    answer = query("SELECT id, placed_at FROM t ORDER BY id", t=LIST_ORDERS)
    assert answer["result_truncated"]
    page = gateway.json("strategy_result", {"session_id": answer["session_id"], "offset": ORDERS - 1}, me)
    assert str(ORDERS - 1) in str(page)
    assert gateway.json("data_query", {"session_id": answer["session_id"]}, me) == answer


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ({"tool": "shop.list_order"}, "shop.list_orders"),
        ({"tool": "data_list"}, "No backend has"),
        ({"tool": "shop.list_orders", "limit": 5}, "go in `arguments`"),
        ({"tool": "shop.list_orders", "max_rows": "many"}, "max_rows"),
        ({"path": "a.csv", "mcp_tool": "x"}, "takes no 'mcp_tool'"),
        ({}, "exactly one of"),
        ("shop.list_orders", "is a tool"),
        ("ds_0123456789abcdef", "You have no dataset"),
    ],
)
def test_a_wrong_reference_is_explained(gateway, me, table, complaint):
    assert complaint in gateway.error("data_load", {"table": table}, me)


def test_a_query_is_our_own_code_and_runs_where_nothing_can_be_confined(monkeypatch, query):
    unconfined, policy_for = SandboxStatus(mode="auto", unavailable="it is a test"), Pool._policy_for

    def without_a_sandbox(pool, request):
        monkeypatch.setattr(pool, "sandbox", unconfined)
        return policy_for(pool, request)

    monkeypatch.setattr(Pool, "_policy_for", without_a_sandbox)
    answer = query(COUNT, t="logins.csv")
    assert (answer["result"], answer["receipt"]["sandbox"]) == ([{"n": 3}], "none")


def test_a_cloudtrail_dataset_serves_queries_and_the_strategy_that_its_profile_names(
    gateway, project, data, me, load, query
):
    shutil.copy(data / "cloudtrail/stratus_attack.jsonl.gz", project.root / "logs")
    loaded = load("stratus_attack.jsonl.gz")
    assert "cloudtrail-triage" in [each["name"] for each in loaded["profile"]["strategies"]]
    asked = query(f"{COUNT} WHERE eventName = $name", params={"name": "GetSecretValue"}, t=loaded["dataset"])
    assert asked["result"] == [{"n": 60}]
    by_file, by_handle = (
        gateway.json("strategy_run", {"name": "cloudtrail-triage", "tables": {"cloudtrail": table}}, me)["result"]
        for table in ("stratus_attack.jsonl.gz", loaded["dataset"])
    )
    assert by_handle == by_file is not None
    events = load({"path": "stratus_attack.jsonl.gz", "events": "cloud_api"})
    assert query(COUNT, t=events["dataset"])["result"] == [{"n": events["rows"]}]


@pytest.mark.parametrize(
    ("field_map", "column"), [({"ip": "who.at"}, "code"), ({"outcome": "code"}, "outcome"), ({"code": {}}, "code")]
)
def test_a_callers_field_map_keeps_how_a_source_says_to_read_its_fields(query, field_map, column):
    answer = query(f"SELECT DISTINCT {column} AS value FROM t", t={"source": "logons", "field_map": field_map})
    assert answer["result"] == [{"value": "failure"}]


def test_the_answer_of_a_load_can_be_read_again(gateway, me, load):
    loaded = load("logons")
    again = gateway.json("strategy_result", {"session_id": loaded["session_id"], "path": "dataset"}, me)
    assert again["result"] == loaded["dataset"]


def test_a_sources_dataset_keeps_its_semantic_tags(gateway, me, load):
    run = {"name": "login-brute-force", "tables": {"logins": load("logons")["dataset"]}}
    [found] = gateway.json("strategy_run", run, me)["result"]["sources"]
    assert (found["src_ip"], found["failures"]) == ("192.0.2.7", 40)


@pytest.mark.parametrize(("keys", "partial"), [({}, True), ({"row_cap": []}, False)])
def test_a_reply_that_fills_its_limit_is_partial_unless_that_is_switched_off(load, keys, partial):
    loaded = load({"tool": "odd.logons", "arguments": {"body": {"size": 40}}, **keys})
    assert (loaded["rows"], loaded["receipt"]["partial"]) == (40, partial)
