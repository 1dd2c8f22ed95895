"""What an operator or an ancestor can do to an agent: say, diff, merge and kill.

The other operations are in spawner.py (spawn), views.py (list, peek, logs) and mail.py (send, inbox, intent).
"""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from fracta_platform.agents import identity, mail, models
from fracta_platform.agents.identity import check_text, member_of, require_agent, require_descendant, require_workspace
from fracta_platform.agents.spawner import MAX_PROMPT_BYTES
from fracta_platform.agents.swarm import Swarm
from fracta_platform.agents.turns import advance, request_stop
from fracta_platform.auth.roles import Caller
from fracta_platform.config.roles import Role
from fracta_platform.errors import BadRequestError, ConflictError, UnavailableError
from fracta_platform.governance.authorship import ModelMerge
from fracta_platform.store import agents
from fracta_platform.store.agents import Agent, AgentState
from fracta_strategies.host import clip, listing

logger = logging.getLogger(__name__)

MAX_PATCH_CHARACTERS = 4 * 2**20
_STOP_SECONDS = 40  # an agent on another disk is stopped by its own control plane


def say(swarm: Swarm, caller: Caller, name: str, message: str) -> models.AgentStatus:
    """Resume an agent with a message. A running agent gets it when its turn ends."""
    check_text(message, "message", MAX_PROMPT_BYTES)
    if not message.strip():
        raise BadRequestError("The message is empty.")
    with _locked(swarm, caller, name, "say to"), swarm.store.write(agents.LOCK) as db:
        agent = require_workspace(require_descendant(db, caller, name, "say to"))
        if agent.status == AgentState.RUNNING and agent.stopping:
            raise ConflictError(f"{name} is being stopped.", code="agent_stopping", hint="Say it again in a moment.")
        agent.waiting.append(message)
        check_text("".join(agent.waiting), f"text that waits for {name}", MAX_PROMPT_BYTES)
        if agent.status in agents.ACTIVE:
            agents.update(db, agent)
        else:
            agents.set_status(db, agent, AgentState.QUEUED, swarm.store.now())
    swarm.changed.set()
    return {"name": name, "status": agent.status}


def diff(swarm: Swarm, caller: Caller, name: str) -> models.DiffResult:
    with swarm.store.read() as db:
        agent = require_workspace(identity.require_self_or_descendant(db, caller, name, "see the changes of"))
    changes = swarm.workspace(agent).diff()
    patch = clip(_readable(changes.patch), MAX_PATCH_CHARACTERS)
    return {"name": name, "branch": agent.branch, "files": list(map(_readable, changes.files)), "patch": patch}


def merge(swarm: Swarm, caller: Caller, name: str) -> models.MergeResult:
    caller.require(Role.AUTHOR, "merging")
    with _locked(swarm, caller, name, "merge"):
        with swarm.store.read() as db:
            agent = require_workspace(require_descendant(db, caller, name, "merge"))
        if caller.role is Role.OPERATOR:
            merged = swarm.workspace(agent).merge()
        else:
            marks = ModelMerge(swarm.project, swarm.store)
            with marks.recording():
                merged = swarm.workspace(agent).merge(marks.mark)
    files, uncommitted = list(map(_readable, merged.files)), list(map(_readable, merged.uncommitted))
    if merged.commit:
        notice = f"{agent.branch} was merged into {merged.into}. It changed: {listing(files)}."
        try:
            mail.broadcast(swarm.store, caller, notice, exclude=agent)
        except UnavailableError as error:
            logger.warning("%s was merged, but the other agents were not notified: %s", agent.branch, error)
    changes: models.BranchChanges = {"name": name, "branch": agent.branch, "files": files}
    return {**changes, "into": merged.into, "commit": merged.commit, "uncommitted": uncommitted}


def kill(swarm: Swarm, caller: Caller, name: str, keep_files: bool) -> models.KillResult:
    with _locked(swarm, caller, name, "kill"):
        with swarm.store.write(agents.LOCK) as db:
            agent = require_descendant(db, caller, name, "kill")
            request_stop(swarm, db, agent, f"Killed by {member_of(db, caller).address}.")
        agent = _wait_until_stopped(swarm, name)
        saved = [] if keep_files else remove_workspace(swarm, agent)
    kept = agent.workspace if keep_files and agent.has_workspace else None
    return {"name": name, "status": agent.status, "workspace": kept, "saved": saved}


def remove_workspace(swarm: Swarm, agent: Agent) -> list[str]:
    """Returns where its work was saved. The agent must be locked, and not running."""
    if not agent.has_workspace:
        return []
    saved = swarm.workspace(agent).remove()
    with swarm.store.write(agents.LOCK) as db:
        agent = require_agent(db, agent.name)
        agent.has_workspace = False
        agents.update(db, agent)
        note = "workspace removed" + (f"; its work is saved in {' and '.join(saved)}" if saved else "")
        agents.add_events(db, agent, [agents.Event("workspace", note)], swarm.store.now())
        if agent.status == AgentState.QUEUED:
            request_stop(swarm, db, agent, "Its workspace was removed.")
    return saved


@contextmanager
def _locked(swarm: Swarm, caller: Caller, name: str, verb: str) -> Iterator[None]:
    """Check the name and the caller's rights first, because the name becomes a lock file's. Check them again inside."""
    with swarm.store.read() as db:
        require_descendant(db, caller, name, verb)
    with swarm.lock(name):
        yield


def _wait_until_stopped(swarm: Swarm, name: str) -> Agent:
    deadline = time.monotonic() + _STOP_SECONDS
    while time.monotonic() < deadline:
        with swarm.store.read() as db:
            agent = require_agent(db, name)
        if agent.status != AgentState.RUNNING:
            return agent
        if swarm.manages(agent):
            advance(swarm, agent)
        else:
            time.sleep(swarm.executor.poll_seconds)
    raise UnavailableError(
        f"{name} is still stopping, and nothing was removed.", code="agent_stopping", hint="Try again."
    )


def _readable(text: str) -> str:
    """Git's output may hold bytes that are not UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
