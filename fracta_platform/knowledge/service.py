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
from fracta_platform.knowledge.queries import would_write
from fracta_platform.knowledge.writes import WriteResult, guarded_write
from fracta_platform.util.fair_semaphore import AsyncFairSemaphore
from fracta_strategies.host import MAX_RELAYED_BYTES, QUERY_SECONDS, Graph, GraphQueryError, GraphRequest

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
        self._run_connector = GraphConnector(project, QUERY_SECONDS, MAX_RELAYED_BYTES)
        self._copier = GraphConnector(project, COPY_SECONDS)
        self._inventory = inventory
        self._readers, self._writers = graph_queue(READ_SLOTS), graph_queue(1)
        self._run_readers = graph_queue(READ_SLOTS)  # A run's longer queries must not hold up the tools.

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with self._connector, self._run_connector, self._copier:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._inventory.sync_forever)
                yield
                tasks.cancel_scope.cancel()

    async def read(self, caller: Caller, answer: Callable[[Graph], T]) -> T:
        await self._inventory.catch_up()
        async with self._readers.slot(caller.owner):
            return await to_thread.run_sync(lambda: answer(self._connector.graph()))

    async def write(self, caller: Caller, cypher: str, params: Mapping[str, Any]) -> WriteResult:
        await self._inventory.catch_up()
        return await self._write(self._connector, caller, cypher, params)

    async def for_run(self, caller: Caller, request: GraphRequest) -> Any:
        """FalkorDB's complete result for a query of `ctx.graph`. One that only reads does not wait for writers."""

        def read() -> Any:
            graph = self._run_connector.graph()
            graph.refuse_load_csv(request.cypher, request.params)
            if request.action == "query":
                return graph.ro_query(request.cypher, request.params, request.timeout)
            return request.run(graph)

        try:
            async with self._run_readers.slot(caller.owner):
                return await to_thread.run_sync(read)
        except GraphQueryError as error:
            if request.action != "query" or not would_write(error):
                raise
        return (await self._write(self._run_connector, caller, request.cypher, request.params, request.timeout)).result

    async def _write(
        self,
        connector: GraphConnector,
        caller: Caller,
        cypher: str,
        params: Mapping[str, Any],
        timeout: int | None = None,
    ) -> WriteResult:
        """Every caller's write goes through here, so that it is queued and can be undone."""

        def run() -> WriteResult:
            connector.require_space()
            graph, history = connector.graph(), GraphHistory(self._copier.graph())
            return guarded_write(graph, history, caller.name, cypher, params, timeout)

        async with self._writers.slot(caller.owner):
            try:
                return await to_thread.run_sync(run)
            finally:
                self._inventory.invalidate()
