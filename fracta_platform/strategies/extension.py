"""The strategy tools, put together on a gateway."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING

from fracta_platform.config.project import Project
from fracta_platform.governance.ledger import Ledger
from fracta_platform.knowledge.connection import Knowledge
from fracta_platform.proxy.extension import Extension, Gateway
from fracta_platform.strategies.creation import Creating
from fracta_platform.strategies.lookup_tools import Finding
from fracta_platform.strategies.planner import Planner
from fracta_platform.strategies.repository import StrategyRepository
from fracta_platform.strategies.routes import run_routes
from fracta_platform.strategies.runs import Runs
from fracta_platform.strategies.session_tools import Sessions
from fracta_platform.strategies.tracker import RunTracker
from fracta_strategies.errors import require_extra

if TYPE_CHECKING:
    from fracta_platform.runner.broker import Broker


def extension(gateway: Gateway) -> Extension:
    project, store, settings = gateway.project, gateway.store, gateway.project.config.strategy
    ledger = Ledger(lambda: store.now(), settings.auto_promote)
    shelf = gateway.parts[StrategyRepository] = StrategyRepository(project)
    planner = Planner(project, shelf)
    broker = _broker(project) if settings.executor == "celery" else None
    follower = RunTracker(store, ledger, broker or shelf.runner, settings.max_result_bytes)
    runs = Runs(project, store, ledger, shelf, planner, follower)
    finding = Finding(store, ledger, shelf, planner, gateway.backends)
    if knowledge := gateway.parts.get(Knowledge):
        shelf.graph_sources, knowledge.strategies = knowledge.written_sources, finding.inventory

    @asynccontextmanager
    async def lifespan() -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            if broker:
                stack.push_async_callback(broker.close)
            await stack.enter_async_context(follower.running())
            yield

    return Extension(
        tools=[
            *finding.tools(),
            *Sessions(store, shelf, planner, runs, settings.max_result_bytes).tools(),
            Creating(store, ledger, shelf).tool(),
        ],
        routers=[run_routes(store, ledger, shelf, planner)],
        lifespan=lifespan,
        ready=shelf.runner.not_ready,
        tools_of_strategy=finding.tools_of_strategy,
    )


def _broker(project: Project) -> "Broker":
    require_extra("celery", "cluster")
    from fracta_platform.runner.broker import Broker, broker_url

    return Broker(broker_url(project))
