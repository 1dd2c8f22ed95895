"""Apache's and nginx's access logs: the common and combined formats, and what is usually added to them."""

import re

from fracta_strategies.staging.parsing.log_lines import Record, syslog
from fracta_strategies.staging.parsing.log_lines.times import CLOCK, MONTH, OFFSET, iso_date, iso_time

_ADDRESS = r"(?:[0-9]{1,3}(?:\.[0-9]{1,3}){3}|[0-9A-Fa-f]*+:[0-9A-Fa-f]*+:[0-9A-Fa-f:.]*+)"
_HOST = r"[\w.:%\[\]-]++"
_QUOTED = r'"((?:[^"\\]++|\\.)*+)"'
_LINE = re.compile(
    rf"(?:(?!{_ADDRESS},? )({_HOST}) (?={_ADDRESS},? ))?({_HOST}(?:,? {_ADDRESS}|, ?{_HOST})*+) "
    # Only a user's name has spaces. Older versions of Kubernetes' ingress repeat the address before it.
    r"(?:- \[[^\]]*+\] (?=- ))?(?:- |[\w-]++ (?=\S++ \[))(.*?) ?"
    rf"\[(?:([0-9]{{1,2}})/({MONTH})/([0-9]{{4}}):|([0-9]{{4}})-([0-9]{{2}})-([0-9]{{2}})T)({CLOCK})(?:\.([0-9]+))?"
    rf" ?({OFFSET}|Z)?\] +{_QUOTED} ([0-9]{{3}}|-) ([0-9]++|-)(?: {_QUOTED} {_QUOTED})?(?: +(.*))?"
)
_REQUEST = re.compile(r"([A-Z][A-Z_-]*+) (.+?)(?: ([A-Z]+/[0-9.]+))?", re.S)
_FORWARDED = re.compile(rf'"(-|(?:{_ADDRESS}|unknown)[^"]*+)"(?: +|$)')
_LEADING_CHAIN = re.compile(rf'"(-|{_ADDRESS}[^"]*+)" ')
_ESCAPE = re.compile(r'\\(["\\])|(?:\\x[0-9A-Fa-f]{2})++')


def parse_line(line: str) -> Record | None:
    header = syslog.parse_header(line) or {}  # nginx can log to syslog, and `docker logs -t` puts a time first.
    body = header["message"] if header.get("program") else line[syslog.parse_time(line)[1] :]
    chain = _LEADING_CHAIN.match(body or "")
    if not (found := _LINE.fullmatch(body or "", chain.end() if chain else 0)):
        return None
    vhost, address, user, day, month, year, *iso, clock, fraction, zone = found.groups()[:12]
    request, status, size, referrer, agent, extra = found.groups()[12:]
    time = iso_time(iso_date(year, month, day) if year else iso_date(*iso), clock, fraction, zone)
    if not time or (extra and extra.replace('\\"', "").count('"') % 2):  # An open quote: the line was cut.
        return None
    request = _value(request)
    parts = _REQUEST.fullmatch(request or "")
    method, uri, protocol = parts.groups() if parts else (None, None, None)
    record = {
        "remote_addr": _value(address),
        "remote_user": _value(user),
        "timestamp": time,
        "request": request,
        "request_method": method,
        "request_uri": uri,
        "server_protocol": protocol,
        "status": _value(status),
        "body_bytes_sent": _value(size),
        "http_referer": _value(referrer),
        "http_user_agent": _value(agent),
    }
    if chain:
        record["http_x_forwarded_for"] = _value(chain[1])
    elif extra and agent is not None and (forwarded := _FORWARDED.match(extra)):
        record["http_x_forwarded_for"], extra = _value(forwarded[1]), extra[forwarded.end() :]
    if header.get("program"):
        record["hostname"] = header["hostname"]
    if vhost:
        record["vhost"] = _value(vhost)
    if extra:
        record["extra"] = extra
    return record


def _value(text: str | None) -> str | None:
    if text is None or text in ("", "-", '""'):
        return None
    return _ESCAPE.sub(_unescaped, text) if "\\" in text else text


def _unescaped(escape: re.Match[str]) -> str:
    """Bytes that are not printable text, such as a TLS handshake sent to port 80, stay escaped."""
    if escape[1]:
        return escape[1]
    try:
        text = bytes.fromhex(escape[0].replace("\\x", "")).decode()
    except UnicodeDecodeError:
        return escape[0]
    return text if text.isprintable() else escape[0]
