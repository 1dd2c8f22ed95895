"""A control plane may die between any two steps. Here the steps are taken by hand, with no scheduler."""

import json
import shutil
import subprocess

import pytest
import sqlalchemy as sa
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from fracta_platform.agents import reaper, service, spawner, turns, views
from fracta_platform.agents.executors.base import TurnPhase, TurnState
from fracta_platform.agents.executors.local import LocalExecutor
from fracta_platform.agents.executors.turn import BEGUN
from fracta_platform.agents.swarm import Swarm
from fracta_platform.auth.roles import Caller
from fracta_platform.config.roles import Kind, Role
from fracta_platform.errors import ConflictError, NotFoundError
from fracta_platform.store import agents
from fracta_platform.store.database import open_store
from fracta_platform.store.tokens import tokens
from tests.support.swarm import git, make_repository, swarm_project
from tests.support.waiting import eventually

OPERATOR = Caller("op", Role.OPERATOR, Kind.PERSON, "person:op")
NAMES = st.sampled_from("abc")


class Crash(BaseException):
    pass


@pytest.fixture
def swarm(tmp_path):
    project = swarm_project(make_repository(tmp_path / "project"))
    with open_store(project) as store:
        yield Swarm(project, store, LocalExecutor(project))


def step(swarm, name):
    with swarm.store.read() as db:
        agent = agents.find(db, name)
    if agent and agent.status == "running":
        turns.advance(swarm, agent)
    return agent


def crash_after(monkeypatch, kind, method):
    real = getattr(kind, method)

    def crashing(*arguments):
        real(*arguments)
        raise Crash

    monkeypatch.setattr(kind, method, crashing)


def test_a_turn_that_was_started_but_not_noted_is_not_started_again(swarm, monkeypatch):
    spawner.spawn(swarm, OPERATOR, spawner.SpawnArguments(task="a", contract="echo once >> runs; cat runs"))
    with monkeypatch.context() as patch:
        crash_after(patch, LocalExecutor, "start")
        with pytest.raises(Crash):
            step(swarm, "a")
    eventually(lambda: step(swarm, "a").status == "completed")
    assert views.log(swarm.store, OPERATOR, "a", None) == "once\n"


def test_a_spawn_that_died_half_way_is_cleared_away(swarm, monkeypatch):
    crash_after(monkeypatch, type(swarm.executor.new_workspace("a")), "create")
    with pytest.raises(Crash):
        spawner.spawn(swarm, OPERATOR, spawner.SpawnArguments(task="a"))
    later = swarm.store.now() + 60
    swarm.store.now = lambda: later
    reaper.reap(swarm)
    assert (views.list_agents(swarm.store), git(swarm.project.root, "branch", "--list", "feature/*")) == ([], "")


def test_a_stale_record_that_holds_another_process_s_pid_does_not_end_it(swarm):
    spawner.spawn(swarm, OPERATOR, spawner.SpawnArguments(task="a"))
    with swarm.store.read() as db:
        folder = swarm.project.state_dir / "turns" / agents.find(db, "a").turn_id
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as stranger:
        folder.mkdir(parents=True)
        (folder / "output").touch()
        (folder / "process.json").write_text(json.dumps({"pid": stranger.pid, "started": 1.0}))
        assert service.kill(swarm, OPERATOR, "a", keep_files=False)["status"] == "stopped"
        assert stranger.poll() is None


class FakeExecutor(LocalExecutor):
    """Its turns print their prompt, and end when told to."""

    def __init__(self, project):
        super().__init__(project)
        self.turns, self.states, self.crashing = {}, {}, False

    def start(self, turn):
        if turn.id not in self.states:
            assert turn.id not in self.turns
            self.turns[turn.id], self.states[turn.id] = turn, TurnState(TurnPhase.RUNNING)
        self._maybe_crash()

    def state(self, turn_id):
        return self.states.get(turn_id, TurnState(TurnPhase.ABSENT))

    def output(self, turn_id, offset, limit):
        return f"{BEGUN}\n{self.turns[turn_id].prompt}".encode()[offset:][:limit] if turn_id in self.states else b""

    def stop(self, turn_id):
        self.end(turn_id, 143)
        self._maybe_crash()

    def forget(self, turn_id):
        self.states.pop(turn_id, None)
        self._maybe_crash()

    def end(self, turn_id, code):
        if self.state(turn_id).phase == TurnPhase.RUNNING:
            self.states[turn_id] = TurnState(TurnPhase.ENDED, code)

    def _maybe_crash(self):
        if self.crashing:
            self.crashing = False
            raise Crash


class Machine(RuleBasedStateMachine):
    def __init__(self, project, store):
        super().__init__()
        self.store = store
        with store.write() as db:
            db.execute(agents.agents.delete())
            db.execute(tokens.delete())
        shutil.rmtree(project.root / ".worktrees", ignore_errors=True)
        self.executor = FakeExecutor(project)
        self.swarm, self.said = Swarm(project, store, self.executor), {}
        for name in "abc":
            spawner.spawn(self.swarm, OPERATOR, spawner.SpawnArguments(task=name))

    @rule(name=NAMES)
    def say(self, name):
        message = f"<{len(self.said)}>"
        if self._attempt(service.say, self.swarm, OPERATOR, name, message):
            self.said[message] = name

    @rule(name=NAMES, crash=st.booleans())
    def kill(self, name, crash):
        self.executor.crashing = crash
        self._attempt(service.kill, self.swarm, OPERATOR, name, True)

    @rule(name=NAMES, crash=st.booleans())
    def schedule(self, name, crash):
        self.executor.crashing = crash
        with self.store.write(agents.LOCK) as db:
            spawner.admit(self.swarm, db)
        self._attempt(step, self.swarm, name)

    @rule(name=NAMES, code=st.integers(0, 1))
    def end(self, name, code):
        for turn in self.executor.turns.values():
            if turn.agent == name:
                self.executor.end(turn.id, code)

    @invariant()
    def holds(self):
        with self.store.read() as db:
            every = {agent.name: agent for agent in agents.select(db)}
            holders = set(db.scalars(sa.select(tokens.c.name)))
            logs = {name: agents.read_log(db, agent) for name, agent in every.items()}
        running = {name for name, agent in every.items() if agent.status == "running"}
        alive = [
            self.executor.turns[id].agent for id, it in self.executor.states.items() if it.phase == TurnPhase.RUNNING
        ]
        assert len(running) <= 2
        assert len(alive) == len(set(alive))
        assert holders | set(alive) <= running
        for message, name in self.said.items():
            heard = logs[name].count(message)
            assert heard == 1 or (heard == 0 and message in every[name].waiting)

    def _attempt(self, action, *arguments):
        try:
            return action(*arguments)
        except (Crash, ConflictError, NotFoundError):
            return None


def test_whatever_happens_the_cap_holds_and_all_that_is_said_is_heard_once(tmp_path):
    project = swarm_project(tmp_path, reaper={"max_concurrent": 2})
    with open_store(project) as store:
        run_state_machine_as_test(
            lambda: Machine(project, store), settings=settings(max_examples=20, stateful_step_count=40)
        )
