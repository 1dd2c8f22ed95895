"""Routes for `fracta graph`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Body
from pydantic import BaseModel, Field
from starlette.responses import JSONResponse, Response

from fracta_platform.errors import UnavailableError
from fracta_platform.knowledge import queries
from fracta_platform.knowledge.connection import GraphConnector
from fracta_platform.knowledge.exporter import document_lines
from fracta_platform.knowledge.history import COPY_SECONDS, GraphHistory, RestorePoint
from fracta_platform.knowledge.importer import import_graph
from fracta_platform.knowledge.service import READ_SLOTS, graph_queue
from fracta_platform.knowledge.writes import UndoResult, undo_write
from fracta_platform.server.routing import AsAgent, AsOperator, Platform, Services
from fracta_strategies.host import QUERY_SECONDS, Graph, GraphConnectionError

MAX_RESULT_BYTES = 16_000_000  # a person may want far more rows than a model; past this, export the graph

router = APIRouter(prefix="/graph", tags=["graph"])
_readers = graph_queue(READ_SLOTS)


class QueryRequest(BaseModel, extra="forbid"):
    cypher: str = Field(min_length=1)
    params: dict[str, Any] = {}


class QueryRows(BaseModel):
    row_count: int
    rows: list[dict[str, Any]]


class ImportCounts(BaseModel):
    nodes: int
    edges: int
    indexes: int


class UndoRequest(BaseModel, extra="forbid"):
    id: int | None = Field(None, description="A restore point. By default, the last write's that is not yet undone")


@router.post("/query", response_model=QueryRows)
async def query(caller: AsAgent, platform: Platform, body: QueryRequest) -> JSONResponse:
    """Read-only."""

    def answer() -> JSONResponse:
        with _graph(platform, QUERY_SECONDS, MAX_RESULT_BYTES) as graph:
            return JSONResponse(queries.read(graph, body.cypher, body.params))

    async with _readers.slot(caller.owner):
        return await to_thread.run_sync(answer)


@router.get("/export")
def export(_: AsOperator, platform: Platform) -> Response:
    with _graph(platform) as graph:
        return Response("".join(document_lines(graph)), media_type="application/json")


@router.post("/import")
def load(
    caller: AsOperator, platform: Platform, document: Annotated[Any, Body()], replace: bool = False
) -> ImportCounts:
    with _graph(platform, writing=True) as graph:
        return ImportCounts(**import_graph(graph, document, replace_as=caller.name if replace else None))


@router.get("/history")
def history(_: AsOperator, platform: Platform) -> list[RestorePoint]:
    """Restore points, newest first."""
    with _graph(platform) as graph:
        return GraphHistory(graph).points()


@router.post("/undo")
def undo(caller: AsOperator, platform: Platform, body: UndoRequest) -> UndoResult:
    """Go back to a restore point. The graph as it is now is exported first."""
    with _graph(platform, writing=True) as graph:
        return undo_write(graph, caller.name, body.id, platform.project.state_dir / "graph-exports")


@contextmanager
def _graph(
    platform: Services, seconds: float = COPY_SECONDS, max_reply_bytes: int | None = None, *, writing: bool = False
) -> Iterator[Graph]:
    with GraphConnector(platform.project, seconds, max_reply_bytes) as connector:
        if writing:
            connector.require_space()
        try:
            yield connector.graph()
        except GraphConnectionError as error:
            raise UnavailableError(error.message, code=error.code, hint=error.hint) from None
