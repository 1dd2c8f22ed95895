"""Looking, asking and keeping through the gateway: what a client reads, and the time beside mcp-sluice."""

import json
import os
import re
import statistics
import time

import anyio
from mcp import Client, StdioServerParameters

from fracta_strategies.connections.mcp.gateway import GatewayCaller
from tests.benchmarks.harness import Figure
from tests.support.gateway import official_client
from tests.support.projects import running_platform
from tests.support.shop_client import ShopClient, expected_top
from tests.support.shop_server import calls, order, shop

ROUNDS = 3
TOTAL = "SELECT sum(cents) AS cents FROM {}"


def measure(work):
    if not (sluice := os.environ.get("FRACTA_SLUICE")):
        raise SystemExit("Set FRACTA_SLUICE to the `sluice` command of mcp-sluice 0.2.0, or name other areas.")
    orders, rows = work.scaled(100_000, 1000), work.scaled(10_000, 1000)
    servers = {"shop": {"local": shop(work.folder / "shop", orders)}}
    with running_platform(work.folder, mcp_servers={"servers": servers}) as platform:
        client = ShopClient(GatewayCaller(platform.mcp_url, platform.token("author")))
        answers = [answer["result"] for answer in client.top_customers()]
        assert answers == [expected_top(orders, "paid"), expected_top(orders, "refunded")]
        assert len(client.replies) <= 8
        fetched = sum(call["bytes"] for call in calls(work.folder / "shop")) // 2  # The saved strategy fetches again.
        name = f"Load, join, save and rerun: {len(client.replies)} replies"
        yield Figure(name, client.reply_bytes, f"its {orders:,} orders", fetched, "bytes", 0.001, 12_000)

        ours, theirs = anyio.run(beside_sluice, platform, sluice, work.folder, rows)
        yield Figure(f"Load and query {rows:,} rows", ours, "mcp-sluice", theirs, max_ratio=0.2)


async def beside_sluice(platform, command, folder, rows):
    """Both are already running, and get the rows in one reply that is under mcp-sluice's limit of 1 MiB."""
    server, expected = shop(folder / "peer", rows), str(sum(order(n)["cents"] for n in range(rows)))
    (folder / "sluice.toml").write_text(
        "[servers.shop]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in server.items())
    )
    peer = Client(StdioServerParameters(command=command, args=["--config", str(folder / "sluice.toml")]))
    async with official_client(platform.mcp_url, platform.token("author")) as fracta, peer as sluice:
        [mounted] = [tool.name for tool in (await sluice.list_tools()).tools if "order_totals" in tool.name]

        async def ours():
            table = {"tool": "shop.order_totals", "arguments": {"orders": rows}}
            handle = (await fracta.call_tool("data_load", {"table": table})).structured_content["dataset"]
            return await fracta.call_tool("data_query", {"sql": TOTAL.format("t"), "tables": {"t": handle}})

        async def theirs():
            recorded = (await sluice.call_tool(mounted, {"orders": rows})).content[0].text
            return await sluice.call_tool("query", {"sql": TOTAL.format(re.search(r"table: (\S+)", recorded)[1])})

        async def timed(action):
            started, reply = time.perf_counter(), await action()
            assert expected in reply.content[0].text, reply
            return time.perf_counter() - started

        times = [(await timed(ours), await timed(theirs)) for _ in range(ROUNDS)]
    return [statistics.median(column) for column in zip(*times, strict=True)]
