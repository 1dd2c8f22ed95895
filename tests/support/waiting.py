"""Free ports, and waiting for something that another process does."""

import itertools
import os
import socket
import time

PATIENCE = 90
"""Seconds. Far more than anything takes on a quiet machine, so that a loaded one passes too."""

# Below the range that the kernel hands to clients, so a port stays free while its server restarts.
# No two xdist workers have a port in common, since one is chosen well before it is bound.
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_OURS = range(20000 + _WORKER, 32000, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1")))
_ports = (_OURS[number % len(_OURS)] for number in itertools.count(os.getpid() * 97))


def free_port():
    for port in itertools.islice(_ports, len(_OURS)):
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            continue
        return port
    raise AssertionError("no port is free")


def eventually(condition, seconds=PATIENCE):
    """The first true value that `condition()` gives."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"{condition.__qualname__} was still false after {seconds} s"
        time.sleep(0.05)
    return value
