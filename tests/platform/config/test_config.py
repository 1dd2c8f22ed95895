import re

import pytest

from fracta_platform.config.project import find_project, load_project
from fracta_platform.errors import ConfigError

SAMPLE = """\
# Zürich's platform
gateway:
  listen: 127.0.0.1:8181
mcp_servers:
  servers:
    siem:
      remote:
        url: https://siem.example/mcp
        auth: {type: bearer, token: {env: SIEM_TOKEN}}
      tool_policy:
        deny: [delete_*]
strategy:
  data_dirs: [Protokolle/Zürich]
  timeout: 1h30m
"""


@pytest.fixture
def load(tmp_path):
    def loaded(content):
        (tmp_path / "fracta.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
        return load_project(tmp_path)

    return loaded


@pytest.mark.parametrize("content", [None, "", "# nothing\n", "gateway:\nstrategy:\nmcp_servers:\n  servers:\n"])
def test_without_settings_everything_stays_on_this_machine(tmp_path, load, content):
    config = (load_project(tmp_path) if content is None else load(content)).config
    assert (config.gateway.listen, config.control_plane_api.listen) == ("127.0.0.1:8080", "127.0.0.1:9090")
    assert (config.strategy.gateway_access, config.strategy.data_dirs) == (False, [])
    assert (config.strategy.timeout, config.reaper.max_age, config.reaper.max_concurrent) == (300, 4 * 3600, 8)
    assert (config.runtime.state.driver, config.agents.role) == ("sqlite", "agent")


@pytest.mark.parametrize(
    "saved",
    [
        SAMPLE.replace("\n", "\r\n").encode(),
        SAMPLE.encode("utf-8-sig"),
        SAMPLE.encode("utf-16"),
        f"---\n{SAMPLE}\n\n".replace("\n", "  \n").encode(),
    ],
    ids=["crlf", "bom", "utf-16", "trailing spaces"],
)
def test_a_file_as_editors_save_it_reads_like_a_clean_one(load, saved):
    clean = load(SAMPLE).config
    assert (clean.strategy.timeout, clean.strategy.data_dirs) == (5400, ["Protokolle/Zürich"])
    assert load(saved).config == clean


@pytest.mark.parametrize(
    ("listen", "url"),
    [
        ("8181", "http://127.0.0.1:8181"),
        (":8181", "http://127.0.0.1:8181"),
        ("0.0.0.0:8181", "http://127.0.0.1:8181"),
        ("'[::]:8181'", "http://[::1]:8181"),
    ],
)
def test_a_listen_address_gives_the_url_for_this_machine(load, listen, url):
    assert load(f"gateway:\n  listen: {listen}\n").gateway_url == url


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("gateway:\n  listen: localhost\n", ":2: gateway.listen: expected a host and a port"),
        ("gateway:\n  listen: 127.0.0.1:99999\n", ":2: gateway.listen: expected a host and a port"),
        ("strategy:\n  timeout: soon\n", ":2: strategy.timeout"),
        ("strategy:\n  pool_size: 0\n", ":2: strategy.pool_size"),
        ("strategy:\n  memory_limit: 400\n", ":2: strategy.memory_limit: expected a size such as 400MB"),
        ("strategy:\n  executor: celery\n", "needs broker_url"),
        ("strategy:\n  dir: a\nstrategy:\n  dir: b\n", ":3:"),
        ("strategy:\n\tdir: a\n", ":2:"),
        ("- gateway\n", "expected a mapping"),
        ("runtime:\n  state:\n    postgres: {dsn: 'host=db'}\n", "add `driver: postgres`"),
        ("runtime:\n  backend: kubernetes\n", "needs kubernetes.image"),
        ("agents:\n  default_runtime: other\n", "must be one of claude, codex, opencode"),
        ("agents:\n  role: run\n", ":2: agents.role: expected agent, author or operator"),
        ("mcp_servers:\n  servers:\n    a: {}\n", ":3: mcp_servers.servers.a: a server has either"),
        ("mcp_servers:\n  servers:\n    a.b: {local: {command: x}}\n", "letters, digits, _ and -"),
        ("mcp_servers:\n  servers:\n    a: {local: {command: x}, tool_policy: {deny: ['*x']}}\n", "followed by *"),
        ("sources:\n  s: {mcp_server: a, mcp_tool: b}\n", "sources.s: a source needs `fields`"),
    ],
)
def test_an_error_is_named_with_its_line(load, content, complaint):
    with pytest.raises(ConfigError, match=re.escape(complaint)):
        load(content)


def test_every_error_is_reported_at_once(load):
    with pytest.raises(ConfigError) as raised:
        load("strategy:\n  pool_size: many\nreaper:\n  max_age: long\n")
    assert re.findall(r"fracta.yaml:(\d)", str(raised.value)) == ["2", "4"]


def test_an_unsupported_key_is_a_warning_that_names_it(load):
    project = load("logging:\n  level: debug\nstrategy:\n  pool_sise: 3\n  timeout: 10s\n")
    assert project.config.strategy.timeout == 10
    assert sorted(warning.partition("fracta.yaml:")[2] for warning in project.warnings) == [
        "1: unknown key 'logging' is ignored.",
        "4: unknown key 'strategy.pool_sise' is ignored. Did you mean 'pool_size'?",
    ]


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ("tool_policy: {denny: [drop]}", "Did you mean 'deny'?"),
        ("tool_policy: {allow: [read]}", "Did you mean 'allow_only'?"),
        ("tool_polcy: {deny: [drop]}", "Did you mean 'tool_policy'?"),
    ],
)
def test_a_mistyped_policy_is_an_error_because_ignoring_it_would_offer_every_tool(load, entry, complaint):
    with pytest.raises(ConfigError, match=f":5: .*{re.escape(complaint)}"):
        load(f"mcp_servers:\n  servers:\n    a:\n      local: {{command: x}}\n      {entry}\n")


def test_a_variable_is_replaced_after_parsing_and_only_once(load, monkeypatch):
    value = "x\nreaper: {max_concurrent: 1} # ${HOME}"
    monkeypatch.setenv("PLACE", value)
    monkeypatch.setenv("SIZE", "3")
    config = load("strategy:\n  dir: ${PLACE}\n  pool_size: ${SIZE}\n  timeout: ${UNSET_HERE:-7s}\n").config
    assert (config.strategy.dir, config.strategy.pool_size, config.strategy.timeout) == (value, 3, 7)
    assert config.reaper.max_concurrent == 8


def test_an_unset_variable_is_an_error_but_not_in_a_comment(load):
    with pytest.raises(ConfigError, match=r":3: strategy.dir uses \$\{UNSET_HERE\}, which is not set"):
        load("# ${UNSET_TOO}\nstrategy:\n  dir: ${UNSET_HERE}\n")


def test_a_secret_stays_a_reference_and_is_kept_from_child_processes(load, monkeypatch):
    with pytest.raises(ConfigError, match=r"siem.remote.auth.token uses \$\{SIEM_TOKEN\}"):
        load(SAMPLE).config.check_variables()
    monkeypatch.setenv("SIEM_TOKEN", "synthetic-secret")
    project = load(SAMPLE)
    assert "synthetic-secret" not in project.config.model_dump_json()
    assert "SIEM_TOKEN" not in project.environment_without_secrets()
    server = project.config.mcp_servers.servers["siem"].locate("siem", project.root)
    assert server.headers == {"Authorization": "Bearer synthetic-secret"}


def test_a_secret_file_is_read_without_its_line_end(load, tmp_path):
    (tmp_path / "token.txt").write_bytes(b"\xef\xbb\xbfsynthetic-secret\r\n")
    server = load(SAMPLE.replace("env: SIEM_TOKEN", "file: token.txt")).config.mcp_servers.servers["siem"]
    assert server.locate("siem", tmp_path).headers == {"Authorization": "Bearer synthetic-secret"}


@pytest.mark.parametrize(
    "content",
    [
        "connections:\n  falkordb:\n    url: reddis://user:synthetic-secret@graph\n",
        "mcp_servers:\n  servers:\n    a:\n      remote: {url: 'https://a', auth: Bearer synthetic-secret}\n",
        "mcp_servers:\n  servers:\n    a:\n      remote: {url: 'https://a', headers: 'X-Key: synthetic-secret'}\n",
        "mcp_servers:\n  servers:\n    a:\n      local: {command: x, env: KEY=synthetic-secret}\n",
        "runtime:\n  state:\n    postgres: postgresql://user:synthetic-secret@db\n",
    ],
)
def test_an_error_beside_a_secret_does_not_show_it(load, content):
    with pytest.raises(ConfigError) as raised:
        load(content)
    assert "synthetic-secret" not in str(raised.value)


def test_a_command_finds_its_project_from_a_folder_inside_it(project, monkeypatch):
    monkeypatch.chdir(project.root / "strategies")
    assert find_project() == project


def test_a_named_configuration_that_is_missing_is_not_taken_for_the_defaults(cli, tmp_path):
    done = cli("--config", tmp_path / "other.yaml", "up")
    assert done.code == 1
    assert "other.yaml: cannot be read" in done.err
