"""How the gateway is doing: its metrics, the backends' states for the control plane, and when it is ready."""

from collections.abc import Iterator
from dataclasses import dataclass

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from fracta_platform.proxy.backend import State
from fracta_platform.proxy.extension import Extension, Gateway
from fracta_platform.proxy.pool import Backends, BackendStatus
from fracta_platform.server.routing import AsAgent, AsOperator


@dataclass(eq=False)
class _BackendsUp(Collector):
    backends: Backends

    def collect(self) -> Iterator[GaugeMetricFamily]:
        gauge = GaugeMetricFamily("fracta_backend_up", "Whether a backend is ready for calls", labels=["server"])
        for name, state in self.backends.states().items():
            gauge.add_metric([name], state is State.READY)
        yield gauge


def monitoring(gateway: Gateway) -> Extension:
    backends = gateway.backends
    gateway.metrics.register(_BackendsUp(backends))
    ProcessCollector(registry=gateway.metrics)
    router = APIRouter()

    @router.get("/metrics")
    def metrics(_: AsAgent) -> Response:
        return Response(generate_latest(gateway.metrics), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    @router.get("/api/v1/backends")
    async def status(_: AsOperator) -> list[BackendStatus]:
        await backends.refresh()
        return backends.status()

    async def ready() -> str | None:
        starting = backends.still_starting()
        return f"backends are starting: {', '.join(starting)}" if starting else None

    return Extension(routers=[router], ready=ready)
