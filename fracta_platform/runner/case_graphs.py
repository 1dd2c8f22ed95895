"""The temporary graphs of a trial's cases. The runner keeps their server, because a confined process can have none.

One connection is one case's graph, which is deleted when the connection ends. Each request and reply is one line.
"""

import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from fracta_strategies.errors import FractaError
from fracta_strategies.host import (
    DEFAULT_GRAPH,
    MAX_RELAYED_BYTES,
    QUERY_SECONDS,
    Graph,
    GraphRequest,
    RelayedGraph,
    connect_graph,
    embedded_server,
    error_reply,
    result_reply,
)


@contextmanager
def serving_case_graphs() -> Iterator[str]:
    """Yields the path of the socket. FalkorDB is started at the first query, and ends with this context."""
    with tempfile.TemporaryDirectory(prefix="fracta-cases-", dir="/tmp") as folder:  # TMPDIR may be too long a path
        path = str(Path(folder, "cases.sock"))
        with socket.create_server(path, family=socket.AF_UNIX) as listener:
            server = _Server(Path(folder))
            threading.Thread(target=server.serve, args=[listener], daemon=True).start()
            try:
                yield path
            finally:
                server.close()
                with socket.socket(socket.AF_UNIX) as waker, suppress(OSError):
                    waker.setblocking(False)
                    waker.connect(path)  # Closing a listener does not end another thread's accept().


@contextmanager
def case_graph(connection: socket.socket) -> Iterator[Any]:
    """In the trial's process: an empty graph. Several threads may use it."""
    lock = threading.Lock()
    with connection, connection.makefile("rb") as replies:

        def ask(request: bytes) -> bytes:
            with lock:
                connection.sendall(request + b"\n")
                if not (reply := replies.readline()):
                    raise ConnectionError("the runner closed the connection")
                return reply

        yield RelayedGraph(DEFAULT_GRAPH, ask)


class _Server:
    """Serves one connection at a time, so a trial never has more than one graph."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._stack, self._lock = ExitStack(), threading.Lock()
        self._graph: Graph | None = None
        self._closed = False

    def serve(self, listener: socket.socket) -> None:
        while not self._closed:
            with suppress(OSError, ValueError), listener.accept()[0] as peer, peer.makefile("rb") as requests:
                while line := requests.readline(MAX_RELAYED_BYTES):
                    peer.sendall(self._reply(GraphRequest.parse(line)) + b"\n")
            if self._graph and not self._closed:
                with suppress(FractaError):
                    self._graph.delete()
        if self._graph:
            self._graph.close()

    def close(self) -> None:
        """Ends FalkorDB, and with it any query under way."""
        with self._lock:
            self._closed = True
            self._stack.close()

    def _reply(self, request: GraphRequest) -> bytes:
        try:
            graph = self._started()
            graph.refuse_load_csv(request.cypher, request.params)
            return result_reply(request.run(graph))
        except FractaError as error:
            return error_reply(error)

    def _started(self) -> Graph:
        with self._lock:
            if self._closed:
                raise ConnectionAbortedError
            if self._graph is None:
                url = self._stack.enter_context(embedded_server(self._folder / "graph"))
                self._graph = connect_graph(url, DEFAULT_GRAPH, QUERY_SECONDS, MAX_RELAYED_BYTES)
            return self._graph
