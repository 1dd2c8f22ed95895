"""Locks between the processes of one machine. The kernel releases a lock when its holder dies, however it dies.

This is `flock` and not the filelock package, because callers lock folders, and a server inherits a lock's descriptor.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_POLL_SECONDS = 0.02


@contextmanager
def exclusive_lock(path: Path, seconds: float, busy: Exception, *, create: bool = True) -> Iterator[int]:
    """Lock a folder, or a file that is created if missing, and yield its descriptor. Raises `busy` after `seconds`."""
    import fcntl  # Windows has none, and must still be able to import this module

    deadline = time.monotonic() + seconds
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT if create and not path.is_dir() else os.O_RDONLY, 0o666)
    try:
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise busy from None
                time.sleep(_POLL_SECONDS)
        yield descriptor
    finally:
        os.close(descriptor)
