"""The swarm within the control plane's process: its scheduler, and its tools at /mcp."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from starlette.routing import Route

from fracta_platform.control_plane.agents import managing, spawning
from fracta_platform.control_plane.agents.relocation import adopt_workspaces
from fracta_platform.control_plane.agents.scheduler import scheduling
from fracta_platform.control_plane.agents.swarm import Swarm
from fracta_platform.control_plane.agents.tools import lifecycle_tools, store_tools
from fracta_platform.control_plane.api import Services
from fracta_platform.control_plane.backends.choice import open_backend
from fracta_platform.mcp_endpoint import McpEndpoint
from fracta_platform.tools import Toolbox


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
        spawn=lambda caller, given: spawning.spawn(swarm, caller, given),
        say=lambda caller, given: managing.say(swarm, caller, given.name, given.message),
        merge=lambda caller, given: managing.merge(swarm, caller, given.name),
        kill=lambda caller, given: managing.kill(swarm, caller, given.name, given.keep_files),
    )
    return Toolbox([*store_tools(swarm.store), *lifecycle])
