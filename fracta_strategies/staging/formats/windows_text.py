"""Windows events as `wevtutil qe /f:text` prints them: `Event[N]:`, a line for each field, then the message."""

import re
from collections.abc import Iterator

from fracta_strategies.staging import exact_json
from fracta_strategies.staging.formats.base import Format, FormatContext, Probe
from fracta_strategies.staging.formats.json_lines import converted_file
from fracta_strategies.staging.parsing.csv_dialects import open_text
from fracta_strategies.staging.parsing.json_scanner import MAX_RECORD_BYTES
from fracta_strategies.staging.reader import ReadError, SourceFile

_START = re.compile(r"Event\[\d+\]:?\s*")
_FIELD = re.compile(r"^  ([A-Z][A-Za-z ]*):(.*)$", re.MULTILINE)
_NAMES = {"Log Name": "Channel", "Source": "Provider_Name", "Date": "TimeCreated", "Event ID": "EventID"}


def _open(probe: Probe, context: FormatContext) -> list[SourceFile]:
    rows = context.new_path(".jsonl")
    with rows.open("w", encoding="utf-8") as lines:
        for number, text in enumerate(_events(probe), 1):
            head, has_message, message = text.partition("\n  Description:")
            event = {_NAMES.get(name, name): value.strip() for name, value in _FIELD.findall(head)}
            if not has_message or "EventID" not in event:
                reason = "it is cut, or its labels are not in English. Export it with /f:xml."
                raise ReadError(f"{probe.label}, event {number}: {reason}", code="corrupt_file")
            # User is the account that wrote the event, and would be taken for a datum of that name.
            event["UserID"] = event.pop("User", "")
            lines.write(f"{exact_json.dumps(event | {'Message': message.strip()})}\n")
    return [converted_file(probe.label, rows)]


def _events(probe: Probe) -> Iterator[str]:
    event = ""
    with open_text(probe.path) as text:
        while line := text.readline(MAX_RECORD_BYTES):
            if _START.fullmatch(line) and event.strip():
                yield event
                event = ""
            event += line
            if len(event) > MAX_RECORD_BYTES:
                raise ReadError(f"{probe.label}: an event is over the limit of {MAX_RECORD_BYTES >> 20} MiB.")
    yield event


FORMAT = Format("windows_text", lambda probe: bool(_START.fullmatch(probe.lines[0])), _open)
