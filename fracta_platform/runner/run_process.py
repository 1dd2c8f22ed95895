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
from fracta_platform.runner.task import execute_task
from fracta_strategies.host import database

LINGER_SECONDS = 5.0  # Exiting occupies a core briefly, so the process waits until its answer has been forwarded.

_PRELOADED = (
    "concurrent.futures.thread",
    "fracta_strategies.connections.mcp.client",
    "fracta_strategies.connections.graph.relay",
    "fracta_strategies.connections.mcp.payload",
    "fracta_strategies.staging.fetch.fetcher",
    "fracta_strategies.staging.pipeline",
)


def preload() -> None:
    """Import what runs need. Called once, before any fork."""
    for module in _PRELOADED:
        with suppress(ImportError):
            importlib.import_module(module)


def serve_one(channel: socket.socket, scratch: Path) -> None:
    (scratch / "tmp").mkdir()
    tempfile.tempdir = os.environ["TMPDIR"] = str(scratch / "tmp")  # A strategy's temporary files go with its run.
    db = database.connect()
    sending, own_pid = threading.Lock(), os.getpid()

    def send(frame: bytes) -> None:
        if os.getpid() != own_pid:  # A step forked, and this is the child.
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
            return execute_task(request, db, scratch, send).encoded()
        from fracta_platform.runner.checks import check_directory

        assert isinstance(request, CheckRequest)
        return check_directory(request).encoded()

    send(last_frame(work))
    frames.readable(channel, within=LINGER_SECONDS)
