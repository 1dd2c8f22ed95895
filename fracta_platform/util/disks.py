"""Detecting a full disk, and naming it in an error."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fracta_platform.errors import UnavailableError

NO_SPACE = (errno.ENOSPC, errno.EDQUOT)
_MIN_FREE_BYTES = 2**20  # a write that failed frees its blocks, so a full disk seldom shows exactly zero


def full_disk(*paths: Path, needed: int = 0) -> str | None:
    """A message that names the first full disk among those that hold these paths, or one without `needed` bytes."""
    for path in map(_existing, paths):
        usage = os.statvfs(path)
        blocks = usage.f_bfree if os.geteuid() == 0 else usage.f_bavail
        if usage.f_blocks and blocks * usage.f_frsize < _MIN_FREE_BYTES + needed:
            return _message(path, f"{blocks * usage.f_frsize // 1024} KiB free")
        if usage.f_files and not usage.f_favail:
            return _message(path, "no inodes left")
    return None


def require_space(*paths: Path) -> None:
    if message := full_disk(*paths):
        raise UnavailableError(message, code="disk_full")


@contextmanager
def explain_full_disk(path: Path) -> Iterator[None]:
    """Turn a write near `path` that fails for lack of space into an error that names the disk, and may be retried."""
    try:
        yield
    except OSError as error:
        if error.errno not in NO_SPACE:
            raise
        written = Path(error.filename) if isinstance(error.filename, str) else path
        raise UnavailableError(_message(_existing(written), os.strerror(error.errno)), code="disk_full") from None


def _existing(path: Path) -> Path:
    path = path.resolve()
    return next(each for each in (path, *path.parents) if os.path.exists(each))  # noqa: PTH110 - never raises


def _message(path: Path, detail: str) -> str:
    mount = next(each for each in (path, *path.parents) if each.is_mount())
    return f"the disk at {mount} is full ({detail}). Free some space there."
