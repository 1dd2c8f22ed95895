import json
import stat
import sys

import pytest

from fracta_platform.apps.gateway import monitoring
from fracta_platform.config.settings import McpServer
from fracta_platform.proxy.credentials import literal_credential
from fracta_platform.proxy.registry import Registry
from tests.support.gateway import running_gateway
from tests.support.projects import write_project
from tests.support.scripted_server import events, scripted, write_mcp_config
from tests.support.waiting import eventually

TOOLS = {"search": {"text": "found"}, "delete_index": {"text": "deleted"}}
SECRET = "synthetic-secret"


@pytest.fixture
def gateway(project, store, control_plane):
    with running_gateway(project, [monitoring]) as running:
        yield running


@pytest.fixture
def siem(tmp_path):
    server = scripted(tmp_path / "siem", TOOLS, report_env=["API_KEY"])
    return ["--", server["command"], *server["args"]]


def stored_bytes(project):
    return b"".join(path.read_bytes() for path in project.state_dir.glob("state.db*"))


def test_a_server_is_added_switched_and_removed_with_no_restart(gateway, cli, siem):
    assert cli("registry", "add", "siem", *siem).code == 0
    eventually(lambda: "siem.search" in gateway.tools())
    assert gateway.text("siem.delete_index") == "deleted"

    assert cli("registry", "tool", "disable", "siem.delete_index").code == 0
    eventually(lambda: "siem.delete_index" not in gateway.tools())
    assert "is disabled" in gateway.error("siem.delete_index")
    assert cli("registry", "list", "--json").json() == [
        {"name": "siem", "address": sys.executable, "origin": "registry", "disabled_tools": ["delete_index"]}
    ]
    assert "1 of 2" in cli("registry", "status").out

    assert cli("registry", "tool", "enable", "siem.delete_index").code == 0
    eventually(lambda: "siem.delete_index" in gateway.tools())
    assert cli("registry", "remove", "siem").code == 0
    eventually(lambda: "siem.search" not in gateway.tools())


def test_policy_is_shown_with_its_idle_patterns_and_cannot_be_enabled_away(gateway, cli, siem):
    cli("registry", "add", "siem", "--deny", "delete*", "--deny", "siem.search", *siem)
    gateway.await_backends("siem")
    tools = cli("registry", "status", "siem", "--json").json()["tools"]
    assert {tool["name"]: tool["state"] for tool in tools} == {"siem.search": "enabled", "siem.delete_index": "denied"}
    assert "'siem.search' in the tool_policy of siem matches none" in cli("registry", "status").err
    assert "Change the policy" in cli("registry", "tool", "enable", "siem.delete_index").err
    assert "Did you mean 'siem.search'?" in cli("registry", "tool", "disable", "siem.serch").err


def test_a_mistake_on_the_command_line_is_named_and_changes_nothing(control_plane, cli, siem):
    cli("registry", "add", "siem", *siem)
    mistakes = {
        "--replace": ["add", "siem", "--", "other"],
        "either a command": ["add", "new"],
        "KEY=VALUE": ["add", "new", "--env", "KEY", "--", "other"],
        "http:// or https://": ["add", "new", "--url", "siem.example"],
        "letters, digits": ["add", "../x", "--", "other"],
        "followed by *": ["add", "new", "--deny", "*delete", "--", "other"],
        "timeout": ["add", "new", "--timeout", "soon", "--", "other"],
        "Did you mean 'siem'?": ["remove", "seim"],
        "SERVER.TOOL": ["tool", "disable", "search"],
        "gateway": ["status"],
    }
    for words, arguments in mistakes.items():
        printed = cli("registry", *arguments)
        assert (printed.code, words in printed.err) == (1, True), printed.err
    assert [server["address"] for server in cli("registry", "list", "--json").json()] == [sys.executable]


def test_a_literal_credential_reaches_its_backend_and_never_the_store(gateway, cli, siem, project, tmp_path):
    printed = cli("registry", "add", "siem", "--env", f"API_KEY={SECRET}", *siem)
    gateway.await_backends("siem")
    assert events(tmp_path / "siem", "start")[0]["env"] == {"API_KEY": SECRET}
    assert SECRET not in printed.out + cli("registry", "list", "--json").out + cli("registry", "status", "--json").out
    assert SECRET.encode() not in stored_bytes(project)
    private = project.state_dir / "servers" / "siem.json"
    assert stat.S_IMODE(private.stat().st_mode) == 0o600
    cli("registry", "remove", "siem")
    assert not private.exists()


@pytest.mark.parametrize(
    ("server", "where"),
    [
        ({"local": {"command": "x", "args": ["postgresql://me:pw@db/logs"]}}, "argument 1"),
        ({"local": {"command": "x", "args": ["--api-key", "abc"]}}, "argument 2"),
        ({"local": {"command": "x", "args": ["--password=abc"]}}, "argument 1"),
        ({"local": {"command": "x", "env": {"ES_TOKEN": "${UNSET:-abc}"}}}, "env ES_TOKEN"),
        ({"remote": {"url": "https://siem.example/mcp/a1b2c3d4e5f6a7b8c9d0e1"}}, "the URL"),
        ({"remote": {"url": "https://siem.example", "auth": {"type": "bearer", "token": "abc"}}}, "auth.token"),
        ({"remote": {"url": "https://siem.example", "headers": {"Authorization": "Bearer ${TOKEN}"}}}, None),
        ({"local": {"command": "x", "args": ["postgresql://me:${PASSWORD}@db/logs"]}}, None),
        ({"local": {"command": "x", "args": ["-y", "@scope/server"], "env": {"KEY": {"file": "key"}}}}, None),
    ],
)
def test_a_credential_is_told_from_a_reference_to_one(server, where):
    assert literal_credential(McpServer.model_validate(server)) == where


def test_an_import_adds_every_server_or_none(control_plane, cli, tmp_path):
    first = write_mcp_config(tmp_path / "first.json", a={"command": "a"}, web={"url": "https://siem.example/mcp?x=1"})
    assert cli("registry", "import", first).code == 0
    second = write_mcp_config(tmp_path / "second.json", b={"command": "b"}, a={"command": "newer"})
    assert "already has a." in cli("registry", "import", second).err
    listed = cli("registry", "list", "--json").json()
    assert {each["name"]: each["address"] for each in listed} == {"a": "a", "web": "https://siem.example"}
    assert cli("registry", "import", second, "--replace").code == 0
    assert [each["address"] for each in cli("registry", "list", "--json").json()][:2] == ["newer", "b"]


@pytest.mark.parametrize("key", ["oauth", "auth"])
def test_an_import_says_that_it_left_out_a_clients_oauth_settings(control_plane, cli, tmp_path, key):
    web = {"url": "https://siem.example/mcp", key: {"clientId": "editor", "clientSecret": SECRET}}
    file = write_mcp_config(tmp_path / "mcp.json", web=web, plain={"url": "https://open.example/mcp"})
    printed = cli("registry", "import", file)
    assert (printed.code, printed.err.count("OAuth settings"), SECRET in printed.err) == (0, 1, False)
    assert "registry login web" in printed.err


def test_a_catalog_lists_server_files_and_an_error_in_one_is_named(control_plane, cli, tmp_path):
    catalog = tmp_path / "catalog.yaml"
    catalog.write_text(json.dumps({"servers": [{"id": "a", "path": "a.yaml"}]}))
    assert "a.yaml" in cli("registry", "import", catalog).err
    (tmp_path / "a.yaml").write_text("local: {command: a}\nicon: a.png\n")
    printed = cli("registry", "import", catalog)
    assert (printed.code, "icon" in printed.err) == (0, True)
    assert [each["name"] for each in cli("registry", "list", "--json").json()] == ["a"]
    (tmp_path / "a.yaml").write_text("local: {command: a}\ntool_polcy: {deny: [drop]}\n")
    printed = cli("registry", "import", catalog, "--replace")
    assert (printed.code, "Did you mean 'tool_policy'?" in printed.err) == (1, True)


def test_the_later_change_wins_between_the_file_and_a_command(project, store):
    def restarted(**commands):
        servers = {name: {"local": {"command": command}} for name, command in commands.items()}
        registry = Registry(write_project(project.root, mcp_servers={"servers": servers}), store)
        registry.seed()
        return registry

    def addresses(registry):
        return {each["name"]: each["address"] for each in registry.listing()}

    registry = restarted(a="file", b="file", c="file")
    registry.remove("a")
    registry.add({name: McpServer(local={"command": "command"}) for name in "bd"}, overwrite=True)
    assert addresses(restarted(a="file", b="file", c="file")) == {"b": "command", "c": "file", "d": "command"}
    assert addresses(restarted(a="edited", b="edited")) == {"a": "edited", "b": "edited", "d": "command"}


def test_a_tool_stays_disabled_when_its_server_is_removed_and_added_again(control_plane, cli, siem):
    for arguments in (["add", "siem", *siem], ["tool", "disable", "siem.search"], ["remove", "siem"]):
        assert cli("registry", *arguments).code == 0
    cli("registry", "add", "siem", *siem)
    assert cli("registry", "list", "--json").json()[0]["disabled_tools"] == ["search"]


def test_an_editors_file_is_imported_with_what_must_be_set(gateway, cli, tmp_path):
    (tmp_path / "mcp.json").write_text("""{"servers": { // from the gallery
        "io.github.example/siem": {"command": "siem", "env": {"KEY": "${input:api-key}", "URL": "${env:SIEM_URL}"},},
    }}""")
    done = cli("registry", "import", tmp_path / "mcp.json")
    assert (done.code, "Set MCP_INPUT_API_KEY" in done.err) == (0, True), done.err
    assert Registry(gateway.project, gateway.store).secret_variables() == {"MCP_INPUT_API_KEY", "SIEM_URL"}
    eventually(lambda: "io-github-example-siem" in gateway.backends.states())
    assert "stands for an ${input:...}" in gateway.error("io-github-example-siem.search")
