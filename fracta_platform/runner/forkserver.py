"""The process that runs are forked from: `python -m fracta_platform.runner.forkserver FD SCRATCH_PARENT`.

It is started with a clean environment and never reads the configuration, so a fork inherits no secret. It imports
what a run needs but never connects to DuckDB, because a fork of a process that has connected crashes.

For each order it forks a keeper, which forks the run's process. The keeper ends that process, all that it started and
its scratch folder when the process exits or the pool hangs up. A pool that is killed hangs up too, so nothing is left.
"""

import contextlib
import ctypes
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

from fracta_platform.runner import frames, run_process
from fracta_strategies.host import scratch_folder

LAST_WORDS_BYTES = 1000  # What a run printed last, which often says why it crashed.
_PR_SET_CHILD_SUBREAPER = 36


def main(orders: socket.socket, scratch_parent: Path) -> None:
    run_process.preload()
    gc.freeze()  # A collection in a fork would otherwise copy every page that holds an object.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        order, descriptors, _, _ = socket.recv_fds(orders, 1, 2)
        if not order:
            return
        control, channel = (socket.socket(fileno=descriptor) for descriptor in descriptors)
        with control, channel:
            _fork(_keep, control, channel, scratch_parent, closing=orders)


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


def _keep(control: socket.socket, channel: socket.socket, scratch_parent: Path) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # It has to tidy up, and ends with its run in any case.
    if sys.platform == "linux":  # Even a child that makes itself a daemon stays ours to end.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with contextlib.suppress(OSError):
        frames.send(control, str(os.getpid()).encode())
    scratch_parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(scratch_parent) as scratch:
        printed, output = os.pipe()
        run = _fork(_run, channel, scratch, output, closing=control)
        channel.close()
        os.close(output)

        last_words = bytearray()
        listener = threading.Thread(target=_keep_tail, args=(printed, last_words), daemon=True)
        listener.start()
        threading.Thread(target=_kill_on_hang_up, args=(control, run), daemon=True).start()
        _, status = os.waitpid(run, 0)
        _end_descendants(run)
    listener.join(1)
    ending = {"code": os.waitstatus_to_exitcode(status), "output": last_words.decode(errors="replace")}
    with contextlib.suppress(OSError):
        frames.send(control, json.dumps(ending).encode())


def _run(channel: socket.socket, scratch: Path, output: int) -> None:
    os.setsid()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    channel.set_inheritable(False)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(output, stream.fileno())
    faulthandler.enable(all_threads=False)
    with contextlib.suppress(OSError):  # When memory runs out, Linux should take a run rather than a service.
        Path("/proc/self/oom_score_adj").write_text("1000")
    run_process.serve_one(channel, scratch)


def _keep_tail(pipe: int, tail: bytearray) -> None:
    while chunk := os.read(pipe, 1 << 16):
        tail[:] = (tail + chunk)[-LAST_WORDS_BYTES:]


def _kill_on_hang_up(control: socket.socket, run: int) -> None:
    with contextlib.suppress(OSError):
        control.recv(1)
    with contextlib.suppress(ProcessLookupError):
        os.kill(run, signal.SIGKILL)


def _end_descendants(group: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
    with contextlib.suppress(ChildProcessError):  # Raised when no child is left, which is at once for most runs.
        while True:
            os.waitpid(-1, os.WNOHANG)
            strays = psutil.Process().children(recursive=True)
            for stray in strays:
                with contextlib.suppress(psutil.NoSuchProcess):
                    stray.kill()
            psutil.wait_procs(strays, timeout=0.1)


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])), Path(sys.argv[2]))
