"""Inside a run's own process: get ready, take one request, answer it."""

import importlib
import os
import socket
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from fracta_platform.runner import frames
from fracta_platform.runner.messages import CheckRequest, Task, read_request
from fracta_platform.runner.replies import last_frame
from fracta_platform.runner.task import carry_out
from fracta_strategies.host import database

LINGER_SECONDS = 5.0  # Ending a process takes a core for a moment, so it waits until its answer has been passed on.

_PRELOADED = (
    "concurrent.futures.thread",
    "fracta_strategies.connections.mcp.client",
    "fracta_strategies.connections.graph.client",
    "fracta_strategies.connections.mcp.payload",
    "fracta_strategies.staging.fetch.fetcher",
    "fracta_strategies.staging.pipeline",
)


def preload() -> None:
    """Once, before any fork."""
    for module in _PRELOADED:
        with suppress(ImportError):
            importlib.import_module(module)


def serve_one(channel: socket.socket, scratch: Path) -> None:
    (scratch / "tmp").mkdir()
    tempfile.tempdir = os.environ["TMPDIR"] = str(scratch / "tmp")  # What a strategy leaves there goes with its run.
    db = database.connect()
    sending, me = threading.Lock(), os.getpid()

    def send(frame: bytes) -> None:
        if os.getpid() != me:  # A step has forked, and its copy has run on to here.
            os._exit(0)
        with sending:
            frames.send(channel, frame)

    try:
        send(b"")
        request = read_request(frames.receive(channel))
    except (EOFError, OSError):
        return

    def work() -> bytes:
        if isinstance(request, Task):
            return carry_out(request, db, scratch, send).encoded()
        from fracta_platform.runner.checks import try_out

        assert isinstance(request, CheckRequest)
        return try_out(request).encoded()

    send(last_frame(work))
    frames.readable(channel, within=LINGER_SECONDS)
