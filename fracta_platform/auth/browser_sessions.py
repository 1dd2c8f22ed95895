"""Signing a browser in: a token buys a link, and the link is exchanged once for a session.

Both are rows among the tokens, with the name, role and owner of the token that asked. So whatever revokes that token
ends them too, and a session can act for its caller at a gateway.

A browser sends its cookie to every port of a host, so the cookie must be of no use outside the console. The session's
token is derived from it and a salt that never leaves the store, where it is the `session_id` of the cookie's own row.
"""

import hashlib
import hmac
import secrets
from contextlib import suppress

import sqlalchemy as sa

from fracta_platform.auth.roles import Caller
from fracta_platform.auth.tokens import authenticate, token_hash
from fracta_platform.errors import ForbiddenError, UnauthorizedError
from fracta_platform.store.database import Store
from fracta_platform.store.tokens import tokens

LINK_SECONDS = 120
SESSION_SECONDS = 12 * 3600


def create_link(store: Store, caller: Caller) -> str:
    """The secret part of a link. A session cannot have one, since it could then outlive its 12 hours."""
    code = secrets.token_urlsafe(24)
    own = sa.select(tokens).where(tokens.c.hash == token_hash(caller.token), tokens.c.expires_at.is_(None))
    with store.write() as db:
        if (row := db.execute(own.with_for_update()).mappings().first()) is None:
            raise ForbiddenError("this token cannot sign a browser in.")
        now = store.now()
        db.execute(
            tokens.insert(), {**row, "hash": _link_key(code), "created_at": now, "expires_at": now + LINK_SECONDS}
        )
    return code


def redeem_link(store: Store, code: str) -> str:
    """The session's cookie. Of several requests with one link, only the first gets it."""
    cookie, salt, now = secrets.token_urlsafe(24), secrets.token_hex(24), store.now()
    unused = tokens.update().where(tokens.c.hash == _link_key(code), tokens.c.expires_at > now)
    hashed = token_hash(_session_token(cookie, salt))
    with store.write() as db:
        if not db.execute(unused.values(hash=hashed, expires_at=now + SESSION_SECONDS)).rowcount:
            raise UnauthorizedError("This link has been used, or has expired.", code="link_expired")
        row = db.execute(sa.select(tokens).where(tokens.c.hash == hashed)).mappings().one()
        db.execute(tokens.insert(), {**row, "hash": _cookie_key(cookie), "session_id": salt})
    return cookie


def session_caller(store: Store, cookie: str) -> Caller:
    with store.read() as db:
        salt = db.scalar(sa.select(tokens.c.session_id).where(tokens.c.hash == _cookie_key(cookie)))
    if salt is not None:
        with suppress(UnauthorizedError):
            return authenticate(store, _session_token(cookie, salt))
    raise UnauthorizedError("Your session has ended.")


def end_session(store: Store, caller: Caller) -> None:
    with store.write() as db:
        db.execute(tokens.delete().where(tokens.c.hash == token_hash(caller.token), tokens.c.expires_at.is_not(None)))


def csrf_token(caller: Caller) -> str:
    return hmac.new(caller.token.encode(), b"csrf", hashlib.sha256).hexdigest()


def _link_key(code: str) -> str:
    """No token hashes to this, so a link never works as a bearer token."""
    return f"link:{token_hash(code)}"


def _cookie_key(cookie: str) -> str:
    return f"cookie:{token_hash(cookie)}"


def _session_token(cookie: str, salt: str) -> str:
    return f"fracta_{hmac.new(salt.encode(), cookie.encode(), hashlib.sha256).hexdigest()[:48]}"
