import httpx2
import pytest
import sqlalchemy as sa

from fracta_platform.auth import tokens as access
from fracta_platform.config.roles import Role
from fracta_platform.errors import UnauthorizedError
from fracta_platform.store.tokens import tokens


def test_a_token_is_printed_alone_and_only_its_hash_is_kept(control_plane, cli, store, project):
    token = cli("token", "create", "dana", "--role", "author").out.removesuffix("\n")

    caller = access.authenticate(store, token)
    assert (caller.name, caller.role) == ("dana", Role.AUTHOR)
    assert token not in repr(caller)
    assert not any(token.encode() in path.read_bytes() for path in project.state_dir.rglob("*") if path.is_file())
    listed = cli("token", "list", "--json").json()
    assert [(each["name"], each["role"]) for each in listed] == [("local-operator", "operator"), ("dana", "author")]


def test_a_revoked_token_is_refused_at_once(control_plane, cli):
    headers = {"Authorization": f"Bearer {cli('token', 'create', 'a.b@c', '--role', 'operator').out.strip()}"}
    assert httpx2.get(f"{control_plane}/api/v1/tokens", headers=headers).status_code == 200

    assert cli("token", "revoke", "a.b@c").code == 0

    assert httpx2.get(f"{control_plane}/api/v1/tokens", headers=headers).status_code == 401


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        (["create", "../x"], "is not 1 to 64 letters"),
        (["create", "local-author"], "is reserved for this machine"),
        (["create", "dana"], "named dana already"),
        (["revoke", "nobody"], "no token named 'nobody'"),
        (["revoke", ".."], "no token named '..'"),
    ],
)
def test_a_wrong_name_is_refused_with_the_reason(control_plane, cli, store, command, complaint):
    access.create_token(store, "dana", Role.AGENT)

    refused = cli("token", *command)

    assert (refused.code, refused.out) == (1, "")
    assert complaint in refused.err


def test_the_operators_file_is_private_and_revoking_it_replaces_it(control_plane, cli, project, store):
    path = project.token_file(Role.OPERATOR)
    old = path.read_text().strip()

    cli("token", "revoke", "local-operator")

    assert path.stat().st_mode & 0o777 == 0o600
    assert cli("token", "list").code == 0
    with pytest.raises(UnauthorizedError):
        access.authenticate(store, old)


def test_an_agent_never_gets_to_use_the_operators_file(control_plane, cli, store, monkeypatch):
    monkeypatch.setenv("FRACTA_AGENT", "scout")
    assert "may not use the operator's token" in cli("token", "list").err

    monkeypatch.setenv("FRACTA_GATEWAY_TOKEN", access.create_token(store, "scout", Role.AGENT))
    assert "needs the operator role" in cli("token", "list").err


def test_the_operators_file_is_never_sent_to_a_url_from_the_environment(control_plane, cli, store, monkeypatch):
    monkeypatch.setenv("FRACTA_URL", control_plane)
    assert "FRACTA_TOKEN is not" in cli("token", "list").err

    monkeypatch.setenv("FRACTA_TOKEN", access.create_token(store, "dana", Role.OPERATOR))
    assert "dana" in cli("token", "list").out


def test_a_command_says_how_to_start_a_platform_that_is_down(cli):
    assert "Start it with `fracta up`" in cli("token", "list").err


def test_an_agent_never_outranks_its_parent_and_its_token_dies_with_it(store):
    with store.write() as db:
        token = access.mint_agent_token(db, "scout", requested=Role.OPERATOR, parent=Role.AUTHOR)
    assert access.authenticate(store, token).role is Role.AUTHOR

    with store.write() as db:
        access.revoke_agent_tokens(db, "scout")

    with pytest.raises(UnauthorizedError):
        access.authenticate(store, token)


@pytest.mark.parametrize("end", ["expiry", "the run ends", "its caller is revoked"])
def test_a_runs_token_does_not_outlast_the_run(clock, store, end):
    dana = access.authenticate(store, access.create_token(store, "dana", Role.OPERATOR))
    with store.write() as db:
        token = access.mint_run_token(db, dana, "s1", expires_at=clock() + 60)
    clock.advance(59)
    run = access.authenticate(store, token)
    assert (run.role, run.owner, run.session_id) == (Role.RUN, dana.owner, "s1")

    if end == "expiry":
        clock.advance(1)
    elif end == "the run ends":
        with store.write() as db:
            access.revoke_run_tokens(db, "s1")
    else:
        access.revoke_token(store, "dana")

    with pytest.raises(UnauthorizedError):
        access.authenticate(store, token)
    access.forget_expired_tokens(store)
    with store.read() as db:
        assert db.scalar(sa.select(sa.func.count()).where(tokens.c.session_id == "s1")) == 0
