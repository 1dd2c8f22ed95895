"""`fracta serve` as a client's child process, relaying a gateway that is in this one."""

import signal
import subprocess
import sys
from contextlib import ExitStack

import anyio
import pytest
from anyio.to_thread import run_sync
from mcp import Client, MCPError, StdioServerParameters
from mcp_types import ToolListChangedNotification

from fracta_platform.apps.gateway import monitoring
from fracta_platform.auth import tokens
from fracta_platform.config.roles import Role
from fracta_platform.proxy.registry import Registry
from tests.support.gateway import running_gateway
from tests.support.projects import clean_environment, write_project
from tests.support.scripted_server import scripted
from tests.support.waiting import PATIENCE


@pytest.fixture
def project(tmp_path):
    tools = {"search": {"echo": True}, "refuses": {"error": {"code": -32602, "message": "no such index"}}}
    return write_project(tmp_path / "project", mcp_servers={"servers": {"siem": {"local": scripted(tmp_path, tools)}}})


def test_it_relays_calls_outlives_a_restart_and_announces_changes(project, store):
    env = {
        "FRACTA_GATEWAY_URL": project.gateway_url,
        "FRACTA_GATEWAY_TOKEN": tokens.create_token(store, "a", Role.AGENT),
    }
    command = StdioServerParameters(command=sys.executable, args=["-m", "fracta_platform", "serve"], env=env)

    async def session(stack):
        def start():
            stack.enter_context(running_gateway(project, [monitoring])).await_backends()

        async def hear(message):
            if isinstance(message, ToolListChangedNotification):
                changed.set()

        changed = anyio.Event()
        await run_sync(start)
        async with Client(command, mode="legacy", message_handler=hear, cache=None) as client:
            assert "siem.search" in [tool.name for tool in (await client.list_tools()).tools]
            with pytest.raises(MCPError, match=r"^siem\.refuses failed: no such index$"):
                await client.call_tool("siem.refuses")
            await run_sync(stack.close)
            await run_sync(start)
            assert (await client.call_tool("siem.search", {"a": 1})).content[0].text == '{"a": 1}'

            changed = anyio.Event()
            Registry(project, store).switch("siem", "search", enabled=False)
            with anyio.fail_after(PATIENCE):
                await changed.wait()
            assert "siem.search" not in [tool.name for tool in (await client.list_tools()).tools]

    with ExitStack() as stack:
        anyio.run(session, stack)


@pytest.mark.parametrize(
    ("env", "arguments", "words"),
    [
        ({"FRACTA_AGENT": "scout"}, [], "No local token"),
        ({"FRACTA_GATEWAY_URL": "127.0.0.1:1", "FRACTA_GATEWAY_TOKEN": "a"}, [], "http://"),
        ({"FRACTA_GATEWAY_URL": "http://127.0.0.1:1", "FRACTA_GATEWAY_TOKEN": "a"}, ["--role", "operator"], "--role"),
    ],
)
def test_it_never_lends_a_local_token_to_an_agent_or_another_gateway(cli, project, monkeypatch, env, arguments, words):
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    printed = cli("serve", *arguments)
    assert (printed.code, printed.out, words in printed.err) == (1, "", True)
    assert not list(project.root.glob(".fracta/*.token"))


def test_one_ctrl_c_ends_it_while_its_input_is_open(project):
    env = clean_environment(FRACTA_GATEWAY_URL=project.gateway_url, FRACTA_GATEWAY_TOKEN="unused")
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with (
        running_gateway(project, []),
        subprocess.Popen([sys.executable, "-m", "fracta_platform", "serve"], env=env, **pipes) as serve,
    ):
        serve.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        serve.stdin.flush()
        assert b'"id":1' in serve.stdout.readline()
        serve.send_signal(signal.SIGINT)
        assert serve.wait(10) == 130
        assert b"Traceback" not in serve.stderr.read()
