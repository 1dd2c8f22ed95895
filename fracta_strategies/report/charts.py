"""The geometry of the two charts. Positions are percentages, so a chart fits any width and its text keeps its size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from fracta_strategies.report.layout import is_records
from fracta_strategies.report.values import Tone, heading, parse_time, tone

MAX_LANES = 30
MAX_GROUPS = 6
_MAX_TICKS = 6
_MAX_LABEL_CHARACTERS = 60
_MINUTE, _HOUR, _DAY = 60, 3600, 86400
_TICK_STEPS = (
    *(1, 2, 5, 15, 30),
    *(_MINUTE * count for count in (1, 2, 5, 10, 15, 30)),
    *(_HOUR * count for count in (1, 2, 3, 6, 12)),
    *(_DAY * count for count in (1, 2, 7, 14, 30, 60, 120, 365)),
)
_MIN_PERIOD = timedelta(seconds=2)  # room for two ticks
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Bucket(NamedTuple):
    """How many events fall from `start` until just before `end`. A time with no zone is in UTC."""

    start: datetime
    end: datetime
    events: int


@dataclass(frozen=True)
class Axis:
    start: datetime
    end: datetime

    def position(self, time: datetime) -> float:
        return round(100 * ((time - self.start) / (self.end - self.start)), 3)

    @property
    def caption(self) -> str:
        return f"{_period(self.start, self.end)} UTC"

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """The positions and labels of a few round times."""
        seconds = (self.end - self.start).total_seconds()
        step = next((step for step in _TICK_STEPS if seconds / step < _MAX_TICKS), None)
        interval = timedelta(seconds=step or (seconds // (_MAX_TICKS * _DAY) + 1) * _DAY)
        first, last = -((_EPOCH - self.start) // interval), (self.end - _EPOCH) // interval
        times = [_EPOCH + count * interval for count in range(first, last + 1)]
        return [(self.position(time), _tick_label(time, interval)) for time in times]


@dataclass(frozen=True)
class Bar:
    x: float
    width: float
    height: float
    tooltip: str


@dataclass(frozen=True)
class Histogram:
    table: str
    axis: Axis
    bars: list[Bar]
    total: int
    peak: int
    peak_period: str


@dataclass(frozen=True)
class Lane:
    label: str
    start: datetime
    end: datetime
    tone: Tone

    @property
    def period(self) -> str:
        return _period(self.start, self.end)


@dataclass(frozen=True)
class Timeline:
    axis: Axis
    groups: list[tuple[str, list[Lane]]]
    omitted: int


def histogram(table: str, buckets: Sequence[Bucket]) -> Histogram | None:
    """Events over time. Empty buckets may be left out. None where a single number would say as much."""
    every = [Bucket(_in_utc(start), _in_utc(end), events) for start, end, events in buckets if end > start]
    filled = [bucket for bucket in every if bucket.events > 0]
    if len(filled) < 2:
        return None
    axis = Axis(min(bucket.start for bucket in every), max(bucket.end for bucket in every))
    peak = max(filled, key=lambda bucket: bucket.events)
    bars = [
        Bar(
            x=axis.position(start),
            width=max(round(0.85 * (axis.position(end) - axis.position(start)), 3), 0.15),
            height=max(round(100 * events / peak.events, 2), 1.5),  # one event stays visible beside a million
            tooltip=f"{_period(start, end)}: {events:,}",
        )
        for start, end, events in filled
    ]
    total = sum(bucket.events for bucket in filled)
    return Histogram(table, axis, bars, total, peak.events, _period(peak.start, peak.end))


def timeline(result: Any) -> Timeline | None:
    """The first rows of each list that have times. None where there are not two rows and times to compare."""
    if isinstance(result, list) and len(result) <= MAX_LANES:  # a longer one is events, not findings
        result = {"rows": result}
    if not isinstance(result, dict):
        return None
    timed = {name: [lane for row in rows if (lane := _lane(row))] for name, rows in result.items() if is_records(rows)}
    names = [name for name, lanes in timed.items() if lanes][:MAX_GROUPS]
    groups = [(heading(name), timed[name][: MAX_LANES // len(names)]) for name in names]
    shown = [lane for _, lanes in groups for lane in lanes]
    if len(shown) < 2:
        return None
    axis = Axis(min(lane.start for lane in shown), max(lane.end for lane in shown))
    if axis.end - axis.start < _MIN_PERIOD:
        return None
    in_order = [(title, sorted(lanes, key=lambda lane: lane.start)) for title, lanes in groups]
    return Timeline(axis, in_order, sum(map(len, timed.values())) - len(shown))


def _lane(row: Mapping[str, Any]) -> Lane | None:
    """From the row's earliest time to its latest, named by its title or else its first two texts."""
    times = [time for value in row.values() if (time := parse_time(value))]
    if not times:
        return None
    texts = {name: value for name, value in row.items() if isinstance(value, str) and value and not parse_time(value)}
    ratings = [texts.pop(name) for name in ("level", "severity", "priority") if name in texts]
    label = texts.get("title") or " · ".join(list(texts.values())[:2]) or _period(min(times), max(times))
    if len(label) > _MAX_LABEL_CHARACTERS:
        label = label[:_MAX_LABEL_CHARACTERS] + "…"
    return Lane(label, min(times), max(times), tone(ratings[0]) if ratings else "info")


def _in_utc(time: datetime) -> datetime:
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


def _period(start: datetime, end: datetime) -> str:
    text = f"{start:%Y-%m-%d %H:%M:%S}"
    if start == end:
        return text
    return f"{text} to {end:%H:%M:%S}" if start.date() == end.date() else f"{text} to {end:%Y-%m-%d %H:%M:%S}"


def _tick_label(time: datetime, interval: timedelta) -> str:
    seconds = interval.total_seconds()
    if seconds < _MINUTE:
        return f"{time:%H:%M:%S}"
    if seconds >= 30 * _DAY:
        return f"{time:%Y-%m-%d}"
    return f"{time:%H:%M}" if time.hour or time.minute else f"{time:%b} {time.day}"
