"""Spawning an agent. Its record is stored before its workspace is made, so no workspace is ever untracked."""

import re
import secrets

import sqlalchemy as sa
from pydantic import Field

from fracta_platform.agents import models
from fracta_platform.agents.identity import CHESSMASTER, check_text, mailbox_of_person, member_of
from fracta_platform.agents.mail import empty_box
from fracta_platform.agents.prompt import prompt_for
from fracta_platform.agents.runtimes import resolve_runtime
from fracta_platform.agents.swarm import Swarm
from fracta_platform.agents.turns import invocation_of
from fracta_platform.agents.views import summary
from fracta_platform.agents.workspaces.base import Workspace
from fracta_platform.auth.roles import Caller
from fracta_platform.config.roles import Role
from fracta_platform.errors import BadRequestError, ConflictError, ForbiddenError
from fracta_platform.server.arguments import Arguments
from fracta_platform.store import agents
from fracta_platform.store.agents import Agent, AgentState
from fracta_strategies.host import clip

MAX_DEPTH = 3
MAX_QUEUED = 1000
MAX_PROMPT_BYTES = 256 * 1024

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
_MODEL = re.compile(r"\w[!-~]{0,299}", re.ASCII)


class SpawnArguments(Arguments):
    task: str
    contract: str = ""
    runtime: str | None = None
    model: str | None = None
    tier: str | None = None
    base: str | None = None
    mode: str | None = Field(None, description="Ignored")


def spawn(swarm: Swarm, caller: Caller, request: SpawnArguments) -> models.AgentSummary:
    agent, workspace, base = _prepare(swarm, caller, request)
    with swarm.lock(agent.name):
        with swarm.store.read() as db:
            _check_name_and_queue(db, agent.name)
        workspace.check(base)
        with swarm.store.write(agents.LOCK) as db:
            if previous := _check_name_and_queue(db, agent.name):
                empty_box(db, previous.key)
                agents.delete(db, previous)
            agents.insert(db, agent)
        try:
            workspace.create(base)
        except Exception:
            with swarm.store.write(agents.LOCK) as db:
                agents.delete(db, agent)
            raise
        with swarm.store.write(agents.LOCK) as db:
            agent.has_workspace = True
            agents.set_status(db, agent, AgentState.QUEUED, swarm.store.now())
            admit(swarm, db)
            agent = agents.find(db, agent.name) or agent
    swarm.changed.set()
    return summary(agent, {})


def preview(swarm: Swarm, caller: Caller, request: SpawnArguments) -> models.SpawnPreview:
    """What `spawn` would do, after the same checks."""
    agent, workspace, base = _prepare(swarm, caller, request)
    with swarm.store.read() as db:
        _check_name_and_queue(db, agent.name)
    workspace.check(base)
    invocation = invocation_of(swarm, agent, resolve_runtime(swarm, agent.runtime), [])
    return {
        "dry_run": True,
        "name": agent.name,
        "runtime": agent.runtime,
        "model": agent.model,
        "role": agent.role,
        "branch": agent.branch,
        "workspace": agent.workspace,
        "command": invocation.command,
        "prompt": prompt_for(agent),
    }


def admit(swarm: Swarm, db: sa.Connection) -> None:
    """Give the free slots to the agents that have waited longest. The scheduler then starts them."""
    free = swarm.project.config.reaper.max_concurrent - agents.count(db, AgentState.RUNNING)
    if free <= 0:
        return
    queued = agents.select(db, agents.agents.c.status == AgentState.QUEUED, agents.agents.c.has_workspace)
    for agent in sorted(queued, key=lambda agent: agent.changed_at)[:free]:
        agent.turn, agent.told, agent.output_read, agent.stopping = agent.turn + 1, len(agent.waiting), 0, None
        agent.launched = agent.begun = agent.succeeded = False
        agents.set_status(db, agent, AgentState.RUNNING, swarm.store.now())


def _prepare(swarm: Swarm, caller: Caller, request: SpawnArguments) -> tuple[Agent, Workspace, str | None]:
    name, config = request.task, swarm.project.config
    if not _NAME.fullmatch(name):
        raise BadRequestError(
            f"The name {clip(name, 80)!r} is not 1 to 64 letters, digits, _ and -, starting with a letter or a digit."
        )
    check_text(request.contract, "contract", MAX_PROMPT_BYTES)
    check_text(request.base or "", "base")
    with swarm.store.read() as db:
        parent = member_of(db, caller)
        if name.lower() == CHESSMASTER or (caller.role != Role.OPERATOR and mailbox_of_person(db, name)):
            raise ConflictError(
                f"The name {name} belongs to a person's mailbox.", code="name_taken", hint="Choose another."
            )
    if len(parent.lineage) > MAX_DEPTH:
        message = f"Agents may be spawned to a depth of {MAX_DEPTH}, and {caller.name} is at that depth."
        raise ForbiddenError(message, code="spawn_too_deep")
    swarm.executor.check()
    runtime, workspace = resolve_runtime(swarm, request.runtime, request.tier), swarm.executor.new_workspace(name)
    if request.model is not None and not _MODEL.fullmatch(request.model):
        raise BadRequestError(f"{clip(request.model, 80)!r} is not the name of a model.")
    agent = Agent(
        id=secrets.token_hex(6),
        name=name,
        parent=parent.address,
        ancestors=parent.lineage,
        role=Role(config.agents.role).capped_at(caller.role),
        runtime=runtime.name,
        adapter=runtime.adapter,
        model=request.model or runtime.model,
        contract=request.contract,
        site=swarm.site,
        workspace=str(workspace.path),
        branch=workspace.branch,
        created_at=swarm.store.now(),
        changed_at=swarm.store.now(),
    )
    return agent, workspace, request.base or (config.project.default_base_branch if workspace.branch else None)


def _check_name_and_queue(db: sa.Connection, name: str) -> Agent | None:
    """Returns an earlier agent of this name, of which only the record is left."""
    previous = agents.find(db, name)
    if previous and (previous.has_workspace or previous.status in agents.ACTIVE):
        message = f"An agent named {name} already exists, and is {previous.status}."
        raise ConflictError(message, code="name_taken", hint="Choose another name, or kill it first.")
    if agents.count(db, AgentState.QUEUED) >= MAX_QUEUED:
        message = f"{MAX_QUEUED:,} agents are queued already."
        raise ConflictError(message, code="queue_full", hint="Wait for some, or kill them.")
    return previous
