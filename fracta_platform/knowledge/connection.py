"""The platform's connection to its graph, which may be off, down or restarting. The next use reconnects."""

import threading
from typing import Self

from fracta_platform.config.graph_location import GraphLocation, embeds_graph, locate_graph
from fracta_platform.config.project import Project
from fracta_platform.errors import UnavailableError
from fracta_platform.util.disks import require_space
from fracta_strategies.errors import FractaError, Hint
from fracta_strategies.host import QUERY_SECONDS, Graph, connect_graph


class GraphConnector:
    """Thread-safe. Every method may wait for the network."""

    def __init__(self, project: Project, seconds: float = QUERY_SECONDS, max_reply_bytes: int | None = None) -> None:
        self._project = project
        self._limits = (seconds, max_reply_bytes)
        self._connected: tuple[GraphLocation, Graph] | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._replace(None)

    def graph(self) -> Graph:
        """Raises UnavailableError, which says why, where there is none."""
        location = locate_graph(self._project)
        if location is None:
            raise self._no_graph()
        connected = self._connected
        if connected is None or connected[0] != location:
            try:
                connected = location, connect_graph(location.url, location.name, *self._limits)
            except FractaError as error:
                raise UnavailableError(error.message, code=error.code, hint=error.hint) from None
            self._replace(connected)
        return connected[1]

    def require_space(self) -> None:
        """Refuse a write on a full disk, because the embedded server exits when it cannot log one."""
        if embeds_graph(self._project):
            require_space(self._project.state_path("graph"))

    def _replace(self, connected: tuple[GraphLocation, Graph] | None) -> None:
        with self._lock:
            old, self._connected = self._connected, connected
        if old:
            old[1].client.connection.connection_pool.disconnect(inuse_connections=False)

    def _no_graph(self) -> UnavailableError:
        hint: Hint | str = ""
        if not self._project.config.connections.falkordb.enabled:
            code, cause = "graph_disabled", "connections.falkordb.enabled is false in fracta.yaml."
        elif embeds_graph(self._project):
            code, cause = "graph_not_running", "the embedded FalkorDB is not running."
            hint = Hint(cli="Try again in a moment, or see `fracta status`.", tool="Try again in a moment.")
        else:
            code, cause = "graph_not_configured", "FalkorDB cannot be embedded on this machine."
            hint = "Set connections.falkordb.url in fracta.yaml."
        return UnavailableError(f"there is no graph: {cause}", code=code, hint=hint)
