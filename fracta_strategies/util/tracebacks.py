"""An exception in an author's code, reported with only their frames and a message of bounded size."""

import sysconfig
import traceback
from pathlib import Path

from fracta_strategies.errors import FractaError
from fracta_strategies.util.text import clip

MAX_MESSAGE_CHARACTERS = 2000
MAX_FRAMES = 12
MAX_LINE_CHARACTERS = 200

_PACKAGE = Path(__file__).parent.parent


def describe(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return f"it called sys.exit({clip(repr(error.code), 200)})"
    text = clip(error.message if isinstance(error, FractaError) else str(error).strip(), MAX_MESSAGE_CHARACTERS)
    if type(error) is FractaError:
        return text
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def unexpected(error: Exception) -> FractaError:
    """Wrap an exception that we did not expect, with the location that a bug report needs."""
    frames = traceback.extract_tb(error.__traceback__)
    place = f" (at {Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return FractaError(f"An unexpected error stopped fracta{place}: {describe(error)}", code="internal_error")


def was_interrupted(error: BaseException) -> bool:
    """DuckDB turns Ctrl-C during a query into an error of its own."""
    return isinstance(error.__cause__ or error.__context__, KeyboardInterrupt) or (
        type(error) is RuntimeError and str(error) == "Query interrupted"
    )


def author_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """The frames that are neither ours nor a library's."""
    excluded = ("<", str(_PACKAGE), *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))
    return [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(excluded) or frame.filename.startswith(str(_PACKAGE / "library"))
    ]


def author_traceback(error: BaseException) -> str:
    frames = author_frames(error)
    lines = [f"[{len(frames) - MAX_FRAMES} earlier frames]"] if len(frames) > MAX_FRAMES else []
    for frame in frames[-MAX_FRAMES:]:
        lines.append(f'File "{frame.filename}", line {frame.lineno}, in {frame.name}')
        lines.append(f"  {clip(frame.line or '', MAX_LINE_CHARACTERS)}")
    return "\n".join([*lines, clip(describe(error).partition("\n")[0], MAX_LINE_CHARACTERS)])
