"""The gateway's routes: what a run asks for its own session, and what the control plane forwards."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from fracta_platform.governance.models import (
    ArchivedVersion,
    CaseResults,
    Promoted,
    Removed,
    StrategyDiff,
    StrategyReview,
)
from fracta_platform.governance.routes import ChangeRequest, PromoteRequest
from fracta_platform.runner.task_messages import CALLS_PATH, ROWS_PATH, StrategyCall
from fracta_platform.runs import staged_rows
from fracta_platform.server.routing import AsAgent, AsOperator, RunSession
from fracta_platform.store.database import Store
from fracta_platform.strategies.review import PromoteArguments, ReviewService
from fracta_platform.strategies.service import StrategyService

JSON = "application/json"


def strategy_routes(store: Store, service: StrategyService, review: ReviewService) -> APIRouter:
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

    @router.get("/api/v1/strategies/{name}")
    async def show(_: AsOperator, name: str) -> StrategyReview:
        return await review.show(name)

    @router.get("/api/v1/strategies/{name}/diff")
    async def diff(_: AsOperator, name: str, archived: str | None = None) -> StrategyDiff:
        return await review.diff(name, archived)

    @router.get("/api/v1/strategies/{name}/archive")
    async def archive(_: AsOperator, name: str) -> list[ArchivedVersion]:
        return await review.archive(name)

    @router.post("/api/v1/strategies/{name}/test")
    async def test(caller: AsOperator, name: str) -> CaseResults:
        return await review.test(caller, name)

    @router.post("/api/v1/strategies/{name}/promote")
    async def promote(caller: AsOperator, name: str, body: PromoteRequest) -> Promoted:
        return await review.promote(caller, PromoteArguments(name=name, **body.model_dump()))

    @router.post("/api/v1/strategies/{name}/remove")
    async def remove(caller: AsOperator, name: str, body: ChangeRequest) -> Removed:
        return await review.remove(caller, name, body.reason)

    return router
