"""The five graph tools."""

import re
import time
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from anyio import to_thread
from pydantic import Field

from fracta_platform.auth.roles import Caller
from fracta_platform.errors import BadRequestError
from fracta_platform.knowledge import queries
from fracta_platform.knowledge.queries import Scalar
from fracta_platform.knowledge.service import GraphService
from fracta_platform.server.tools import CUT_NOTE_BYTES, MAX_REPLY_BYTES, Arguments, Tool
from fracta_platform.util.times import iso_time
from fracta_strategies.host import Graph, count_fitting, shorten

Answer = dict[str, Any]

_INDICATORS = "(:IP {address}), (:Domain {name}), (:URL {value}) or (:Hash {value})"
LIBRARY_PATTERNS = {
    "indicator-enrich": [
        f"(i)-[:TAGGED]->(:Tag {{name}}), where i is {_INDICATORS}",
        "(i)-[:OBSERVED_ON]->(:Host {hostname})",
    ],
    "beacon-triage": [
        "(i)-[:TAGGED]->(:Tag {name: 'malicious' or 'benign'}), where i is (:IP {address}) or (:Domain {name})"
    ],
    "blast-radius": [
        "(a)-[any edge]->(b), from a node found by hostname, address, name, arn, value or id",
        "(b)-[:TAGGED]->(:Tag {name: 'critical'})",
    ],
}
"""What the shipped strategies read, so that an agent writes its facts where they will be found."""


class CypherArguments(Arguments):
    cypher: str = Field(min_length=1)
    params: dict[str, Any] = {}


class UpdateArguments(CypherArguments):
    source: str | None = None
    confidence: Annotated[float, Field(ge=0, le=1)] | Annotated[str, Field(pattern=r"^[^\d.+-]")] | None = Field(
        None, union_mode="left_to_right"
    )


class NeighborsArguments(Arguments):
    label: str
    key: str
    value: Scalar
    depth: int = Field(1, ge=1, le=5)
    edge_types: list[str] = []


class PathArguments(Arguments):
    from_label: str
    from_key: str
    from_value: Scalar
    to_label: str
    to_key: str
    to_value: Scalar


def graph_tools(service: GraphService) -> list[Tool]:
    def read_tool(name: str, description: str, model: type[Arguments], answer: Callable[[Graph, Any], Answer]) -> Tool:
        async def handler(caller: Caller, arguments: Any) -> Answer:
            return await service.read(caller, lambda graph: answer(graph, arguments))

        return Tool(name, description, model, handler, read_only=True)

    query = "Read the knowledge graph. Pass values as $params."
    update = "Write to the graph. Prefer MERGE, and SET $source, $confidence and $updated_at on each fact."
    schema = "The graph's labels and edges, and the patterns that strategies read."
    neighbors = "What surrounds the node whose property `key` is `value`."
    path = "A shortest undirected path between two nodes."
    return [
        read_tool("graph_query", query, CypherArguments, _query),
        Tool("graph_update", update, UpdateArguments, partial(_update, service)),
        read_tool("graph_schema", schema, Arguments, _schema),
        read_tool("graph_neighbors", neighbors, NeighborsArguments, _neighbors),
        read_tool("graph_path", path, PathArguments, _path),
    ]


def _schema(graph: Graph, _: Arguments) -> Answer:
    return {"patterns": LIBRARY_PATTERNS, **queries.schema(graph)}


def _query(graph: Graph, args: CypherArguments) -> Answer:
    return _fitted(queries.read(graph, args.cypher, args.params))


async def _update(service: GraphService, caller: Caller, args: UpdateArguments) -> Answer:
    stated = args.model_dump(include={"source", "confidence"}, exclude_none=True)
    if twice := [name for name, value in stated.items() if args.params.get(name, value) != value]:
        raise BadRequestError(
            f"{twice[0]} is given both as an argument and in params.", hint="Rename the one in params."
        )
    defaults = {"source": caller.name, "confidence": None, "updated_at": iso_time(time.time())}
    written = await service.write(caller, args.cypher, defaults | args.params | stated)
    answer: Answer = {"changes": written.changes}
    if written.restore_point is not None:
        answer["restore_point"] = written.restore_point
    if written.result.header:
        answer = await to_thread.run_sync(lambda: _fitted(answer | queries.rows_of(written.result)))
    if unused := [f"${name}" for name in stated if not re.search(rf"\${name}\b", args.cypher)]:
        answer["warning"] = f"Not stored, as the query does not use it: {', '.join(unused)}."
    return answer


def _neighbors(graph: Graph, args: NeighborsArguments) -> Answer:
    return queries.neighbors(graph, args.label, args.key, args.value, args.depth, args.edge_types)


def _path(graph: Graph, args: PathArguments) -> Answer:
    start, end = (args.from_label, args.from_key, args.from_value), (args.to_label, args.to_key, args.to_value)
    return queries.shortest_path(graph, start, end)


def _fitted(answer: Answer) -> Answer:
    """The first complete rows that fit a reply. Only where not even one does is a row itself shortened."""
    room = MAX_REPLY_BYTES - 2 * CUT_NOTE_BYTES
    rows = answer["rows"]
    if (count := count_fitting(rows, room)) == len(rows):
        return answer
    note = f"{count} rows fit in a reply." if count else "The first row alone was too long, and is cut."
    note += " Use ORDER BY with SKIP and LIMIT, or return less."
    return answer | {"rows": rows[:count] or [shorten(rows[0], room)], "truncated": True, "note": note}
