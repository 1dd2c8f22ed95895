"""The process that supervises one local turn: `python -m fracta_platform.agents.executors.shim FOLDER`.

It detaches from its parent, prints its PID, and reads the turn from standard input. So no turn begins before its PID is
recorded, and the token is never on a command line or a disk. It stays until the agent's last descendant has exited, so
that all of them can be found and killed.
"""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from fracta_platform.agents.executors.turn import Turn
from fracta_platform.agents.executors.turn_folder import run_in_folder
from fracta_platform.util.processes import adopt_orphans


def supervise(folder: Path) -> None:
    os.setsid()
    signal.signal(signal.SIGTERM, lambda *_: None)  # unlike ignoring it, a handler is not inherited
    adopt_orphans()
    print(os.getpid(), flush=True)
    run_in_folder(folder, Turn.from_json(sys.stdin.read()))
    with suppress(ChildProcessError):
        while True:
            os.wait()


if __name__ == "__main__":
    if os.fork():
        os._exit(0)
    os.chdir(sys.argv[1])
    supervise(Path())  # a relative path stays valid even if the project is moved during the turn
