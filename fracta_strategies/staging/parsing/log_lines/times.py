"""The times that text logs write, as ISO 8601 text. A date that does not exist gives None."""

import re
from datetime import UTC, datetime
from functools import lru_cache

_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTHS = {name: number for number, name in enumerate(_NAMES, 1)}
_LEAP_YEAR = "2000"

MONTH = f"(?i:{'|'.join(_NAMES)})"
CLOCK = r"(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]"
OFFSET = r"[+-](?:[01][0-9]|2[0-3]):?[0-5][0-9]"

_YEARLESS = re.compile(rf"--([0-9]{{2}})-([0-9]{{2}})T{CLOCK}")


@lru_cache(maxsize=1024)
def iso_date(year: str | None, month: str, day: str) -> str | None:
    """`month` is a number or an English abbreviation."""
    try:
        date = datetime(int(year or _LEAP_YEAR), _MONTHS.get(month.lower()) or int(month), int(day), tzinfo=UTC)
    except ValueError:
        return None
    return f"{year or '-'}-{date.month:02}-{date.day:02}"


def iso_time(date: str | None, clock: str, fraction: str | None = None, zone: str | None = None) -> str | None:
    """In UTC where the offset is known, since that is the form that the casts read quickly."""
    if date is None:
        return None
    fraction = f".{fraction}" if fraction else ""
    if not zone:
        return f"{date}T{clock}{fraction}"
    if zone in ("Z", "z", "UTC", "GMT", "+0000", "+00:00"):
        return f"{date}T{clock}{fraction}Z"
    if zone.isalpha():  # An abbreviation such as CST has several meanings. The cast reports it.
        return f"{date}T{clock}{fraction} {zone}"
    if date.startswith("--"):
        return f"{date}T{clock}{fraction}{zone}"
    minute = _utc_minute(date, clock[:5], zone)
    return minute and f"{minute}{clock[5:]}{fraction}Z"


@lru_cache(maxsize=16)
def is_yearless(time: str) -> bool:
    found = _YEARLESS.match(time)
    return bool(found and iso_date(None, found[1], found[2]))


def has_zone(time: str) -> bool:
    return not time[-1].isdigit() or any(sign in time[-6:] for sign in "+-")


@lru_cache(maxsize=1024)
def _utc_minute(date: str, minute: str, offset: str) -> str | None:
    try:
        return datetime.fromisoformat(f"{date}T{minute}{offset}").astimezone(UTC).isoformat()[:16]
    except (ValueError, OverflowError):
        return None
