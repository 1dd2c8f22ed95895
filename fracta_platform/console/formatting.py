"""The filters that the console's templates add to those of reports."""

from collections.abc import Callable, Iterable
from typing import Any

from fracta_strategies.host import Layout, clip

_STATES_BY_TONE = {
    "success": ("complete", "completed", "promoted", "ready", "ok"),
    "info": ("validated", "running", "queued", "connecting", "staging", "executing", "pending"),
    "warning": ("partial", "deprecated", "slow", "needs_login", "denied", "timeout"),
    "danger": ("error", "failed", "down", "unavailable"),
}


def size(count: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if count < 999.95:
            return f"{count:.0f} B" if unit == "B" else f"{count:.1f} {unit}"
        count /= 1000
    return f"{count:,.1f} TB"


def time(iso_time: str) -> str:
    return iso_time[:19].replace("T", " ")


def state_tone(state: str) -> str:
    return next((tone for tone, states in _STATES_BY_TONE.items() if state in states), "neutral")


def sentence(text: str) -> str:
    """Messages are worded to follow `error:` in a terminal. One that starts with a name is left alone."""
    first, _, _ = text.partition(" ")
    return text[0].upper() + text[1:] if first in ("a", "an", "no", "the", "there", "this") else text


def percent(share: float | None) -> str:
    return "" if share is None else f"{100 * share:.3g}%"


def choices(values: Iterable[str], capital: bool = True) -> list[tuple[str, str]]:
    """The options of a select."""
    return [(value, value.capitalize() if capital else value) for value in values]


def laid_out(value: object) -> object:
    return Layout().node(value)


FILTERS: dict[str, Callable[..., Any]] = {
    each.__name__: each for each in (choices, clip, laid_out, percent, sentence, size, state_tone, time)
}
