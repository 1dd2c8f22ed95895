"""Processes are known by PID and start time together, so a stale record never ends a stranger."""

import os
import signal
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

GRACE_SECONDS = 5.0  # time for a program to save its work after SIGTERM
_KILL_SECONDS = 5.0  # SIGKILL is not refused, but a process inside a disk call takes a moment to go
_POLL_SECONDS = 0.02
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
        holder = _holder(self.pid)
        return holder is not None and self._is(holder) and _running(holder)

    def works_outside(self, folder: Path) -> bool:
        """Whether it is running, with some other folder as its working directory."""
        try:
            return self.alive() and not folder.samefile(psutil.Process(self.pid).cwd())
        except psutil.Error:
            return False
        except OSError:  # its folder is gone, or is another user's
            return self.alive()

    def _is(self, process: psutil.Process) -> bool:
        return abs(_start_time(process) - self.started) < _TICK_SECONDS


def end_group(leader: ProcessId, grace: float = GRACE_SECONDS) -> None:
    """End a group leader, its group and its descendants: SIGTERM, then SIGKILL for those left after `grace`.

    The group is ended even when its leader has gone. Nothing is ended when the PID is now another process's.
    """
    holder = _holder(leader.pid)
    if holder is not None and not leader._is(holder):
        return
    family = _family(leader, {holder} if holder else set())
    _send(family, signal.SIGTERM)
    deadline = time.monotonic() + grace
    while family and time.monotonic() < deadline + _KILL_SECONDS:
        if time.monotonic() >= deadline:
            _send(family, signal.SIGKILL)
        time.sleep(_POLL_SECONDS)
        family = _family(leader, family)


def end_alone(process: ProcessId, grace: float) -> None:
    """End one process, and leave its children to it: SIGTERM, then SIGKILL after `grace`."""
    for number, seconds in ((signal.SIGTERM, grace), (signal.SIGKILL, _KILL_SECONDS)):
        deadline = time.monotonic() + seconds
        if process.alive():
            with suppress(ProcessLookupError):
                os.kill(process.pid, number)
        while process.alive() and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)


def end_service(leader: ProcessId, grace: float, *, spare_other_groups: bool) -> None:
    """Let a group leader stop in good order, and then end what it leaves: its group, and descendants outside it."""
    holder = _holder(leader.pid)
    family = _family(leader, {holder}) if holder and leader._is(holder) and not spare_other_groups else set()
    end_alone(leader, grace)
    end_group(leader)
    _send(family, signal.SIGKILL)


def _family(leader: ProcessId, known: set[psutil.Process]) -> set[psutil.Process]:
    """Those still running of the known processes, the leader's group, and the descendants of both."""
    family = set(known)
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if os.getpgid(pid) == leader.pid:
                family.add(psutil.Process(pid))
    for member in list(family):
        with suppress(psutil.Error):
            family.update(member.children(recursive=True))
    return {member for member in family if member.pid != os.getpid() and _running(member)}


def _send(family: set[psutil.Process], number: signal.Signals) -> None:
    for member in family:
        with suppress(psutil.Error):
            member.send_signal(number)


def _holder(pid: int) -> psutil.Process | None:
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
