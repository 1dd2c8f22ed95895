"""The control plane's process: its routes and its background work, behind `AuthMiddleware`.

It keeps nothing in memory that matters, so any number of them may share a store and any may be killed.
"""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer
from starlette.routing import Route

from fracta_platform.agents.executors.base import Executor
from fracta_platform.agents.executors.kubernetes import KubernetesExecutor
from fracta_platform.agents.executors.local import LocalExecutor
from fracta_platform.agents.routes import agent_routes
from fracta_platform.agents.scheduler import scheduling
from fracta_platform.agents.swarm import Swarm
from fracta_platform.agents.tools import control_plane_tools
from fracta_platform.auth import tokens as access
from fracta_platform.config.project import Project
from fracta_platform.config.roles import Role
from fracta_platform.console import sign_in
from fracta_platform.console.app import Console
from fracta_platform.governance import routes as strategies
from fracta_platform.knowledge import routes
from fracta_platform.proxy import routes as registry
from fracta_platform.proxy.registry import Registry
from fracta_platform.server import token_routes
from fracta_platform.server.auth_middleware import AuthMiddleware
from fracta_platform.server.http_server import serve_http
from fracta_platform.server.mcp_endpoint import McpEndpoint
from fracta_platform.server.routing import Services, answer_errors_as_json
from fracta_platform.server.tools import Toolbox
from fracta_platform.store.database import Store, open_store
from fracta_platform.util.files import published
from fracta_platform.util.periodic import repeating

_TOKEN_REFRESH_SECONDS = 30  # expired tokens are refused regardless; this only clears their rows away


@contextmanager
def _local_access(project: Project, store: Store) -> Iterator[None]:
    """Give the command line on this machine what it needs to connect: the operator's token and our address."""

    def refresh() -> None:
        access.local_token(project, store, Role.OPERATOR)
        access.forget_expired_tokens(store)

    refresh()
    address = project.config.control_plane_api.local_url
    with published(project.control_plane_file, address), repeating(refresh, _TOKEN_REFRESH_SECONDS):
        yield


def _executor(project: Project, store: Store) -> Executor:
    if project.config.runtime.backend == "kubernetes":
        return KubernetesExecutor(project)
    return LocalExecutor(project, Registry(project, store).secret_variables)


def build_app(services: Services) -> AuthMiddleware:
    project, store = services.project, services.store
    swarm = Swarm(project, store, _executor(project, store))
    endpoint = McpEndpoint("fracta control plane", Toolbox(control_plane_tools(swarm)))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with _local_access(project, store), scheduling(swarm):
            async with endpoint.running():
                yield

    app = FastAPI(
        title="fracta control plane",
        version=version("fracta-strategies"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        dependencies=[Depends(HTTPBearer(auto_error=False))],  # only for the OpenAPI document
    )
    app.state.services = services
    answer_errors_as_json(app)
    features = (agent_routes(swarm), registry.router, strategies.router, routes.router)
    for router in (token_routes.router, *features, sign_in.api):
        app.include_router(router, prefix="/api/v1")
    app.router.routes.append(Route("/mcp", endpoint))
    return AuthMiddleware(app, store, project.config.control_plane_api, console=Console(services, swarm))


def serve(project: Project) -> None:
    with open_store(project) as store:
        serve_http(build_app(Services(project, store)), project.config.control_plane_api, "control plane")
