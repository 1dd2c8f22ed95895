"""How a part of the platform adds tools, routes and background work to the gateway."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field

from fastapi import APIRouter
from prometheus_client import CollectorRegistry

from fracta_platform.config.project import Project
from fracta_platform.proxy.pool import Backends
from fracta_platform.server.tools import Tool
from fracta_platform.store.database import Store


@dataclass(frozen=True)
class Gateway:
    """What an extension is given."""

    project: Project
    store: Store
    backends: Backends
    metrics: CollectorRegistry = field(default_factory=CollectorRegistry)


@dataclass(frozen=True)
class Extension:
    tools: Sequence[Tool] = ()
    routers: Sequence[APIRouter] = ()
    """Served to any valid token, so each route checks the caller's role."""
    lifespan: Callable[[], AbstractAsyncContextManager[object]] | None = None
    ready: Callable[[], Awaitable[str | None]] | None = None
    """Says what is not ready yet, if anything."""
    tools_of_strategy: Callable[[str], Awaitable[Collection[str]]] | None = None
    """The `server.tool` names from which a strategy's tables are fetched."""
