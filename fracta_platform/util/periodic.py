"""Housekeeping on a timer. A round that fails is logged, and the next round still runs."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from fracta_platform.errors import PlatformError

logger = logging.getLogger(__name__)

_FINISH_SECONDS = 10.0  # how long a service that is stopping waits for a round under way


@contextmanager
def repeating(work: Callable[[], object], seconds: float) -> Iterator[None]:
    """Call `work` in a thread now, and again `seconds` after each round, until the block is left."""
    stop = threading.Event()

    def loop() -> None:
        while not stop.is_set():
            try:
                work()
            except PlatformError as error:
                logger.warning("housekeeping will be tried again: %s", error)
            except Exception:
                logger.exception("housekeeping failed")
            stop.wait(seconds)

    thread = threading.Thread(target=loop, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(_FINISH_SECONDS)
