from concurrent.futures import ThreadPoolExecutor

import pytest

from fracta_platform.apps.gateway import agent_tools
from fracta_platform.auth import tokens
from fracta_platform.config.roles import Role
from tests.support.gateway import running_gateway
from tests.support.scripted_server import events, scripted
from tests.support.swarm import swarm_project
from tests.support.waiting import eventually


def test_mail_comes_in_order_once_and_unchanged(swarm):
    reader = swarm.spawn_held("reader")
    texts = ["one", "two\nlines", "'; DROP TABLE messages; --", "日本語 \x1b[2J", "5"]
    for text in texts:
        swarm.tool("fracta_send", to="reader", message=text)
    assert swarm.agent("reader")["unread_messages"] == 5
    assert [each["message"] for each in reader.tool("fracta_inbox").structured["messages"]] == texts
    assert (reader.inbox(), swarm.agent("reader")["unread_messages"]) == ([], 0)
    assert [each["message"] for each in reader.ok("GET", "/inbox/read")["messages"]] == texts


def test_a_full_inbox_comes_in_parts_and_no_message_is_cut(swarm):
    reader = swarm.spawn_held("swamped")
    texts = ["a" * 30_000, '"' * 15_000, "é" * 9000, "b" * 9000, "c"]
    for text in texts:
        swarm.send("swamped", text)
    parts = [reader.tool("fracta_inbox").structured for _ in range(3)]
    assert [part["unread"] for part in parts] == [4, 3, 0]
    assert [each["message"] for part in parts for each in part["messages"]] == texts


def test_readers_of_one_box_never_get_the_same_message(swarm):
    sender = swarm.spawn_held("chatty")
    serve = swarm.using(tokens.local_token(swarm.project, swarm.store, Role.AUTHOR))
    readers = [swarm, serve, swarm.person("olga", "operator")]

    def exchange(number):
        sender.send("chessmaster", str(number))
        return readers[number % 3].inbox()

    with ThreadPoolExecutor(6) as pool:
        taken = [int(text) for inbox in pool.map(exchange, range(60)) for _, text in inbox]
    assert sorted(taken) == list(range(60))


@pytest.mark.parametrize(
    ("to", "message", "status", "words"),
    [
        ("nobody", "hi", 404, "no agent named 'nobody'"),
        ("chessmaster", " ", 400, "empty"),
        ("chessmaster", "x" * 30_001, 400, "30,000"),
        ("chessmaster", '"' * 20_000, 400, "as JSON"),
        ("chessmaster", "\ud800", 400, "nicode"),
    ],
    ids=range(5),
)
def test_mail_that_cannot_be_delivered_is_refused(swarm, to, message, status, words):
    assert words in swarm.refused(status, "POST", "/messages", {"to": to, "message": message})


def test_mail_waits_for_an_agent_that_can_be_resumed_and_is_refused_for_one_that_cannot(swarm):
    swarm.run("resting")
    swarm.send("resting", "later")
    assert (swarm.agent("resting")["status"], swarm.agent("resting")["unread_messages"]) == ("completed", 1)
    swarm.kill("resting")
    assert "never read" in swarm.refused(409, "POST", "/messages", {"to": "resting", "message": "x"})
    assert "removed" in swarm.refused(409, "POST", "/agents/resting/say", {"message": "x"})


def test_mail_that_arrives_during_a_long_tool_call_waits_and_is_read_once(start, tmp_path):
    swarm = start(mcp_servers={"servers": {"slow": {"local": slow_server(tmp_path)}}})
    agent = swarm.spawn_held("caller")
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(agent.tool, "slow.work")
        eventually(lambda: events(tmp_path, "call"))
        swarm.send("caller", "meanwhile")
        assert not call.done()
        (tmp_path / "go").touch()
    assert call.result().content[0]["text"] == "done"
    assert (agent.inbox(), agent.inbox()) == ([("chessmaster", "meanwhile")], [])


def slow_server(folder):
    """Its answer is held back until there is a file named go."""
    server = scripted(folder, {"work": {"text": "done"}})
    gate = f"case $line in *done*) until [ -e {folder}/go ]; do sleep 0.05; done;; esac"
    relay = f'"$@" | while read -r line; do {gate}; printf "%s\\n" "$line"; done'
    return {"command": "sh", "args": ["-c", relay, "sh", server["command"], *server["args"]]}


def test_without_a_control_plane_mail_works_and_spawning_says_why_not(tmp_path):
    with running_gateway(swarm_project(tmp_path), [agent_tools]) as gateway:
        gateway.json("fracta_send", {"to": "chessmaster", "message": "hi"})
        assert gateway.json("fracta_inbox")["messages"][0]["message"] == "hi"
        assert "control plane" in gateway.error("fracta_spawn", {"task": "a"})
        assert "fracta_merge" in gateway.tools("author").keys() - gateway.tools("agent").keys()
