"""Single values as a person reads them. Data is never rounded or regrouped, so it can be searched for in the log."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from fracta_strategies.util.text import clip

Tone = Literal["danger", "warning", "success", "info", "neutral"]

MAX_CHARACTERS = 2000
MAX_NAME_CHARACTERS = 120
_MAX_UNBROKEN_CHARACTERS = 24  # a longer value may wrap in a table

_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)", re.ASCII)
_RATINGS = {"level", "priority", "severity", "verdict"}
_WORDS_BY_TONE: dict[Tone, tuple[str, ...]] = {
    "danger": ("critical", "high", "findings", "error", "failed"),
    "warning": ("medium", "inconclusive", "partial", "cut short", "no graph", "start not found"),
    "success": ("clear", "ok"),
    "info": ("low", "running"),
}


@dataclass(frozen=True)
class Scalar:
    kind: Literal["missing", "number", "time", "badge", "word", "text"]
    text: str


def scalar(value: object, name: str = "") -> Scalar:
    """How to show a value of the member or column `name`. A list or a mapping is shown as JSON."""
    if value is None or value in ("", [], {}):
        return Scalar("missing", "null" if value is None else "empty" if value == "" else "none")
    if isinstance(value, bool):
        return Scalar("word", "yes" if value else "no")
    if isinstance(value, int | float):
        return Scalar("number", str(value))
    text = value if isinstance(value, str) else _json(value)
    if text.endswith("Z") and parse_time(text):
        seconds, _, fraction = text[:-1].replace("T", " ").partition(".")
        return Scalar("time", f"{seconds}.{fraction.rstrip('0')}".rstrip("."))
    if len(text) > _MAX_UNBROKEN_CHARACTERS or "\n" in text:
        return Scalar("text", clip(text, MAX_CHARACTERS))
    return Scalar("badge" if name in _RATINGS else "word", text)


def parse_time(value: object) -> datetime | None:
    """The time in UTC, if the value is an ISO 8601 time with a zone, as results write them."""
    if not isinstance(value, str) or not _TIME.fullmatch(value):
        return None
    try:
        return datetime.fromisoformat(value).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def tone(word: str) -> Tone:
    """The colour of a verdict, a level or a status."""
    return next((name for name, words in _WORDS_BY_TONE.items() if word.lower() in words), "neutral")


def heading(name: str) -> str:
    """`suspect_logins` as "Suspect logins". A name that is not in snake case may be data, and stays as it is."""
    if re.fullmatch(r"[a-z]+(_[a-z]+)*", name):
        name = name.replace("_", " ").capitalize()
    return clip(name, MAX_NAME_CHARACTERS) or '""'


def duration(milliseconds: float) -> str:
    if milliseconds < 1000:
        return f"{milliseconds:.0f} ms"
    if milliseconds < 60_000:
        return f"{milliseconds / 1000:.1f} s"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    return f"{minutes:,} min {seconds} s"


def _json(value: object) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, default=str)
    except RecursionError:
        return "(nested too deeply to show)"
