"""Syslog: RFC 5424, RFC 3164, and the variations that rsyslog, journalctl, BusyBox and network devices write."""

import re

from fracta_strategies.staging.parsing.log_lines import Record
from fracta_strategies.staging.parsing.log_lines.times import CLOCK, MONTH, OFFSET, iso_date, iso_time

FACILITIES = (
    *("kern", "user", "mail", "daemon", "auth", "syslog", "lpr", "news"),
    *("uucp", "cron", "authpriv", "ftp", "ntp", "audit", "alert", "clock"),
    *(f"local{number}" for number in range(8)),
)
SEVERITIES = ("emerg", "alert", "crit", "err", "warning", "notice", "info", "debug")

# A capture of TCP has the message's length first. Cisco's devices add a counter.
_PRIORITY = re.compile(r"(?:[0-9]{1,6} )?<(1[0-8][0-9]|19[01]|0?[0-9]?[0-9])>(?:[0-9]{1,10}: )? ?")
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) )?"
_ZONE = rf"UTC|GMT|[ECMP][SD]T|[CEW]ES?T|[BIJK]ST|AE[SD]T|{OFFSET}"
_ISO_TIME = re.compile(
    rf"{_WEEKDAY}([0-9]{{4}})-([0-9]{{2}})-([0-9]{{2}})[T ]({CLOCK})(?:[.,]([0-9]+))?(?: ?([Zz]|{_ZONE}))?:?(?: +|$)"
)
_BSD_TIME = re.compile(
    rf"[.*]?{_WEEKDAY}(?:([0-9]{{4}}) )?({MONTH}) {{1,2}}([0-9]{{1,2}})(?: ([0-9]{{4}}))? "
    rf"({CLOCK})(?:\.([0-9]+))?(?: ({_ZONE}))?(?: ((?:19|20)[0-9]{{2}})(?= ))?:?(?: +|$)"
)
_HOST = r"([\w:(][\w.:%@/()-]{0,255}(?<!:)|::1)(?: +|$)(?:: )?"
_FACILITY = rf"<?({'|'.join(FACILITIES)})\.({'|'.join(SEVERITIES)}|warn)>? "
_TAG = r"(?!CEF:)([^\s\[\]:=,\"|]{1,128})(?:\[([0-9]{1,10})\](?::| (?=\S))|:(?= |$)) ?"
_SOLARIS_ID = r"\[ID [0-9]+ \w+\.\w+\] "
# Every part is optional, so each is taken where it fits, and these always match. Only a time is followed by a host.
_AFTER_HOST = rf"(?:{_FACILITY})?(?:{_TAG})?(?:{_SOLARIS_ID})?"
_AFTER_TIME = re.compile(rf"(?:(?!last message |{_FACILITY.replace('(', '(?:')}){_HOST})?{_AFTER_HOST}")
_AFTER_PRIORITY = re.compile(rf"(){_AFTER_HOST}")

_ELEMENT = r'\[([^\s\]="]+)((?: +[^\s\]="]+="(?:[^"\\]|\\.)*+")*+) *\]'
_RFC_5424 = re.compile(rf"1 (\S+) (\S+) (\S+) (\S+) (\S+)(?: (-|(?:{_ELEMENT})++))?(?: +\ufeff?(?P<message>.*))?", re.S)
_ELEMENTS = re.compile(_ELEMENT)
_PARAMETER = re.compile(r' +([^\s\]="]+)="((?:[^"\\]|\\.)*+)"')
_ESCAPE = re.compile(r'\\(["\\\]])')

_REPEATED = re.compile(r"message repeated ([0-9]{1,9}) times: \[ ?(.*)\]", re.S)
_LAST_REPEATED = re.compile(r"(?:--- )?last message repeated ([0-9]{1,9}) times?(?: ---)?")
_JOURNAL_MARKER = re.compile(r"-- (?:Logs begin|Journal begins|Boot [0-9a-f]{32}|Reboot|No entries).*--")


def parse_line(line: str) -> Record | None:
    if (record := parse_header(line)) is None:
        return None
    message = record["message"]
    repeated = _REPEATED.fullmatch(message) if message and message.startswith("message repeated") else None
    record["repeat_count"] = int(repeated[1]) if repeated else 1
    if repeated:
        record["message"] = repeated[2]
    return record


def parse_header(line: str) -> Record | None:
    """The fields before the message, and the message as it is written."""
    record: Record = {"timestamp": None, "hostname": None, "program": None, "pid": None, "message": None}
    at = 0
    if "\xa0" in line[:24]:  # Pasted from a web page or a mail, whose spaces do not break.
        line = line.replace("\xa0", " ")
    if priority := _PRIORITY.match(line):
        facility, severity = divmod(int(priority[1]), 8)
        record["facility"], record["severity"], at = FACILITIES[facility], SEVERITIES[severity], priority.end()
    if line.startswith("1 ", at) and (fields := _rfc_5424(line, at, bool(priority))):
        return record | fields
    record["timestamp"], at = parse_time(line, at)
    if not record["timestamp"] and not priority:
        return None
    rest = (_AFTER_TIME if record["timestamp"] else _AFTER_PRIORITY).match(line, at)
    assert rest
    host, facility_name, severity_name, record["program"], record["pid"] = rest.groups()
    if facility_name:
        record["facility"], record["severity"] = facility_name, severity_name
    record["hostname"], record["message"] = host or None, line[rest.end() :] or None
    return record


def is_certain(line: str) -> bool:
    """Many logs start with a time and a word. Syslog also has a priority or a program, or its own kind of time."""
    record = parse_header(line)
    if record is None:
        return False
    has_tag = record["program"] and (record["pid"] or (record["hostname"] and not is_level(record["hostname"])))
    return bool(has_tag or "facility" in record or (_BSD_TIME.match(line) and record["hostname"]))


def is_marker(line: str) -> bool:
    """What journalctl prints between records."""
    return line.startswith("-- ") and bool(_JOURNAL_MARKER.fullmatch(line))


class Repeats:
    """Turns "last message repeated N times" into that message, with the new time and `repeat_count` N."""

    def __init__(self) -> None:
        self._by_host: dict[str | None, Record] = {}

    def resolve(self, record: Record) -> Record:
        """`record` may be of any format that syslog carries. In some, `hostname` is not the sender."""
        message = record.get("message") or ""
        host = record.get("syslog_hostname") or record.get("node") or record.get("hostname")
        if "last message" not in message or not (again := _LAST_REPEATED.fullmatch(message)):
            self._by_host[host] = self._by_host[None] = record
            return record
        last = self._by_host.get(host)
        # A program may say this of its own message, which need not be the host's last.
        if not last or record.get("program") not in (None, "syslogd", "rsyslogd", last.get("program")):
            return record
        return last | {"timestamp": record.get("timestamp"), "repeat_count": int(again[1])}


def is_level(word: str) -> bool:
    return word.upper() in ("TRACE", "DEBUG", "INFO", "NOTICE", "WARN", "WARNING", "ERROR", "CRITICAL", "FATAL")


def parse_time(line: str, at: int = 0) -> tuple[str | None, int]:
    """The time that starts at `at`, and where what follows it starts."""
    if found := _BSD_TIME.match(line, at):
        year_first, month, day, year, clock, fraction, zone, year_last = found.groups()
        year = year or year_first or year_last
    elif found := _ISO_TIME.match(line, at):
        year, month, day, clock, fraction, zone = found.groups()
    else:
        return None, at
    time = iso_time(iso_date(year, month, day), clock, fraction, zone)
    return time, found.end() if time else at


def _rfc_5424(line: str, at: int, has_priority: bool) -> Record | None:
    if not (found := _RFC_5424.fullmatch(line, at)):
        return None
    written, host, program, pid, msgid, data = (None if part == "-" else part for part in found.groups()[:6])
    time = parse_time(written)[0] if written else None
    if not time and (written or not has_priority):
        return None
    elements: dict[str, dict[str, str | list[str]]] = {}
    for name, parameters in _ELEMENTS.findall(data or ""):
        values: dict[str, list[str]] = {}
        for key, value in _PARAMETER.findall(parameters):
            values.setdefault(key, []).append(_ESCAPE.sub(r"\1", value))
        elements.setdefault(name, {}).update({key: each if each[1:] else each[0] for key, each in values.items()})
    return {
        "timestamp": time,
        "hostname": host,
        "program": program,
        "pid": pid,
        "message": found["message"] or None,
        "msgid": msgid,
        "structured_data": elements or None,
    }
