"""A large reply becomes a dataset, for the callers that asked for that."""

import json
import sys

import anyio
import pytest
from mcp import Client, StdioServerParameters

from fracta_platform.auth.tokens import mint_agent_token
from fracta_platform.config.roles import Role
from tests.platform.datasets.conftest import LONG, ORDERS
from tests.support.gateway import official_client
from tests.support.runner import write_strategy
from tests.support.shop_server import calls


@pytest.fixture
def me(new_token):
    return new_token(capture=True)


@pytest.fixture
def call(gateway, me):
    async def through_the_official_client(tool, arguments, token):
        async with official_client(f"{gateway.url}/mcp", token) as client:
            return await client.call_tool(tool, arguments)

    return lambda tool, who=me, **arguments: anyio.run(through_the_official_client, tool, arguments, who)


def test_a_large_reply_is_stored_without_another_call_and_can_be_saved(gateway, project, me, call, query):
    before = len(calls(project.root / "shop"))
    captured = call("shop.all_orders").structured_content
    assert len(calls(project.root / "shop")) == before + 1
    assert (captured["rows"], captured["receipt"]["partial"]) == (ORDERS, False)
    assert len(json.dumps(captured)) < 4000
    asked = query("SELECT count(*) AS n FROM t", t=captured["dataset"])
    gateway.json("strategy_save", {"session_id": asked["session_id"], "name": "all-orders"}, me)
    assert gateway.json("strategy_run", {"name": "all-orders"}, me)["result"] == asked["result"] == [{"n": ORDERS}]


def test_one_page_of_many_is_partial_and_no_output_schema_rejects_it(call):
    captured = call("shop.claim_orders", limit=1000).structured_content
    assert (captured["rows"], captured["receipt"]["partial"]) == (1000, True)


def test_a_long_text_becomes_lines_for_a_spawned_agent(gateway, call, query):
    with gateway.store.write() as db:
        agent = mint_agent_token(db, "scout", Role.AGENT, Role.AGENT)
    handle = call("shop.read_log", agent).structured_content["dataset"]
    last = query("FROM t ORDER BY line DESC LIMIT 1", agent, t=handle)["result"]
    assert last == [{"line": 3000, "text": "worker 3 finished job 2999"}]


def test_it_is_on_for_fracta_serve_whatever_the_token(gateway, new_token):
    env = {"FRACTA_GATEWAY_URL": gateway.url, "FRACTA_GATEWAY_TOKEN": new_token()}
    serve = StdioServerParameters(command=sys.executable, args=["-m", "fracta_platform", "serve"], env=env)

    async def through_serve():
        async with Client(serve) as client:
            return await client.call_tool("shop.claim_orders", {"limit": 1000})

    assert anyio.run(through_serve).structured_content["rows"] == 1000


@pytest.mark.parametrize("tool", ["odd.fails", "odd.picture", "odd.says_failed"])
def test_errors_and_pictures_pass_through(call, tool):
    assert LONG in call(tool).content[0].text


def test_a_small_reply_and_one_that_cannot_be_stored_pass_through(project, monkeypatch, call):
    assert call("shop.read_log", lines=1).content[0].text == "worker 0 finished job 0\n"
    monkeypatch.setitem(vars(project.config.datasets), "quota", 10)
    assert len(json.loads(call("shop.all_orders").content[0].text)["orders"]) == ORDERS


def test_other_clients_the_sdk_and_runs_get_the_reply_itself(gateway, project, new_token, me, call):
    assert len(json.loads(call("shop.all_orders", new_token()).content[0].text)["orders"]) == ORDERS
    assert len(gateway.json("shop.all_orders", {}, me)["orders"]) == ORDERS
    assert "outputSchema" in gateway.tools(me)["shop.claim_orders"]
    write_strategy(project.root, "direct", 'return len(ctx.mcp.call_tool("shop.all_orders", {})["orders"])')
    assert gateway.json("strategy_run", {"name": "direct"}, me)["result"] == ORDERS
