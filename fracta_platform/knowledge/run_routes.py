"""The gateway's route for `ctx.graph`."""

from anyio import to_thread
from fastapi import APIRouter, Request, Response

from fracta_platform.errors import BadRequestError, UnavailableError
from fracta_platform.knowledge.service import GraphService
from fracta_platform.server.auth_middleware import caller_of
from fracta_platform.server.routing import RunSession
from fracta_strategies.errors import FractaError
from fracta_strategies.host import MAX_RELAYED_BYTES, GraphConnectionError, GraphRequest, error_reply, result_reply


def run_graph_routes(path: str, service: GraphService) -> APIRouter:
    router = APIRouter()

    @router.post(path)
    async def query(_: RunSession, request: Request) -> Response:
        """A query that fails is answered with 200 too. So any other status means that its outcome is unknown."""
        try:
            result = await service.for_run(caller_of(request.scope), await _read(request))
            reply = await to_thread.run_sync(result_reply, result)
        except UnavailableError as error:
            reply = error_reply(
                GraphConnectionError(error.message, category="transient", code=error.code, hint=error.hint)
            )
        except FractaError as error:
            reply = error_reply(error)
        return Response(reply, media_type="application/json")

    return router


async def _read(request: Request) -> GraphRequest:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_RELAYED_BYTES:
            raise BadRequestError(f"The query and its params are over {MAX_RELAYED_BYTES:,} bytes.", code="too_large")
    return await to_thread.run_sync(GraphRequest.parse, bytes(body))
