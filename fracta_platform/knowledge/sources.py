"""The sources that agents have described in the graph, for auto-resolve. What is not text there is passed over."""

from fracta_platform.strategies.resolver import GraphSource
from fracta_strategies.host import Graph

_WRITTEN = """
    MATCH (s:DomainSource)-[has:HAS_FIELD]->(f:FieldType)
    WHERE has.inventory IS NULL AND all(text IN [s.name, f.name, f.semantic] WHERE typeOf(text) = 'String')
    OPTIONAL MATCH (s)-[:STORED_IN]->(:DataStore)-[:QUERYABLE_VIA]->(server:MCPServer)
    RETURN s.name AS name, collect(DISTINCT [f.name, f.semantic]),
           collect(DISTINCT server.name), collect(DISTINCT s.mcp_tool), collect(DISTINCT s.query_hint)
    ORDER BY name
"""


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
