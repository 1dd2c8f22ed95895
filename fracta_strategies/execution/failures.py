"""An exception in an author's code, told in the author's terms: their frames, and a message of bounded size."""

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
    text = clip(str(error).strip(), MAX_MESSAGE_CHARACTERS)
    if type(error) is FractaError:
        return text
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def step_failure(title: str, error: BaseException, advice: str) -> FractaError:
    """A fault of the step's, unless it only passes on a passing fault, or a called strategy's bad data."""
    message = f"Step {clip(title, 200)!r} failed: {describe(error)}" + (f"\n{advice}" if advice else "")
    if isinstance(error, FractaError) and error.phase == "staging":
        return FractaError(message, category=error.category, phase="staging")
    passing = isinstance(error, FractaError) and error.category == "transient"
    return FractaError(message, category="transient" if passing else "permanent", phase="execution")


def unexpected(error: Exception) -> FractaError:
    """An exception that no code of ours was ready for, with the place that a bug report needs."""
    frames = traceback.extract_tb(error.__traceback__)
    place = f" (at {Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return FractaError(f"An unexpected error stopped fracta{place}: {describe(error)}")


def was_interrupted(error: BaseException) -> bool:
    """DuckDB turns Ctrl-C during a query into an error of its own."""
    return isinstance(error.__cause__ or error.__context__, KeyboardInterrupt) or (
        type(error) is RuntimeError and str(error) == "Query interrupted"
    )


def author_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """The frames that are neither ours nor a library's."""
    foreign = ("<", str(_PACKAGE), *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))
    return [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(foreign) or frame.filename.startswith(str(_PACKAGE / "library"))
    ]


def author_traceback(error: BaseException) -> str:
    frames = author_frames(error)
    lines = [f"[{len(frames) - MAX_FRAMES} earlier frames]"] if len(frames) > MAX_FRAMES else []
    for frame in frames[-MAX_FRAMES:]:
        lines.append(f'File "{frame.filename}", line {frame.lineno}, in {frame.name}')
        lines.append(f"  {clip(frame.line or '', MAX_LINE_CHARACTERS)}")
    return "\n".join([*lines, clip(describe(error).partition("\n")[0], MAX_LINE_CHARACTERS)])
