"""The sources that agents have described in the graph, for auto-resolve. Values that are not text are skipped."""

import logging
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass

from fracta_platform.knowledge.connection import GraphConnector
from fracta_strategies.errors import FractaError
from fracta_strategies.host import Graph

logger = logging.getLogger(__name__)

SOURCES_WAIT_SECONDS = 0.5  # listing and running strategies must not wait behind other callers' graph queries

_WRITTEN = """
    MATCH (s:DomainSource)-[has:HAS_FIELD]->(f:FieldType)
    WHERE has.inventory IS NULL AND all(text IN [s.name, f.name, f.semantic] WHERE typeOf(text) = 'String')
    OPTIONAL MATCH (s)-[:STORED_IN]->(:DataStore)-[:QUERYABLE_VIA]->(server:MCPServer)
    RETURN s.name AS name, collect(DISTINCT [f.name, f.semantic]),
           collect(DISTINCT server.name), collect(DISTINCT s.mcp_tool), collect(DISTINCT s.query_hint)
    ORDER BY name
"""


@dataclass(frozen=True)
class GraphSource:
    """A source that an agent described in the graph. It is not trusted for fetching: an agent stages its rows."""

    name: str
    fields: Mapping[str, str]
    """Each field's semantic tag, by its path."""
    mcp_server: str | None = None
    mcp_tool: str | None = None
    query_hint: str | None = None


class GraphSourceReader:
    def __init__(self, connector: GraphConnector) -> None:
        self._connector = connector
        self._lock = threading.Lock()
        self._sources: list[GraphSource] = []
        self._thread: threading.Thread | None = None
        self._deadline = 0.0

    def read(self) -> list[GraphSource]:
        """Returns the last list while the graph is busy, and an empty one if there is no graph."""
        with self._lock:
            if self._thread is None or not self._thread.is_alive():
                self._thread = threading.Thread(target=self._refresh, name="graph-sources", daemon=True)
                self._deadline = time.monotonic() + SOURCES_WAIT_SECONDS
                self._thread.start()
            thread, deadline = self._thread, self._deadline
        thread.join(max(0.0, deadline - time.monotonic()))
        return self._sources

    def _refresh(self) -> None:
        try:
            self._sources = written_sources(self._connector.graph())
        except FractaError as error:
            logger.debug("Resolving without the graph: %s", error)
            self._sources = []


def written_sources(graph: Graph) -> list[GraphSource]:
    return [
        GraphSource(name, _fields(fields), _only(servers), _only(tools), _only(hints))
        for name, fields, servers, tools, hints in graph.ro_query(_WRITTEN).result_set
    ]


def _fields(pairs: list[list[str]]) -> dict[str, str]:
    """A field that was given two meanings has none."""
    meanings: dict[str, list[object]] = {}
    for path, semantic in sorted(pairs):
        meanings.setdefault(path, []).append(semantic)
    return {path: meaning for path, given in meanings.items() if path and (meaning := _only(given))}


def _only(values: list[object]) -> str | None:
    return values[0] if len(values) == 1 and isinstance(values[0], str) else None
