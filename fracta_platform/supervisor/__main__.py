"""A process that `fracta up` starts: `python -m fracta_platform.supervisor PART ROOT [CONFIG]`.

A part's standard input is a pipe from the supervisor. The kernel closes it however the supervisor dies, and the part
then ends too.
"""

import os
import signal
import sys
import threading
import time
from pathlib import Path

from fracta_platform.config.project import load_project
from fracta_platform.supervisor.parts import run_part
from fracta_strategies.errors import FractaError

_LAST_WAIT_SECONDS = 15.0


def _end_with(lifeline: int) -> None:
    os.read(lifeline, 1)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
    time.sleep(_LAST_WAIT_SECONDS)
    os.killpg(os.getpid(), signal.SIGKILL)


def main(name: str, root: str, config: str | None = None) -> None:
    if name != "supervisor":
        threading.Thread(target=_end_with, args=[os.dup(0)], daemon=True).start()
        with Path(os.devnull).open() as nothing:
            os.dup2(nothing.fileno(), 0)
    try:
        run_part(name, load_project(Path(root), Path(config) if config else None))
    except FractaError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
