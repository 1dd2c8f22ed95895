"""Linux audit records, as auditd, `ausearch` and the kernel's own log write them."""

import re
from datetime import UTC, datetime

from fracta_strategies.staging.parsing.log_lines import Record, add_field, syslog

# The kernel quotes these, or writes them in hex if they hold a space, a quote or a byte outside ASCII.
ENCODED_FIELDS = frozenset(("proctitle", "exe", "comm", "ocomm", "cwd", "name", "path", "acct", "cmd", "key"))
MAX_NAMES_CHARACTERS = 1000

_HEADER = re.compile(
    r"(?:\[ *[0-9.]+\] )?(?:audit: )?(?:node=(\S+) )?type=(\S+) (?:msg=)?audit\(([^()]{1,40}):([0-9]{1,19})\) ?: ?"
)
_EPOCH = re.compile(r"([0-9]{1,10})\.([0-9]{3})")
_KEY = r"[A-Za-z_][\w\[\]-]*+="
_PAIR = re.compile(rf'(?<![^\s(])({_KEY})(?:"([^"]*+)"|(\{{ [^{{}}]*+\}}|(?:\S++|\s++(?!\(?{_KEY}))*+))')
_INNER = re.compile(r"(?<!\S)msg='(.*)'", re.S)
# What log_format = ENRICHED adds. Its separator, \x1d, is often lost on the way.
_NAMES = re.compile(r'(?:#035)?((?:ARCH|[AO]?UID)=(?:"[^"]*+"|[\w.-]++)(?: [A-Z_-]+=(?:"[^"]*+"|[\w.-]++))*+)$')
_ARGUMENT = re.compile(r"a([0-9]{1,9})(?:\[[0-9]+\])?")
_HEX = re.compile(r"(?:[0-9A-F]{2})++")


def parse_line(line: str) -> Record | None:
    if "audit(" not in line:
        return None
    prefix = {} if line.startswith(("type=", "node=")) else syslog.parse_header(line) or {}
    body = prefix.get("message") or line
    if not (header := _HEADER.match(body)):
        return None
    node, kind, time, serial = header.groups()
    epoch = _EPOCH.fullmatch(time)
    if epoch:
        time = f"{datetime.fromtimestamp(int(epoch[1]), UTC):%Y-%m-%dT%H:%M:%S}.{epoch[2]}Z"
    record: Record = {"timestamp": time, "serial": serial, "type": kind}
    if node := node or prefix.get("hostname"):
        record["node"] = node
    # `ausearch -i` writes dates for epochs, and has decoded the values already.
    _add_fields(record, body[header.end() :], is_raw=bool(epoch))
    return record


def is_marker(line: str) -> bool:
    """What `ausearch` prints between events."""
    return line == "----" or line.startswith("time->")


def _add_fields(record: Record, text: str, is_raw: bool) -> None:
    text, _, names = text.partition("\x1d")
    if not names and "UID=" in text and (enriched := _NAMES.search(text[-MAX_NAMES_CHARACTERS:])):
        text, names = text[: -len(enriched[0])], enriched[1]
    inner = _INNER.search(text)
    for part in (text[: inner.start()] + text[inner.end() :], inner[1]) if inner else (text,):
        first = _PAIR.search(part)
        if words := " ".join(part[: first.start() if first else None].split()):
            add_field(record, "text", words)
        _add_pairs(record, part, is_raw)
    for key, quoted, bare in _PAIR.findall(names):
        add_field(record, f"{key[:-1].lower()}_name", quoted or bare.strip() or None)


def _add_pairs(record: Record, text: str, is_raw: bool) -> None:
    arguments: dict[int, bytes] = {}
    is_execve = record["type"] in ("EXECVE", "1309")
    if not is_raw and text.startswith("proctitle="):  # A decoded command has no quotes, and may hold `=`.
        record["proctitle"] = text.removeprefix("proctitle=")
        return
    # Older versions write `(hostname=?, addr=?, terminal=ssh res=failed)`.
    punctuation = ",)" if is_raw and " (hostname=" in text else ""
    for written, quoted, bare in _PAIR.findall(text):
        key, bare = written[:-1], bare.strip().rstrip(punctuation)
        argument = _ARGUMENT.fullmatch(key) if is_execve else None
        is_hex = is_raw and (argument or key in ENCODED_FIELDS) and _HEX.fullmatch(bare)
        if argument:  # A long one comes in pieces: a1[0], a1[1].
            piece = bytes.fromhex(bare) if is_hex else (quoted or bare).encode(errors="backslashreplace")
            arguments[int(argument[1])] = arguments.get(int(argument[1]), b"") + piece
        else:
            add_field(record, key, (_text(bytes.fromhex(bare)) if is_hex else quoted or bare) or None)
    for number, value in arguments.items():
        record[f"a{number}"] = _text(value)
    if 0 in arguments:
        record["command_line"] = " ".join(map(_text, arguments.values()))


def _text(data: bytes) -> str:
    """A process's title has a NUL between its arguments."""
    return data.rstrip(b"\0").replace(b"\0", b" ").decode(errors="backslashreplace")
