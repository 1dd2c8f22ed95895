"""What the platform has, mirrored in the graph: sources, stores, servers, tools and strategies.

The mirror is compared with the platform and only the difference is written, so what was deleted or changed in it comes
back. Its own nodes and edges have `inventory: true`. Nothing that an agent wrote is removed, nor a node that an agent's
edge still touches.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from fracta_platform.config.settings import DeclaredSource
from fracta_strategies.host import Graph, clip

MAX_DESCRIPTION_CHARACTERS = 400

KEYS = {
    "DomainSource": ("name",),
    "FieldType": ("name", "semantic"),
    "DataStore": ("name",),
    "MCPServer": ("name",),
    "MCPTool": ("name",),
    "Strategy": ("name",),
    "StrategyVersion": ("name", "version"),
}
"""The properties that tell the nodes of a label apart."""

Node = tuple[str, ...]
"""A label, then the values of its keys."""
Edge = tuple[Node, str, Node]


@dataclass(frozen=True)
class StrategyEntry:
    name: str
    version: str
    description: str
    status: str
    sources: tuple[str, ...] = ()


@dataclass
class Inventory:
    nodes: dict[Node, dict[str, str | None]] = field(default_factory=dict)
    edges: set[Edge] = field(default_factory=set)

    def add_server(self, server: str, tools: Mapping[str, str]) -> None:
        """`tools` has the description of each, by its full name."""
        node = self._node("MCPServer", server)
        for tool, description in tools.items():
            self.edges.add((node, "PROVIDES", self._node("MCPTool", tool, description=description)))

    def add_source(self, name: str, source: DeclaredSource) -> None:
        node = self._node("DomainSource", name, description=source.description, mcp_tool=source.tool)
        for path, each in source.fields.items():
            self.edges.add((node, "HAS_FIELD", self._node("FieldType", path, each.semantic)))
        server = source.mcp_server or (source.tool.partition(".")[0] if "." in source.tool else None)
        store_name = "/".join(filter(None, [source.backend or server, source.index or name]))
        store = self._node("DataStore", store_name, backend=source.backend, index=source.index)
        self.edges.add((node, "STORED_IN", store))
        if server:
            self.edges.add((store, "QUERYABLE_VIA", self._node("MCPServer", server)))

    def add_strategy(self, strategy: StrategyEntry) -> None:
        node = self._node("Strategy", strategy.name, description=strategy.description)
        version = self._node("StrategyVersion", strategy.name, strategy.version, status=strategy.status)
        self.edges.add((node, "HAS_VERSION", version))
        self.edges |= {(node, "USES_SOURCE", self._node("DomainSource", source)) for source in strategy.sources}

    def _node(self, *identity: str, **properties: str | None) -> Node:
        node = tuple(map(_storable, identity))
        texts = {key: _storable(clip(text or "", MAX_DESCRIPTION_CHARACTERS)) for key, text in properties.items()}
        self.nodes.setdefault(node, {}).update({key: text or None for key, text in texts.items()})
        return node


def mirror(graph: Graph, wanted: Inventory, leave: Iterable[str] = ()) -> None:
    """Make the graph's inventory `wanted`. Nodes with a label in `leave`, and their edges, stay though not wanted."""
    left = set(leave)
    nodes = _nodes_in(graph)
    edges = _edges_in(graph, nodes)
    present = dict(nodes.values())
    _write_nodes(graph, {node: each for node, each in wanted.nodes.items() if _differs(present.get(node), each)})
    _write_edges(graph, wanted.edges - set(edges.values()))
    stale_edges = [number for number, edge in edges.items() if edge not in wanted.edges and edge[0][0] not in left]
    stale_nodes = [
        number
        for number, (node, properties) in nodes.items()
        if properties.get("inventory") is True and node not in wanted.nodes and node[0] not in left
    ]
    if stale_edges:
        graph.query("MATCH ()-[e {inventory: true}]->() WHERE id(e) IN $ids DELETE e", {"ids": stale_edges})
    unattached = "UNWIND $ids AS at MATCH (n) WHERE id(n) = at AND n.inventory = true AND NOT (n)--()"
    if stale_nodes and graph.ro_query(f"{unattached} RETURN 1 LIMIT 1", {"ids": stale_nodes}).result_set:
        graph.query(f"{unattached} DELETE n", {"ids": stale_nodes})


def _nodes_in(graph: Graph) -> dict[int, tuple[Node, dict[str, Any]]]:
    """Each query gives one row, which no server's limit on rows cuts."""
    query = " UNION ALL ".join(
        f"MATCH (n:{label}) WITH collect([id(n), properties(n)]) AS nodes RETURN '{label}' AS label, nodes"
        for label in KEYS
    )
    found = {}
    for label, nodes in graph.ro_query(query).result_set:
        for number, properties in nodes:
            values = [properties.get(key) for key in KEYS[label]]
            if all(isinstance(value, str) for value in values):
                found[number] = ((label, *values), properties)
    return found


def _edges_in(graph: Graph, nodes: Mapping[int, tuple[Node, object]]) -> dict[int, Edge]:
    query = " UNION ALL ".join(
        f"MATCH (a:{label})-[e {{inventory: true}}]->(b) RETURN collect([id(e), id(a), type(e), id(b)]) AS edges"
        for label in ("DomainSource", "DataStore", "MCPServer", "Strategy")
    )
    return {
        number: (nodes[start][0], kind, nodes[end][0])
        for [edges] in graph.ro_query(query).result_set
        for number, start, kind, end in edges
        if start in nodes and end in nodes
    }


def _differs(present: Mapping[str, Any] | None, wanted: Mapping[str, str | None]) -> bool:
    return present is None or any(present.get(key) != value for key, value in wanted.items())


def _write_nodes(graph: Graph, nodes: Mapping[Node, Mapping[str, str | None]]) -> None:
    by_label = defaultdict(list)
    for node, properties in sorted(nodes.items()):
        by_label[node[0]].append([node, properties])
    for label, rows in by_label.items():
        merge = f"MERGE {_pattern('n', label, 'row[0]')} ON CREATE SET n.inventory = true"
        graph.query(f"UNWIND $rows AS row {merge} WITH n, row SET n += row[1]", {"rows": rows})


def _write_edges(graph: Graph, edges: Iterable[Edge]) -> None:
    by_shape = defaultdict(list)
    for start, kind, end in sorted(edges):
        by_shape[start[0], kind, end[0]].append([start, end])
    for (start_label, kind, end_label), rows in by_shape.items():
        ends = f"MATCH {_pattern('a', start_label, 'row[0]')} WITH a, row MATCH {_pattern('b', end_label, 'row[1]')}"
        graph.query(f"UNWIND $rows AS row {ends} MERGE (a)-[:{kind} {{inventory: true}}]->(b)", {"rows": rows})


def _pattern(variable: str, label: str, node: str) -> str:
    keys = ", ".join(f"{key}: {node}[{place}]" for place, key in enumerate(KEYS[label], 1))
    return f"({variable}:{label} {{{keys}}})"


def _storable(text: str) -> str:
    return text.replace("\0", "").encode(errors="replace").decode()
