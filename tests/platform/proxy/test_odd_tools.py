"""A tool whose definition is not valid hides no other."""

import json
import sys

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp_types.methods import validate_server_result

from fracta_platform.apps.gateway import monitoring
from fracta_strategies.connections.mcp.tool_listing import repaired_tools
from tests.support.gateway import official_client, running_gateway

OBJECT = {"type": "object"}
TOOLS = [
    {"name": "good", "inputSchema": {**OBJECT, "properties": {"any": True}}},
    {"name": "empty", "inputSchema": {}},
    {"name": "absent"},
    {"name": "php", "inputSchema": {**OBJECT, "properties": []}, "annotations": []},
    {"name": "draft3", "inputSchema": {**OBJECT, "required": True, "properties": {"a": OBJECT, "b": "string"}}},
    {"name": "listing", "inputSchema": OBJECT, "outputSchema": {"type": "array"}},
    {"description": "no name"},
]

_SERVER = """
import json, sys
tools, version = json.loads(sys.argv[1]), sys.argv[2]
about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "odd", "version": "1"}}
results = {"tools/list": {"tools": tools}, "tools/call": {"content": [{"type": "text", "text": "called"}]}}
if version < "2026":
    results["initialize"] = {"protocolVersion": version, **about}
else:
    results["server/discover"] = {"supportedVersions": [version], **about}
    common = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
    results = {method: result | common for method, result in results.items()}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = results.get(request["method"])
        body = {"result": result} if result else {"error": {"code": -32601, "message": "Method not found"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **body}), flush=True)
"""


@pytest.mark.parametrize("version", ["2025-06-18", "2026-07-28"])
def test_every_named_tool_is_offered_and_status_names_the_odd_ones(project, store, control_plane, cli, version):
    cli("registry", "add", "odd", "--", sys.executable, "-ISc", _SERVER, json.dumps(TOOLS), version)
    with running_gateway(project, [monitoring]) as gateway:
        assert gateway.text("odd.empty") == "called"
        status = cli("registry", "status")

        async def schemas(mode):
            async with official_client(f"{gateway.url}/mcp", gateway.token(), mode) as client:
                return {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}

        for listed in (anyio.run(schemas, "auto"), anyio.run(schemas, "legacy")):
            assert listed.keys() == {"search_tool", *(f"odd.{tool['name']}" for tool in TOOLS[:-1])}
            assert listed["odd.draft3"] == {**OBJECT, "properties": {"a": OBJECT}}
    for name in ("empty", "absent", "php", "draft3", "(unnamed)"):
        assert f"odd.{name}: " in status.err
    assert "odd.good" not in status.err


_KEYS = st.sampled_from(["type", "properties", "required", "$schema", "readOnlyHint", "src", "a"])
_VALUES = st.recursive(
    st.sampled_from([None, True, 1, "object", "x"]), lambda inner: st.lists(inner) | st.dictionaries(_KEYS, inner)
)
_FIELDS = st.sampled_from(["inputSchema", "outputSchema", "annotations", "icons", "_meta", "title", "execution"])


@given(st.dictionaries(_FIELDS, _VALUES))
def test_any_definition_with_a_name_becomes_valid(fields):
    tools = repaired_tools([{"name": "tool", **fields}], "2025-11-25", {})
    validate_server_result("tools/list", "2025-11-25", {"tools": tools})
    assert [tool["name"] for tool in tools] == ["tool"]
