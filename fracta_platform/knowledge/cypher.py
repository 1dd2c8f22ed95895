"""Names and values on their way into Cypher, and out of it."""

from typing import Any

import falkordb

from fracta_platform.errors import BadRequestError
from fracta_strategies.host import clip


def quoted(name: str, kind: str) -> str:
    """A label, key or edge type for a query's text. FalkorDB has no way to escape a back-tick in one."""
    if "`" in name or "\0" in name:
        raise BadRequestError(f"The {kind} {clip(name, 80)!r} has a back-tick or a NUL.")
    return f"`{name}`"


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
