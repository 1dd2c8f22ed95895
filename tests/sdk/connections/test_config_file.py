"""The server lists that MCP clients write."""

import json

import pytest

from fracta_strategies.connections.mcp.config_file import read_mcp_config
from fracta_strategies.connections.mcp.servers import LocalServer, RemoteServer
from fracta_strategies.errors import UsageError

VS_CODE = """// Zürich's servers
{
  "inputs": [
    {"type": "promptString", "id": "siem-key", "password": true},
    {"type": "promptString", "id": "region", "default": "eu"},
  ],
  "servers": {
    /* a URL's // is no comment */
    "siem": {"type": "http", "url": "https://siem.example/${input:region},}", "headers": {"Key": "${input:siem-key}"}},
    "db": {
      "command": "${userHome}${/}db",
      "args": ["${workspaceFolder}/logs", "${env:DB_URL}", "${PLAIN:-a:b}",],
      "env": {"PORT": 5432, "DEBUG": false, "UNSET": null},
      "envFile": "${workspaceFolder}/.env",
    },
  },
}
"""


@pytest.fixture
def config(tmp_path):
    (tmp_path / ".vscode").mkdir()
    return tmp_path / ".vscode" / "mcp.json"


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_vs_code_file_is_read_with_its_variables(config, tmp_path, monkeypatch, encoding, newline):
    config.write_text(VS_CODE, encoding, newline=newline)
    (tmp_path / ".env").write_text("# settings\nexport PASSWORD='a ${b} #c'\nPORT=1\n", "utf-8-sig", newline=newline)
    for name, value in {"HOME": "/home/dana", "DB_URL": "db://x", "MCP_INPUT_SIEM_KEY": "key"}.items():
        monkeypatch.setenv(name, value)
    siem, db = (server.expanded() for server in read_mcp_config(config).values())
    assert (siem.url, siem.headers) == ("https://siem.example/eu,}", {"Key": "key"})
    assert (db.command, db.args) == ("/home/dana/db", (f"{tmp_path}/logs", "db://x", "a:b"))
    assert db.env == {"PASSWORD": "a ${b} #c", "PORT": "5432", "DEBUG": "false"}


def test_what_is_missing_is_named_when_its_server_starts(config):
    config.write_text(VS_CODE, "utf-8")
    servers = read_mcp_config(config)
    with pytest.raises(UsageError, match=r"MCP_INPUT_SIEM_KEY.*stands for an \$\{input:...\}"):
        servers["siem"].expanded()
    with pytest.raises(UsageError, match=r"cannot read its envFile .*\.env"):
        servers["db"].expanded()


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ({"editor.tabSize": 2, "mcp": {"servers": {"a": {"command": "x"}}}}, LocalServer("a", "x")),
        ({"mcpServers": {"a": {"type": "local", "command": "x", "env": None, "tools": ["*"]}}}, LocalServer("a", "x")),
        ({"mcpServers": {"a": {"serverUrl": "https://a.example"}}}, RemoteServer("a", "https://a.example")),
        ({"mcpServers": {"a": {"httpUrl": "https://a.example"}}}, RemoteServer("a", "https://a.example")),
        ({"mcpServers": {"a": {"command": "x"}, "b": {"type": "ws", "enabled": False}}}, LocalServer("a", "x")),
    ],
)
def test_other_clients_files(config, document, expected):
    config.write_text(json.dumps(document))
    assert read_mcp_config(config) == {"a": expected}


@pytest.mark.parametrize(
    "content", [b"", b"// nothing", b"[]", b'{"mcp": 1}', b'{"servers": {"a', b"\xff{", b"[" * 5000]
)
def test_a_file_that_lists_no_servers_is_refused_by_name(config, content):
    config.write_bytes(content)
    with pytest.raises(UsageError, match=r"mcp\.json: "):
        read_mcp_config(config)
