"""The gateway's routes: what a run asks for its own session, and what the control plane forwards."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from fracta_platform.governance.routes import PromoteRequest
from fracta_platform.runner.messages import CALLS_PATH, ROWS_PATH, StrategyCall
from fracta_platform.server.routing import AsAgent, AsOperator, RunSession
from fracta_platform.store.database import Store
from fracta_platform.strategies import staged_rows
from fracta_platform.strategies.service import PromoteArguments, StrategyService

JSON = "application/json"


def strategy_routes(store: Store, service: StrategyService) -> APIRouter:
    router = APIRouter()

    @router.post(CALLS_PATH)
    async def call(_: RunSession, call: StrategyCall) -> Response:
        return Response((await service.prepare_call(call)).encoded(), media_type=JSON)

    @router.get(ROWS_PATH)
    def rows(
        session_id: RunSession, table: str, page: Annotated[int, Query(ge=0, lt=staged_rows.MAX_PAGES)]
    ) -> Response:
        with store.read() as db:
            return Response(staged_rows.page_of(db, session_id, table, page), media_type=JSON)

    @router.get("/api/v1/strategies")
    async def listing(_: AsAgent, status: str = "") -> list[dict[str, Any]]:
        return await service.trust_listing([name for name in status.split(",") if name.strip()])

    @router.post("/api/v1/strategies/{name}/promote")
    async def promote(caller: AsOperator, name: str, body: PromoteRequest) -> dict[str, str]:
        return await service.promote(caller, PromoteArguments(name=name, **body.model_dump()))

    return router
