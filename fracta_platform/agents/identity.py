"""A caller's identity in the swarm, and which agents it may act on. Both depend only on its token."""

from dataclasses import dataclass

import sqlalchemy as sa

from fracta_platform.auth.roles import Caller
from fracta_platform.config.roles import Kind, Role
from fracta_platform.errors import BadRequestError, ConflictError, ForbiddenError, NotFoundError, UnauthorizedError
from fracta_platform.store import agents
from fracta_platform.store.agents import Agent
from fracta_platform.store.tokens import tokens
from fracta_strategies.host import clip, nearest

CHESSMASTER = "chessmaster"
PERSON_PREFIX = "person:"


@dataclass(frozen=True)
class Member:
    address: str
    """The name under which its mail is sent, and to which others reply."""
    box: str
    lineage: list[str]
    """The keys of its ancestors, then its own."""
    agent: Agent | None = None


def member_of(db: sa.Connection, caller: Caller) -> Member:
    if caller.agent:
        if (agent := agents.find(db, caller.agent)) is None:
            raise UnauthorizedError(f"The agent {caller.agent} no longer exists.")
        return Member(agent.name, agent.key, [*agent.ancestors, agent.key], agent)
    if caller.kind == Kind.LOCAL or caller.role == Role.OPERATOR:
        return Member(CHESSMASTER, CHESSMASTER, [caller.owner])
    taken = caller.name.lower() == CHESSMASTER or agents.find(db, caller.name)
    return Member(PERSON_PREFIX + caller.name if taken else caller.name, caller.owner, [caller.owner])


def mailbox_of_person(db: sa.Connection, name: str) -> str | None:
    token = db.execute(tokens.select().where(tokens.c.kind == Kind.PERSON, tokens.c.name == name)).first()
    if token is None:
        return None
    return CHESSMASTER if token.role == Role.OPERATOR else str(token.owner)


def require_agent(db: sa.Connection, name: str) -> Agent:
    check_text(name, "name")
    if agent := agents.find(db, name):
        return agent
    known = db.scalars(sa.select(agents.agents.c.name))
    raise NotFoundError(f"There is no agent named {clip(name, 80)!r}.{nearest(name[:80], known)}", code="unknown_agent")


def require_descendant(db: sa.Connection, caller: Caller, name: str, verb: str) -> Agent:
    """The named agent, if the caller is an operator or one of its ancestors."""
    agent = require_agent(db, name)
    if caller.role != Role.OPERATOR and member_of(db, caller).lineage[-1] not in agent.ancestors:
        message = f"You may {verb} only your own descendants, and {name} is not one of them."
        raise ForbiddenError(message, code="not_a_descendant")
    return agent


def require_self_or_descendant(db: sa.Connection, caller: Caller, name: str, verb: str) -> Agent:
    return require_agent(db, name) if caller.agent == name else require_descendant(db, caller, name, verb)


def require_workspace(agent: Agent) -> Agent:
    if not agent.has_workspace:
        state = "is still being made" if agent.status == agents.AgentState.QUEUED else "has been removed"
        raise ConflictError(f"The workspace of {agent.name} {state}.", code="no_workspace")
    return agent


def check_text(text: str, what: str, max_bytes: int = 1000) -> None:
    """Reject text that SQLite, PostgreSQL or a pipe could not carry unchanged."""
    try:
        size = len(text.encode())
    except UnicodeEncodeError:
        raise BadRequestError(f"The {what} is not valid Unicode.") from None
    if "\0" in text:
        raise BadRequestError(f"The {what} holds a NUL character.")
    if size > max_bytes:
        raise BadRequestError(f"The {what} has {size:,} bytes, and may have {max_bytes:,}.", code="too_large")
