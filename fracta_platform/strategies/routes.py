"""What a run asks of its gateway besides tools. Only a run's own token is let in, and only to its own session."""

from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Depends, Query, Request, Response

from fracta_platform.errors import ForbiddenError, UnavailableError
from fracta_platform.governance.ledger import Ledger
from fracta_platform.governance.revision import StrategyRevision
from fracta_platform.runner.messages import CALLS_PATH, ROWS_PATH, StrategyCall
from fracta_platform.server.auth_middleware import caller_of
from fracta_platform.store.database import Store
from fracta_platform.strategies import staged_rows
from fracta_platform.strategies.planner import Planner
from fracta_platform.strategies.repository import StrategyRepository
from fracta_platform.strategies.resolver import UnresolvedError
from fracta_strategies.errors import FractaError
from fracta_strategies.host import listing

JSON = "application/json"


async def _session_of_run(request: Request) -> str:
    if (session_id := caller_of(request.scope).session_id) is None:
        raise ForbiddenError("this request is only for a strategy's run, with the token that it was given.")
    return session_id


RunSession = Annotated[str, Depends(_session_of_run)]


def run_routes(store: Store, ledger: Ledger, shelf: StrategyRepository, planner: Planner) -> APIRouter:
    router = APIRouter()

    @router.post(CALLS_PATH)
    async def call(_: RunSession, call: StrategyCall) -> Response:
        try:
            strategy = await shelf.find(call.name)
        except FractaError as error:
            raise UnavailableError(str(error)) if error.category == "transient" else error from None
        planned = await planner.planned(strategy, passed=call.passed)
        tables, mend = strategy.contract.requires.tables, "Pass it with ctx.run_strategy(..., tables=...)."
        if planned.unresolved:
            raise UnresolvedError(f"{strategy.name}: {planned.fault()} {mend}")
        if by_agent := [name for name in planned.of_kind("agent") if not tables[name].optional]:
            raise UnresolvedError(f"{strategy.name}: no agent can stage {listing(by_agent)} within a call. {mend}")

        def admit() -> list[str]:
            with store.write() as db:
                return ledger.admit(db, strategy, StrategyRevision(*call.caller))

        return Response(planner.prepared(planned, await to_thread.run_sync(admit)).encoded(), media_type=JSON)

    @router.get(ROWS_PATH)
    def rows(
        session_id: RunSession, table: str, page: Annotated[int, Query(ge=0, lt=staged_rows.MAX_PAGES)]
    ) -> Response:
        with store.read() as db:
            return Response(staged_rows.page_of(db, session_id, table, page), media_type=JSON)

    return router
