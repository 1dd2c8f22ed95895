"""The gateway's process: one MCP endpoint for the backends' tools and our own, behind `AuthMiddleware`.

All that it must remember is in the store, so any number of gateways may share one and any may be killed.
"""

import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from anyio import from_thread
from fastapi import APIRouter, FastAPI
from prometheus_client import CollectorRegistry
from starlette.types import Receive, Scope, Send

from fracta_platform.agents.tools import gateway_tools
from fracta_platform.config.project import Project
from fracta_platform.datasets.capture import ReplyCapture
from fracta_platform.datasets.queries import QueryService
from fracta_platform.datasets.references import ReferenceResolver
from fracta_platform.datasets.routes import dataset_routes
from fracta_platform.datasets.saving import QuerySaver
from fracta_platform.datasets.scans import ScanService, scan_tool
from fracta_platform.datasets.service import DatasetService
from fracta_platform.datasets.storage import DatasetStorage
from fracta_platform.datasets.tools import dataset_tools
from fracta_platform.governance.ledger import Ledger
from fracta_platform.knowledge.connection import GraphConnector
from fracta_platform.knowledge.inventory_sync import InventorySync
from fracta_platform.knowledge.run_routes import run_graph_routes
from fracta_platform.knowledge.service import MAX_RESULT_BYTES, TOOL_SECONDS, GraphService
from fracta_platform.knowledge.sources import GraphSourceReader
from fracta_platform.knowledge.tools import graph_tools
from fracta_platform.proxy.audit import Audit
from fracta_platform.proxy.dispatcher import Capture, Dispatcher
from fracta_platform.proxy.logins import login_routes
from fracta_platform.proxy.monitoring import monitoring_routes
from fracta_platform.proxy.pool import Backends
from fracta_platform.proxy.registry import Registry
from fracta_platform.proxy.search import ToolSearch
from fracta_platform.runner.task_messages import GRAPH_PATH
from fracta_platform.runs.tasks import TaskStarter
from fracta_platform.runs.tracker import CLEAN_UP_SECONDS, RunTracker
from fracta_platform.server.auth_middleware import AuthMiddleware
from fracta_platform.server.http_server import serve_http
from fracta_platform.server.mcp_endpoint import McpEndpoint
from fracta_platform.server.routing import Services, answer_errors_as_json
from fracta_platform.server.tools import INSTRUCTIONS, Tool, Toolbox
from fracta_platform.store.database import Store, open_store
from fracta_platform.strategies.creation import CreateArguments, StrategyCreator
from fracta_platform.strategies.planner import Planner
from fracta_platform.strategies.repository import StrategyRepository
from fracta_platform.strategies.review import ReviewService
from fracta_platform.strategies.routes import strategy_routes
from fracta_platform.strategies.runs import RunService
from fracta_platform.strategies.scan_choice import choose_for_scan
from fracta_platform.strategies.service import StrategyService
from fracta_platform.strategies.session_service import SessionService
from fracta_platform.strategies.tools import strategy_tools
from fracta_platform.util.periodic import repeating
from fracta_strategies.errors import require_extra

if TYPE_CHECKING:
    from fracta_platform.runner.broker import Broker

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Gateway:
    """What a wiring function builds its features from."""

    project: Project
    store: Store
    backends: Backends
    metrics: CollectorRegistry = field(default_factory=CollectorRegistry)


@dataclass(frozen=True)
class Extension:
    """The tools, routes and background work that features add to the gateway."""

    tools: Sequence[Tool] = ()
    routers: Sequence[APIRouter] = ()
    """Served to any valid token, so each route checks the caller's role."""
    lifespan: Callable[[], AbstractAsyncContextManager[object]] | None = None
    ready: Callable[[], Awaitable[str | None]] | None = None
    """Says what is not ready yet, if anything."""
    tools_of_strategy: Callable[[str], Awaitable[Collection[str]]] | None = None
    """The `server.tool` names from which a strategy's tables are fetched."""
    capture: Capture | None = None


Extend = Callable[[Gateway], Extension]


def monitoring(gateway: Gateway) -> Extension:
    return Extension(routers=[monitoring_routes(gateway.backends, gateway.metrics)], ready=gateway.backends.not_ready)


def strategies_and_graph(gateway: Gateway) -> Extension:
    """Strategies are resolved against the graph's sources, and the graph's inventory lists the strategies."""
    project, store, settings = gateway.project, gateway.store, gateway.project.config.strategy
    ledger = Ledger(lambda: store.now(), settings.auto_promote)
    repository = StrategyRepository(project, gateway.backends.secret_files)
    connector = GraphConnector(project, TOOL_SECONDS, MAX_RESULT_BYTES)
    planner = Planner(project, GraphSourceReader(connector).read)
    broker = _broker(project) if settings.executor == "celery" else None
    tracker = RunTracker(store, ledger, broker or repository.runner, settings.max_result_bytes)
    strategies = StrategyService(project, store, ledger, repository, planner, gateway.backends)
    creator = StrategyCreator(store, ledger, repository, gateway.backends)
    review = ReviewService(project, store, ledger, repository)
    starter = TaskStarter(project, gateway.backends.secret_files)
    references = ReferenceResolver(project, store, gateway.backends)
    runs = RunService(store, ledger, repository, planner, tracker, starter, references)
    datasets = DatasetService(project, store, gateway.backends, DatasetStorage(project))
    queries = QueryService(store, references, starter, tracker, repository.runner, repository.contracts_with_tables)
    saver = QuerySaver(queries, lambda caller, given: creator.create(caller, CreateArguments(**given)))
    scans = ScanService(queries, lambda: choose_for_scan(store, ledger, repository))
    sessions = SessionService(store, repository, planner, tracker, settings.max_result_bytes)
    graph = GraphService(project, InventorySync(project, gateway.backends, strategies.inventory))
    has_graph = project.config.connections.falkordb.enabled

    @asynccontextmanager
    async def lifespan() -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            stack.enter_context(connector)
            if has_graph:
                await stack.enter_async_context(graph.running())
            if broker:
                stack.push_async_callback(broker.close)
            stack.enter_context(repeating(datasets.delete_expired, CLEAN_UP_SECONDS))
            await stack.enter_async_context(tracker.running())
            yield

    tools = [
        *(graph_tools(graph) if has_graph else ()),
        *dataset_tools(datasets, queries, saver),
        scan_tool(scans, settings.max_result_bytes),
        *strategy_tools(strategies, runs, sessions, creator, review),
    ]
    routers = [
        strategy_routes(store, strategies, review),
        dataset_routes(datasets),
        run_graph_routes(GRAPH_PATH, graph),
    ]
    capture = ReplyCapture(references, queries, project.config.datasets.capture_bytes)
    return Extension(tools, routers, lifespan, repository.runner.not_ready, strategies.tools_of_strategy, capture)


def _broker(project: Project) -> "Broker":
    require_extra("celery", "cluster")
    from fracta_platform.runner.broker import Broker, broker_url

    return Broker(broker_url(project))


def agent_tools(gateway: Gateway) -> Extension:
    return Extension(tools=gateway_tools(gateway.store, gateway.project))


EXTENSIONS: list[Extend] = [monitoring, agent_tools, strategies_and_graph]
"""Made and started in this order, and stopped in reverse."""

_MCP_PATH = re.compile(r"(/agents/[^/]+)?/mcp/?")
"""The name in the path is only a label. The token says who calls."""


class GatewayApp:
    """An ASGI application. MCP requests go straight to the endpoint, and only the rest through FastAPI."""

    def __init__(self, project: Project, store: Store, extensions: Sequence[Extend] = EXTENSIONS) -> None:
        self._registry = Registry(project, store)
        backends = Backends(self._registry, portable=project.config.gateway.tool_names == "portable")
        self.gateway = Gateway(project, store, backends)
        self.audit = Audit(store, self.gateway.metrics)
        self._extensions = [extend(self.gateway) for extend in extensions]
        self._own = self._own_tools()
        capture = next((each.capture for each in self._extensions if each.capture), None)
        self._endpoint = McpEndpoint("fracta", Dispatcher(self._own, backends, self.audit, capture), INSTRUCTIONS)
        self.routes = FastAPI(lifespan=self._running, openapi_url=None)
        self.routes.state.services = Services(project, store)
        answer_errors_as_json(self.routes)
        self.routes.include_router(login_routes(backends))
        for extension in self._extensions:
            for router in extension.routers:
                self.routes.include_router(router)
        self._authenticated = AuthMiddleware(
            self._route, store, project.config.gateway, lambda: from_thread.run(self._is_ready)
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._authenticated(scope, receive, send)

    async def _route(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._endpoint if _MCP_PATH.fullmatch(scope.get("path", "")) else self.routes
        await app(scope, receive, send)

    def _own_tools(self) -> Toolbox:
        tools = [tool for extension in self._extensions for tool in extension.tools]
        lookups = [each.tools_of_strategy for each in self._extensions if each.tools_of_strategy]
        search = ToolSearch(Toolbox(tools), self.gateway.backends, self.gateway.project.config.sources, lookups)
        return Toolbox([*tools, search.tool()])

    @asynccontextmanager
    async def _running(self, _: FastAPI) -> AsyncIterator[None]:
        self._registry.seed()
        async with AsyncExitStack() as stack:
            stack.enter_context(self.audit.running())
            await stack.enter_async_context(self.gateway.backends.running(reserved=self._own.by_name))
            for extension in self._extensions:
                if extension.lifespan:
                    await stack.enter_async_context(extension.lifespan())
            await stack.enter_async_context(self._endpoint.running())
            yield

    async def _is_ready(self) -> bool:
        for extension in self._extensions:
            if extension.ready and (awaited := await extension.ready()):
                logger.debug("Not ready: %s", awaited)
                return False
        return True


def serve(project: Project) -> None:
    with open_store(project) as store:
        serve_http(GatewayApp(project, store), project.config.gateway, "gateway")
