"""An embedded FalkorDB server that keeps its data in a directory.

A write is on disk before it is acknowledged. One server at a time uses a directory, only its user can connect, and it
ends with the process that started it, even when that process is killed.
"""

import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote

from fracta_strategies.errors import FractaError, UsageError, require_extra
from fracta_strategies.util.exit_with_parent import SELF_REGISTERING, watchdog
from fracta_strategies.util.locks import exclusive_lock
from fracta_strategies.util.text import clip

LOCK_SECONDS = 10.0  # lets a short run, or a server whose parent has just died, finish with the directory
START_SECONDS = 120.0  # a large graph is replayed from its log at start
STOP_SECONDS = 3.0  # acknowledged writes are on disk, so a server that is slow to exit can be killed without loss
POLL_SECONDS = 0.01
MAX_SOCKET_BYTES = 103  # the size of sun_path on macOS, less its NUL; Linux allows 107
LOCK, LOG, SOCKET = "graph.lock", "graph.log", "graph.sock"

SERVER_OPTIONS = [
    *("--port", "0", "--unixsocketperm", "600", "--loglevel", "warning"),
    *("--appendonly", "yes", "--appendfsync", "always", "--save", ""),
    # A log that holds a constraint crashes the server that replays it.
    *("--user", "default", "on", "nopass", "~*", "&*", "+@all", "-graph.constraint"),
    *("-migrate", "-replicaof", "-slaveof", "-graph.udf"),  # these connect to another server, or load code
]
MODULE_OPTIONS = [
    *("TIMEOUT_DEFAULT", "60000"),  # only with this set do time-outs reach writes too, which are then rolled back
    *("EFFECTS_THRESHOLD", "0"),  # log what a query changed, not its text: timestamp() must not run again at start
    *("THREAD_COUNT", str(max(8, os.cpu_count() or 0))),  # by default one a core, which two slow queries can fill
    *("QUERY_MEM_CAPACITY", str(2**30)),
    # The thread that streams finished queries starts before FalkorDB has initialised a lock that it takes (4.16.3).
    # If it holds the lock just then, the server hangs when it opens its first graph. GRAPH.INFO works without it.
    *("CMD_INFO", "no"),
]


@contextmanager
def embedded_server(directory: str | os.PathLike[str]) -> Iterator[str]:
    """Serve the graphs in `directory`, which is created if missing, and yield the server's URL."""
    folder = Path(directory).resolve()
    executable, module = _binaries()
    with ExitStack() as stack:
        lock = _lock(stack, folder)
        # Beside the data, so that the URL survives a restart, unless that path is too long. TMPDIR may be too.
        temporary = ""
        if len(os.fsencode(folder / SOCKET)) > MAX_SOCKET_BYTES:
            temporary = stack.enter_context(tempfile.TemporaryDirectory(prefix="fracta-graph-", dir="/tmp"))
        address = Path(temporary or folder, SOCKET)
        command = [executable, "--unixsocket", str(address), *SERVER_OPTIONS, "--loadmodule", module, *MODULE_OPTIONS]
        process = subprocess.Popen(
            [*SELF_REGISTERING, *command],
            cwd=folder,
            stdin=stack.enter_context(watchdog(temporary)),
            stdout=stack.enter_context((folder / LOG).open("wb")),
            stderr=subprocess.STDOUT,
            pass_fds=[lock],  # so the directory stays locked until the server itself is gone
            start_new_session=True,  # so Ctrl-C reaches the server only through us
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
            "Apple silicon.",
            code="missing_extra",
            hint="Install it, or give the redis:// URL of a FalkorDB server.",
        )
    import falkordb_bin

    return falkordb_bin.get_redis_server(), falkordb_bin.get_falkordb_module()


def _lock(stack: ExitStack, folder: Path) -> int:
    busy = FractaError(
        f"The graph in {folder} is in use by another process.",
        category="transient",
        code="graph_in_use",
        hint="Wait for it to end, or share one FalkorDB server by its URL.",
    )
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return stack.enter_context(exclusive_lock(folder / LOCK, LOCK_SECONDS, busy))
    except OSError as error:
        message = f"Cannot keep a graph in {folder}: {error.strerror}."
        raise UsageError(message, hint="Name a writable directory.") from None


def _wait_until_ready(process: subprocess.Popen[bytes], address: Path, folder: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while not _answers_ping(address):
        if process.poll() is not None:
            last_lines = (folder / LOG).read_text(errors="replace").strip().splitlines()[-3:]
            message = f"FalkorDB did not start in {folder}. {LOG} ends: {clip(' '.join(last_lines), 600)}"
            raise FractaError(message, code="graph_start_failed")
        if time.monotonic() > deadline:
            message = f"FalkorDB was not ready in {START_SECONDS:g} s."
            raise FractaError(message, code="graph_start_failed", hint=f"See {folder / LOG}.")
        time.sleep(POLL_SECONDS)


def _answers_ping(address: Path) -> bool:
    """False also while the server is still loading its data."""
    with socket.socket(socket.AF_UNIX) as probe, suppress(OSError):
        probe.settimeout(1)
        probe.connect(str(address))
        probe.sendall(b"PING\r\n")
        return probe.recv(16).startswith(b"+PONG")
    return False


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(STOP_SECONDS)
    if process.returncode != 0:  # it is still running, or was killed and may have left a child
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
