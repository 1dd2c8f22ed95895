"""Runs callers' graph queries. They queue here rather than in FalkorDB, so that an abandoned one is never run."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Any, TypeVar

import anyio
from anyio import to_thread

from fracta_platform.auth.roles import Caller
from fracta_platform.config.project import Project
from fracta_platform.errors import UnavailableError
from fracta_platform.knowledge.connection import GraphConnector
from fracta_platform.knowledge.history import COPY_SECONDS, GraphHistory
from fracta_platform.knowledge.inventory_sync import InventorySync
from fracta_platform.knowledge.writes import WriteResult, guarded_write
from fracta_platform.util.fair_semaphore import AsyncFairSemaphore
from fracta_strategies.host import Graph

TOOL_SECONDS = 10.0  # an agent waits for the answer, and the graph's few threads serve everyone
MAX_RESULT_BYTES = 2_000_000  # far more than a reply holds, so that a cut reply can still give the true count of rows
READ_SLOTS = 2  # more would only share the same cores, and slow down everything else
MAX_WAITING = 256
MAX_WAIT_SECONDS = 15.0  # with the query's own 10 s, the answer comes before a client that waits 30 s gives up

T = TypeVar("T")


def graph_queue(slots: int) -> AsyncFairSemaphore:
    def busy(reason: str) -> UnavailableError:
        return UnavailableError(
            f"the graph is busy ({reason}), so the query was not run.", code="graph_busy", hint="Try again."
        )

    return AsyncFairSemaphore(slots, max_waiting=MAX_WAITING, max_wait_seconds=MAX_WAIT_SECONDS, busy=busy)


class GraphService:
    def __init__(self, project: Project, inventory: InventorySync) -> None:
        self._connector = GraphConnector(project, TOOL_SECONDS, MAX_RESULT_BYTES)
        self._copier = GraphConnector(project, COPY_SECONDS)
        self._inventory = inventory
        self._readers, self._writers = graph_queue(READ_SLOTS), graph_queue(1)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with self._connector, self._copier:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._inventory.sync_forever)
                yield
                tasks.cancel_scope.cancel()

    async def read(self, caller: Caller, answer: Callable[[Graph], T]) -> T:
        await self._inventory.catch_up()
        async with self._readers.slot(caller.owner):
            return await to_thread.run_sync(lambda: answer(self._connector.graph()))

    async def write(self, caller: Caller, cypher: str, params: Mapping[str, Any]) -> WriteResult:
        """Every caller's write goes through here, so that it is queued and can be undone."""

        def run() -> WriteResult:
            self._connector.require_space()
            graph, history = self._connector.graph(), GraphHistory(self._copier.graph())
            return guarded_write(graph, history, caller.name, cypher, params)

        await self._inventory.catch_up()
        async with self._writers.slot(caller.owner):
            try:
                return await to_thread.run_sync(run)
            finally:
                self._inventory.invalidate()
