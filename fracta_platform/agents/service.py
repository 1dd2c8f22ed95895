"""The swarm within the control plane's process: its scheduler, and its tools at /mcp."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from starlette.routing import Route

from fracta_platform.agents import actions, spawner
from fracta_platform.agents.executors.factory import open_backend
from fracta_platform.agents.relocation import adopt_workspaces
from fracta_platform.agents.scheduler import scheduling
from fracta_platform.agents.swarm import Swarm
from fracta_platform.agents.tools import lifecycle_tools, store_tools
from fracta_platform.server.mcp_endpoint import McpEndpoint
from fracta_platform.server.routing import Services
from fracta_platform.server.tools import Toolbox


@asynccontextmanager
async def keep_agents(app: FastAPI, services: Services) -> AsyncIterator[None]:
    swarm = app.state.swarm = Swarm(services.project, services.store, open_backend(services.project, services.store))
    adopt_workspaces(swarm)
    endpoint = McpEndpoint("fracta control plane", toolbox(swarm))
    app.router.routes.append(Route("/mcp", endpoint))
    async with endpoint.running():
        with scheduling(swarm):
            yield


def toolbox(swarm: Swarm) -> Toolbox:
    lifecycle = lifecycle_tools(
        spawn=lambda caller, given: spawner.spawn(swarm, caller, given),
        say=lambda caller, given: actions.say(swarm, caller, given.name, given.message),
        merge=lambda caller, given: actions.merge(swarm, caller, given.name),
        kill=lambda caller, given: actions.kill(swarm, caller, given.name, given.keep_files),
    )
    return Toolbox([*store_tools(swarm.store), *lifecycle])
