"""The values in FalkorDB's query results, as plain data."""

from typing import Any

import falkordb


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
    return _iso_duration(value) if type(value).__name__ == "relativedelta" else value


def _iso_duration(span: Any) -> str:
    return f"P{span.years}Y{span.months}M{span.days}DT{span.hours}H{span.minutes}M{span.seconds}S"
