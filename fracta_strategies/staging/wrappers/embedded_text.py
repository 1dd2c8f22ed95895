"""A record inside one field of another: an object, JSON, a Windows event as XML, or a line of a text log."""

from functools import partial
from typing import Any

from fracta_strategies.staging.parsing import windows_events
from fracta_strategies.staging.wrappers.base import Record, Wrapper, always, as_object, key_of, lift

# What a shipper or CloudWatch says of a message. The message's own fields replace these, and no others.
_OF_THE_SHIPPER = {"id", "timestamp", "host", "source", "type", "version"}
_OF_A_LOG_EVENT = {"id", "eventId", "timestamp", "message", "logStreamName", "logStream", "logGroup", "owner"}
_OF_CLOUDWATCH = {"logstreamname", "logstream", "ingestiontime", "@message"}


def parse_text(value: Any, may_be_line: bool = True) -> Record | None:
    if (inner := as_object(value)) is not None or not isinstance(value, str):
        return inner
    text = value.strip()
    if text.startswith("<") and (event := windows_events.from_xml(text)):
        return event
    if (event := windows_events.from_splunk_text(text)) or not may_be_line or "\n" in text:
        return event
    from fracta_strategies.staging.parsing.log_lines import formats, windows_dns

    return windows_dns.parse_line(text) or formats.parse_embedded(text)


def _undo(name: str, record: Record) -> Record | None:
    key = key_of(record, name)
    inner = parse_text(record[key]) if key else None
    return lift(record, key, inner) if inner else None


def _undo_line(name: str, record: Record) -> Record | None:
    """Under a name that other logs use for an object of their own."""
    return _undo(name, record) if isinstance(record.get(name), str) else None


def _undo_yearless(record: Record) -> Record:
    return lift(record, "yearless_time", {})


def _undo_message(record: Record) -> Record | None:
    """Any log may have a `message`, so the record's own fields stay as they are."""
    key = "@message" if "@message" in record else "message"
    is_parsed = "program" in record or "MESSAGE" in record  # By syslog or journald, so this is no complete line.
    if not (inner := parse_text(record.get(key), may_be_line=not is_parsed)):
        return None
    # CloudWatch's `eventId` would be taken for CloudTrail's or Windows' own.
    outer = {name: value for name, value in record.items() if name not in (key, "eventId")}
    is_shipped = "@timestamp" in record or "ingestionTime" in record or record.keys() <= _OF_A_LOG_EVENT
    replaced = _OF_THE_SHIPPER if is_shipped else ()
    added = {name: value for name, value in inner.items() if name in replaced or outer.get(name) is None}
    is_line = isinstance(record[key], str) and not record[key].lstrip().startswith("{")
    return lift({"message": record[key]} | outer if is_line else outer, None, added)


WRAPPERS = [
    Wrapper("splunk_raw", ("_raw",), partial(_undo, "_raw"), always),
    Wrapper("purview", ("auditdata",), partial(_undo, "AuditData"), always),
    Wrapper("cloudtrail_lookup", ("cloudtrailevent",), partial(_undo, "CloudTrailEvent"), always),
    Wrapper("defender_raw", ("raweventdata",), partial(_undo, "RawEventData"), always),
    Wrapper("eventbridge", ("detail-type",), partial(_undo, "detail"), always),
    Wrapper("wazuh_line", ("full_log",), partial(_undo_line, "full_log"), always),
    Wrapper("container_line", ("log",), partial(_undo_line, "log")),
    Wrapper("message", ("message", "@message"), _undo_message, lambda names: bool(names & _OF_CLOUDWATCH)),
    Wrapper(
        "yearless_line",
        ("yearless_time",),
        _undo_yearless,
        assumed="The log lines inside the export have no year, so the export's own times are used. Those may be when "
        "the lines were collected.",
    ),
]
