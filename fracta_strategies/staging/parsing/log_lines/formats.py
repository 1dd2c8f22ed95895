"""The formats of text logs, and which of them some lines are in. To add one, list it in `LINE_FORMATS`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fracta_strategies.staging.parsing.log_lines import Record, access_log, auditd, cef, key_value, syslog, vpc_flow
from fracta_strategies.staging.parsing.log_lines.w3c import W3cParser

Parse = Callable[[str], Record | None]


@dataclass(frozen=True)
class LineFormat:
    name: str
    parse: Parse
    is_certain: Callable[[str], object] | None = None
    """Whether a line shows that its file has this format, where parsing it is not enough."""
    is_marker: Callable[[str], bool] = lambda line: False
    """Whether a line is part of the format but no record."""


def _first_of(*parsers: Parse) -> Parse:
    def parse(line: str) -> Record | None:
        for parser in parsers:
            if (record := parser(line)) is not None:
                return record
        return None

    return parse


# A syslog server writes the lines of many programs to one file, so these formats take each other's lines too.
_ANY_SYSLOG = _first_of(cef.parse_line, auditd.parse_line, syslog.parse_line)
_PAIRS_OR_SYSLOG = _first_of(cef.parse_line, auditd.parse_line, key_value.parse_line, syslog.parse_line)

LINE_FORMATS = (
    LineFormat("cef", _ANY_SYSLOG, cef.parse_line, syslog.is_marker),
    LineFormat("auditd", _ANY_SYSLOG, auditd.parse_line, auditd.is_marker),
    LineFormat("key_value", _PAIRS_OR_SYSLOG, key_value.parse_line, syslog.is_marker),
    LineFormat("vpc_flow", vpc_flow.parse_line),
    LineFormat("access_log", _first_of(access_log.parse_line, syslog.parse_line), access_log.parse_line),
    LineFormat("syslog", _ANY_SYSLOG, syslog.is_certain, syslog.is_marker),
)


def detect(lines: Sequence[str], may_be_table: bool = False) -> LineFormat | None:
    """The format of a file that starts with these lines. It may hold state, so it serves that one file.

    Two lines are enough, or the first unless it may be a table's title. The others are then reported as unparsed.
    """
    if any(line.lower().startswith("#fields:") for line in lines):
        w3c = W3cParser()
        return LineFormat("w3c", w3c.parse_line, is_marker=w3c.read_directive)
    best, most = None, 0
    for each in LINE_FORMATS:
        certain = [bool((each.is_certain or each.parse)(line)) for line in lines if not each.is_marker(line)]
        if sum(certain) * 2 > len(certain):
            return each
        if sum(certain) > most and (sum(certain) > 1 or (certain[0] and not may_be_table)):
            best, most = each, sum(certain)
    return best


def parse_embedded(line: str) -> Record | None:
    """A log's line that an export holds in a field. A time with no year becomes `yearless_time`."""
    found = next((each for each in LINE_FORMATS if (each.is_certain or each.parse)(line)), None)
    record = found.parse(line) if found else None
    if record and str(record.get("timestamp")).startswith("--"):
        record["yearless_time"] = record.pop("timestamp")
    return record
