"""The year of a Snare line, whose syslog header has none but whose event does."""

import re
from contextlib import suppress
from datetime import date, timedelta

from fracta_strategies.staging.parsing.log_lines.syslog import parse_time

# The event's time is its fifth cell. rsyslog escapes the tabs.
_EVENT_TIME = re.compile(r"MSWinEventLog(?:(?:\t|#011)[^\t#]*){3}(?:\t|#011)([^\t#]+)")
# The header and the event may be in different time zones.
_MAX_HEADER_LEAD = timedelta(days=2)


def dated_header(time: str, message: object) -> str:
    """A header's `--MM-DDTHH:MM:SS`, with the year that follows from its event's own time, if it has one."""
    if isinstance(message, str) and (cell := _EVENT_TIME.match(message)) and (own := parse_time(f"{cell[1]} ")[0]):
        with suppress(ValueError, OverflowError):
            earliest = date.fromisoformat(own[:10]) - _MAX_HEADER_LEAD
            year = earliest.year + (time[2:7] < f"{earliest:%m-%d}")
            day = date.fromisoformat(f"{year:04}{time[1:7]}")
            return f"{day}{time[7:]}"
    return time
