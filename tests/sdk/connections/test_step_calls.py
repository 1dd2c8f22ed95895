"""`ctx.mcp` as steps use it: with servers, with a gateway that is down, and with neither."""

import json
import sys

import pytest

from fracta_strategies import run
from fracta_strategies.connections.mcp.client import client_over
from fracta_strategies.connections.mcp.configured_tools import open_tools
from fracta_strategies.connections.mcp.payload import value_of
from fracta_strategies.connections.mcp.tools import ToolReply
from tests.sdk.staging.fetching import text_reply
from tests.support.scripted_server import events, scripted, write_mcp_config
from tests.support.waiting import free_port

CONTRACT = """
name: follow-up
requires:
  graph: true
  mcp: %s
  tables:
    scores: {columns: {ip: {type: VARCHAR}, score: {type: INTEGER}}}
"""
CODE = """
from fracta_strategies import MCPGatewayConnectionError, MCPToolError, Strategy, step

class FollowUp(Strategy):
    @step("Pick addresses")
    def picked(self, ctx):
        found = ctx.duckdb.execute("SELECT ip FROM scores WHERE score > ? ORDER BY ip", [50])
        return [ip for (ip,) in found.fetchall()]

    @step("Ask about each")
    def asked(self, ctx, picked):
        if not ctx.mcp:
            return {"skipped": picked}
        ctx.duckdb.execute("CREATE TABLE seen (ip VARCHAR, action VARCHAR)")
        failed = {}
        for ip in picked:
            try:
                reply = ctx.mcp.call_tool("siem.search", {"query": f"source.ip:{ip}", "until": ctx.now})
            except MCPToolError as error:
                failed[ip] = str(error)
            except MCPGatewayConnectionError:
                return {"down at": ip}
            else:
                actions = [(ip, hit["action"]) for hit in reply.get("hits", [])]
                ctx.duckdb.executemany("INSERT INTO seen VALUES (?, ?)", actions)
        return {
            "tools": [tool["name"] for tool in ctx.mcp.list_tools()],
            "joined": ctx.duckdb.sql("SELECT ip, score, action FROM seen NATURAL JOIN scores ORDER BY ALL").fetchall(),
            "failed": failed,
            "graph": ctx.graph,
        }
"""
SCORES = [{"ip": "192.0.2.1", "score": 90}, {"ip": "192.0.2.2", "score": 70}, {"ip": "192.0.2.3", "score": 10}]


@pytest.fixture
def follow_up(tmp_path):
    def ran(code=CODE, required=False, **options):
        (tmp_path / "contract.yaml").write_text(CONTRACT % json.dumps(required))
        (tmp_path / "strategy.py").write_text(code)
        return run(tmp_path, tables={"scores": SCORES}, now="2024-01-01T00:00:00Z", **options)

    return ran


@pytest.fixture
def siem(tmp_path):
    pytest.importorskip("mcp")
    search = [{"json": {"hits": [{"action": "login"}, {"action": "sudo"}]}}, {"fail": "index is closed"}]
    return write_mcp_config(tmp_path / "mcp.json", siem=scripted(tmp_path / "siem", {"search": search}))


def test_a_step_lists_tools_calls_one_for_each_finding_and_joins_the_answers(follow_up, siem, tmp_path):
    assert follow_up(mcp_config=siem).result == {
        "tools": ["siem.search"],
        "joined": [["192.0.2.1", 90, "login"], ["192.0.2.1", 90, "sudo"]],
        "failed": {"192.0.2.2": "siem.search failed: index is closed"},
        "graph": None,
    }
    first = events(tmp_path / "siem", "call")[0]["arguments"]
    assert (first["query"], first["until"][:19]) == ("source.ip:192.0.2.1", "2024-01-01T00:00:00")


def test_a_tools_failure_that_the_step_does_not_catch_fails_the_run_in_the_tools_words(follow_up, siem):
    result = follow_up(CODE.replace("failed[ip] = str(error)", "raise"), mcp_config=siem)
    assert "siem.search failed: index is closed" in result.error
    assert result.structured_error["phase"] == "execution"


def test_a_step_can_tell_a_gateway_that_is_down_from_a_tool_that_failed(follow_up):
    assert follow_up(gateway=f"http://127.0.0.1:{free_port()}").result == {"down at": "192.0.2.1"}


def test_without_servers_there_is_no_client_unless_the_contract_insists(follow_up):
    assert follow_up().result == {"skipped": ["192.0.2.1", "192.0.2.2"]}
    assert "requires ctx.mcp. Give mcp_config or gateway" in follow_up(required=True).error


IMAGE = {"type": "image", "data": "", "mimeType": "image/png"}


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        (text_reply('{"a": 1}', structured={"b": 2}), {"a": 1}),
        (text_reply("Found it", structured={"b": 2}), {"b": 2}),
        (ToolReply([], {"b": 2}), {"b": 2}),
        (text_reply("plain", structured={"result": "plain"}), "plain"),
        (text_reply("one", "two"), ["one", "two"]),
        (text_reply('{"a": 1}', '{"a": 2}'), [{"a": 1}, {"a": 2}]),
        (text_reply("1", "two"), ["1", "two"]),
        (text_reply('{"status": "error", "items": []}'), {"status": "error", "items": []}),
        (text_reply(structured={"result": []}), []),
        (text_reply('{"a": 1}', structured={"result": [{"a": 1}]}), [{"a": 1}]),
        (text_reply('{"a": 1}', '{"a": 2}', structured={"result": [{"a": 1}, {"a": 2}]}), [{"a": 1}, {"a": 2}]),
        (text_reply("42", structured={"result": ["42"]}), ["42"]),
        (text_reply('{"a": 1}', structured=[{"a": 1}]), [{"a": 1}]),
        (text_reply('{"result": [1]}', structured={"result": [1]}), {"result": [1]}),
        (ToolReply([IMAGE]), [IMAGE]),
        (ToolReply([{"type": "text", "text": "A chart"}, IMAGE]), [{"type": "text", "text": "A chart"}, IMAGE]),
    ],
)
def test_a_reply_is_its_json_else_its_text_else_its_blocks(reply, value):
    assert value_of(reply) == value


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"mcpServers": {\n"a": {"command": "x"} "b"}}', "mcp.json: the MCP configuration is not JSON: line 2"),
        ('{"servers": []}', '{"mcpServers":'),
        ('{"mcpServers": {"a": "x"}}', "mcpServers.a must be an object"),
        ('{"mcpServers": {"a": {"args": []}}}', "mcpServers.a needs either a command or a url"),
        ('{"mcpServers": {"a": {"command": "x", "args": "-v"}}}', "mcpServers.a.args"),
    ],
)
def test_a_faulty_configuration_is_named_before_anything_runs(follow_up, tmp_path, text, words):
    (tmp_path / "mcp.json").write_text(text)
    result = follow_up(mcp_config=tmp_path / "mcp.json")
    assert words in result.error
    assert result.structured_error["category"] == "validation"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_configuration_saved_on_windows_is_read(follow_up, siem, encoding):
    siem.write_text(siem.read_text(), encoding=encoding)
    assert follow_up(mcp_config=siem).result["tools"] == ["siem.search"]


LIST_SERVER = """
from mcp.server.mcpserver import MCPServer
from pydantic import BaseModel

server = MCPServer("lists")

@server.tool()
def typed(n: int) -> list[dict]:
    return [{"n": each} for each in range(n)]

@server.tool()
def untyped(n: int):
    return [{"n": each} for each in range(n)]

@server.tool()
def optional() -> list[dict] | None:
    return None

class Found(BaseModel):
    result: list[int]

@server.tool()
def own_member() -> Found:
    return Found(result=[1])

class Wrapper(BaseModel, json_schema_extra={"x-fastmcp-wrap-result": True}):
    result: list[dict]

@server.tool()
def spelled(n: int) -> Wrapper:
    return Wrapper(result=typed(n))

server.run()
"""


def test_a_real_servers_list_is_a_list_at_any_length(tmp_path):
    pytest.importorskip("mcp")
    config = write_mcp_config(tmp_path / "mcp.json", lists={"command": sys.executable, "args": ["-c", LIST_SERVER]})
    with open_tools(config, None) as tools:
        for tool, n in [("typed", 0), ("typed", 1), ("typed", 2), ("untyped", 0), ("untyped", 2)]:
            assert client_over(tools).call_tool(f"lists.{tool}", {"n": n}) == [{"n": each} for each in range(n)]
        mcp = client_over(tools)
        assert [mcp.call_tool("lists.spelled", {"n": n}) for n in (0, 1)] == [[], [{"n": 0}]]
        assert mcp.call_tool("lists.own_member") == {"result": [1]}
        assert mcp.call_tool("lists.optional") is None


WRAPPED = {"properties": {"result": {"type": "array"}}, "x-fastmcp-wrap-result": True}


@pytest.mark.parametrize(
    ("schema", "value"), [({"type": "array"}, [{"a": 1}]), (WRAPPED, [{"a": 1}]), (None, {"a": 1})]
)
def test_the_schema_tells_a_list_of_one_from_its_item(schema, value):
    assert value_of(text_reply('{"a": 1}')._replace(output_schema=lambda: schema)) == value
