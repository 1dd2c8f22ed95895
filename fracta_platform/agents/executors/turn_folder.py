"""A turn's folder, in which the side that runs the agent leaves its output and, last, its exit code.

Output reaches the folder through a pipe. On a full disk it waits there, and so does the exit code: the agent pauses
if it prints much, and neither sees a failed write nor loses a line.

An agent in a pod can write here too, so only plain files are read: never what a link points to.
"""

import atexit
import os
import select
import stat
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from fracta_platform.agents.executors.turn import Turn, run_turn
from fracta_platform.util.disks import NO_SPACE, full_disk

OUTPUT = "output"

_EXIT_CODE = "exit-code"
_STARTED, FINISHED = "started", "finished"  # one empty file, since renaming it works on a full disk
_OVERDUE = b"\nIts time (reaper.max_age) was over, and no control plane was there to stop it.\n"
_PIPE_BYTES = 2**20  # the most that a pipe holds, so one read empties it
_RETRY_SECONDS = 0.25
_SPACE_SECONDS = 7 * 86400  # how long a write waits for space

T = TypeVar("T")


class _Output:
    """Copies all that this process and its children print into a file."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("ab", buffering=0)
        self._copying = threading.Lock()
        self._pipe, write_end = os.pipe()
        os.set_blocking(self._pipe, False)
        os.dup2(write_end, 1)
        os.dup2(write_end, 2)
        os.close(write_end)
        threading.Thread(target=self._copy_forever, daemon=True).start()
        atexit.register(self._copy)

    def save(self, last_line: str = "") -> None:
        """Return once everything printed so far is on disk."""
        self._copy(last_line.encode())
        _retry_while_full(lambda: os.fsync(self._file))

    def _copy_forever(self) -> None:
        while select.select([self._pipe], [], []):
            self._copy()

    def _copy(self, suffix: bytes = b"") -> None:
        with self._copying:
            pending = suffix
            with suppress(BlockingIOError):
                pending = os.read(self._pipe, _PIPE_BYTES) + suffix
            while pending:
                pending = pending[_retry_while_full(partial(self._file.write, pending)) :]


def run_in_folder(folder: Path, turn: Turn) -> int:
    """Run the turn as the leader of a process group. From here on, this process prints into the folder."""
    (folder / _STARTED).touch()
    output = _Output(folder / OUTPUT)
    deadline = threading.Timer(turn.seconds, _end_overdue, [folder])
    deadline.start()
    try:
        code = run_turn(turn)
    finally:
        deadline.cancel()
    with suppress(OSError):
        (folder / _STARTED).replace(folder / FINISHED)
    full = full_disk(Path(turn.workspace)) if code else None
    # On a network volume, the exit code could otherwise be seen before the last lines.
    output.save(f"\n{full}\n" if full else "")
    unfinished = folder / f"{_EXIT_CODE}.new"
    _retry_while_full(lambda: unfinished.write_text(str(code)))
    _retry_while_full(lambda: unfinished.replace(folder / _EXIT_CODE))
    return code


def read_exit_code(folder: Path) -> int | None:
    digits = read_plain_file(folder / _EXIT_CODE, 0, 3)
    return int(digits) if digits.isdigit() else None


def _retry_while_full(write: Callable[[], T]) -> T:
    deadline = time.monotonic() + _SPACE_SECONDS
    while True:
        try:
            return write()
        except OSError as error:
            if error.errno not in NO_SPACE or time.monotonic() > deadline:
                raise
        time.sleep(_RETRY_SECONDS)


def _end_overdue(folder: Path) -> None:
    from fracta_platform.util.processes import ProcessId, end_group

    with suppress(OSError), (folder / OUTPUT).open("ab") as output:  # the pipe may be blocked
        output.write(_OVERDUE)
    end_group(ProcessId.of(os.getpid()))


def read_plain_file(path: Path, offset: int, limit: int) -> bytes:
    try:
        if not stat.S_ISREG(path.lstat().st_mode):
            return b""
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except (FileNotFoundError, PermissionError):
        return b""
    with os.fdopen(descriptor, "rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(offset)
        return file.read(max(0, min(limit, size - offset)))
