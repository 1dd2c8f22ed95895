"""The gateway's monitoring routes: its metrics, and the backends' states for the control plane."""

from collections.abc import Iterator
from dataclasses import dataclass

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from fracta_platform.proxy.backend import BackendState
from fracta_platform.proxy.pool import Backends, BackendStatus
from fracta_platform.server.routing import AsAgent, AsOperator


@dataclass(eq=False)
class _BackendsUp(Collector):
    backends: Backends

    def collect(self) -> Iterator[GaugeMetricFamily]:
        gauge = GaugeMetricFamily("fracta_backend_up", "Whether a backend is ready for calls", labels=["server"])
        for name, state in self.backends.states().items():
            gauge.add_metric([name], state is BackendState.READY)
        yield gauge


def monitoring_routes(backends: Backends, registry: CollectorRegistry) -> APIRouter:
    registry.register(_BackendsUp(backends))
    ProcessCollector(registry=registry)
    router = APIRouter()

    @router.get("/metrics")
    def metrics(_: AsAgent) -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    @router.get("/api/v1/backends")
    async def status(_: AsOperator) -> list[BackendStatus]:
        await backends.refresh()
        return backends.status()

    return router
