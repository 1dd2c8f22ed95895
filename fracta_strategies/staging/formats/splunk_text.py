"""Windows events in Splunk's classic text: a local time, `Name=value` lines from `LogName`, then the message."""

import re
from collections.abc import Iterator
from datetime import date

from fracta_strategies.staging import exact_json
from fracta_strategies.staging.formats.base import Format, FormatContext, Probe
from fracta_strategies.staging.formats.json_lines import converted_file
from fracta_strategies.staging.parsing.csv_dialects import open_text
from fracta_strategies.staging.parsing.json_scanner import MAX_RECORD_BYTES
from fracta_strategies.staging.parsing.windows_events import from_splunk_text
from fracta_strategies.staging.reader import ReadError, SourceFile

_TIME = re.compile(r"(\d\d)/(\d\d)/(\d{4}) (\d\d)(:\d\d:\d\d(?:\.\d+)?) ([AP]M)\s*", re.ASCII)


def _starts_event(line: str, following: str) -> bool:
    return following.startswith("LogName=") and bool(_TIME.fullmatch(line))


def _detect(probe: Probe) -> bool:
    return len(probe.lines) > 1 and _starts_event(*probe.lines[:2])


def _open(probe: Probe, context: FormatContext) -> list[SourceFile]:
    rows = context.new_path(".jsonl")
    with rows.open("w", encoding="utf-8") as lines:
        for number, text in enumerate(_events(probe), 1):
            time, event = _TIME.match(text), from_splunk_text(text)
            if not time or not event or "\nMessage=" not in text:
                raise ReadError(f"{probe.label}, event {number}: it is cut, or has no Message.", code="corrupt_file")
            try:
                event["TimeCreated"] = _iso_time(*time.groups())
            except ValueError:
                problem = f"its time, {time[0].strip()}, is not month first on a 12-hour clock"
                raise ReadError(f"{probe.label}, event {number}: {problem}.") from None
            lines.write(f"{exact_json.dumps(event)}\n")
    return [converted_file(probe.label, rows)]


def _iso_time(month: str, day: str, year: str, hour: str, rest: str, half: str) -> str:
    if int(hour) > (12 if half == "AM" else 23):
        raise ValueError(hour)
    return f"{date(int(year), int(month), int(day))} {int(hour) % 12 + 12 * (half == 'PM'):02}{rest}"


def _events(probe: Probe) -> Iterator[str]:
    event = previous = ""
    with open_text(probe.path) as text:
        while line := text.readline(MAX_RECORD_BYTES):
            if _starts_event(previous, line) and event.strip():
                yield event.strip()
                event = ""
            event, previous = event + previous, f"{line.rstrip()}\n"
            if len(event) > MAX_RECORD_BYTES:
                raise ReadError(f"{probe.label}: an event is over the limit of {MAX_RECORD_BYTES >> 20} MiB.")
    yield (event + previous).strip()


FORMAT = Format("splunk_text", _detect, _open)
