"""A secret's content is literal, and no message shows a piece of it."""

from base64 import b64encode

import pytest

from fracta_platform.config.mcp_servers import McpServer
from fracta_platform.errors import ConfigError

URL = "https://siem.example/mcp"
FILE = {"file": "secret.txt"}


def locate(folder, content, **definition):
    (folder / "secret.txt").write_text(f"{content}\n", encoding="utf-8")
    return McpServer.model_validate(definition).locate("siem", folder)


@pytest.mark.parametrize("content", ["a${OTHER}b", "a${UNSET_HERE}b", "a${UNSET_HERE:-c}b"])
def test_a_secret_file_is_literal_wherever_it_is_used(tmp_path, monkeypatch, content):
    monkeypatch.setenv("OTHER", "expanded")
    assert locate(tmp_path, content, local={"command": "x", "env": {"KEY": FILE}}).env == {"KEY": content}
    for remote, headers in [
        ({"headers": {"Key": FILE}}, {"Key": content}),
        ({"auth": {"type": "bearer", "token": FILE}}, {"Authorization": f"Bearer {content}"}),
        ({"auth": {"type": "header", "header_name": "Key", "header_value": FILE}}, {"Key": content}),
    ]:
        assert locate(tmp_path, content, remote={"url": URL, **remote}).headers == headers


def test_a_variable_inside_a_value_is_replaced_once_and_masked_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("KEY", "a${OTHER}b")
    server = locate(tmp_path, "", local={"command": "x", "env": {"DSN": "db://u:${KEY}@h"}})
    assert server.env == {"DSN": "db://u:a${OTHER}b@h"}
    assert server.masked("bad password a${OTHER}b") == "bad password ***"


def test_each_line_of_a_secret_is_masked(tmp_path):
    server = locate(tmp_path, "first-line\nsecond-line", local={"command": "x", "env": {"KEY": FILE}})
    assert server.masked("bad key 'first-line\\nsecond-line'") == "bad key '***\\n***'"


def test_a_password_with_spaces_is_masked_encoded_or_not(tmp_path):
    auth = {"type": "basic", "username": "dana", "password": FILE}
    server = locate(tmp_path, "two words", remote={"url": URL, "auth": auth})
    assert server.masked(f"two words {b64encode(b'dana:two words').decode()}") == "*** ***"


@pytest.mark.parametrize("content", ["synthetic\nsecret", "synthetic ", "synthetic\u00e9"])
def test_a_secret_that_no_header_can_hold_is_refused_without_being_shown(tmp_path, content):
    with pytest.raises(ConfigError, match="header Authorization") as refused:
        locate(tmp_path, content, remote={"url": URL, "auth": {"type": "bearer", "token": FILE}})
    assert "synthetic" not in str(refused.value)
