"""The JSON of `journalctl -o json`, given the names that a syslog line has."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from fracta_strategies.staging.wrappers.base import Record, Wrapper, always

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def _undo(record: Record) -> Record | None:
    if "MESSAGE" not in record:
        return None
    from fracta_strategies.staging.parsing.log_lines.syslog import FACILITIES, SEVERITIES

    def first(*names: str) -> str | None:
        return next(filter(None, (_text(record.get(name)) for name in names)), None)

    added = {
        "timestamp": _time(first("__REALTIME_TIMESTAMP")),
        "hostname": first("_HOSTNAME"),
        "program": first("SYSLOG_IDENTIFIER", "_COMM"),
        "pid": first("_PID", "SYSLOG_PID"),
        "message": first("MESSAGE"),
        "facility": _named(first("SYSLOG_FACILITY"), FACILITIES),
        "severity": _named(first("PRIORITY"), SEVERITIES),
        "repeat_count": 1,
    }
    # Names match in any letter case, so MESSAGE still finds the message.
    kept = {name: value for name, value in record.items() if name != "MESSAGE"}
    return kept | {name: value for name, value in added.items() if value is not None or name not in kept}


def _text(value: Any) -> str | None:
    """A value that is not printable text is a list of its bytes. A field given twice is a list of its values."""
    if isinstance(value, list) and all(isinstance(byte, int) and 0 <= byte < 256 for byte in value):
        return bytes(value).decode(errors="backslashreplace")
    if isinstance(value, list):
        return _text(value[0])
    return None if value is None else str(value)


def _time(microseconds: str | None) -> str | None:
    with suppress(ValueError, OverflowError):
        return f"{_EPOCH + timedelta(microseconds=int(microseconds or '')):%Y-%m-%dT%H:%M:%S.%fZ}"
    return microseconds


def _named(number: str | None, names: tuple[str, ...]) -> str | None:
    return next((name for position, name in enumerate(names) if str(position) == number), number)


WRAPPERS = [Wrapper("journald", ("__realtime_timestamp", "__cursor", "syslog_identifier"), _undo, always)]
