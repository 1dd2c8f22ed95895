"""Keeps the graph's inventory up to date: before a graph tool reads it, and on a timer for all other readers."""

import logging
import math
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence

import anyio
from anyio import to_thread

from fracta_platform.config.project import Project
from fracta_platform.errors import UnavailableError
from fracta_platform.knowledge.connection import GraphConnector
from fracta_platform.knowledge.inventory import Inventory, StrategyEntry, mirror
from fracta_platform.proxy.pool import Backends
from fracta_strategies.errors import FractaError

logger = logging.getLogger(__name__)

SYNC_SECONDS = 15.0
RETRY_SECONDS = 1.0  # the embedded graph starts beside the gateway, and may not be there at the first sync
FRESH_SECONDS = 1.0  # a burst of graph calls shares one comparison
MAX_WAIT_SECONDS = 3.0  # then a tool continues with the inventory as it is

ListStrategies = Callable[[], Awaitable[Sequence[StrategyEntry]]]


class InventorySync:
    def __init__(self, project: Project, backends: Backends, list_strategies: ListStrategies) -> None:
        self._sources, self._backends, self._list_strategies = project.config.sources, backends, list_strategies
        self._connector = GraphConnector(project)  # its own, with no limit on the size of a reply
        self._checked_at = -math.inf
        self._last_error = ""
        self._lock = anyio.Lock()

    def invalidate(self) -> None:
        """Someone may have changed the inventory."""
        self._checked_at = -math.inf

    async def catch_up(self) -> None:
        with anyio.move_on_after(MAX_WAIT_SECONDS):
            await self._sync()

    async def sync_forever(self) -> None:
        with self._connector:
            while True:
                await anyio.sleep(SYNC_SECONDS if await self._sync() else RETRY_SECONDS)

    async def _sync(self) -> bool:
        async with self._lock:
            if anyio.current_time() < self._checked_at + FRESH_SECONDS:
                return True
            self._checked_at = anyio.current_time()
            try:
                await self._mirror()
            except Exception as error:
                self.invalidate()
                if str(error) != self._last_error:
                    level = logging.INFO if isinstance(error, UnavailableError) else logging.WARNING
                    logger.log(
                        level, "The inventory is not synced: %s", error, exc_info=not isinstance(error, FractaError)
                    )
                self._last_error = str(error)
                return False
            self._last_error = ""
            return True

    async def _mirror(self) -> None:
        graph = await to_thread.run_sync(self._connector.graph, abandon_on_cancel=True)
        wanted, unknown = Inventory(), []
        tools: dict[str, dict[str, str]] = defaultdict(dict)
        for tool in self._backends.offered():
            tools[tool.server][tool.full_name] = tool.definition.description or ""
        for server in self._backends.states():
            wanted.add_server(server, tools[server])
        for name, source in self._sources.items():
            wanted.add_source(name, source)
        try:
            for strategy in await self._list_strategies():
                wanted.add_strategy(strategy)
        except FractaError:  # the runner is down, which does not mean that its strategies are gone
            unknown = ["Strategy", "StrategyVersion"]
        await to_thread.run_sync(mirror, graph, wanted, unknown, abandon_on_cancel=True)
