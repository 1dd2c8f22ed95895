"""What this machine can enforce."""

import platform
import sys
from pathlib import Path

SIGNALS_ABI = 6
"""From this Landlock version on, a process can be limited to signalling its own descendants."""
THREADS_ABI = 8
"""From this one on, threads that are already running can be confined too."""


def why_unavailable() -> str | None:
    """Why this machine cannot confine a run, or None if it can."""
    if platform.system() != "Linux":
        return "the sandbox needs Linux"
    if platform.machine() not in ("x86_64", "aarch64") or sys.maxsize < 2**32:
        return "the sandbox needs a 64-bit Python on x86-64 or ARM"
    if not landlock_abi():
        return "its kernel offers no Landlock, which needs Linux 5.13 or later with Landlock switched on"
    if not Path("/proc/sys/kernel/seccomp/actions_avail").exists():
        return "its kernel offers no seccomp filters"
    return None


def landlock_abi() -> int:
    """The kernel's Landlock version, or 0."""
    import landlockpy

    try:
        return landlockpy.abi_version()
    except OSError:  # A container's own seccomp profile refuses the call.
        return 0


def limitations() -> list[str]:
    """What an older kernel does less well. It refuses all that a newer one does."""
    abi = landlock_abi()
    since = {
        2: "a run cannot move a file between its own folders",
        SIGNALS_ABI: "a run cannot signal its own children",
        THREADS_ABI: "a run that reads files starts more slowly",
    }
    return [limitation for version, limitation in since.items() if abi < version]
