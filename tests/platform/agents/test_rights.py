"""What one agent can and cannot do to another, through the gateway's tools, the control plane's, and its API."""

import json

import pytest


@pytest.fixture(scope="module")
def family(swarm):
    ann, bob = swarm.spawn_held("ann"), swarm.spawn_held("bob")
    child = ann.spawn_held("child")
    return {"ann": ann, "bob": bob, "child": child, "grandchild": child.spawn_held("grandchild")}


@pytest.fixture(params=["gateway", "another agent's path", "control plane"])
def at(request, swarm):
    return {
        "gateway": swarm.project.gateway_url,
        "another agent's path": f"{swarm.project.gateway_url}/agents/ann/mcp",
        "control plane": swarm.project.control_plane_url,
    }[request.param]


def error_of(reply):
    assert reply.is_error, reply.content
    return reply.content[0]["text"]


def test_an_agent_cannot_read_anothers_mail(swarm, family, at):
    swarm.send("ann", "for ann only")
    bob = family["bob"]
    assert bob.tool("fracta_inbox", at, name="ann").structured == {"messages": [], "unread": 0}
    assert bob.ok("POST", "/inbox", {"name": "ann"}, name="ann")["messages"] == []
    assert family["ann"].inbox() == [("chessmaster", "for ann only")]
    assert bob.ok("GET", "/inbox/read", name="ann")["messages"] == []
    assert "only your own descendants" in error_of(bob.tool("fracta_logs", at, task="ann"))
    bob.refused(403, "GET", "/agents/ann/logs")
    seen = [bob.ok("GET", f"/agents{path}") for path in ("", "/ann", "/ann/peek", "/ann/events")]
    assert "for ann only" not in json.dumps(seen)


def test_an_agent_cannot_send_under_anothers_name(swarm, family, at):
    family["bob"].tool("fracta_send", at, to="chessmaster", message="by tool", **{"from": "ann"})
    family["bob"].ok("POST", "/messages", {"to": "chessmaster", "message": "by route", "from": "ann"})
    assert swarm.inbox() == [("bob", "by tool"), ("bob", "by route")]


@pytest.mark.parametrize(("caller", "target"), [("bob", "ann"), ("bob", "child"), ("child", "ann"), ("ann", "ann")])
def test_an_agent_cannot_kill_or_say_to_one_that_is_not_its_descendant(swarm, family, at, caller, target):
    assert "only your own descendants" in error_of(family[caller].tool("fracta_kill", at, name=target))
    assert "only your own descendants" in error_of(family[caller].tool("fracta_say", at, name=target, message="x"))
    family[caller].refused(403, "DELETE", f"/agents/{target}")
    family[caller].refused(403, "POST", f"/agents/{target}/say", {"message": "x"})
    assert swarm.agent(target)["status"] == "running"


def test_an_agent_spawns_and_its_ancestors_may_kill_what_it_spawned(swarm, family, at):
    assert family["child"].tool("fracta_spawn", at, task="temp", contract="sleep 200").structured["parent"] == "child"
    assert family["ann"].tool("fracta_kill", at, name="temp", keep_files="false").structured["status"] == "stopped"
    assert not (swarm.root / ".worktrees/temp").exists()


def test_spawning_stops_at_depth_three(family):
    assert "depth of 3" in error_of(family["grandchild"].tool("fracta_spawn", task="deep"))


def test_a_tool_never_reads_a_contract_from_a_file(swarm):
    swarm.tool("fracta_spawn", task="literal", contract=str(swarm.root / "notes.txt"))
    assert swarm.agent("literal")["contract"] == str(swarm.root / "notes.txt")


def test_merging_takes_an_author_and_its_own_descendant(swarm, family):
    assert "author role" in error_of(family["ann"].tool("fracta_merge", name="child"))
    family["ann"].refused(403, "POST", "/agents/child/merge")
    author = swarm.person("dana", "author")
    author.refused(403, "POST", "/agents/child/merge")
    author.run("danas", "echo d > d; git add d; git commit -qm d")
    assert author.tool("fracta_merge", name="danas").structured["files"] == ["d"]
    assert family["bob"].inbox() == [("dana", "feature/danas was merged into main. It changed: d.")]
    assert len(family["ann"].inbox()) == 1


def test_a_token_dies_with_its_agents_turn(swarm):
    finished, killed = swarm.spawn_held("brief"), swarm.spawn_held("doomed")
    assert finished.agents()
    swarm.release("brief")
    swarm.ended("brief")
    swarm.kill("doomed")
    for agent in (finished, killed):
        agent.refused(401, "GET", "/agents")


def test_a_new_agent_of_an_old_name_inherits_neither_mail_nor_children(swarm):
    swarm.spawn_held("reused").spawn_held("heir")
    swarm.send("reused", "for the first")
    swarm.kill("reused")
    second = swarm.spawn_held("reused")
    assert second.inbox() == []
    second.refused(403, "DELETE", "/agents/heir")


def test_an_agent_and_a_person_of_one_name_stay_apart(swarm, family):
    person = swarm.person("bob", "agent")
    person.send("ann", "from the person")
    assert family["ann"].inbox() == [("person:bob", "from the person")]
    family["ann"].send("person:bob", "reply")
    assert (family["bob"].inbox(), person.inbox()) == ([], [("ann", "reply")])
    swarm.person("erin", "agent")
    assert "person's mailbox" in family["ann"].refused(409, "POST", "/agents", {"task": "erin"})


def test_an_agent_never_outranks_its_parent(start):
    swarm = start(in_git=False, role="author")
    assert swarm.spawn("high")["role"] == "author"
    low = swarm.person("lee", "agent").spawn_held("low")
    assert "this token has the agent role" in low.refused(403, "POST", "/agents/low/merge")
