"""`ctx.mcp` gives a real server's list as a list through the gateway too."""

import sys

from fracta_strategies.connections.mcp.client import MCPGatewayClient
from tests.platform.proxy.conftest import gateway_over
from tests.sdk.connections.test_step_calls import LIST_SERVER


def test_a_list_is_a_list_at_any_length(tmp_path):
    server = {"command": sys.executable, "args": ["-c", LIST_SERVER]}
    with gateway_over(tmp_path, {"lists": {"local": server}}) as gateway:
        gateway.await_backends()
        mcp = MCPGatewayClient(gateway.url, gateway.token("agent"))
        for tool, lengths in {"typed": (0, 1, 2), "spelled": (0, 1, 2), "untyped": (0, 2)}.items():
            for n in lengths:
                assert mcp.call_tool(f"lists.{tool}", {"n": n}) == [{"n": each} for each in range(n)]
        assert mcp.call_tool("lists.own_member") == {"result": [1]}
