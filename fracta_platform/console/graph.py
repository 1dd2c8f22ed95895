"""Finding a node of the knowledge graph, and what surrounds it."""

import json
from typing import Annotated, Any

from fastapi import APIRouter, Path, Response

from fracta_platform.console import pictures
from fracta_platform.console.pages import PAGE_ROWS, AgentPage, PageRequest, url
from fracta_platform.console.pictures import Item
from fracta_platform.console.runs import Text
from fracta_platform.errors import NotFoundError
from fracta_platform.knowledge import routes as knowledge
from fracta_platform.knowledge.queries import MAX_EDGES

_NAMING_KEYS = ("name", "hostname", "address", "value", "arn", "id")
_LABELS = "MATCH (n) UNWIND labels(n) AS label RETURN label, count(n) AS nodes ORDER BY label LIMIT 200"
_SEARCH = f"""
MATCH (n) WHERE $label = '' OR $label IN labels(n)
WITH n, [key IN keys(n) | toLower(toStringOrNull(n[key]))] AS texts
WHERE $text = '' OR any(text IN texts WHERE text CONTAINS $text)
RETURN n ORDER BY coalesce($text IN texts, false) DESC, id(n) LIMIT {PAGE_ROWS + 1}
"""
_NODE = "MATCH (n) WHERE id(n) = $id RETURN n"
_EDGES = f"""
MATCH (n) WHERE id(n) = $id MATCH (n)-[e]-(other) WITH id(e) AS number, collect(e)[0] AS e, collect(other)[0] AS other
RETURN e, other ORDER BY number LIMIT {MAX_EDGES + 1}
"""

router = APIRouter(prefix="/graph")


@router.get("")
async def search(page: AgentPage, q: Text = "", label: Text = "") -> Response:
    if not page.platform.project.config.connections.falkordb.enabled:
        return page.render("graph", enabled=False)
    labels, text = await _read(page, _LABELS), q.strip().lower()
    found = await _read(page, _SEARCH, text=text, label=label) if text or label else None
    nodes = found and [_named(row["n"]) for row in found[:PAGE_ROWS]]
    return page.render("graph", enabled=True, labels=labels, nodes=nodes, cut=len(found or ()) > PAGE_ROWS)


@router.get("/{number}")
async def show_node(page: AgentPage, number: Annotated[int, Path(ge=0, lt=2**63)]) -> Response:
    if not (found := await _read(page, _NODE, id=number)):
        raise NotFoundError(f"The graph has no node {number}.")
    node, rows = _named(found[0]["n"]), await _read(page, _EDGES, id=number)
    edges = [
        {**row["e"], "other": _named(row["other"]), "outgoing": row["e"]["from"] == number} for row in rows[:MAX_EDGES]
    ]
    sides: dict[bool, list[tuple[str, Item]]] = {False: [], True: []}
    for edge in edges:
        other = edge["other"]
        sides[edge["outgoing"]].append((edge["type"], Item(other["title"], other["kind"], url("graph", other["id"]))))
    picture = pictures.neighbourhood(Item(node["title"], node["kind"]), incoming=sides[False], outgoing=sides[True])
    return page.render("node", node=node, edges=edges, picture=picture, cut=len(rows) > MAX_EDGES)


async def _read(page: PageRequest, cypher: str, **params: object) -> list[dict[str, Any]]:
    reply = await knowledge.query(page.caller, page.platform, knowledge.QueryRequest(cypher=cypher, params=params))
    return list(json.loads(bytes(reply.body))["rows"])


def _named(node: dict[str, Any]) -> dict[str, Any]:
    properties = node["properties"]
    key = next((key for key in (*_NAMING_KEYS, *properties) if properties.get(key) not in (None, "")), None)
    title = f"Node {node['id']}" if key is None else str(properties[key])
    others = {name: value for name, value in properties.items() if name != key}
    return {**node, "title": title, "kind": ", ".join(node["labels"]), "others": others}
