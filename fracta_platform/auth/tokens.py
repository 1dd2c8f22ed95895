"""Minting, checking and revoking tokens.

Every check reads the store and nothing is cached, so a revocation applies at once in every process.
"""

import hashlib
import re
import secrets
import time
from contextlib import suppress

import sqlalchemy as sa
from typing_extensions import TypedDict

from fracta_platform.auth.roles import Caller
from fracta_platform.config.project import Project
from fracta_platform.config.roles import GRANTABLE_ROLES, Kind, Role
from fracta_platform.errors import BadRequestError, ConflictError, NotFoundError, UnauthorizedError, operator_hint
from fracta_platform.store.database import LOCK_SECONDS, Store
from fracta_platform.store.tokens import tokens
from fracta_platform.util.files import file_lock, read_if_exists, write_private
from fracta_platform.util.times import iso_time
from fracta_strategies.host import clip

NEW_TOKEN_HINT = operator_hint("An operator can `fracta token create` one.")

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}")
_LOCAL_NAMES = {role: f"local-{role}" for role in GRANTABLE_ROLES}
_BY_HASH = sa.select(*tokens.c["expires_at", "name", "role", "kind", "owner", "session_id", "capture"]).where(
    tokens.c.hash == sa.bindparam("hash")
)
_INSERT = tokens.insert()
_DELETE_FOR_SESSION = tokens.delete().where(tokens.c.session_id == sa.bindparam("session"))


class TokenInfo(TypedDict):
    name: str
    role: str
    kind: str
    capture: bool
    created_at: str


def authenticate(store: Store, token: str) -> Caller:
    row = store.first(_BY_HASH, hash=token_hash(token))
    if row is None or (row[0] is not None and row[0] <= store.now()):
        raise UnauthorizedError("this token is unknown, revoked or expired.", hint=NEW_TOKEN_HINT)
    _, name, role, kind, owner, session_id, capture = row
    return Caller(name, Role(role), Kind(kind), owner, session_id, token, _captures(kind, capture))


def create_token(store: Store, name: str, role: Role, *, capture: bool = False) -> str:
    """A token for a person or a client, valid until it is revoked."""
    if not _NAME.fullmatch(name):
        raise BadRequestError(f"the token name {clip(name, 80)!r} is not 1 to 64 letters, digits and _.@- characters.")
    if role not in GRANTABLE_ROLES:
        raise BadRequestError(f"the role must be one of {', '.join(GRANTABLE_ROLES)}.")
    if name in _LOCAL_NAMES.values():
        raise ConflictError(f"the name {name} is reserved for this machine's own token.", code="name_taken")
    with store.write("tokens") as db:
        if db.scalar(sa.select(sa.exists().where(tokens.c.owner == _owner(Kind.PERSON, name)))):
            raise ConflictError(
                f"there is a token named {name} already.", code="name_taken", hint="Revoke it, or choose another name."
            )
        return _mint(db, Kind.PERSON, name, role, capture=capture)


def list_tokens(store: Store) -> list[TokenInfo]:
    """Every token but those of runs and of the console's sessions, which expire, without its hash."""
    shown = sa.select(tokens.c.name, tokens.c.role, tokens.c.kind, tokens.c.capture, tokens.c.created_at)
    with store.read() as db:
        rows = db.execute(shown.where(tokens.c.expires_at.is_(None)).order_by(tokens.c.created_at, tokens.c.name))
        return [
            TokenInfo(name=name, role=role, kind=kind, capture=_captures(kind, asked), created_at=iso_time(at))
            for name, role, kind, asked, at in rows
        ]


def revoke_token(store: Store, name: str) -> None:
    """Revoke a person's or a local token, and the tokens of the runs that it started."""
    owners = [_owner(Kind.PERSON, name), _owner(Kind.LOCAL, name)]
    with store.write() as db:
        if not db.execute(tokens.delete().where(tokens.c.owner.in_(owners))).rowcount:
            raise NotFoundError(
                f"there is no token named {clip(name, 80)!r}.",
                code="unknown_token",
                hint=operator_hint("See `fracta token list`; an agent's token ends with `fracta kill`."),
            )


def mint_agent_token(db: sa.Connection, agent: str, requested: Role, parent: Role) -> str:
    """A token in the requested role, or in the parent's where that is lower."""
    return _mint(db, Kind.AGENT, agent, requested.capped_at(parent))


def revoke_agent_tokens(db: sa.Connection, agent: str) -> None:
    """Revoke an agent's tokens. A run that it started has its own, and may finish."""
    db.execute(tokens.delete().where(tokens.c.owner == _owner(Kind.AGENT, agent), tokens.c.kind == Kind.AGENT))


def mint_run_token(db: sa.Connection, caller: Caller, session_id: str, expires_at: float) -> str:
    """A token for one run. `expires_at` ends it even if the gateway that should revoke it has died."""
    return _mint(db, Kind.RUN, caller.name, Role.RUN, owner=caller.owner, session_id=session_id, expires_at=expires_at)


def revoke_run_tokens(db: sa.Connection, session_id: str) -> None:
    db.execute(_DELETE_FOR_SESSION, {"session": session_id})


def forget_expired_tokens(store: Store) -> None:
    with store.write() as db:
        db.execute(tokens.delete().where(tokens.c.expires_at <= store.now()))


def local_token(project: Project, store: Store, role: Role) -> str:
    """This machine's token for a role, from its 0600 file. One that is missing or revoked is replaced."""
    path = project.token_file(role)
    with file_lock(project.state_dir / "tokens.lock", LOCK_SECONDS):
        with suppress(UnauthorizedError):
            caller = authenticate(store, read_if_exists(path) or "")
            if (caller.kind, caller.role) == (Kind.LOCAL, role):
                return caller.token
        with store.write() as db:
            token = _mint(db, Kind.LOCAL, _LOCAL_NAMES[role], role)
        write_private(path, token + "\n")
        return token


def _mint(db: sa.Connection, kind: Kind, name: str, role: Role, **columns: object) -> str:
    token = new_token()
    row = {"name": name, "kind": kind.value, "role": role.value, "owner": _owner(kind, name), "created_at": time.time()}
    db.execute(_INSERT, {"hash": token_hash(token), **row, **columns})
    return token


def _captures(kind: str, asked: bool | None) -> bool:
    return bool(asked) or kind == Kind.AGENT


def _owner(kind: Kind, name: str) -> str:
    return f"{kind}:{name}"


def new_token() -> str:
    return f"fracta_{secrets.token_hex(24)}"


def token_hash(token: str) -> str:
    """A token is 192 random bits, so a fast hash with no salt is as hard to reverse as a slow one."""
    return hashlib.sha256(token.encode()).hexdigest()
