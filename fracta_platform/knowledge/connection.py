"""The platform's way to its graph. The graph may be off, down or restarting; the next use finds it again."""

import logging
import threading
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Self

from fracta_platform.config.graph_location import GraphLocation, embeds_graph, locate_graph
from fracta_platform.config.project import Project
from fracta_platform.errors import UnavailableError
from fracta_platform.knowledge.inventory import StrategyEntry
from fracta_platform.knowledge.sources import written_sources
from fracta_platform.strategies.resolver import GraphSource
from fracta_platform.util.disks import require_space
from fracta_strategies.errors import FractaError
from fracta_strategies.host import QUERY_SECONDS, Graph, connect_graph

logger = logging.getLogger(__name__)

SOURCES_WAIT_SECONDS = 0.5  # listing and running strategies must not wait behind other callers' graph queries


class Knowledge:
    """Several threads may use it. Every method may wait for the network."""

    def __init__(self, project: Project, seconds: float = QUERY_SECONDS, max_reply_bytes: int | None = None) -> None:
        self._project = project
        self._limits = (seconds, max_reply_bytes)
        self._connected: tuple[GraphLocation, Graph] | None = None
        self._lock = threading.Lock()
        self._sources: list[GraphSource] = []
        self._sources_reader: threading.Thread | None = None
        self._sources_due = 0.0
        self.strategies: Callable[[], Awaitable[Sequence[StrategyEntry]]] | None = None
        """Lists the strategies for the inventory. Whoever knows them sets it."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._replace(None)

    def graph(self) -> Graph:
        """Raises UnavailableError, which says why, where there is none."""
        location = locate_graph(self._project)
        if location is None:
            raise UnavailableError(f"there is no graph: {self._why_none()}")
        connected = self._connected
        if connected is None or connected[0] != location:
            try:
                connected = location, connect_graph(location.url, location.name, *self._limits)
            except FractaError as error:
                raise UnavailableError(str(error)) from None
            self._replace(connected)
        return connected[1]

    def require_space(self) -> None:
        """The embedded server ends when it cannot log a write, so one that meets a full disk is refused first."""
        if embeds_graph(self._project):
            require_space(self._project.state_path("graph"))

    def written_sources(self) -> list[GraphSource]:
        """The sources that agents have described: as last read while the graph is busy, and none without a graph."""
        with self._lock:
            if self._sources_reader is None or not self._sources_reader.is_alive():
                self._sources_reader = threading.Thread(target=self._read_sources, name="graph-sources", daemon=True)
                self._sources_due = time.monotonic() + SOURCES_WAIT_SECONDS
                self._sources_reader.start()
            reader, due = self._sources_reader, self._sources_due
        reader.join(max(0.0, due - time.monotonic()))
        return self._sources

    def _read_sources(self) -> None:
        try:
            self._sources = written_sources(self.graph())
        except FractaError as error:
            logger.debug("Resolving without the graph: %s", error)
            self._sources = []

    def _replace(self, connected: tuple[GraphLocation, Graph] | None) -> None:
        with self._lock:
            old, self._connected = self._connected, connected
        if old:
            old[1].client.connection.connection_pool.disconnect(inuse_connections=False)

    def _why_none(self) -> str:
        if not self._project.config.connections.falkordb.enabled:
            return "connections.falkordb.enabled is false in fracta.yaml."
        if embeds_graph(self._project):
            return "the embedded FalkorDB is not running. Try again in a moment, or see `fracta status`."
        return "FalkorDB cannot be embedded on this machine. Set connections.falkordb.url in fracta.yaml."
