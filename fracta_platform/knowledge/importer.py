"""Fills a graph from an export, a batch at a time.

An import is built beside the graph and takes its place in one step, so one that fails changes nothing.
"""

import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from fracta_platform.errors import BadRequestError, ConflictError
from fracta_platform.knowledge.history import GraphHistory
from fracta_platform.knowledge.values import from_json, literal, needs_constructor, raw_query
from fracta_strategies.errors import FractaError
from fracta_strategies.host import Graph, counted, cypher_name, describe_errors

BATCH_ROWS = 1000  # the server takes many times a batch's size to run it
BATCH_CHARACTERS = 4_000_000

# FalkorDB looks a node up by its id only where the id is a plain variable. With `row[1]` it scans every node.
_EDGE_ENDS = (
    "WITH row, row[1] AS source, row[2] AS target MATCH (a) WHERE id(a) = source "
    "WITH row, target, a MATCH (b) WHERE id(b) = target WITH row, a, b"
)

_Model = TypeVar("_Model", bound=BaseModel)
_VectorOption = Literal["dimension", "similarityFunction", "M", "efConstruction", "efRuntime"]
_TextOption = Literal["language", "stopwords", "weight", "nostem", "phonetic"]


class _Node(BaseModel, extra="forbid"):
    id: int
    labels: list[str] = []
    properties: dict[str, Any] = {}


class _Edge(BaseModel, extra="forbid"):
    start: int = Field(alias="from")
    type: str
    to: int
    properties: dict[str, Any] = {}


class _Index(BaseModel, extra="forbid"):
    on: Literal["node", "edge"]
    label: str
    key: str
    type: Literal["range", "fulltext", "vector"]
    options: dict[_VectorOption | _TextOption, Any] = {}


class _Document(BaseModel, extra="forbid"):
    format: Literal[1]
    nodes: list[Any]
    edges: list[Any] = []
    indexes: list[Any] = []


def import_graph(graph: Graph, document: object, *, replace_as: str | None = None) -> dict[str, int]:
    """From what `fracta graph export` writes."""
    return import_parts(graph, dict(_checked(_Document, document)), replace_as=replace_as)


def import_parts(graph: Graph, parts: Mapping[str, Iterable[Any]], *, replace_as: str | None = None) -> dict[str, int]:
    """The graph may hold nothing but the inventory, unless `replace_as` names the caller who overwrites it."""
    if replace_as is None:
        _require_empty(graph)
    draft = graph.sibling(f"{{{graph.name}}}.import.{uuid.uuid4().hex}")  # the braces keep it in the same cluster slot
    try:
        draft.query("RETURN 1")
        ids = _create_nodes(draft, _each(_Node, parts, "nodes"))
        edges = _create_edges(draft, _each(_Edge, parts, "edges"), ids)
        indexes = list(_each(_Index, parts, "indexes"))
        for index in sorted(indexes, key=lambda each: not each.options.keys() & {"language", "stopwords"}):
            _create_index(draft, index)
        history = GraphHistory(graph)
        with history.locked():
            if replace_as is None:
                _require_empty(graph)
                draft.rename(graph.name)
            else:
                history.replace_graph(draft.name, replace_as, "fracta graph import --replace")
                history.prune()
    except BaseException:
        with suppress(FractaError):
            draft.delete()
        raise
    return {"nodes": len(ids), "edges": edges, "indexes": len(indexes)}


def _each(model: type[_Model], parts: Mapping[str, Iterable[Any]], part: str) -> Iterator[_Model]:
    return (_checked(model, item, part, place) for place, item in enumerate(parts[part]))


def _checked(model: type[_Model], value: object, *path: str | int) -> _Model:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        reason = describe_errors(error.errors()[:1], *path)
        raise BadRequestError(f"This is not a graph export: {reason}.", code="invalid_export") from None


def _require_empty(graph: Graph) -> None:
    [[nodes]] = graph.ro_query("MATCH (n) WHERE n.inventory IS NULL RETURN count(n)").result_set
    [[edges]] = graph.ro_query("MATCH ()-[e]->() WHERE e.inventory IS NULL RETURN count(e)").result_set
    if nodes or edges:
        raise ConflictError(
            f"The graph already has {counted(nodes, 'node')} and {counted(edges, 'edge')} beside its inventory.",
            code="graph_not_empty",
            hint="Export them first; `fracta graph import --replace` then overwrites them.",
        )


def _create_nodes(graph: Graph, nodes: Iterable[_Node]) -> dict[int, int]:
    """Gives each node's new id, by its id in the document."""

    def statement(node: _Node) -> tuple[str, list[Any]]:
        labels = "".join(f":{cypher_name(label, 'label')}" for label in node.labels)
        values, assignments = _assignments(node.properties)
        return f"CREATE (x{labels}) {assignments} RETURN collect(row[1]), collect(id(x))", [values, node.id]

    ids: dict[int, int] = {}
    for (_, old_ids), (_, new_ids) in _send(graph, map(statement, nodes)):
        for (_, old), (_, new) in zip(old_ids, new_ids, strict=True):
            if ids.setdefault(old, new) != new:
                raise BadRequestError(f"Two nodes have the id {old}.", code="invalid_export")
    return ids


def _create_edges(graph: Graph, edges: Iterable[_Edge], ids: Mapping[int, int]) -> int:
    def statement(edge: _Edge) -> tuple[str, list[Any]]:
        if missing := [end for end in (edge.start, edge.to) if end not in ids]:
            raise BadRequestError(
                f"An edge names the node {missing[0]}, which is not among the nodes.", code="invalid_export"
            )
        values, assignments = _assignments(edge.properties)
        create = f"CREATE (a)-[x:{cypher_name(edge.type, 'edge type')}]->(b)"
        return f"{_EDGE_ENDS} {create} {assignments} RETURN count(x)", [values, ids[edge.start], ids[edge.to]]

    return sum(count for [(_, count)] in _send(graph, map(statement, edges)))


def _send(graph: Graph, statements: Iterable[tuple[str, list[Any]]]) -> Iterator[list[Any]]:
    """Runs each statement on its `row`, those of one text together, and gives each query's answer."""
    for batch in _batches(statements):
        for cypher, rows in batch.items():
            yield raw_query(graph, f"CYPHER rows=[{','.join(rows)}] UNWIND $rows AS row {cypher}", write=True)


def _batches(statements: Iterable[tuple[str, list[Any]]]) -> Iterator[dict[str, list[str]]]:
    batch: dict[str, list[str]] = defaultdict(list)
    rows = characters = 0
    for cypher, row in statements:
        batch[cypher].append(written := literal(row))
        rows, characters = rows + 1, characters + len(written)
        if rows >= BATCH_ROWS or characters >= BATCH_CHARACTERS:
            yield batch
            batch, rows, characters = defaultdict(list), 0, 0
    yield batch


def _assignments(properties: Mapping[str, Any]) -> tuple[list[Any], str]:
    """What goes in `row[0]`, and the SET that gives `x` its properties from there."""
    plain: dict[str, Any] = {}
    values: list[Any] = [plain]
    clauses = ["SET x += row[0][0]"]
    for key, value in sorted(properties.items()):
        if needs_constructor(value):
            parameter, expression = from_json(value, f"row[0][{len(values)}]")
            values.append(parameter)
            clauses.append(f"x.{cypher_name(key, 'key')} = {expression}")
        else:
            plain[key] = value
    return values, ", ".join(clauses)


def _create_index(graph: Graph, index: _Index) -> None:
    if not (index.label and index.key):
        raise BadRequestError("An index needs a label and a key that are not empty.", code="invalid_index")
    label = cypher_name(index.label, "label")
    pattern = f"(x:{label})" if index.on == "node" else f"()-[x:{label}]-()"
    kind = "" if index.type == "range" else index.type.upper()
    settings = ", ".join(f"{name}: ${name}" for name in index.options)
    options = f" OPTIONS {{{settings}}}" if settings else ""
    create = f"CREATE {kind} INDEX FOR {pattern} ON (x.{cypher_name(index.key, 'key')}){options}"
    graph.query(create, {str(name): value for name, value in index.options.items()})
