"""Opens the graph that a strategy sees as `ctx.graph`. FalkorDB's client is imported only then."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING

from fracta_strategies.errors import require_extra

if TYPE_CHECKING:
    from fracta_strategies.connections.graph.client import Graph

DEFAULT_GRAPH = "fracta_knowledge"
QUERY_SECONDS = 30.0  # the graph holds relationships, not bulk data: a query this slow is a mistake


@contextmanager
def open_graph(
    url_or_dir: str | os.PathLike[str], name: str = DEFAULT_GRAPH, *, timeout: float = QUERY_SECONDS
) -> Iterator["Graph"]:
    """The graph `name` on the server at a URL, or on one started in a directory for as long as this is open.

    No query runs for longer than `timeout` seconds. The graph may be used from several threads.
    """
    require_extra("falkordb", "graph")
    from fracta_strategies.connections.graph.client import connect_graph

    url = os.fspath(url_or_dir)
    with ExitStack() as stack:
        if "://" not in url:
            from fracta_strategies.connections.graph.embedded import embedded_server

            url = stack.enter_context(embedded_server(url))
        yield stack.enter_context(closing(connect_graph(url, name, timeout)))
