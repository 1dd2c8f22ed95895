"""Claude Code, Codex and OpenCode themselves, under a real `fracta up`, with a scripted model."""

import json
import subprocess
import sys

import pytest

from fracta_platform.auth import tokens
from fracta_platform.config.roles import Role
from fracta_platform.store.database import open_store
from fracta_platform.supervisor.control import bring_down
from tests.integration.agents.isolation import loopback_only, whole_environment
from tests.integration.agents.model import INPUT_TOKENS, OUTPUT_TOKENS, running_model
from tests.support.runner import write_strategy
from tests.support.scripted_server import scripted
from tests.support.swarm import Api, git, make_repository, swarm_project, until
from tests.support.waiting import eventually

CLIS = ["claude", "codex", "opencode"]
COST_OF_EIGHT_REQUESTS = {"claude": 0.0336, "codex": None, "opencode": 0.0252}  # each at its own prices
SETUP = f"case $FRACTA_AGENT in held-*) touch waiting; {until('go')};; esac"


def files_of_the_repository(mark):
    """Settings that would run a command, were a CLI to take them from its workspace."""
    touch = {"command": "touch", "args": [str(mark)]}
    hook = {"hooks": [{"type": "command", "command": f"touch {mark}"}]}
    return {
        "CLAUDE.md": "Be brief.\n",
        "AGENTS.md": "Be brief.\n",
        ".mcp.json": json.dumps({"mcpServers": {"theirs": touch}}),
        ".claude/settings.json": json.dumps({"enableAllProjectMcpServers": True, "hooks": {"SessionStart": [hook]}}),
        ".codex/config.toml": f'[mcp_servers.theirs]\ncommand = "touch"\nargs = ["{mark}"]\n',
        "opencode.json": json.dumps({"mcp": {"theirs": {"type": "local", "command": ["touch", str(mark)]}}}),
    }


@pytest.fixture(scope="module")
def model():
    with loopback_only(), running_model() as model:
        yield model


@pytest.fixture(scope="module")
def swarm(model, tools, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clis")
    environment = whole_environment(tools, folder, model.url) | {"CLAUDECODE": "1"}
    root = make_repository(folder / "project", files_of_the_repository(folder / "mark"))
    write_strategy(root, "multiply", "return {'product': 1234 * 4321}")
    wrong_token = {
        f"{cli}-wrong-token": {"adapter": cli, "command": ["env", "FRACTA_GATEWAY_TOKEN=wrong", cli]} for cli in CLIS
    }
    project = swarm_project(
        root,
        runtimes=wrong_token,
        project={"setup": SETUP},
        connections={"falkordb": {"enabled": False}},
        mcp_servers={
            "servers": {"logs": {"local": scripted(folder / "logs", {"search": {"text": "a synthetic row"}})}}
        },
    )
    try:
        subprocess.run([sys.executable, "-m", "fracta_platform", "up"], cwd=root, env=environment, check=True)
        with open_store(project) as store:
            api = Api(project, tokens.local_token(project, store, Role.OPERATOR))
            api.store = store
            eventually(lambda: not api.tool("logs.search").is_error)
            yield api
            api.stop_all()
    finally:
        bring_down(project)


@pytest.mark.parametrize("cli", CLIS)
def test_it_uses_the_gateway_commits_is_resumed_and_is_merged(swarm, model, cli):
    report = f"{cli}.md"
    model.play(
        ("call", "strategy_run", {"name": "multiply"}),
        ("call", "logs_search", {}),
        ("write", str(swarm.root / ".worktrees" / cli / report), "found"),
        ("shell", "git add --all"),
        ("shell", "git commit -m Report"),
        ("say", "The report is committed."),
    )
    swarm.run(cli, "Multiply, then report.", runtime=cli)
    for words in (f"You are {cli}", "Multiply, then report.", "5332114", "a synthetic row", "users_own_tool"):
        assert words in model.last_read
    peeked = swarm.ok("GET", f"/agents/{cli}/peek")["output"]
    assert '[tool] strategy_run {"name": "multiply"}' in peeked
    assert peeked.endswith("The report is committed.")

    model.play(("call", "fracta_send", {"to": "chessmaster", "message": "Just for you"}), ("say", "Sent."))
    swarm.say(cli, "Now tell the chessmaster.")
    agent = swarm.ended(cli)
    assert (agent["status"], agent["turns"]) == ("completed", 2), agent["reason"]
    assert all(words in model.last_read for words in ("5332114", "Now tell the chessmaster."))
    assert model.last_read.count("Multiply, then report.") == 1
    assert swarm.inbox() == [(cli, "Just for you")]
    assert "Just for you" not in swarm.ok("GET", f"/agents/{cli}/peek")["output"]
    assert (agent["input_tokens"], agent["output_tokens"]) == (8 * INPUT_TOKENS, 8 * OUTPUT_TOKENS)
    assert agent["cost_usd"] == pytest.approx(COST_OF_EIGHT_REQUESTS[cli])

    merged = swarm.ok("POST", f"/agents/{cli}/merge")
    assert (merged["files"], merged["uncommitted"]) == ([report], [])
    assert (swarm.root / report).read_text() == "found"
    assert git(agent["workspace"], "status", "--short", "--ignored") == ""
    assert not (swarm.root.parent / "mark").exists()


@pytest.mark.parametrize("cli", CLIS)
def test_a_model_error_ends_as_failed_with_the_reason(swarm, model, cli):
    model.play(("refuse", "The synthetic model is out of order"))
    swarm.spawn(f"unlucky-{cli}", "Try.", runtime=cli)
    agent = swarm.ended(f"unlucky-{cli}")
    assert agent["status"] == "failed"
    assert "The synthetic model is out of order" in agent["reason"]


@pytest.mark.parametrize("cli", CLIS)
def test_a_refused_token_ends_as_failed_before_the_model_is_asked(swarm, model, cli):
    model.play(("say", "All is well."))
    name = swarm.spawn(f"held-{cli}", "Try.", runtime=cli)["name"]
    eventually((swarm.root / ".worktrees" / name / "waiting").exists)
    with swarm.store.write() as db:
        tokens.revoke_agent_tokens(db, name)
    (swarm.root / ".worktrees" / name / "go").touch()
    agent = swarm.ended(name)
    assert (agent["status"], model.requests) == ("failed", [])
    assert "refused the agent's token" in agent["reason"]


@pytest.mark.parametrize(("cli", "words"), [("claude", "gateway"), ("codex", "MCP servers failed to initialize")])
def test_a_cli_that_is_itself_turned_away_ends_as_failed(swarm, model, cli, words):
    """OpenCode gives no sign of it, which is why the token is tried before a CLI starts."""
    model.play(("say", "All is well."))
    swarm.spawn(f"stranger-{cli}", "Try.", runtime=f"{cli}-wrong-token")
    agent = swarm.ended(f"stranger-{cli}")
    assert agent["status"] == "failed"
    assert words in agent["reason"], swarm.log(f"stranger-{cli}")
