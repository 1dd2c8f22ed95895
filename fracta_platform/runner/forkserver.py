"""The process that runs are forked from: `python -m fracta_platform.runner.forkserver FD SCRATCH_PARENT`.

It is started with a clean environment and never reads the configuration, so a fork inherits no secret. It imports
what a run needs but never connects to DuckDB, because a fork of a process that has connected crashes.

For each request it forks a monitor, which forks the run's process. When that process exits or the pool disconnects, the
monitor kills it and its descendants and deletes its scratch folder. A killed pool disconnects too, so nothing leaks.
"""

import contextlib
import faulthandler
import gc
import json
import os
import signal
import socket
import sys
import threading
import traceback
from collections.abc import Callable
from pathlib import Path

import psutil

from fracta_platform.runner import frames, run_process, warm_up
from fracta_platform.util.processes import adopt_orphans
from fracta_strategies.host import scratch_folder

OUTPUT_TAIL_BYTES = 1000  # What a run printed last, which often says why it crashed.


def main(requests: socket.socket, scratch_parent: Path) -> None:
    gc.disable()
    warm_up.preload()
    gc.freeze()  # A collection in a fork would otherwise copy every page that holds an object.
    gc.enable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        request, descriptors, _, _ = socket.recv_fds(requests, 1, 2)
        if not request:
            return
        control, channel = (socket.socket(fileno=descriptor) for descriptor in descriptors)
        with control, channel:
            _fork(_monitor, control, channel, scratch_parent, closing=requests)


def _fork(work: Callable[..., None], *arguments: object, closing: socket.socket) -> int:
    if pid := os.fork():
        return pid
    try:
        closing.close()
        work(*arguments)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def _monitor(control: socket.socket, channel: socket.socket, scratch_parent: Path) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # It must clean up, and exits with its run anyway.
    adopt_orphans()
    with contextlib.suppress(OSError):
        frames.send(control, str(os.getpid()).encode())
    scratch_parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(scratch_parent) as scratch:
        printed, output = os.pipe()
        run = _fork(_run, channel, scratch, output, closing=control)
        channel.close()
        os.close(output)

        output_tail = bytearray()
        reader = threading.Thread(target=_keep_tail, args=(printed, output_tail), daemon=True)
        reader.start()
        threading.Thread(target=_kill_on_disconnect, args=(control, run), daemon=True).start()
        _, status = os.waitpid(run, 0)
        _kill_descendants(run)
    reader.join(1)
    exit_report = {"code": os.waitstatus_to_exitcode(status), "output": output_tail.decode(errors="replace")}
    with contextlib.suppress(OSError):
        frames.send(control, json.dumps(exit_report).encode())


def _run(channel: socket.socket, scratch: Path, output: int) -> None:
    os.setsid()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    channel.set_inheritable(False)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(output, stream.fileno())
    faulthandler.enable(all_threads=False)
    with contextlib.suppress(OSError):  # When memory runs out, Linux should kill a run rather than a service.
        Path("/proc/self/oom_score_adj").write_text("1000")
    run_process.serve_one(channel, scratch)


def _keep_tail(pipe: int, tail: bytearray) -> None:
    while chunk := os.read(pipe, 1 << 16):
        tail[:] = (tail + chunk)[-OUTPUT_TAIL_BYTES:]


def _kill_on_disconnect(control: socket.socket, run: int) -> None:
    with contextlib.suppress(OSError):
        control.recv(1)
    with contextlib.suppress(ProcessLookupError):
        os.kill(run, signal.SIGKILL)


def _kill_descendants(group: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
    with contextlib.suppress(ChildProcessError):  # Raised when no child is left, which is at once for most runs.
        while True:
            os.waitpid(-1, os.WNOHANG)
            descendants = psutil.Process().children(recursive=True)
            for descendant in descendants:
                with contextlib.suppress(psutil.NoSuchProcess):
                    descendant.kill()
            psutil.wait_procs(descendants, timeout=0.1)


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])), Path(sys.argv[2]))
