"""The answer to a request: any number of progress frames, then one value or one error.

A run's process, the runner's socket and the broker all carry the same frames. One comes at least every
`HEARTBEAT_SECONDS`, so a long silence means that the other side is dead.
"""

import json
import logging
from collections.abc import Awaitable, Callable

from fracta_platform.runner.errors import RunAbortedError
from fracta_strategies.errors import FractaError, Hint
from fracta_strategies.host import clip

logger = logging.getLogger(__name__)

PROGRESS, VALUE, ERROR = b"~", b"+", b"-"
HEARTBEAT_SECONDS = 0.5
MAX_ERROR_CHARACTERS = 4000

Heartbeat = Callable[[bytes], None]
"""Called with the progress so far, which may be empty. It raises to cancel the work."""


class CallerGoneError(Exception):
    """The caller has stopped waiting for this answer."""


def last_frame(work: Callable[[], bytes]) -> bytes:
    """A frame with the value that `work` returns, or the error that it raises."""
    try:
        return VALUE + work()
    except CallerGoneError:
        raise
    except FractaError as error:
        return _error_frame(error)
    except Exception as error:
        logger.exception("a request failed")
        return _error_frame(FractaError(f"Internal error in the runner: {error!r}", code="internal_error"))


def value_of(frame: bytes) -> bytes:
    if frame.startswith(VALUE):
        return frame[1:]
    error = json.loads(frame[1:])
    kind = RunAbortedError if error.pop("aborted") else FractaError
    hint = error.pop("hint")
    raise kind(**error, hint=hint if isinstance(hint, str) else Hint(*hint))


async def read_reply(receive: Callable[[], Awaitable[bytes]], on_progress: Heartbeat | None) -> bytes:
    while (frame := await receive()).startswith(PROGRESS):
        if on_progress and frame != PROGRESS:
            on_progress(frame[1:])
    return value_of(frame)


def _error_frame(error: FractaError) -> bytes:
    fields = {
        "message": clip(error.message, MAX_ERROR_CHARACTERS),
        "code": error.stable_code,
        "hint": clip(error.hint, MAX_ERROR_CHARACTERS) if isinstance(error.hint, str) else error.hint,
        "category": error.category,
        "phase": error.phase,
        "aborted": isinstance(error, RunAbortedError),
    }
    return ERROR + json.dumps(fields).encode()
