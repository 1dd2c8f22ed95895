"""A FalkorDB server of our own, keeping its data in a directory.

A write is on disk before it is acknowledged. One server at a time uses a directory, only its user can connect, and it
ends with the process that started it, even when that process is killed.
"""

import fcntl
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import IO
from urllib.parse import quote

from fracta_strategies.errors import FractaError, UsageError, require_extra
from fracta_strategies.util import exit_with_parent
from fracta_strategies.util.text import clip

LOCK_SECONDS = 10.0  # lets a short run, or a server whose parent has just died, finish with the directory
START_SECONDS = 120.0  # a large graph is replayed from its log at start
POLL_SECONDS = 0.01
MAX_SOCKET_BYTES = 103  # the size of sun_path on macOS, less its NUL; Linux allows 107
LOCK, LOG, SOCKET = "graph.lock", "graph.log", "graph.sock"

SERVER_OPTIONS = [
    *("--port", "0", "--unixsocketperm", "600", "--loglevel", "warning"),
    *("--appendonly", "yes", "--appendfsync", "always", "--save", ""),
    # A log that holds a constraint crashes the server that replays it.
    *("--user", "default", "on", "nopass", "~*", "&*", "+@all", "-graph.constraint"),
]
MODULE_OPTIONS = [
    *("TIMEOUT_DEFAULT", "60000"),  # only with this set do time-outs reach writes too, which are then rolled back
    *("EFFECTS_THRESHOLD", "0"),  # log what a query changed, not its text: timestamp() must not run again at start
    *("THREAD_COUNT", str(max(8, os.cpu_count() or 0))),  # by default one a core, which two slow queries can fill
    *("QUERY_MEM_CAPACITY", str(2**30)),
]


@contextmanager
def embedded_server(directory: str | os.PathLike[str]) -> Iterator[str]:
    """Serve the graphs in `directory`, which is made if need be, and give the server's URL."""
    folder = Path(directory).resolve()
    executable, module = _binaries()
    with _locked(folder) as lock, _socket_path(folder) as address, (folder / LOG).open("wb") as log:
        command = [sys.executable, "-I", "-S", exit_with_parent.__file__, str(lock.fileno())]
        command += ["" if address.parent == folder else str(address.parent)]
        command += [executable, "--unixsocket", str(address), *SERVER_OPTIONS, "--loadmodule", module, *MODULE_OPTIONS]
        # In a session of its own, Ctrl-C reaches the server only through us.
        process = subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            pass_fds=[lock.fileno()],
            start_new_session=True,
        )
        try:
            _wait_until_ready(process, address, folder)
            yield f"unix://{quote(str(address))}"
        finally:
            _stop(process)


def _binaries() -> tuple[str, str]:
    require_extra("falkordb", "graph")
    if find_spec("falkordb_bin") is None:
        raise UsageError(
            "An embedded graph needs the package falkordb-bin, which exists for Python 3.11 to 3.13 on Linux and "
            "Apple silicon. Install it, or give the redis:// URL of a FalkorDB server."
        )
    import falkordb_bin

    return falkordb_bin.get_redis_server(), falkordb_bin.get_falkordb_module()


@contextmanager
def _locked(folder: Path) -> Iterator[IO[bytes]]:
    """The server inherits this lock, so the directory stays taken until the server itself is gone."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (folder / LOCK).open("ab")
    except OSError as error:
        raise UsageError(f"Cannot keep a graph in {folder}: {error.strerror}. Name a writable directory.") from None
    with lock:
        deadline = time.monotonic() + LOCK_SECONDS
        while not _try_lock(lock):
            if time.monotonic() > deadline:
                raise FractaError(
                    f"The graph in {folder} is in use by another process. Wait for it to end, or share one FalkorDB "
                    "server by its URL.",
                    category="transient",
                )
            time.sleep(POLL_SECONDS)
        yield lock


def _try_lock(lock: IO[bytes]) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def _socket_path(folder: Path) -> Iterator[Path]:
    """Beside the data, so that the URL outlasts a restart; in a private folder where that path would be too long."""
    if len(os.fsencode(folder / SOCKET)) <= MAX_SOCKET_BYTES:
        yield folder / SOCKET
        return
    with tempfile.TemporaryDirectory(prefix="fracta-graph-", dir="/tmp") as private:  # TMPDIR may be as deep
        yield Path(private, SOCKET)


def _wait_until_ready(process: subprocess.Popen[bytes], address: Path, folder: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while not _answers(address):
        if process.poll() is not None:
            last_lines = (folder / LOG).read_text(errors="replace").strip().splitlines()[-3:]
            raise FractaError(f"FalkorDB did not start in {folder}. {LOG} ends: {clip(' '.join(last_lines), 600)}")
        if time.monotonic() > deadline:
            raise FractaError(f"FalkorDB was not ready in {START_SECONDS:g} s. See {folder / LOG}.")
        time.sleep(POLL_SECONDS)


def _answers(address: Path) -> bool:
    """False also while the server is still loading its data."""
    with socket.socket(socket.AF_UNIX) as probe, suppress(OSError):
        probe.settimeout(1)
        probe.connect(str(address))
        probe.sendall(b"PING\r\n")
        return probe.recv(16).startswith(b"+PONG")
    return False


def _stop(process: subprocess.Popen[bytes]) -> None:
    """A byte, not just the end of the pipe: a forked child of ours may hold the pipe open too."""
    with suppress(subprocess.TimeoutExpired):
        process.communicate(b"\n", timeout=2 * exit_with_parent.GRACE_SECONDS)
    if process.returncode != 0:  # the tether may have been killed before its server
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
