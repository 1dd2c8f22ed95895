"""Ending a child's process group when this process dies, however it dies.

A small shell script, the watchdog, reads a pipe that this process holds open and that the kernel closes at its death.
The child cannot be relied on to do that itself: it may be hung, or may never read its input.
"""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

_GRACE_SECONDS = 2  # between SIGTERM and SIGKILL
_SCRIPT = f"""
read group && {{ read _; kill -TERM -"$group" && sleep {_GRACE_SECONDS} && kill -KILL -"$group"; }}
[ -z "$1" ] || rm -rf -- "$1"
"""

SELF_REGISTERING = ("/bin/sh", "-c", 'echo $$ >&0; exec "$@" </dev/null', "sh")
"""Prefix for a command whose standard input is the watchdog's pipe. The command is then watched before it starts."""


@contextmanager
def watchdog(temporary_folder: str = "") -> Iterator[int]:
    """Yield a pipe that takes one line: the process group to end if this process dies inside the block.

    The watchdog then also deletes `temporary_folder`.
    """
    with subprocess.Popen(
        ["/bin/sh", "-c", _SCRIPT, "sh", temporary_folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        assert process.stdin
        try:
            yield process.stdin.fileno()
        finally:
            process.kill()
