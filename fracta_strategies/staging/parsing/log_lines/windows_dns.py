"""The debug log of Windows' DNS server. Its dates are in the server's locale, and are passed on as written."""

import re

from fracta_strategies.staging.parsing.log_lines import Record

_DATE = r"\d{1,4}[-/.] ?\d\d?[-/.] ?\d{1,4}|\d{8}"
_START = rf"(?P<timestamp>(?:{_DATE}) \d\d?:\d\d:\d\d(?: ?[AaPp][Mm])?) +[0-9A-F]+ +"
_PACKET = re.compile(
    rf"{_START}PACKET +(?:[0-9A-F]+ +)?(?P<protocol>UDP|TCP) (?P<direction>Snd|Rcv) (?P<client_ip>\S+) +"
    r"(?P<xid>[0-9a-f]{4}) +(?P<is_response>R )?(?P<opcode>[QNU?]) \[[0-9a-f]{4}[ATDR ]* (?P<rcode>\w+) *\]"
    r"(?: +(?P<query_type>[^\s(]+))?(?: +(?P<qname>\S.*))?"
)
_DATED = re.compile(rf"(?:{_DATE}) \d")
_NO_PACKET = re.compile(rf"{_START}(?:(?!PACKET)[A-Za-z]+:? |PACKET +[A-Z][a-z])")
_BLOCK = re.compile(r"DNS Server log file|Log file wrap|Message logging key|(?:UDP|TCP) (?:question|response) info")


def parse_line(line: str) -> Record | None:
    """`client_ip` is the other end, which for the server's own lookups is another server."""
    if not (found := _PACKET.fullmatch(line)):
        return None
    return {**found.groupdict(), "is_response": "true" if found["is_response"] else "false"}


class Markers:
    """The lines that are no packet: the key at the top, a packet's details and the server's own notes."""

    def __init__(self) -> None:
        self._is_in_block = False

    def __call__(self, line: str) -> bool:
        if _DATED.match(line):
            self._is_in_block = bool(_NO_PACKET.match(line))
        elif _BLOCK.match(line):
            self._is_in_block = True
        return self._is_in_block
