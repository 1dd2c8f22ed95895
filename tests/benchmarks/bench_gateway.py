"""A proxied tool call, with tokens, policy and audit on, against FastMCP's proxy of the same backend with none of them.

Each proxy is a process of its own. The client is a bare HTTP connection, so that its own cost hides neither's.
"""

import http.client
import itertools
import json
import os
import subprocess
import sys
from contextlib import closing, contextmanager, suppress

from fracta_strategies.connections.mcp.gateway import ENVELOPE, PROTOCOL_VERSION
from tests.benchmarks.harness import Figure, medians
from tests.support.projects import running_platform
from tests.support.waiting import PATIENCE, eventually, free_port

OLDER_VERSION = "2025-11-25"

BACKEND = """
from mcp.server import MCPServer

server = MCPServer("synthetic", log_level="WARNING")


@server.tool()
async def echo(text: str) -> str:
    return text


server.run()
"""

# A client that is already connected is shared by all calls, which is FastMCP's fastest proxy.
FASTMCP = """
import sys

import anyio
from fastmcp import Client
from fastmcp.client.transports import StdioTransport
from fastmcp.server import create_proxy


async def main(backend, port):
    async with Client(StdioTransport(sys.executable, [backend])) as client:
        options = {"json_response": True, "show_banner": False, "log_level": "error"}
        await create_proxy(client).run_http_async(host="127.0.0.1", port=int(port), **options)


anyio.run(main, *sys.argv[1:])
"""


class Caller:
    def __init__(self, port, token, tool, version):
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
        self.tool, self.numbers = tool, itertools.count()
        self.meta = {"_meta": ENVELOPE} if version == PROTOCOL_VERSION else {}
        self.headers = {
            "Accept": "application/json, text/event-stream",
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/json",
            "MCP-Protocol-Version": version,
        }
        if self.meta:
            self.headers |= {"Mcp-Method": "tools/call", "Mcp-Name": tool}
        else:
            hello = {"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
            self.headers["Mcp-Session-Id"] = self.post(id="hello", method="initialize", params=hello)[0]
            self.post(method="notifications/initialized")

    def post(self, **message):
        self.connection.request("POST", "/mcp", json.dumps({"jsonrpc": "2.0", **message}).encode(), self.headers)
        response = self.connection.getresponse()
        return response.getheader("Mcp-Session-Id"), response.read()

    def __call__(self):
        number = next(self.numbers)
        params = {"name": self.tool, "arguments": {"text": f"call {number}"}, **self.meta}
        _, body = self.post(id=number, method="tools/call", params=params)
        assert json.loads(body)["result"]["content"][0]["text"] == f"call {number}", body

    def close(self):
        self.connection.close()


def accepts(port):
    with suppress(OSError), closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.connect()
        return True
    return False


@contextmanager
def fastmcp_proxy(backend):
    port = free_port()
    settings = {**os.environ, "FASTMCP_CHECK_FOR_UPDATES": "off", "FASTMCP_LOG_LEVEL": "ERROR"}
    with subprocess.Popen([sys.executable, "-c", FASTMCP, backend, str(port)], env=settings) as process:
        try:
            eventually(lambda: accepts(port) or process.poll() is not None)
            yield port
        finally:
            process.terminate()


def measure(work):
    backend = work.folder / "backend.py"
    backend.write_text(BACKEND)
    server = {"local": {"command": sys.executable, "args": [backend]}, "tool_policy": {"deny": ["delete*"]}}
    calls = work.scaled(1000, least=20)
    with (
        running_platform(work.folder / "project", mcp_servers={"servers": {"synthetic": server}}) as platform,
        fastmcp_proxy(backend) as their_port,
    ):
        our_port, token = platform.project.config.gateway.port, platform.token("agent")
        for version in (PROTOCOL_VERSION, OLDER_VERSION):
            with (
                closing(Caller(our_port, token, "synthetic.echo", version)) as ours,
                closing(Caller(their_port, token, "echo", version)) as theirs,
            ):
                our_ms, their_ms = (1000 * seconds for seconds in medians(ours, theirs, rounds=calls))
            yield Figure(f"A proxied call, p50, MCP {version}", our_ms, "FastMCP's proxy", their_ms, "ms", 0.8)
        eventually(lambda: len(platform.api().get("/audit", tool="synthetic.echo", limit=3 * calls)) == 2 * (calls + 1))
