"""The life cycle of a running agent's turn: start it, copy its output into the store, and close it.

Each step is decided from the store and the executor alone, so after a crash any control plane takes the next one.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import sqlalchemy as sa

from fracta_platform.agents.adapters import ADAPTERS
from fracta_platform.agents.adapters.base import Invocation, TurnContext
from fracta_platform.agents.executors.base import TurnPhase, TurnState
from fracta_platform.agents.executors.turn import BEGUN, FAILED, TOKEN_VARIABLE, URL_VARIABLE, Turn
from fracta_platform.agents.prompt import is_briefed, prompt_for
from fracta_platform.agents.runtimes import ResolvedRuntime, resolve_runtime
from fracta_platform.agents.swarm import Swarm
from fracta_platform.agents.views import tail
from fracta_platform.auth import tokens
from fracta_platform.config.roles import Role
from fracta_platform.errors import UnavailableError
from fracta_platform.store import agents
from fracta_platform.store.agents import Agent, AgentState, Event
from fracta_platform.util.disks import explain_full_disk
from fracta_strategies.errors import FractaError
from fracta_strategies.host import clip

MAX_LINE_BYTES = 8 * 2**20
MAX_OUTPUT_BYTES = 512 * 2**20
MAX_EVENT_BYTES = 8000
MAX_REASON_CHARACTERS = 1000

_STOPPING_SECONDS = 60
_TOO_MUCH_OUTPUT = f"It printed more than {MAX_OUTPUT_BYTES // 2**20} MiB in one turn."
_TOKEN = re.compile(r"fracta_[0-9a-f]{48}")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_BEGUN_LINE = re.compile(f"^{re.escape(BEGUN)}\n", re.MULTILINE)


class _StaleTurnError(Exception):
    """Another control plane has already taken this step."""


def advance(swarm: Swarm, agent: Agent) -> None:
    """Take the next step that is due. The caller must lock the agent, and then read it."""
    with suppress(_StaleTurnError):
        state = swarm.executor.state(agent.turn_id)
        if not (agent.launched or agent.stopping):  # even if it seems to run: a start may have been cut short
            try:
                with explain_full_disk(swarm.executor.state_dir):
                    _launch(swarm, agent)
                return
            except UnavailableError:
                raise
            except (FractaError, OSError) as error:
                state = TurnState(TurnPhase.ENDED, error=str(error))
        agent = _copy_output(swarm, agent, to_the_end=False)
        if state.phase == TurnPhase.RUNNING and agent.output_read > MAX_OUTPUT_BYTES:
            state = TurnState(TurnPhase.ENDED, error=_TOO_MUCH_OUTPUT)
        if state.phase != TurnPhase.RUNNING or agent.stopping:
            swarm.executor.stop(agent.turn_id)
            _finalize(swarm, _copy_output(swarm, agent, to_the_end=True), state)


def request_stop(swarm: Swarm, db: sa.Connection, agent: Agent, reason: str) -> None:
    """Revoke its token now. A running agent keeps its slot until its processes are gone."""
    tokens.revoke_agent_tokens(db, agent.name)
    if agent.status == AgentState.RUNNING:
        agent.stopping = agent.stopping or reason
        agents.update(db, agent)
    elif agent.status != AgentState.STOPPED:
        agents.set_status(db, agent, AgentState.STOPPED, swarm.store.now(), reason)


def overdue_after(swarm: Swarm) -> float:
    """Seconds within which a turn has been stopped, unless none of its control planes is running."""
    reaper = swarm.project.config.reaper
    return reaper.max_age + reaper.interval + _STOPPING_SECONDS


def invocation_of(swarm: Swarm, agent: Agent, runtime: ResolvedRuntime, writable: Sequence[Path]) -> Invocation:
    environment = {**swarm.executor.environment, **runtime.variables}
    allowed = swarm.project.config.project.allowed_tools
    context = TurnContext(agent, runtime.program, _gateway_url(swarm, agent), allowed, writable, environment)
    return ADAPTERS[agent.adapter].invoke(context)


def _launch(swarm: Swarm, agent: Agent) -> None:
    turn = _turn_of(swarm, agent)
    swarm.executor.start(turn)
    try:
        with _transaction(swarm, agent) as (db, current):
            current.launched = True
            agents.update(db, current)
    except _StaleTurnError:
        with swarm.store.read() as db:
            current = agents.find(db, agent.name) or agent
        if (current.status, current.turn_id) != (AgentState.RUNNING, turn.id):
            swarm.executor.stop(turn.id)
            swarm.executor.forget(turn.id)


def _turn_of(swarm: Swarm, agent: Agent) -> Turn:
    config, runtime = swarm.project.config, resolve_runtime(swarm, agent.runtime)
    workspace = swarm.workspace(agent)
    git, agent = workspace.access(), replace(agent, workspace=str(workspace.path))
    invocation = invocation_of(swarm, agent, runtime, git.writable)
    with _transaction(swarm, agent) as (db, current):
        if current.launched or current.stopping:
            raise _StaleTurnError
        token = tokens.mint_agent_token(db, agent.name, Role(agent.role), Role(agent.role))
    identity = {
        "FRACTA_AGENT": agent.name,
        "FRACTA_URL": swarm.project.control_plane_url,
        URL_VARIABLE: _gateway_url(swarm, agent),
        TOKEN_VARIABLE: token,
    }
    return Turn(
        id=agent.turn_id,
        agent=agent.name,
        workspace=agent.workspace,
        command=invocation.command,
        prompt=prompt_for(agent),
        variables=git.variables | runtime.variables | invocation.variables | identity,
        seconds=overdue_after(swarm),
        setup=None if agent.set_up else config.project.setup,
        needs_gateway=ADAPTERS[agent.adapter].is_agent_cli,
        settings=invocation.settings,
    )


def _gateway_url(swarm: Swarm, agent: Agent) -> str:
    return f"{swarm.project.gateway_url}/agents/{agent.name}/mcp"


def _copy_output(swarm: Swarm, agent: Agent, *, to_the_end: bool) -> Agent:
    """Copy complete lines and the new offset in one transaction, so that each line is stored exactly once."""
    while chunk := swarm.executor.output(agent.turn_id, agent.output_read, MAX_LINE_BYTES):
        complete_lines = chunk[: chunk.rfind(b"\n") + 1]
        if not (chunk := complete_lines or (chunk if to_the_end or len(chunk) == MAX_LINE_BYTES else b"")):
            break
        with _transaction(swarm, agent) as (db, agent):
            agent.output_read += len(chunk)
            _record(db, agent, _storable(chunk.decode(errors="replace")), swarm.store.now())
        if not to_the_end or agent.output_read > MAX_OUTPUT_BYTES:
            break
    return agent


def _record(db: sa.Connection, agent: Agent, text: str, now: float) -> None:
    before, after = ("", text) if agent.begun else _split_at_begin(agent, text)
    found = ADAPTERS["command"].read(agent, before) + ADAPTERS[agent.adapter].read(agent, after)
    agent.reason = agent.reason and clip(_storable(agent.reason), MAX_REASON_CHARACTERS)
    agents.update(db, agent)
    agents.add_events(db, agent, [Event(each.kind, tail(_storable(each.text), MAX_EVENT_BYTES)) for each in found], now)
    if logged := before + after:
        agents.append_log(db, agent, logged if logged.endswith("\n") else logged + "\n")


def _split_at_begin(agent: Agent, text: str) -> tuple[str, str]:
    """Split the output at the start of the agent's program, and apply the marker lines to `agent`."""
    before, *after = _BEGUN_LINE.split(text, maxsplit=1)
    if after:
        agent.begun = agent.set_up = True
        agent.reason = None
    elif FAILED in before:
        before, _, agent.reason = before.rstrip("\n").rpartition(FAILED)
    return before, "".join(after)


def _storable(text: str) -> str:
    """An agent's shell can print its token, and whoever read that could act as the agent."""
    return _TOKEN.sub("[token]", _UNSTORABLE.sub("\ufffd", text))


def _finalize(swarm: Swarm, agent: Agent, state: TurnState) -> None:
    with _transaction(swarm, agent) as (db, agent):
        tokens.revoke_agent_tokens(db, agent.name)
        has_new_messages = len(agent.waiting) > agent.told
        if agent.begun and is_briefed(agent):
            del agent.waiting[: agent.told]
        if agent.stopping:
            agents.set_status(db, agent, AgentState.STOPPED, swarm.store.now(), agent.stopping)
        else:
            error = _failure_reason(db, agent, state)
            agents.set_status(db, agent, AgentState.FAILED if error else AgentState.COMPLETED, swarm.store.now(), error)
            if has_new_messages:
                agents.set_status(db, agent, AgentState.QUEUED, swarm.store.now())
    swarm.executor.forget(agent.turn_id)
    swarm.changed.set()


def _failure_reason(db: sa.Connection, agent: Agent, state: TurnState) -> str | None:
    """Why the turn failed, if it did. From an agent CLI, exit code 0 is not enough."""
    if error := agent.reason or state.error:
        return clip(_storable(error), MAX_REASON_CHARACTERS)
    if state.phase == TurnPhase.ABSENT:
        return "Its process is gone, and left no trace."
    if state.exit_code == 0:
        finished = agent.succeeded or not ADAPTERS[agent.adapter].is_agent_cli
        return None if finished else f"{agent.adapter} exited before it had finished its turn. See its log."
    printed = [row.text for row in agents.last_events(db, agent, 1) if row.kind in ("text", "error")]
    last_line = "".join(printed).strip().rpartition("\n")[2]
    return f"It exited with code {state.exit_code}" + (f": {clip(last_line, 300)}" if last_line else ".")


@contextmanager
def _transaction(swarm: Swarm, seen: Agent) -> Iterator[tuple[sa.Connection, Agent]]:
    """A transaction, and the agent as it is now, provided that its turn has not advanced since `seen`."""
    with swarm.store.write(agents.LOCK) as db:
        agent = agents.find(db, seen.name)
        expected = (AgentState.RUNNING, seen.turn_id, seen.output_read)
        if agent is None or (agent.status, agent.turn_id, agent.output_read) != expected:
            raise _StaleTurnError
        yield db, agent
