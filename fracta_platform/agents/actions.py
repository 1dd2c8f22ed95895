"""What an operator, or an ancestor, does to an agent: say, diff, merge and kill."""

import logging
import time
from dataclasses import asdict
from typing import Any

from fracta_platform.agents import mail
from fracta_platform.agents.identity import (
    check_text,
    descendant,
    member_of,
    named,
    own_or_descendant,
    with_workspace,
)
from fracta_platform.agents.spawner import MAX_PROMPT_BYTES
from fracta_platform.agents.swarm import Swarm
from fracta_platform.agents.turns import advance, request_stop
from fracta_platform.auth.roles import Caller, Role
from fracta_platform.errors import BadRequestError, ConflictError, UnavailableError
from fracta_platform.store import agents
from fracta_platform.store.agents import Agent, Status
from fracta_strategies.host import clip, listing

logger = logging.getLogger(__name__)

MAX_PATCH_CHARACTERS = 4 * 2**20
_STOP_SECONDS = 40  # an agent on another disk is stopped by its own control plane


def say(swarm: Swarm, caller: Caller, name: str, message: str) -> dict[str, Any]:
    """Resume an agent with a message. One that is running gets it when its turn ends."""
    check_text(message, "message", MAX_PROMPT_BYTES)
    if not message.strip():
        raise BadRequestError("The message is empty.")
    with swarm.store.read() as db:
        descendant(db, caller, name, "say to")
    with swarm.holding(name), swarm.store.write(agents.LOCK) as db:
        agent = with_workspace(descendant(db, caller, name, "say to"))
        if agent.status == Status.RUNNING and agent.stopping:
            raise ConflictError(f"{name} is being stopped. Say it again in a moment.")
        agent.waiting.append(message)
        check_text("".join(agent.waiting), f"text that waits for {name}", MAX_PROMPT_BYTES)
        if agent.status in agents.ACTIVE:
            agents.update(db, agent)
        else:
            agents.set_status(db, agent, Status.QUEUED, swarm.store.now())
    swarm.changed.set()
    return {"name": name, "status": agent.status}


def diff(swarm: Swarm, caller: Caller, name: str) -> dict[str, Any]:
    with swarm.store.read() as db:
        agent = with_workspace(own_or_descendant(db, caller, name, "see the changes of"))
    changes = swarm.workspace(agent).diff()
    patch = clip(_readable(changes.patch), MAX_PATCH_CHARACTERS)
    return {"name": name, "branch": agent.branch, "files": list(map(_readable, changes.files)), "patch": patch}


def merge(swarm: Swarm, caller: Caller, name: str) -> dict[str, Any]:
    caller.require(Role.AUTHOR, "merging")
    with swarm.store.read() as db:
        descendant(db, caller, name, "merge")
    with swarm.holding(name):
        with swarm.store.read() as db:
            agent = with_workspace(descendant(db, caller, name, "merge"))
        merged = swarm.workspace(agent).merge()
    files, uncommitted = list(map(_readable, merged.files)), list(map(_readable, merged.uncommitted))
    if merged.commit:
        news = f"{agent.branch} was merged into {merged.into}. It changed: {listing(files)}."
        try:
            mail.tell_others(swarm.store, caller, news, but=agent)
        except UnavailableError as error:
            logger.warning("%s was merged, but the other agents were not told: %s", agent.branch, error)
    return {"name": name, "branch": agent.branch, **asdict(merged), "files": files, "uncommitted": uncommitted}


def kill(swarm: Swarm, caller: Caller, name: str, keep_files: bool) -> dict[str, Any]:
    with swarm.store.read() as db:
        descendant(db, caller, name, "kill")
    with swarm.holding(name):
        with swarm.store.write(agents.LOCK) as db:
            agent = descendant(db, caller, name, "kill")
            request_stop(swarm, db, agent, f"Killed by {member_of(db, caller).address}.")
        agent = _once_stopped(swarm, name)
        saved = [] if keep_files else remove_workspace(swarm, agent)
    kept = agent.workspace if keep_files and agent.has_workspace else None
    return {"name": name, "status": agent.status, "workspace": kept, "saved": saved}


def remove_workspace(swarm: Swarm, agent: Agent) -> list[str]:
    """Returns where its work was saved. The caller holds the agent, which is not running."""
    if not agent.has_workspace:
        return []
    saved = swarm.workspace(agent).remove()
    with swarm.store.write(agents.LOCK) as db:
        agent = named(db, agent.name)
        agent.has_workspace = False
        agents.update(db, agent)
        note = "workspace removed" + (f"; its work is saved in {' and '.join(saved)}" if saved else "")
        agents.add_events(db, agent, [agents.Event("workspace", note)], swarm.store.now())
        if agent.status == Status.QUEUED:
            request_stop(swarm, db, agent, "Its workspace was removed.")
    return saved


def _once_stopped(swarm: Swarm, name: str) -> Agent:
    deadline = time.monotonic() + _STOP_SECONDS
    while time.monotonic() < deadline:
        with swarm.store.read() as db:
            agent = named(db, name)
        if agent.status != Status.RUNNING:
            return agent
        if swarm.sees(agent):
            advance(swarm, agent)
        else:
            time.sleep(swarm.backend.poll_seconds)
    raise UnavailableError(f"{name} is still stopping, and nothing was removed. Try again.")


def _readable(text: str) -> str:
    """Git's output may hold bytes that are not UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
