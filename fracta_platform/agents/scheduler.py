"""The loop that admits queued agents and tracks running ones. Every control plane runs it, on the same store."""

import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from fracta_platform.agents.progress import write_progress
from fracta_platform.agents.reaper import reap
from fracta_platform.agents.spawner import admit
from fracta_platform.agents.swarm import Swarm
from fracta_platform.agents.turns import advance
from fracta_platform.errors import PlatformError, UnavailableError
from fracta_platform.store import agents
from fracta_platform.store.agents import AgentState
from fracta_platform.util.periodic import repeating

logger = logging.getLogger(__name__)

IDLE_SECONDS = 0.5  # how soon work that another control plane left is noticed
PAUSE_SECONDS = 0.01
PROGRESS_SECONDS = 0.5
RETRY_SECONDS = 1.0


@contextmanager
def scheduling(swarm: Swarm) -> Iterator[None]:
    """Leaving the block leaves the agents running."""
    _relocate_workspaces(swarm)
    scheduler = _Scheduler(swarm)
    with (
        repeating(scheduler.tick, PAUSE_SECONDS),
        repeating(lambda: reap(swarm), swarm.project.config.reaper.interval),
        repeating(lambda: write_progress(swarm), PROGRESS_SECONDS),
    ):
        try:
            yield
        finally:
            scheduler.close()


def _relocate_workspaces(swarm: Swarm) -> None:
    """Record each workspace's path, in case the project was moved or copied. Opening one also relinks it in git."""
    with swarm.store.read() as db:
        found = agents.select(db, agents.agents.c.has_workspace)
    for agent in filter(swarm.manages, found):
        try:
            if (path := str(swarm.workspace(agent).path)) != agent.workspace:
                with swarm.store.write(agents.LOCK) as db:
                    db.execute(agents.agents.update().where(agents.agents.c.id == agent.id).values(workspace=path))
        except (PlatformError, OSError) as error:
            logger.warning("the workspace of %s cannot be used: %s", agent.name, error)


class _Scheduler:
    """Each running agent is tracked by its own thread, so one that is slow to stop blocks no other."""

    def __init__(self, swarm: Swarm) -> None:
        self._swarm = swarm
        self._trackers: dict[str, threading.Thread] = {}
        self._closed = threading.Event()

    def tick(self) -> None:
        swarm = self._swarm
        swarm.changed.wait(IDLE_SECONDS)
        if self._closed.is_set():
            return
        swarm.changed.clear()
        with swarm.store.read() as db:
            anyone_queued = agents.count(db, AgentState.QUEUED) > 0
        with swarm.store.write(agents.LOCK) if anyone_queued else swarm.store.read() as db:
            if anyone_queued:
                admit(swarm, db)
            running = agents.select(db, agents.agents.c.status == AgentState.RUNNING)
        trackers = {turn: thread for turn, thread in self._trackers.items() if thread.is_alive()}
        for agent in filter(swarm.manages, running):
            if agent.turn_id not in trackers:
                trackers[agent.turn_id] = threading.Thread(target=self._track, args=[agent], daemon=True)
                trackers[agent.turn_id].start()
        self._trackers = trackers

    def close(self) -> None:
        self._closed.set()
        self._swarm.changed.set()
        for thread in self._trackers.values():
            thread.join(RETRY_SECONDS)

    def _track(self, agent: agents.Agent) -> None:
        pause = 0.0
        while not self._closed.wait(pause):
            pause = RETRY_SECONDS
            try:
                if not self._step(agent.name, agent.turn_id):
                    return
                pause = self._swarm.executor.poll_seconds
            except PlatformError as error:
                logger.warning("tracking %s will be retried: %s", agent.name, error)
            except Exception:
                logger.exception("tracking %s failed", agent.name)

    def _step(self, name: str, turn_id: str) -> bool:
        """Whether the turn may still be running."""
        with ExitStack() as stack:
            try:
                stack.enter_context(self._swarm.lock(name, 0))
            except UnavailableError:
                return True
            with self._swarm.store.read() as db:
                agent = agents.find(db, name)
            if agent is None or (agent.status, agent.turn_id) != (AgentState.RUNNING, turn_id):
                return False
            advance(self._swarm, agent)
            return True
