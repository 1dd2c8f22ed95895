"""The small files of the state folder: private, replaced atomically, and guarded by locks."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from fracta_platform.errors import UnavailableError
from fracta_platform.util.disks import explain_full_disk
from fracta_strategies.host import exclusive_lock


def write_private(path: Path, text: str) -> None:
    """Write a file that only its owner can read. A reader sees the old text or the new, never a part."""
    with explain_full_disk(path):
        descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
        try:
            with os.fdopen(descriptor, "w", encoding="utf-8") as file:
                file.write(text)
            Path(temporary).replace(path)
        except BaseException:
            Path(temporary).unlink(missing_ok=True)
            raise


def read_if_exists(path: Path) -> str | None:
    try:
        return path.read_text(encoding="utf-8").strip()
    except FileNotFoundError:
        return None


@contextmanager
def file_lock(path: Path, seconds: float) -> Iterator[None]:
    """Hold a lock among the processes of this machine, waiting up to `seconds` for it."""
    busy = UnavailableError(f"another fracta process holds {path}.", code="locked", hint="Try again in a moment.")
    with ExitStack() as stack:
        with explain_full_disk(path):
            stack.enter_context(exclusive_lock(path, seconds, busy))
        yield


@contextmanager
def published(path: Path, text: str) -> Iterator[None]:
    """Keep `text` in a file during the block. A file that another process has since rewritten is not deleted."""
    write_private(path, text + "\n")
    try:
        yield
    finally:
        if read_if_exists(path) == text:
            path.unlink(missing_ok=True)
