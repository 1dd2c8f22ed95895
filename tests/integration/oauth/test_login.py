"""`fracta registry login` and `logout`, against npm's oidc-provider."""

import logging
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from urllib.parse import parse_qs, urlsplit
from zipfile import ZipFile

import httpx2
import pytest

from fracta_platform.apps.gateway import monitoring
from fracta_platform.errors import BadRequestError, ForbiddenError
from fracta_platform.server.api_client import ApiClient
from fracta_platform.store.oauth import oauth_values
from fracta_platform.supervisor.doctor import _backends as check_backends
from fracta_strategies.connections.mcp.configured_tools import open_tools
from fracta_strategies.errors import FractaError
from tests.support.gateway import running_gateway
from tests.support.projects import clean_environment, write_project
from tests.support.scripted_server import write_mcp_config
from tests.support.stores import count
from tests.support.waiting import PATIENCE, eventually, free_port

COMMAND = "fracta registry login siem"
CLIENT_SECRET = "synthetic-client-secret"
NO_GRAPH = {"falkordb": {"enabled": False}}
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}

_CALL_ON_A_WORD = """
import sys
from pathlib import Path
import anyio
from fracta_platform.config.project import load_project
from fracta_platform.proxy.pool import Backends
from fracta_platform.proxy.registry import Registry
from fracta_platform.store.database import open_store

async def main():
    project = load_project(Path(sys.argv[1]))
    backends = Backends(Registry(project, open_store(project)), portable=False)
    async with backends.running():
        tool = await backends.resolve("siem.search")
        print("ready", flush=True)
        await anyio.to_thread.run_sync(sys.stdin.read)
        for _ in range(10):
            print((await backends.call_tool(tool, {})).content[0].text)

anyio.run(main)
"""


@pytest.fixture
def project(request, tmp_path):
    state = {}
    if getattr(request, "param", None) == "postgres":
        state = {"driver": "postgres", "postgres": {"dsn": request.getfixturevalue("postgres").new_database()}}
    return write_project(tmp_path / "project", connections=NO_GRAPH, runtime={"state": state})


@pytest.fixture
def gateway(project, store, control_plane):
    with running_gateway(project, [monitoring]) as running:
        yield running


@contextmanager
def login_command(project, *options):
    """The real command, as over SSH, and the link that it printed."""
    command = [sys.executable, "-m", "fracta_platform", "registry", "login", "siem", *options]
    environment = clean_environment(SSH_CONNECTION="synthetic", BROWSER="")
    with subprocess.Popen(command, cwd=project.root, env=environment, **PIPES) as process:
        try:
            link = next((line.strip() for line in process.stdout if line.startswith("http")), None)
            assert link, process.stderr.read()
            yield process, link
        finally:
            process.kill()


def api_of(gateway, who="operator"):
    return ApiClient(gateway.project.control_plane_url, gateway.token(who))


def log_in(gateway, provider, scopes=()):
    started = api_of(gateway).post("/registry/servers/siem/login", {"port": free_port(), "scopes": list(scopes)})
    return api_of(gateway).post("/registry/servers/siem/login/callback", {"url": provider.approve(started["url"])})


def state_of(cli):
    return cli("registry", "status", "siem", "--json").json()["state"]


def test_log_in_call_expire_refresh_restart_log_out(project, store, control_plane, cli, provider, siem, caplog):
    caplog.set_level(logging.DEBUG, "fracta_platform")
    caplog.set_level(logging.DEBUG, "mcp.client")
    assert cli("registry", "add", "siem", "--url", siem, "--oauth").code == 0
    with running_gateway(project, [monitoring]) as gateway:
        assert COMMAND in gateway.error("siem.search")
        assert state_of(cli) == "needs_login"
        assert COMMAND in str(*check_backends(project))
        with login_command(project) as (process, link):
            assert parse_qs(urlsplit(link).query)["code_challenge_method"] == ["S256"]
            assert "close this tab" in httpx2.get(provider.approve(link), trust_env=False).text
            assert process.wait(PATIENCE) == 0
            shown = process.stdout.read() + process.stderr.read()
        assert "Logged in to siem." in shown
        assert gateway.text("siem.search") == "found"
        assert "3 tools" in str(*check_backends(project))

        before = provider.control("seen")["refreshes"]
        provider.control("expire")
        echoed = gateway.call("siem.echo")
        assert (echoed.content[0]["text"], echoed.structured) == ("Bearer ***", {"text": "Bearer ***"})
        assert provider.control("seen")["refreshes"] == before + 1

    provider.control("expire")
    with running_gateway(project, [monitoring]) as gateway:
        assert gateway.text("siem.search") == "found"
        assert cli("backup", project.root / "backup.zip").code == 0
        with ZipFile(project.root / "backup.zip") as backup:
            shown += "".join(backup.read(name).decode() for name in backup.namelist())
        shown += cli("registry", "status", "--json").out + cli("audit", "--json").out

        assert cli("registry", "logout", "siem") == (0, "Logged out of siem.\n", "")
        assert COMMAND in gateway.error("siem.search")
        assert "siem.search" in gateway.tools()
        assert "Nobody was logged in" in cli("registry", "logout", "siem").out
    tokens = provider.control("seen")["tokens"]
    with store.read() as db:
        shown += str(db.execute(oauth_values.select()).all()) + caplog.text
    assert not [token for token in tokens if token in shown or provider.control("check", token=token)]


def test_over_ssh_the_address_is_pasted_and_an_imported_server_needs_no_setting(gateway, cli, provider, siem, tmp_path):
    cli("registry", "import", write_mcp_config(tmp_path / "mcp.json", siem={"type": "http", "url": siem}))
    eventually(lambda: state_of(cli) == "needs_login")
    with login_command(gateway.project) as (process, link):
        out, err = process.communicate(f"\nnonsense\n{link}\n {provider.approve(link)}\r\n", PATIENCE)
    assert (process.returncode, err.count("Paste the full address")) == (0, 2), out + err
    assert gateway.text("siem.search") == "found"


@pytest.mark.parametrize("project", ["sqlite", "postgres"], indirect=True)
def test_four_processes_that_hold_one_expired_token_all_succeed(gateway, cli, provider, siem):
    cli("registry", "add", "siem", "--url", siem, "--oauth")
    log_in(gateway, provider)
    with ExitStack() as stack:
        command = [sys.executable, "-c", _CALL_ON_A_WORD, gateway.project.root]
        callers = [stack.enter_context(subprocess.Popen(command, **PIPES)) for _ in range(4)]
        assert [caller.stdout.readline() for caller in callers] == ["ready\n"] * 4
        before = provider.control("seen")
        provider.control("expire")
        for caller in callers:
            caller.stdin.close()
        assert [caller.stdout.read() for caller in callers] == ["found\n" * 10] * 4
    after = provider.control("seen")
    assert (after["refreshes"], after["refused"]) == (before["refreshes"] + 1, before["refused"])


def test_a_revoked_grant_gives_the_login_message_until_the_next_login(gateway, cli, provider, siem):
    cli("registry", "add", "siem", "--url", siem, "--oauth")
    log_in(gateway, provider)
    assert gateway.text("siem.search") == "found"
    provider.control("revoke")
    with ThreadPoolExecutor(4) as threads:
        [error] = set(threads.map(gateway.error, ["siem.search"] * 4))
    assert error.endswith(f"has expired or was revoked. An operator must run: {COMMAND}")
    eventually(lambda: state_of(cli) == "needs_login")
    log_in(gateway, provider)
    assert gateway.text("siem.search") == "found"


def test_another_gateway_on_the_store_follows_a_login_and_a_logout(gateway, cli, provider, siem):
    cli("registry", "add", "siem", "--url", siem, "--oauth")
    with running_gateway(write_project(gateway.project.root, connections=NO_GRAPH), [monitoring]) as other:
        log_in(gateway, provider)
        other.await_backends("siem")
        assert other.text("siem.search") == "found"
        api_of(gateway).delete("/registry/servers/siem/login")
        eventually(lambda: other.backends.states()["siem"] == "needs_login")


def test_a_call_that_needs_more_scopes_names_them_and_stops_no_other(gateway, cli, provider, siem):
    cli("registry", "add", "siem", "--url", siem, "--oauth")
    log_in(gateway, provider)
    assert gateway.error("siem.drop").endswith(f"{COMMAND} --scope admin")
    assert gateway.text("siem.search") == "found"
    assert "admin" in log_in(gateway, provider, ["admin"])["scopes"]
    assert gateway.text("siem.drop") == "found"


def test_a_pre_registered_client_has_its_own_port_and_its_secret_is_not_stored(gateway, provider, siem, monkeypatch):
    monkeypatch.setenv("SIEM_SECRET", CLIENT_SECRET)
    redirect_uri = f"http://127.0.0.1:{free_port()}/callback"
    client = {"issuer": provider.url, "client_id": "service", "client_secret": "${SIEM_SECRET}"}
    remote = {"url": siem, "auth": {"type": "oauth", "redirect_uri": redirect_uri, **client}}
    api_of(gateway).post("/registry/servers", {"servers": {"siem": {"remote": remote}}})
    with login_command(gateway.project) as (process, link):
        callback = provider.approve(link)
        assert callback.startswith(redirect_uri)
        assert httpx2.get(f"{redirect_uri}?code=other&state=other", trust_env=False).status_code == 404
        httpx2.get(callback, trust_env=False)
        assert process.wait(PATIENCE) == 0, process.stderr.read()
    provider.control("expire")
    assert gateway.text("siem.search") == "found"
    assert not any(CLIENT_SECRET.encode() in path.read_bytes() for path in gateway.project.state_dir.glob("state.db*"))


def test_client_credentials_need_no_login(gateway, cli, provider, siem, store):
    client = ["--client-credentials", "--issuer", provider.url, "--client-id", "service", "--scope", "logs"]
    assert cli("registry", "add", "siem", "--url", siem, *client, "--client-secret", CLIENT_SECRET).code == 0
    assert cli("registry", "add", "bad", "--url", siem, *client, "--client-secret", "synthetic-wrong").code == 0
    eventually(lambda: "siem.search" in gateway.tools())
    provider.control("expire")
    assert gateway.text("siem.search") == "found"
    eventually(lambda: "invalid_client" in gateway.error("bad.search"))
    assert "nothing to log in to" in cli("registry", "login", "siem").err
    assert count(store, oauth_values) == 0


def test_a_login_that_is_declined_or_not_an_operators_changes_nothing(gateway, cli, provider, siem):
    cli("registry", "add", "siem", "--url", siem, "--oauth")
    log_in(gateway, provider)
    started = api_of(gateway).post("/registry/servers/siem/login", {"port": free_port()})
    declined = f"{started['redirect_uri']}?error=access_denied&state={started['state']}&iss={provider.url}"
    for address in (declined, "nonsense", "http://["):
        with pytest.raises(BadRequestError, match="the login to siem failed"):
            api_of(gateway).post("/registry/servers/siem/login/callback", {"url": address})
    for api, path in [
        (api_of(gateway, "author"), "/registry/servers/siem/login"),
        (ApiClient(gateway.url, gateway.token("author")), "/backends/siem/login"),
    ]:
        with pytest.raises(ForbiddenError):
            api.post(path, {"port": 1})
        with pytest.raises(ForbiddenError):
            api.delete(path)
    assert gateway.text("siem.search") == "found"


def test_an_error_that_quotes_the_token_is_masked(gateway, cli, provider, siem):
    cli("registry", "add", "siem", "--url", siem, "--oauth")
    log_in(gateway, provider)
    with pytest.raises(FractaError, match=r"not with Bearer \*\*\*$"):
        gateway.call("siem.echo", {"fail": True})


def test_an_outage_of_the_authorization_server_keeps_the_grant(gateway, cli, provider, siem):
    cli("registry", "add", "siem", "--url", siem, "--oauth")
    log_in(gateway, provider)
    assert gateway.text("siem.search") == "found"
    provider.control("outage", on="1")
    try:
        provider.control("expire")
        error = gateway.error("siem.search")
    finally:
        provider.control("outage")
    assert "could not be authorized" in error
    assert COMMAND not in error
    eventually(lambda: not gateway.call("siem.search").is_error)


def test_the_sse_transport_refreshes_too(gateway, cli, provider, siem):
    cli("registry", "add", "siem", "--url", siem.replace("/mcp", "/sse"), "--transport", "sse", "--oauth")
    log_in(gateway, provider)
    assert gateway.text("siem.search") == "found"
    provider.control("expire")
    assert gateway.text("siem.echo") == "Bearer ***"


def test_removing_a_server_revokes_its_grant(gateway, cli, provider, siem):
    cli("registry", "add", "siem", "--url", siem, "--oauth")
    log_in(gateway, provider)
    assert cli("registry", "remove", "siem").code == 0
    assert not any(provider.control("check", token=token) for token in provider.control("seen")["tokens"][-2:])
    cli("registry", "add", "siem", "--url", siem, "--oauth")
    eventually(lambda: state_of(cli) == "needs_login")


def test_without_a_gateway_the_error_says_how_to_log_in(siem, tmp_path):
    config = write_mcp_config(tmp_path / "mcp.json", siem={"url": siem})
    with open_tools(config, None) as tools, pytest.raises(FractaError, match="fracta registry login") as raised:
        tools.call("siem.search", {}, PATIENCE)
    assert (raised.value.code, raised.value.category) == ("login_required", "permanent")
