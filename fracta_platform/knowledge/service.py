"""Callers' queries, in turns. They wait here, where one that gives up is never run, and not in FalkorDB's own queue."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from anyio import to_thread

from fracta_platform.auth.roles import Caller
from fracta_platform.errors import UnavailableError
from fracta_platform.knowledge.connection import Knowledge
from fracta_platform.knowledge.history import History
from fracta_platform.knowledge.inventory_sync import InventorySync
from fracta_platform.knowledge.writes import Written, guarded_write
from fracta_platform.util.fair_semaphore import AsyncFairSemaphore
from fracta_strategies.host import Graph

READ_SLOTS = 2  # more would only share the same cores, and slow down everything else
MAX_WAITING = 256
MAX_WAIT_SECONDS = 15.0  # with the query's own 10 s, the answer comes before a client that waits 30 s gives up

T = TypeVar("T")


def graph_queue(slots: int) -> AsyncFairSemaphore:
    def busy(reason: str) -> UnavailableError:
        return UnavailableError(f"the graph is busy ({reason}), so the query was not run. Try again.")

    return AsyncFairSemaphore(slots, max_waiting=MAX_WAITING, max_wait_seconds=MAX_WAIT_SECONDS, busy=busy)


class GraphService:
    def __init__(self, knowledge: Knowledge, copier: Knowledge, keeper: InventorySync) -> None:
        """`copier` waits long enough for a copy of the whole graph."""
        self._knowledge, self._copier, self._keeper = knowledge, copier, keeper
        self._readers, self._writers = graph_queue(READ_SLOTS), graph_queue(1)

    async def read(self, caller: Caller, answer: Callable[[Graph], T]) -> T:
        await self._keeper.catch_up()
        async with self._readers.slot(caller.owner):
            return await to_thread.run_sync(lambda: answer(self._knowledge.graph()))

    async def write(self, caller: Caller, cypher: str, params: Mapping[str, Any]) -> Written:
        """The one way in for a caller's write: in its turn, and undoable."""

        def run() -> Written:
            self._knowledge.require_space()
            return guarded_write(self._knowledge.graph(), History(self._copier.graph()), caller.name, cypher, params)

        await self._keeper.catch_up()
        async with self._writers.slot(caller.owner):
            try:
                return await to_thread.run_sync(run)
            finally:
                self._keeper.doubt()
