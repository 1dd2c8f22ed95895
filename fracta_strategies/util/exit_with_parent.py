"""Runs a server for exactly as long as standard input stays open.

Whoever starts this script holds the other end of that pipe, and the kernel closes it however they die, so the server is
never left running. It is run by path and imports only the standard library, to start in a few milliseconds.

    tether.py LOCK_FD SOCKET_FOLDER_OR_EMPTY COMMAND...
"""

import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress

# Every write is on disk before it is acknowledged, so a server that is slow to leave can be killed without loss.
GRACE_SECONDS = 3


def stop_at_end_of_input(server: subprocess.Popen[bytes]) -> None:
    os.read(sys.stdin.fileno(), 1)
    server.terminate()
    with suppress(subprocess.TimeoutExpired):
        server.wait(GRACE_SECONDS)
    server.kill()


def main(lock: str, socket_folder: str, *command: str) -> int:
    server = subprocess.Popen(command, stdin=subprocess.DEVNULL, pass_fds=[int(lock)])
    signal.signal(signal.SIGTERM, lambda *_: server.terminate())
    threading.Thread(target=stop_at_end_of_input, args=[server], daemon=True).start()
    status = server.wait()
    if socket_folder:
        shutil.rmtree(socket_folder, ignore_errors=True)
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
