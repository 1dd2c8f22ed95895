"""The Common Event Format, alone or after a syslog header."""

import re

from fracta_strategies.staging.parsing.log_lines import Record, add_field, syslog

HEADER = ("cef_version", "device_vendor", "device_product", "device_version", "signature_id", "name", "severity")

_CELL = r"((?:[^|\\]|\\.)*+)"
_EVENT = re.compile(
    rf"CEF: ?([0-9](?:\.[0-9]+)?)\|{_CELL}\|{_CELL}\|{_CELL}\|{_CELL}\|{_CELL}\|{_CELL}(?:\|(.*))?", re.S
)
# Devices invent their own headers. A quote, a comma or a tab means that the event is a cell of some other format.
_PREFIX = re.compile(r'([^"\t,;{=|]{0,200}?)(?=CEF: ?[0-9])')
_KEY = re.compile(r"(?:^|(?<=\s))([A-Za-z_][\w.\[\]-]*+)=")
_HEADER_ESCAPE = re.compile(r"\\([|\\])")
_VALUE_ESCAPE = re.compile(r"\\([=|\\nr])")
_CONTROLS = {"n": "\n", "r": "\r"}


def parse_line(line: str) -> Record | None:
    if "CEF:" not in line:
        return None
    header = syslog.parse_header(line) or {}
    body = header.get("message") or line
    if not body.startswith("CEF:"):
        # A program's own message may quote text that a stranger chose, such as a user name.
        if header.get("program") or "message repeated" in body or not (prefix := _PREFIX.match(body)):
            return None
        header["prefix"], body = prefix[1].strip(), body[prefix.end() :]
    if not (event := _EVENT.fullmatch(body)) or "=" in event[7]:  # A cell is missing, so that is the extension.
        return None
    record = {name: header[name] for name in ("timestamp", "hostname", "prefix") if header.get(name)}
    record |= {
        name: _HEADER_ESCAPE.sub(r"\1", cell) or None for name, cell in zip(HEADER, event.groups(), strict=False)
    }
    _add_extension(record, event[8] or "")
    return record


def _add_extension(record: Record, text: str) -> None:
    """A value may hold spaces, so it ends where the next key starts."""
    before, *parts = _KEY.split(text)
    if before.strip():
        record["extension"] = before.strip()
    pairs = [(key, _unescaped(value.rstrip())) for key, value in zip(parts[::2], parts[1::2], strict=True)]
    for key, value in pairs:
        add_field(record, key, value)
    values = dict(pairs)
    for key, label in pairs:
        if label and key.endswith("Label") and key[:-5] in values and label != key[:-5]:
            add_field(record, label, values[key[:-5]])


def _unescaped(value: str) -> str | None:
    if "\\" in value:
        value = _VALUE_ESCAPE.sub(lambda escape: _CONTROLS.get(escape[1], escape[1]), value)
    return value or None
