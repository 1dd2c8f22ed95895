"""The control plane's process: its routes and its background work, behind the guard.

It keeps nothing in memory that matters, so any number of them may share a store and any may be killed.
"""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from importlib.metadata import version

from fastapi import APIRouter, Depends, FastAPI
from fastapi.security import HTTPBearer

from fracta_platform.agents import routes as agent_routes
from fracta_platform.agents.service import keep_agents
from fracta_platform.auth import tokens as access
from fracta_platform.auth.roles import Role
from fracta_platform.config.project import Project
from fracta_platform.governance import routes as strategies
from fracta_platform.knowledge import routes
from fracta_platform.proxy import routes as registry
from fracta_platform.server import token_routes
from fracta_platform.server.auth_middleware import AuthMiddleware
from fracta_platform.server.http_server import serve_http
from fracta_platform.server.routing import Services, answer_errors_as_json
from fracta_platform.store.database import open_store
from fracta_platform.util.files import published
from fracta_platform.util.periodic import repeating

_TOKEN_ROUND_SECONDS = 30  # expired tokens are refused regardless; this only clears their rows away


@asynccontextmanager
async def _keep_tokens(_: FastAPI, services: Services) -> AsyncIterator[None]:
    """Give the command line on this machine its way in: the operator's token and our address."""
    project, store = services.project, services.store

    def tidy() -> None:
        access.local_token(project, store, Role.OPERATOR)
        access.forget_expired_tokens(store)

    tidy()
    address = project.config.control_plane_api.local_url
    with published(project.control_plane_file, address), repeating(tidy, _TOKEN_ROUND_SECONDS):
        yield


ROUTERS: list[APIRouter] = [
    token_routes.router,
    agent_routes.router,
    registry.router,
    strategies.router,
    routes.router,
]
BACKGROUND: list[Callable[[FastAPI, Services], AbstractAsyncContextManager[object]]] = [
    _keep_tokens,
    keep_agents,
]


def build_app(services: Services) -> AuthMiddleware:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for work in BACKGROUND:
                await stack.enter_async_context(work(app, services))
            yield

    app = FastAPI(
        title="fracta control plane",
        version=version("fracta-strategies"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        dependencies=[Depends(HTTPBearer(auto_error=False))],  # for the OpenAPI document; the guard does the checking
    )
    app.state.services = services
    answer_errors_as_json(app)
    for router in ROUTERS:
        app.include_router(router, prefix="/api/v1")
    return AuthMiddleware(app, services.store, services.project.config.control_plane_api)


def serve(project: Project) -> None:
    with open_store(project) as store:
        serve_http(build_app(Services(project, store)), project.config.control_plane_api, "control plane")
