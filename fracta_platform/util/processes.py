"""Stopping processes. Each is identified by PID and start time, so a stale record never stops an unrelated one."""

import ctypes
import os
import signal
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

GRACE_SECONDS = 5.0  # time for a program to save its work after SIGTERM
_KILL_SECONDS = 5.0  # SIGKILL cannot be ignored, but a process inside a disk call takes a moment to exit
_POLL_SECONDS = 0.02
_PR_SET_CHILD_SUBREAPER = 36
_TICK_SECONDS = 0.005  # half of the clock tick in which the kernel counts start times


@dataclass(frozen=True)
class ProcessId:
    pid: int
    started: float

    @classmethod
    def of(cls, pid: int) -> "ProcessId":
        """The identity of a process that exists now, such as a child that has not been waited for."""
        return cls(pid, _start_time(psutil.Process(pid)))

    def alive(self) -> bool:
        current = _process_with(self.pid)
        return current is not None and self._matches(current) and _running(current)

    def works_outside(self, folder: Path) -> bool:
        """Whether it is running, with some other folder as its working directory."""
        try:
            return self.alive() and not folder.samefile(psutil.Process(self.pid).cwd())
        except psutil.Error:
            return False
        except OSError:  # its folder is gone, or is another user's
            return self.alive()

    def _matches(self, process: psutil.Process) -> bool:
        return abs(_start_time(process) - self.started) < _TICK_SECONDS


def end_group(leader: ProcessId, grace: float = GRACE_SECONDS) -> None:
    """End a group leader, its group and its descendants: SIGTERM, then SIGKILL for those left after `grace`.

    The group is ended even when its leader has gone. Nothing is ended when the PID is now another process's.
    """
    current = _process_with(leader.pid)
    if current is not None and not leader._matches(current):
        return
    tree = _process_tree(leader, {current} if current else set())
    _signal_all(tree, signal.SIGTERM)
    deadline = time.monotonic() + grace
    while tree and time.monotonic() < deadline + _KILL_SECONDS:
        if time.monotonic() >= deadline:
            _signal_all(tree, signal.SIGKILL)
        time.sleep(_POLL_SECONDS)
        tree = _process_tree(leader, tree)


def end_process(process: ProcessId, grace: float) -> None:
    """End one process, and leave its children to it: SIGTERM, then SIGKILL after `grace`."""
    for number, seconds in ((signal.SIGTERM, grace), (signal.SIGKILL, _KILL_SECONDS)):
        deadline = time.monotonic() + seconds
        if process.alive():
            with suppress(ProcessLookupError):
                os.kill(process.pid, number)
        while process.alive() and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)


def end_service(leader: ProcessId, grace: float, *, spare_other_groups: bool) -> None:
    """Let a group leader shut down gracefully, and then end what it leaves: its group, and descendants outside it."""
    current = None if spare_other_groups else _process_with(leader.pid)
    tree = _process_tree(leader, {current}) if current and leader._matches(current) else set()
    end_process(leader, grace)
    end_group(leader)
    _signal_all(tree, signal.SIGKILL)


def _process_tree(leader: ProcessId, known: set[psutil.Process]) -> set[psutil.Process]:
    """Those still running of the known processes, the leader's group, and the descendants of both."""
    tree = set(known)
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if os.getpgid(pid) == leader.pid:
                tree.add(psutil.Process(pid))
    for member in list(tree):
        with suppress(psutil.Error):
            tree.update(member.children(recursive=True))
    return {member for member in tree if member.pid != os.getpid() and _running(member)}


def _signal_all(tree: set[psutil.Process], number: signal.Signals) -> None:
    for member in tree:
        with suppress(psutil.Error):
            member.send_signal(number)


def _process_with(pid: int) -> psutil.Process | None:
    try:
        return psutil.Process(pid)
    except psutil.NoSuchProcess:
        return None


def _running(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _start_time(process: psutil.Process) -> float:
    """On Linux, seconds since boot: the date that psutil gives there moves whenever the system clock is set."""
    try:
        created = process.create_time()
    except psutil.NoSuchProcess:
        return -1.0
    return round(created - psutil.boot_time(), 2) if sys.platform == "linux" else created


def adopt_orphans() -> None:
    """On Linux, become the parent of orphaned descendants, so that even one that daemonizes can be found and killed."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
