"""A Windows event in a syslog line, as Snare and NXLog send it: cells between tabs, with the message on one line."""

import re

from fracta_strategies.staging.wrappers.base import Record, Wrapper, lift

_TAB = re.compile(r"\t|#011")  # rsyslog escapes it.
_CELLS = {"Channel": 2, "EventID": 5, "Provider_Name": 6, "Computer": 10}
_TIME, _MESSAGE = 4, 13
# Each line break became two spaces. One is put back before a label, and before the explanation that ends 4688.
_LINE_BREAK = re.compile(r"  (?=[A-Z][\w()-]{0,40}(?: [\w()-]{1,40}){0,5}:(?: |$)|Token Elevation Type indicates)")


def _undo(record: Record) -> Record | None:
    line = record.get("message")
    if not isinstance(line, str) or not line.startswith("MSWinEventLog"):
        return None
    from fracta_strategies.staging.parsing.log_lines.syslog import parse_time

    cells = _TAB.split(line)
    if len(cells) <= _MESSAGE:
        return None
    event: Record = {name: cells[position] for name, position in _CELLS.items()}
    written = parse_time(f"{cells[_TIME]} ")[0]
    if written and not written.startswith("--"):
        event["TimeCreated"] = written
    event["Message"] = _LINE_BREAK.sub("\n", cells[_MESSAGE])
    return lift(record, "message", event)


WRAPPERS = [Wrapper("snare", ("message",), _undo)]
