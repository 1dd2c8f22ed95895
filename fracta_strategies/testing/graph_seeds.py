"""Exports a small graph as the Cypher that recreates it."""

import json
from typing import Any

from fracta_strategies.errors import FractaError
from fracta_strategies.util.cypher import cypher_name

MAX_ELEMENTS = 2000  # a case is read by people, and is at most 1 MB


def seed_statements(graph: Any) -> list[str]:
    limit = MAX_ELEMENTS + 1
    nodes = graph.query(f"MATCH (n) RETURN id(n), labels(n), properties(n) ORDER BY id(n) LIMIT {limit}").result_set
    edges = graph.query(
        f"MATCH (a)-[r]->(b) RETURN id(a), type(r), properties(r), id(b) ORDER BY id(r) LIMIT {limit}"
    ).result_set
    if len(nodes) + len(edges) > MAX_ELEMENTS:
        raise FractaError(f"the graph has over {MAX_ELEMENTS:,} nodes and edges. Record against a smaller one")
    patterns = [f"(n{n}{_labels(labels)}{_map(values)})" for n, labels, values in nodes]
    patterns += [f"(n{start})-[{_labels([kind])}{_map(values)}]->(n{end})" for start, kind, values, end in edges]
    return [f"CREATE {', '.join(patterns)}"] if patterns else []


def _labels(names: list[str]) -> str:
    return "".join(f":{cypher_name(name)}" for name in names)


def _map(values: dict[str, Any]) -> str:
    members = ", ".join(f"{cypher_name(key)}: {_literal(value)}" for key, value in values.items())
    return f" {{{members}}}" if values else ""


def _literal(value: Any) -> str:
    if isinstance(value, str):
        return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if not isinstance(value, int | float):
        raise FractaError(f"the graph holds a {type(value).__name__}, and only text, numbers and lists are recorded")
    return json.dumps(value).replace("e+", "e")
