"""A run's private folder. It goes when the run ends or, after a kill, when the next run starts."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from fracta_strategies.errors import FractaError

_PREFIX = "fracta-run-"
_UNCLAIMED_SECONDS = 2  # between the making of a folder and its locking, with a wide margin


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    with ExitStack() as stack:
        try:
            made = tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent, ignore_cleanup_errors=True)
            folder = Path(stack.enter_context(made))
        except OSError as error:
            raise FractaError(f"Cannot make a scratch folder: {error}. Set TMPDIR to a writable one.") from None
        if sys.platform != "win32":
            with suppress(OSError):  # where a file system has no locks, no folder can be claimed and none is swept
                stack.enter_context(_claimed(folder))
            _sweep(folder.parent)
        yield folder


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    """The system lets go of the lock when the process dies, however it dies."""
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


def _sweep(parent: Path) -> None:
    for folder in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            status = folder.lstat()
            if status.st_uid == os.getuid() and time.time() - status.st_mtime > _UNCLAIMED_SECONDS:
                with _claimed(folder):
                    shutil.rmtree(folder)
