"""Keeps the graph's inventory true: before a graph tool looks at it, and on a timer for all other readers."""

import logging
import math
from collections import defaultdict

import anyio
from anyio import to_thread

from fracta_platform.errors import UnavailableError
from fracta_platform.knowledge.connection import Knowledge
from fracta_platform.knowledge.inventory import Inventory, mirror
from fracta_platform.proxy.extension import Gateway
from fracta_strategies.errors import FractaError

logger = logging.getLogger(__name__)

ROUND_SECONDS = 15.0
RETRY_SECONDS = 1.0  # the embedded graph starts beside the gateway, and may not be there at the first round
FRESH_SECONDS = 1.0  # a burst of graph calls shares one comparison
PATIENCE_SECONDS = 3.0  # then a tool goes on with the inventory as it is


class InventorySync:
    def __init__(self, gateway: Gateway, knowledge: Knowledge, writer: Knowledge) -> None:
        """`knowledge` lists the strategies. `writer` has no limit on the size of a reply."""
        self._gateway, self._knowledge, self._writer = gateway, knowledge, writer
        self._checked_at = -math.inf
        self._last_error = ""
        self._turn = anyio.Lock()

    def doubt(self) -> None:
        """Someone may have changed the inventory."""
        self._checked_at = -math.inf

    async def catch_up(self) -> None:
        with anyio.move_on_after(PATIENCE_SECONDS):
            await self._round()

    async def keep(self) -> None:
        while True:
            await anyio.sleep(ROUND_SECONDS if await self._round() else RETRY_SECONDS)

    async def _round(self) -> bool:
        async with self._turn:
            if anyio.current_time() < self._checked_at + FRESH_SECONDS:
                return True
            self._checked_at = anyio.current_time()
            try:
                await self._mirror()
            except Exception as error:
                self.doubt()
                if str(error) != self._last_error:
                    level = logging.INFO if isinstance(error, UnavailableError) else logging.WARNING
                    logger.log(level, "The inventory waits: %s", error, exc_info=not isinstance(error, FractaError))
                self._last_error = str(error)
                return False
            self._last_error = ""
            return True

    async def _mirror(self) -> None:
        graph = await to_thread.run_sync(self._writer.graph, abandon_on_cancel=True)
        wanted, unknown = Inventory(), []
        tools: dict[str, dict[str, str]] = defaultdict(dict)
        for tool in self._gateway.backends.offered():
            tools[tool.server][tool.full_name] = tool.definition.description or ""
        for server in self._gateway.backends.states():
            wanted.add_server(server, tools[server])
        for name, source in self._gateway.project.config.sources.items():
            wanted.add_source(name, source)
        try:
            for strategy in await self._knowledge.strategies() if self._knowledge.strategies else ():
                wanted.add_strategy(strategy)
        except FractaError:  # the runner is down, which does not mean that its strategies are gone
            unknown = ["Strategy", "StrategyVersion"]
        await to_thread.run_sync(mirror, graph, wanted, unknown, abandon_on_cancel=True)
