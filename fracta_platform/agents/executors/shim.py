"""The process that keeps one local turn: `python -m fracta_platform.agents.executors.shim FOLDER`.

It leaves its parent's family, says its PID, and reads the turn from standard input. So no turn begins before its PID is
on record, and the token is never on a command line or a disk. It stays until the last of the agent's descendants has
gone, which lets them all be found and ended.
"""

import ctypes
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from fracta_platform.agents.executors.turn import Turn
from fracta_platform.agents.executors.turn_folder import perform_into

_PR_SET_CHILD_SUBREAPER = 36


def keep(folder: Path) -> None:
    os.setsid()
    signal.signal(signal.SIGTERM, lambda *_: None)  # unlike ignoring it, a handler is not inherited
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    print(os.getpid(), flush=True)
    perform_into(folder, Turn.from_json(sys.stdin.read()))
    with suppress(ChildProcessError):
        while True:
            os.wait()


if __name__ == "__main__":
    if os.fork():
        os._exit(0)
    os.chdir(sys.argv[1])
    keep(Path())  # a relative path holds even if the project is moved during the turn
