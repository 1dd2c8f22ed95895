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
from fracta_platform.knowledge.connection import Knowledge
from fracta_platform.knowledge.exporter import document_lines
from fracta_platform.knowledge.history import COPY_SECONDS, History, RestorePoint
from fracta_platform.knowledge.importer import import_graph
from fracta_platform.knowledge.service import READ_SLOTS, graph_queue
from fracta_platform.knowledge.writes import Undone, undo_write
from fracta_platform.server.routing import AsAgent, AsOperator, Platform, Services
from fracta_strategies.host import QUERY_SECONDS, Graph, GraphConnectionError

MAX_RESULT_BYTES = 16_000_000  # a person may want far more rows than a model; past this, export the graph

router = APIRouter(prefix="/graph", tags=["graph"])
_readers = graph_queue(READ_SLOTS)


class Query(BaseModel, extra="forbid"):
    cypher: str = Field(min_length=1)
    params: dict[str, Any] = {}


class Undo(BaseModel, extra="forbid"):
    id: int | None = Field(None, description="A restore point. By default, the last write's that is not yet undone")


@router.post("/query")
async def query(caller: AsAgent, platform: Platform, given: Query) -> JSONResponse:
    """Read-only."""

    def answer() -> JSONResponse:
        with _graph(platform, QUERY_SECONDS, MAX_RESULT_BYTES) as graph:
            return JSONResponse(queries.read(graph, given.cypher, given.params))

    async with _readers.slot(caller.owner):
        return await to_thread.run_sync(answer)


@router.get("/export")
def export(_: AsOperator, platform: Platform) -> Response:
    with _graph(platform) as graph:
        return Response("".join(document_lines(graph)), media_type="application/json")


@router.post("/import")
def load(
    caller: AsOperator, platform: Platform, document: Annotated[Any, Body()], replace: bool = False
) -> dict[str, int]:
    with _graph(platform, writing=True) as graph:
        return import_graph(graph, document, replace_as=caller.name if replace else None)


@router.get("/history")
def history(_: AsOperator, platform: Platform) -> list[RestorePoint]:
    """Restore points, newest first."""
    with _graph(platform) as graph:
        return History(graph).points()


@router.post("/undo")
def undo(caller: AsOperator, platform: Platform, given: Undo) -> Undone:
    """Go back to a restore point. The graph as it is now is exported first."""
    with _graph(platform, writing=True) as graph:
        return undo_write(graph, caller.name, given.id, platform.project.state_dir / "graph-exports")


@contextmanager
def _graph(
    platform: Services, seconds: float = COPY_SECONDS, max_reply_bytes: int | None = None, *, writing: bool = False
) -> Iterator[Graph]:
    with Knowledge(platform.project, seconds, max_reply_bytes) as knowledge:
        if writing:
            knowledge.require_space()
        try:
            yield knowledge.graph()
        except GraphConnectionError as error:
            raise UnavailableError(str(error)) from None
