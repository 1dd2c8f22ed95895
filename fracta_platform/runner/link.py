"""A run's only way out: the channel to the pool, which also connects sockets for it.

The pool decides where they lead: for a run to its gateway, and for a trial to its temporary graphs.
"""

import errno
import os
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from urllib.parse import urlsplit

from fracta_platform.runner import frames
from fracta_platform.runner.replies import value_of
from fracta_platform.runner.requests import CheckRequest
from fracta_platform.runner.task_messages import BaseTask, Task

CONNECT, RUN = b"@", b"&"
CONNECT_SECONDS = 5.0  # The pool sends no heartbeat meanwhile, and a gateway gives up on a worker after 10 s.

Connector = Callable[[], socket.socket]


class Link:
    """The run's end of the channel."""

    current: "Link"

    def __init__(self, channel: socket.socket) -> None:
        self._channel, self._pid = channel, os.getpid()
        self._sending, self._asking = threading.Lock(), threading.Lock()

    def send(self, frame: bytes) -> None:
        if os.getpid() != self._pid:  # A step forked, and this is the child.
            os._exit(0)
        with self._sending:
            frames.send(self._channel, frame)

    def connect(self) -> socket.socket:
        if os.getpid() != self._pid:
            raise OSError(errno.ENOTCONN, "only the run's own process can reach the platform")
        with self._asking:
            self.send(CONNECT)
            reply, descriptors, _, _ = socket.recv_fds(self._channel, 1, 1)
        if not descriptors:
            number = reply[0] if reply else errno.ECONNRESET
            raise OSError(number, os.strerror(number))
        connected = socket.socket(fileno=descriptors[0])
        connected.set_inheritable(False)
        connected.setblocking(True)
        return connected

    def run(self, task: Task) -> bytes:
        """Have the pool run a task in a confined process. It does so only for a run with external access."""
        with self._asking:
            self.send(RUN + task.encoded())
            return value_of(frames.receive(self._channel))


def connect_to_platform() -> socket.socket:
    """A new connection, from inside a run or a trial."""
    return Link.current.connect()


def hand_over(channel: socket.socket, connect: Connector) -> None:
    """The pool's answer to `CONNECT`: a socket, or an error number."""
    with suppress(OSError):  # The pool notices a process that has died.
        try:
            connected = connect()
        except OSError as error:
            channel.sendall(bytes([error.errno if error.errno and error.errno > 0 else errno.EHOSTUNREACH]))
        else:
            with connected:
                socket.send_fds(channel, [b"\0"], [connected.fileno()])


def connector_for(request: BaseTask | CheckRequest) -> Connector:
    if isinstance(request, CheckRequest):
        return partial(_connect_unix, request.graph_socket)
    url = urlsplit(request.gateway_url)
    address = (url.hostname or "", url.port or (443 if url.scheme == "https" else 80))
    return partial(socket.create_connection, address, CONNECT_SECONDS)


def _connect_unix(path: str | None) -> socket.socket:
    if path is None:
        raise OSError(errno.ECONNREFUSED, "this trial has no graph")
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(CONNECT_SECONDS)
        connection.connect(path)
        return connection.dup()
