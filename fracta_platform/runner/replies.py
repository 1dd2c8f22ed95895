"""The answer to a request: any number of progress frames, then one value or one error.

A run's process, the runner's socket and the broker all carry the same frames. One comes at least every
`HEARTBEAT_SECONDS`, so a long silence means that the other side is dead.
"""

import json
import logging
from collections.abc import Awaitable, Callable

from fracta_platform.runner.errors import RunAbortedError
from fracta_strategies.errors import FractaError
from fracta_strategies.host import clip

logger = logging.getLogger(__name__)

PROGRESS, VALUE, ERROR = b"~", b"+", b"-"
HEARTBEAT_SECONDS = 0.5
MAX_ERROR_CHARACTERS = 4000

Heartbeat = Callable[[bytes], None]
"""Takes the progress so far, which may be empty. It raises to give the work up."""


class CallerGoneError(Exception):
    """Nobody waits for this answer any longer."""


def last_frame(work: Callable[[], bytes]) -> bytes:
    """What `work` returns or raises."""
    try:
        return VALUE + work()
    except CallerGoneError:
        raise
    except FractaError as error:
        return _error_frame(error)
    except Exception as error:
        logger.exception("a request failed")
        return _error_frame(FractaError(f"The runner met a fault in fracta: {error!r}"))


def value_of(frame: bytes) -> bytes:
    if frame.startswith(VALUE):
        return frame[1:]
    error = json.loads(frame[1:])
    kind = RunAbortedError if error["in_strategy"] else FractaError
    raise kind(error["message"], category=error["category"], phase=error["phase"])


async def follow(receive: Callable[[], Awaitable[bytes]], on_progress: Heartbeat | None) -> bytes:
    while (frame := await receive()).startswith(PROGRESS):
        if on_progress and frame != PROGRESS:
            on_progress(frame[1:])
    return value_of(frame)


def _error_frame(error: FractaError) -> bytes:
    described = {
        "message": clip(str(error), MAX_ERROR_CHARACTERS),
        "category": error.category,
        "phase": error.phase,
        "in_strategy": isinstance(error, RunAbortedError),
    }
    return ERROR + json.dumps(described).encode()
