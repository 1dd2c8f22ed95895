"""A run's private folder. It is deleted when the run ends or, after a kill, when the next run starts."""

import os
import shutil
import stat
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from fracta_strategies.errors import FractaError
from fracta_strategies.util.locks import exclusive_lock

_PREFIX = "fracta-run-"
_UNLOCKED_SECONDS = 2  # between creating a folder and locking it, with a wide margin


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    with ExitStack() as stack:
        try:
            made = tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent, ignore_cleanup_errors=True)
            folder = Path(stack.enter_context(made))
        except OSError as error:
            message = f"Cannot make a scratch folder: {error}."
            raise FractaError(message, code="no_scratch_folder", hint="Set TMPDIR to a writable one.") from None
        if sys.platform != "win32":
            with suppress(OSError):  # where a file system has no locks, no folder is locked and none is deleted
                stack.enter_context(exclusive_lock(folder, 0, BlockingIOError(), create=False))
            _delete_abandoned(folder.parent)
        yield folder


def _delete_abandoned(parent: Path) -> None:
    for folder in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            status = folder.lstat()
            is_our_folder = stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid()  # and not a link to one
            if is_our_folder and time.time() - status.st_mtime > _UNLOCKED_SECONDS:
                with exclusive_lock(folder, 0, BlockingIOError(), create=False):
                    shutil.rmtree(folder)
