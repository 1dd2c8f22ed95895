"""The reaper stops turns that have run too long, and removes workspaces that hold nothing unmerged."""

import logging

from fracta_platform.agents import mail
from fracta_platform.agents.executors.base import TurnPhase
from fracta_platform.agents.service import remove_workspace
from fracta_platform.agents.swarm import Swarm
from fracta_platform.agents.turns import overdue_after, request_stop
from fracta_platform.auth import tokens
from fracta_platform.errors import PlatformError
from fracta_platform.store import agents
from fracta_platform.store.agents import Agent, AgentState

logger = logging.getLogger(__name__)

ABANDONED_SECONDS = 10  # a spawn that is this old, and that nobody has locked, died with its control plane
KEPT_SECONDS = 30 * 86400  # for mail that was read, and the records of agents whose workspaces are gone

_COLUMNS = agents.agents.c
_ENDED = _COLUMNS.status.not_in(agents.ACTIVE)


def reap(swarm: Swarm) -> None:
    now, max_age = swarm.store.now(), swarm.project.config.reaper.max_age
    too_old = _COLUMNS.changed_at < now - max_age
    with swarm.store.read() as db:
        overdue = agents.select(db, _COLUMNS.status == AgentState.RUNNING, too_old)
        idle = agents.select(db, _ENDED, _COLUMNS.has_workspace, too_old)
        abandoned = agents.select(db, ~_ENDED, ~_COLUMNS.has_workspace, _COLUMNS.created_at < now - ABANDONED_SECONDS)
    for agent in overdue:
        if swarm.manages(agent):
            _stop(swarm, agent, f"It ran for longer than reaper.max_age ({max_age:g} s).")
        elif agent.changed_at < now - overdue_after(swarm):
            _mark_orphaned(swarm, agent)
    for agent in filter(swarm.manages, idle + abandoned):
        try:
            with swarm.lock(agent.name, 0):
                _clean_up(swarm, agent)
        except (PlatformError, OSError) as error:
            logger.warning("the workspace of %s is kept for now: %s", agent.name, error)
    with swarm.store.write(agents.LOCK) as db:
        mail.delete_read_mail(db, now - KEPT_SECONDS)
        for agent in agents.select(db, _ENDED, ~_COLUMNS.has_workspace, _COLUMNS.changed_at < now - KEPT_SECONDS):
            mail.empty_box(db, agent.key)
            agents.delete(db, agent)


def _stop(swarm: Swarm, seen: Agent, reason: str) -> None:
    """A turn that ended by itself keeps its own outcome, even if no control plane ran or the disk was full."""
    state = swarm.executor.state(seen.turn_id)
    if state.phase != TurnPhase.RUNNING or state.finished:
        return
    with swarm.store.write(agents.LOCK) as db:
        agent = agents.find(db, seen.name)
        if agent and (agent.status, agent.turn_id) == (AgentState.RUNNING, seen.turn_id):
            request_stop(swarm, db, agent, reason)


def _mark_orphaned(swarm: Swarm, seen: Agent) -> None:
    """Free the slot of an agent whose control plane is gone. Its turn has ended itself by now."""
    with swarm.store.write(agents.LOCK) as db:
        if agents.find(db, seen.name) == seen:
            tokens.revoke_agent_tokens(db, seen.name)
            agents.set_status(db, seen, AgentState.STOPPED, swarm.store.now(), "Its control plane is gone.")


def _clean_up(swarm: Swarm, seen: Agent) -> None:
    with swarm.store.read() as db:
        if agents.find(db, seen.name) != seen:
            return
    if not seen.has_workspace:
        swarm.workspace(seen).remove()
        with swarm.store.write(agents.LOCK) as db:
            agents.delete(db, seen)
    elif not swarm.workspace(seen).holds_work():
        remove_workspace(swarm, seen)
