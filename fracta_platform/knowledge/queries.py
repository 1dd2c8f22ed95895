"""What the graph tools answer. Every answer fits a size, and says so where it is incomplete."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import falkordb

from fracta_platform.errors import BadRequestError, NotFoundError
from fracta_strategies.host import Graph, GraphQueryError, clip, cypher_name, jsonable, listing, nearest, records

MAX_EDGES = 100
"""Around a node. With their ends and a few properties each, that many fill a tool's reply."""
MAX_HOPS = 10

Scalar = str | int | float | bool


def read(graph: Graph, cypher: str, params: Mapping[str, Any]) -> dict[str, Any]:
    """The server itself refuses a query that could write."""
    graph.refuse_load_csv(cypher, params)
    try:
        return rows_of(graph.ro_query(cypher, params))
    except GraphQueryError as error:
        if would_write(error):
            raise BadRequestError(
                "This query would change the graph.", code="read_only_query", hint="Use graph_update to write."
            ) from None
        raise


def would_write(error: GraphQueryError) -> bool:
    """Whether the server refused `ro_query` because the query may write."""
    return "only on read-only queries" in error.message


def schema(graph: Graph) -> dict[str, Any]:
    keys = defaultdict(list)
    for label, key in _all(graph, "MATCH (n) UNWIND labels(n) AS l UNWIND keys(n) AS k WITH DISTINCT l, k", "l, k"):
        keys[label].append(key)
    labels = _all(graph, "MATCH (n) UNWIND labels(n) AS l WITH l, count(n) AS nodes", "l, nodes")
    shapes = "MATCH (a)-[e]->(b) WITH labels(a) AS a, type(e) AS t, labels(b) AS b, count(e) AS edges"
    edges = _all(graph, shapes, "a, t, b, edges")
    return {
        "labels": [{"label": label, "count": count, "properties": keys[label]} for label, count in labels],
        "edges": [
            {"from": ":".join(a), "type": kind, "to": ":".join(b), "count": count} for a, kind, b, count in edges
        ],
    }


def neighbors(graph: Graph, label: str, key: str, value: Scalar, depth: int, types: Sequence[str]) -> dict[str, Any]:
    """Breadth first and in either direction, so that what is cut is the farthest."""
    frontier = _find(graph, label, key, value)
    nodes = {node.id: plain(node) | {"hops": 0} for node in frontier[:MAX_EDGES]}
    edges: dict[int, Any] = {}
    cut = len(frontier) > MAX_EDGES
    only = f":{'|'.join(cypher_name(kind, 'edge type') for kind in types)}" if types else ""
    for hops in range(1, depth + 1):
        if cut:
            break
        room = MAX_EDGES - len(edges)
        found = graph.ro_query(
            f"UNWIND $ids AS at MATCH (a) WHERE id(a) = at MATCH (a)-[e{only}]-(b) WHERE NOT id(e) IN $seen "
            f"WITH id(e) AS number, collect(e)[0] AS e, collect(b)[0] AS b "
            f"RETURN e, b ORDER BY number LIMIT {room + 1}",
            {"ids": [number for number, node in nodes.items() if node["hops"] == hops - 1], "seen": list(edges)},
        ).result_set
        cut = len(found) > room
        for edge, node in found[:room]:
            edges[edge.id] = plain(edge)
            nodes.setdefault(node.id, plain(node) | {"hops": hops})
    note = {"note": f"Only the nearest {MAX_EDGES} edges are shown. Name edge_types, or count with graph_query."}
    return {"truncated": cut, **(note if cut else {}), "nodes": list(nodes.values()), "edges": list(edges.values())}


def shortest_path(graph: Graph, start: tuple[str, str, Scalar], end: tuple[str, str, Scalar]) -> dict[str, Any]:
    """Edges are followed in either direction."""
    first, last = _find_one(graph, *start), _find_one(graph, *end)
    if first.id == last.id:
        return {"found": True, "hops": 0, "nodes": [plain(first)], "edges": []}
    found = graph.ro_query(
        "MATCH (a) WHERE id(a) = $a WITH a MATCH (b) WHERE id(b) = $b WITH a, b "
        f"MATCH p = allShortestPaths((a)-[*..{MAX_HOPS}]-(b)) RETURN nodes(p), relationships(p) LIMIT 1",
        {"a": first.id, "b": last.id},
    ).result_set
    if not found:
        return {"found": False, "note": f"No path of at most {MAX_HOPS} edges joins them."}
    nodes, edges = found[0]
    order = 1 if nodes[0].id == first.id else -1
    return {"found": True, "hops": len(edges), "nodes": plain(nodes[::order]), "edges": plain(edges[::order])}


def rows_of(result: Any) -> dict[str, Any]:
    rows = records([name for _, name in result.header], plain(result.result_set))
    return {"row_count": len(rows), "rows": jsonable(rows)}


def plain(value: Any) -> Any:
    """A value of a result, with nodes, edges, paths and durations as a reader of JSON would have them."""
    match value:
        case falkordb.Node():
            return {"id": value.id, "labels": value.labels or [], "properties": plain(value.properties)}
        case falkordb.Edge():
            ends = {"from": value.src_node, "type": value.relation, "to": value.dest_node}
            return ends | {"properties": plain(value.properties)} if value.properties else ends
        case falkordb.Path():
            return {"nodes": plain(value.nodes()), "edges": plain(value.edges())}
        case dict():
            return {key: plain(item) for key, item in value.items()}
        case list():
            return [plain(item) for item in value]
    if type(value).__name__ == "relativedelta":
        return f"P{value.years}Y{value.months}M{value.days}DT{value.hours}H{value.minutes}M{value.seconds}S"
    return value


def _all(graph: Graph, query: str, columns: str) -> list[list[Any]]:
    """The rows in order, and as one value, which no server's limit on rows cuts."""
    return sorted(graph.ro_query(f"{query} RETURN collect([{columns}])").result_set[0][0])


def _find(graph: Graph, label: str, key: str, value: Scalar) -> list[Any]:
    """Clients send numbers as text and text as numbers, so both are looked for."""
    values = [value, json.dumps(value)]
    if isinstance(value, str):
        values = [value]
        with suppress(ValueError):
            if isinstance(number := json.loads(value[:30]), int | float) and json.dumps(number) == value:
                values += [number] if abs(number) < 2**63 else []
    match = f"MATCH (n:{cypher_name(label, 'label')}) WHERE n.{cypher_name(key, 'key')} IN $values"
    found = graph.ro_query(f"{match} RETURN n ORDER BY id(n) LIMIT {MAX_EDGES + 1}", {"values": values}).result_set
    if not found:
        raise NotFoundError(_why_not_found(graph, label, key, value), code="unknown_node")
    return [node for [node] in found]


def _find_one(graph: Graph, label: str, key: str, value: Scalar) -> Any:
    first, *others = _find(graph, label, key, value)
    if others:
        raise BadRequestError(
            f"Several {label} nodes have {key} = {clip(repr(value), 200)}.",
            code="ambiguous_node",
            hint="Use a key that is unique.",
        )
    return first


def _why_not_found(graph: Graph, label: str, key: str, value: Scalar) -> str:
    labels = [name for [name] in _all(graph, "CALL db.labels() YIELD label", "label")]
    if label not in labels:
        return f"No node has the label {clip(label, 80)!r}.{nearest(label, labels)} Labels: {listing(labels)}."
    match = f"MATCH (n:{cypher_name(label, 'label')}) UNWIND keys(n) AS k WITH DISTINCT k"
    keys = [name for [name] in _all(graph, match, "k")]
    if key not in keys:
        return f"No {label} node has the key {clip(key, 80)!r}.{nearest(key, keys)} Keys: {listing(keys)}."
    return f"No {label} node has {key} = {clip(repr(value), 200)}."
