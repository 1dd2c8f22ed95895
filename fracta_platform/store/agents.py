"""Agents, and what they did: readable events, and the raw log.

Every change is made inside `store.write(LOCK)`, after reading the agent again there. So the cap holds across control
planes, no step of a turn happens twice, and events become visible in the order of their ids.
"""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from fracta_platform.store.database import metadata

LOCK = "agents"
KEPT_EVENTS = 5000
KEPT_LOG_BYTES = 8 * 2**20


class AgentState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    COMPLETED = "completed"
    FAILED = "failed"
    STOPPED = "stopped"


ACTIVE = (AgentState.QUEUED, AgentState.RUNNING)

agents = sa.Table(
    "agents",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    sa.Column("parent", sa.Text, nullable=False),
    sa.Column("ancestors", sa.JSON, nullable=False),
    sa.Column("role", sa.Text, nullable=False),
    sa.Column("runtime", sa.Text, nullable=False),
    sa.Column("adapter", sa.Text, nullable=False),
    sa.Column("model", sa.Text),
    sa.Column("contract", sa.Text, nullable=False),
    sa.Column("site", sa.Text, nullable=False),
    sa.Column("workspace", sa.Text, nullable=False),
    sa.Column("branch", sa.Text),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("changed_at", sa.Double, nullable=False),
    sa.Column("status", sa.Text, nullable=False, index=True),
    sa.Column("reason", sa.Text),
    sa.Column("intent", sa.Text),
    sa.Column("has_workspace", sa.Boolean, nullable=False),
    sa.Column("set_up", sa.Boolean, nullable=False),
    sa.Column("waiting", sa.JSON, nullable=False),
    sa.Column("resume_token", sa.Text),
    sa.Column("input_tokens", sa.BigInteger),
    sa.Column("output_tokens", sa.BigInteger),
    sa.Column("cost_usd", sa.Double),
    sa.Column("turn", sa.Integer, nullable=False),
    sa.Column("told", sa.Integer, nullable=False),
    sa.Column("launched", sa.Boolean, nullable=False),
    sa.Column("begun", sa.Boolean, nullable=False),
    sa.Column("succeeded", sa.Boolean, nullable=False),
    sa.Column("stopping", sa.Text),
    sa.Column("output_read", sa.BigInteger, nullable=False),
)

events = sa.Table(
    "agent_events",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("agent_id", sa.Text, sa.ForeignKey("agents.id", ondelete="CASCADE"), nullable=False, index=True),
    sa.Column("at", sa.Double, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("text", sa.Text, nullable=False),
)

logs = sa.Table(
    "agent_logs",
    metadata,
    sa.Column("agent_id", sa.Text, sa.ForeignKey("agents.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("ends_at", sa.BigInteger, primary_key=True),
    sa.Column("text", sa.Text, nullable=False),
)


@dataclass
class Agent:
    id: str
    """A name can be used again once its agent is gone. An id never is, so rights and mail are keyed by it."""
    name: str
    parent: str
    ancestors: list[str]
    """Who may manage it, from the person at the top down to its parent."""
    role: str
    runtime: str
    adapter: str
    model: str | None
    contract: str
    site: str
    """Names the disk that holds its workspace."""
    workspace: str
    branch: str | None
    created_at: float
    changed_at: float
    """When its status last changed."""
    status: str = AgentState.QUEUED
    reason: str | None = None
    intent: str | None = None
    has_workspace: bool = False
    set_up: bool = False
    waiting: list[str] = field(default_factory=list)
    """What was said to it. A message leaves this list only once a program has been given it."""
    resume_token: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None

    # The current turn, or the last one.
    turn: int = 0
    told: int = 0
    """How many of the waiting messages are in its prompt."""
    launched: bool = False
    begun: bool = False
    succeeded: bool = False
    stopping: str | None = None
    """Why it is to be stopped, once that is decided."""
    output_read: int = 0

    @property
    def turn_id(self) -> str:
        return f"{self.id}-{self.turn}"

    @property
    def key(self) -> str:
        return f"agent:{self.id}"


@dataclass(frozen=True)
class Event:
    kind: str
    """`status`, `intent`, `text`, `tool`, `error` or `workspace`."""
    text: str


def select(db: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Agent]:
    rows = db.execute(agents.select().where(*conditions).order_by(agents.c.created_at, agents.c.name))
    return [Agent(**row) for row in rows.mappings()]


def find(db: sa.Connection, name: str) -> Agent | None:
    return next(iter(select(db, agents.c.name == name)), None)


def count(db: sa.Connection, status: AgentState) -> int:
    return db.scalar(sa.select(sa.func.count()).where(agents.c.status == status)) or 0


def insert(db: sa.Connection, agent: Agent) -> None:
    db.execute(agents.insert(), asdict(agent))


def update(db: sa.Connection, agent: Agent) -> None:
    values = {name: value for name, value in asdict(agent).items() if name not in ("id", "name", "contract")}
    db.execute(agents.update().where(agents.c.id == agent.id), values)


def delete(db: sa.Connection, agent: Agent) -> None:
    db.execute(agents.delete().where(agents.c.id == agent.id))


def set_status(db: sa.Connection, agent: Agent, status: AgentState, now: float, reason: str | None = None) -> None:
    agent.status, agent.reason, agent.changed_at = status, reason, now
    update(db, agent)
    add_events(db, agent, [Event("status", f"{status}: {reason}" if reason else status)], now)


def add_events(db: sa.Connection, agent: Agent, new: Iterable[Event], now: float) -> None:
    rows = [{"agent_id": agent.id, "at": now, **asdict(event)} for event in new][-KEPT_EVENTS:]
    if rows:
        own = events.c.agent_id == agent.id
        db.execute(events.insert(), rows)
        too_old = sa.select(events.c.id).where(own).order_by(events.c.id.desc()).offset(KEPT_EVENTS).limit(1)
        db.execute(events.delete().where(own, events.c.id <= too_old.scalar_subquery()))


def events_after(db: sa.Connection, agent: Agent, after: int, limit: int) -> list[sa.Row[Any]]:
    query = events.select().where(events.c.agent_id == agent.id, events.c.id > after)
    return list(db.execute(query.order_by(events.c.id).limit(limit)))


def last_events(db: sa.Connection, agent: Agent, limit: int) -> list[sa.Row[Any]]:
    query = events.select().where(events.c.agent_id == agent.id).order_by(events.c.id.desc()).limit(limit)
    return list(db.execute(query))[::-1]


def append_log(db: sa.Connection, agent: Agent, text: str) -> None:
    own = logs.c.agent_id == agent.id
    end = (db.scalar(sa.select(sa.func.max(logs.c.ends_at)).where(own)) or 0) + len(text.encode())
    db.execute(logs.insert(), {"agent_id": agent.id, "ends_at": end, "text": text})
    db.execute(logs.delete().where(own, logs.c.ends_at <= end - KEPT_LOG_BYTES))


def read_log(db: sa.Connection, agent: Agent) -> str:
    return "".join(db.scalars(sa.select(logs.c.text).where(logs.c.agent_id == agent.id).order_by(logs.c.ends_at)))
