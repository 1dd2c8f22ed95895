"""Restore points: copies of the graph from before a write that deleted or overwrote something.

They and their list live on the graph's own server, so every process of a platform sees the same history.
"""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import chain, zip_longest
from typing import Any

import redis
from pydantic import BaseModel, Field

from fracta_platform.errors import UnavailableError
from fracta_platform.util.times import iso_time
from fracta_strategies.host import Graph, clip

MAX_POINTS = 20
MAX_SIZE = 1_000_000  # nodes and edges in all restore points together, which is about 200 MB of the server's memory
LOSS_SECONDS = 30 * 86_400  # how long a point is favoured for what its write removed
MAX_QUERY_CHARACTERS = 2000
COPY_SECONDS = 300.0  # the limit for a connection that copies or reads a whole graph
LOCK_WAIT_SECONDS = 20.0
LOCK_LEASE_SECONDS = 45.0  # frees a dead holder's lock; longer than a query, during which the server may not answer

LOSSES = ("nodes_deleted", "relationships_deleted", "properties_removed", "labels_removed", "indices_deleted")
"""FalkorDB counts a property that was given another value as removed."""


class RestorePoint(BaseModel):
    id: int
    at: str
    caller: str
    query: str
    params: str = Field("", description="The query's parameters as JSON, cut if long")
    size: int = Field(description="How many nodes and edges the point holds")
    changes: dict[str, int] | None = Field(None, description="Null if unknown; empty if the graph was replaced")
    undone: bool = False
    made_by_undo: bool = False

    @property
    def loss(self) -> int:
        if self.made_by_undo:
            return 0  # it was exported
        return sum(self.changes.get(name, 0) for name in LOSSES) if self.changes else self.size


def points_to_keep(points: Sequence[RestorePoint], now: float) -> set[int]:
    """Alternates the newest and the largest losses, so that small writes never push out the point before a wipe.

    The first of each stays whatever its size.
    """
    newest = sorted(points, key=lambda point: -point.id)
    recent = [point for point in points if now - datetime.fromisoformat(point.at).timestamp() < LOSS_SECONDS]
    costliest = sorted(recent, key=lambda point: (-point.loss, point.id))
    kept = {point.id: point.size for point in newest[:1] + costliest[:1]}
    for point in filter(None, chain.from_iterable(zip_longest(newest, costliest))):
        if len(kept) < MAX_POINTS and sum(kept.values()) + point.size <= MAX_SIZE:
            kept[point.id] = point.size
    return set(kept)


def copy_graph(graph: Graph, name: str) -> None:
    graph.ro_query("RETURN 1")  # creates a graph that was never written to
    with graph.server() as server:
        server.execute_command("GRAPH.COPY", graph.name, name)


class GraphHistory:
    """Hold `locked()` to change the history or the graph."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._key = f"{{{graph.name}}}.history"  # the braces keep it in the graph's cluster slot

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep out the writes of every other thread and process."""
        with self._graph.server() as server:
            name = f"{self._key}.lock.{server.info('server')['run_id']}"  # no lock outlives a restart of the server
            lock = server.lock(name, timeout=LOCK_LEASE_SECONDS, sleep=0.02, thread_local=False)
            if not lock.acquire(blocking_timeout=LOCK_WAIT_SECONDS):
                raise UnavailableError(
                    "the graph is busy with another write, so nothing was changed.",
                    code="graph_busy",
                    hint="Try again.",
                )
        released = threading.Event()
        threading.Thread(target=_renew, args=(lock, released), name="graph-lock", daemon=True).start()
        try:
            yield
        finally:
            released.set()
            with suppress(redis.RedisError):
                lock.release()

    def points(self) -> list[RestorePoint]:
        """Newest first. One whose copy was never made is left out."""
        with self._graph.server() as server:
            return [point for point in self._listed() if server.exists(self.graph_name(point.id))]

    def graph_name(self, point_id: int) -> str:
        return f"{self._key}.{point_id}"

    def add(self, caller: str, query: str, params: str) -> RestorePoint:
        """Copy the graph as it is now."""
        point = self._new_point(caller, query, params=clip(params, MAX_QUERY_CHARACTERS))
        self.save(point)  # first, so that no copy is ever left unlisted
        copy_graph(self._graph, self.graph_name(point.id))
        return point

    def replace_graph(self, source: str, caller: str, query: str, *, made_by_undo: bool = False) -> RestorePoint:
        """In one step, the graph becomes a restore point, and the graph named `source` takes its place."""
        point = self._new_point(caller, query, changes={}, made_by_undo=made_by_undo)
        with self._graph.server() as server, server.pipeline(transaction=True) as step:
            step.hset(self._key, point.id, point.model_dump_json())
            step.rename(self._graph.name, self.graph_name(point.id))
            step.rename(source, self._graph.name)
            step.execute()
        return point

    def restore(self, point: RestorePoint) -> None:
        """Replace the graph with the point's copy. The current graph is discarded."""
        with self._graph.server() as server:
            server.rename(self.graph_name(point.id), self._graph.name)

    def save(self, point: RestorePoint) -> None:
        with self._graph.server() as server:
            server.hset(self._key, point.id, point.model_dump_json())

    def remove(self, point: RestorePoint) -> None:
        with self._graph.server() as server:
            server.delete(self.graph_name(point.id))
            server.hdel(self._key, point.id)

    def prune(self) -> None:
        kept = points_to_keep(self.points(), time.time())
        for point in self._listed():
            if point.id not in kept:
                self.remove(point)

    def _listed(self) -> list[RestorePoint]:
        with self._graph.server() as server:
            return sorted(map(RestorePoint.model_validate_json, server.hvals(self._key)), key=lambda point: -point.id)

    def _new_point(self, caller: str, query: str, **more: Any) -> RestorePoint:
        counts = ("MATCH (n) RETURN count(n)", "MATCH ()-[e]->() RETURN count(e)")
        size = sum(self._graph.ro_query(count).result_set[0][0] for count in counts)
        with self._graph.server() as server:
            number = server.incr(f"{self._key}.last")
        query = clip(query, MAX_QUERY_CHARACTERS)
        return RestorePoint(id=number, at=iso_time(time.time()), caller=caller, query=query, size=size, **more)


def _renew(lock: Any, released: threading.Event) -> None:
    with suppress(redis.RedisError):
        while not released.wait(LOCK_LEASE_SECONDS / 5):
            lock.reacquire()
