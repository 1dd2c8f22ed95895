"""Read-only views of agents. A raw log holds tool replies, so only the agent, its ancestors and operators see it."""

from collections.abc import Mapping

from fracta_platform.agents import models
from fracta_platform.agents.identity import require_agent, require_self_or_descendant
from fracta_platform.agents.mail import unread_by_box
from fracta_platform.auth.roles import Caller
from fracta_platform.errors import BadRequestError
from fracta_platform.store import agents
from fracta_platform.store.agents import Agent, AgentState
from fracta_platform.store.database import Store
from fracta_platform.util.times import iso_time

PEEK_EVENTS = 40
PEEK_BYTES = 8000
MAX_EVENTS = 500


def list_agents(store: Store) -> list[models.AgentSummary]:
    with store.read() as db:
        unread = unread_by_box(db)
        return [summary(agent, unread) for agent in agents.select(db)]


def describe(store: Store, name: str) -> models.AgentDetails:
    with store.read() as db:
        agent = require_agent(db, name)
        return {**summary(agent, unread_by_box(db)), "contract": agent.contract, "resume_token": agent.resume_token}


def summary(agent: Agent, unread: Mapping[str, int]) -> models.AgentSummary:
    return {
        **_activity(agent),
        "branch": agent.branch,
        "workspace": agent.workspace if agent.has_workspace else None,
        "unread_messages": unread.get(agent.key, 0),
        "parent": agent.parent,
        "role": agent.role,
        "runtime": agent.runtime,
        "model": agent.model,
        "turns": agent.turn,
        "input_tokens": agent.input_tokens,
        "output_tokens": agent.output_tokens,
        "cost_usd": agent.cost_usd,
        "created_at": iso_time(agent.created_at),
        "changed_at": iso_time(agent.changed_at),
    }


def peek(store: Store, name: str) -> models.AgentOutput:
    with store.read() as db:
        agent = require_agent(db, name)
        recent = agents.last_events(db, agent, PEEK_EVENTS)
    lines = [row.text if row.kind == "text" else f"[{row.kind}] {row.text}" for row in recent if row.kind != "status"]
    return {**_activity(agent), "output": tail("\n".join(lines), PEEK_BYTES)}


def _activity(agent: Agent) -> models.AgentActivity:
    return {"name": agent.name, "status": agent.status, "reason": agent.reason, "current_intent": agent.intent}


def log(store: Store, caller: Caller, name: str, lines: int | None) -> str:
    if lines is not None and lines < 1:
        raise BadRequestError(f"lines must be 1 or more, not {lines}.")
    with store.read() as db:
        text = agents.read_log(db, require_self_or_descendant(db, caller, name, "read the raw log of"))
    if lines is None or lines >= len(text):
        return text
    return "\n".join(text.removesuffix("\n").rsplit("\n", lines)[-lines:]) + "\n"


def events(store: Store, name: str, after: int) -> tuple[list[models.AgentEvent], AgentState]:
    """The next events, and the status read just before them. A final status with no events means the end."""
    with store.read() as db:
        agent = require_agent(db, name)
        rows = agents.events_after(db, agent, after, MAX_EVENTS)
    return [{"id": row.id, "time": iso_time(row.at), "kind": row.kind, "text": row.text} for row in rows], AgentState(
        agent.status
    )


def tail(text: str, max_bytes: int) -> str:
    """The end of a text, after a line that says how much is left out."""
    encoded = text.encode()
    if len(encoded) <= max_bytes:
        return text
    return f"[{len(encoded) - max_bytes:,} earlier bytes are left out]\n{encoded[-max_bytes:].decode(errors='ignore')}"
