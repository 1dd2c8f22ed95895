"""The knowledge graph as a part of the gateway."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio

from fracta_platform.knowledge.connection import Knowledge
from fracta_platform.knowledge.history import COPY_SECONDS
from fracta_platform.knowledge.inventory_sync import InventorySync
from fracta_platform.knowledge.service import GraphService
from fracta_platform.knowledge.tools import graph_tools
from fracta_platform.proxy.extension import Extension, Gateway

TOOL_SECONDS = 10.0  # an agent waits for the answer, and the graph's few threads serve everyone
MAX_RESULT_BYTES = 2_000_000  # far more than a reply holds, so that a cut reply can still give the true count of rows


def extension(gateway: Gateway) -> Extension:
    knowledge = gateway.parts[Knowledge] = Knowledge(gateway.project, TOOL_SECONDS, MAX_RESULT_BYTES)
    if not gateway.project.config.connections.falkordb.enabled:
        return Extension()
    writer = Knowledge(gateway.project)
    copier = Knowledge(gateway.project, COPY_SECONDS)
    keeper = InventorySync(gateway, knowledge, writer)
    service = gateway.parts[GraphService] = GraphService(knowledge, copier, keeper)

    @asynccontextmanager
    async def lifespan() -> AsyncIterator[None]:
        with knowledge, writer, copier:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(keeper.keep)
                yield
                tasks.cancel_scope.cancel()

    return Extension(tools=graph_tools(service), lifespan=lifespan)
