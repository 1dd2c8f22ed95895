"""Reads a graph out as of one moment, a page at a time, so that memory does not grow with the graph."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from typing import Any

from fracta_platform.knowledge.history import copy_graph
from fracta_platform.knowledge.values import FLOAT, LIST, NestedTooDeepError, float_parts, raw_query, text, to_json
from fracta_strategies.errors import FractaError
from fracta_strategies.host import Graph

PARTS = ("nodes", "edges", "indexes")
PAGE_NODES = 2000
PAGE_EDGES = 20_000
SNAPSHOT_SECONDS = 24 * 3600  # then the server drops a snapshot whose reader was killed

_NO_STEMMING, _PHONETIC = 4, 8  # RediSearch's flags on a field

Item = dict[str, Any]


@contextmanager
def snapshot(graph: Graph) -> Iterator[Graph]:
    """A copy that no write changes."""
    copy = graph.sibling(f"{{{graph.name}}}.snapshot.{uuid.uuid4().hex}")
    try:
        copy_graph(graph, copy.name)
        with graph.server() as server:
            server.expire(copy.name, SNAPSHOT_SECONDS)
        yield copy
    finally:
        with suppress(FractaError):
            copy.delete()


def read_graph(frozen: Graph) -> dict[str, Iterator[Item]]:
    """Each of `PARTS`, of a graph that nothing writes to meanwhile."""
    reader = _Reader(frozen)
    return {"nodes": reader.nodes(), "edges": reader.edges(), "indexes": _indexes(frozen)}


def document_lines(graph: Graph) -> Iterator[str]:
    """The graph as one JSON document, with a line for each node, edge and index."""
    with snapshot(graph) as frozen:
        yield '{"format": 1'
        for part, items in read_graph(frozen).items():
            yield f',\n"{part}": ['
            for place, item in enumerate(items):
                yield f"{',' if place else ''}\n{json.dumps(item)}"
            yield "]"
        yield "}\n"


class _Reader:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        [[last_id]] = graph.ro_query("MATCH (n) RETURN max(id(n))").result_set
        self._pages = [] if last_id is None else range(0, last_id + 1, PAGE_NODES)
        self._labels = self._names("db.labels", "label")
        self._types = self._names("db.relationshipTypes", "relationshipType")
        self._keys = self._names("db.propertyKeys", "propertyKey")
        self._list_depth = 0

    def nodes(self) -> Iterator[Item]:
        for first in self._pages:
            for (number, labels), properties in self._page(_nodes_from(first, "x")):
                yield {"id": number, "labels": [self._labels[label] for label in labels], "properties": properties}

    def edges(self) -> Iterator[Item]:
        for first in self._pages:
            match = f"{_nodes_from(first, 'a')} WITH a MATCH (a)-[x]->()"
            for only in self._edge_filters(match):
                for (_, kind, start, end), properties in self._page(f"{match} {only}"):
                    yield {"from": start, "type": self._types[kind], "to": end, "properties": properties}

    def _edge_filters(self, match: str) -> list[str]:
        """Conditions that cut the edges of one page of nodes into pages. A hub may have any number."""
        bounds = f"[i IN range(0, size(ids) - 1, {PAGE_EDGES}) | ids[i]], ids[-1]"
        [[starts, last]] = self._graph.ro_query(
            f"{match} WITH id(x) AS id ORDER BY id WITH collect(id) AS ids WHERE size(ids) > 0 RETURN {bounds}"
        ).result_set or [[[], 0]]
        return [f"WHERE id(x) >= {low} AND id(x) < {high}" for low, high in pairwise([*starts, last + 1])]

    def _page(self, match: str) -> list[tuple[list[Any], Item]]:
        """Each `x` that matches, in the order of ids: the reply's fields for it, and its properties."""
        while True:  # ends at the depth of the most deeply nested list
            exact = float_parts("v", self._list_depth)
            parts = f"[v IN [k IN keys(x) | x[k]] WHERE typeOf(v) IN ['Float', 'List'] | {exact}]"
            [(_, rows)] = raw_query(self._graph, f"{match} RETURN collect([x, {parts}])")
            try:
                page = [(fields[:-1], self._properties(fields[-1], floats)) for _, ((_, fields), (_, floats)) in rows]
            except NestedTooDeepError:
                self._list_depth += 1
            else:
                return sorted(page, key=lambda each: each[0][0])

    def _properties(self, raw: list[Any], floats: list[Any]) -> Item:
        parts = (value for _, value in floats)
        found = {
            self._keys[key]: to_json(kind, value, next(parts) if kind in (FLOAT, LIST) else None)
            for key, kind, value in raw
        }
        return dict(sorted(found.items()))

    def _names(self, procedure: str, column: str) -> list[str]:
        """Replies give a name by its place in this list."""
        [(_, names)] = raw_query(self._graph, f"CALL {procedure}() YIELD {column} RETURN collect({column})")
        return [text(name) for _, name in names]


def _nodes_from(first: int, name: str) -> str:
    return f"MATCH ({name}) WHERE id({name}) >= {first} AND id({name}) < {first + PAGE_NODES}"


def _indexes(graph: Graph) -> Iterator[Item]:
    found = graph.ro_query("CALL db.indexes() YIELD entitytype, label, types, options, language, stopwords, info")
    for entity, label, types, options, language, stopwords, info in sorted(found.result_set, key=lambda row: row[:2]):
        fields = {field["name"]: field for field in info["fields"]}
        of_label = {"language": language if language != "english" else None, "stopwords": stopwords}
        for key, kind in sorted((key, kind.lower()) for key, kinds in types.items() for kind in kinds):
            settings = dict(options[key]) if kind == "vector" else {}
            if kind == "fulltext":
                settings = {name: value for name, value in (of_label | _text_options(fields[key])).items() if value}
                of_label = {}  # FalkorDB takes these with a label's first field only
            index = {"on": "node" if entity == "NODE" else "edge", "label": label, "key": key, "type": kind}
            yield index | {"options": settings} if settings else index


def _text_options(field: Item) -> Item:
    return {
        "weight": field["textWeight"] if field["textWeight"] != 1 else None,
        "nostem": bool(field["options"] & _NO_STEMMING),
        "phonetic": "dm:en" if field["options"] & _PHONETIC else None,
    }
