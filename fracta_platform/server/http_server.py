"""Running an HTTP service until SIGTERM. An address that cannot be bound is a clear error, before anything starts."""

import errno
import logging
import os
import socket
from typing import TYPE_CHECKING

from fracta_platform.config.settings import Endpoint
from fracta_platform.errors import ConflictError

if TYPE_CHECKING:
    import uvicorn
    from starlette.types import ASGIApp

logger = logging.getLogger(__name__)

_DRAIN_SECONDS = 3  # streams never end by themselves, so a service that is stopping waits no longer for requests
_KEEP_ALIVE_SECONDS = 75  # longer than clients keep an idle connection, so that they close it first


def listen(endpoint: Endpoint, name: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in endpoint.host else socket.AF_INET
    try:
        listener = socket.create_server((endpoint.host, endpoint.port), family=family, backlog=2048)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        if error.errno == errno.EADDRINUSE:
            reason = f"port {endpoint.port} is in use by another program"
        raise ConflictError(
            f"the {name} cannot listen on {endpoint.listen}: {reason}.",
            code="cannot_listen",
            hint=f"Change {endpoint.section}.listen in fracta.yaml.",
        ) from None
    # Connections inherit this. Without it, a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve_http(app: "ASGIApp", endpoint: Endpoint, name: str) -> None:
    with listen(endpoint, name) as listener:
        logger.info("the %s listens on %s", name, endpoint.listen)
        http_server(app).run([listener])


def http_server(app: "ASGIApp") -> "uvicorn.Server":
    import uvicorn

    config = uvicorn.Config(
        app,
        lifespan="on",
        ws="none",
        log_config=None,
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    return uvicorn.Server(config)
