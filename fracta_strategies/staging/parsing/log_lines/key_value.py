"""Lines of `key=value` pairs, alone or after a syslog header: logfmt, and the logs of many firewalls."""

import re

from fracta_strategies.staging.parsing.log_lines import Record, add_field, syslog

MIN_PAIRS = 2

_KEY = r"[^\W\d][\w.@/\[\]-]*+="
_FIRST_KEY = re.compile(rf"@?{_KEY}")
_NEXT_KEY = re.compile(rf"(?<=\s)@?{_KEY}")
_NEXT_UNSPACED_KEY = re.compile(rf"(?<=[,;|])@?{_KEY}")
_END = r"[\s,;|]|$"
_QUOTED = {quote: re.compile(rf"{quote}((?:[^{quote}\\]|\\.|{quote}(?!{_END}))*+){quote}") for quote in "\"'"}
# A program that escapes nothing may end a value with a backslash, as in "C:\Temp\".
_UNESCAPED = re.compile(r'"([^"]*+)"')
_ESCAPE = re.compile(r"""\\(["'\\])""")


def parse_line(line: str) -> Record | None:
    header = {} if _FIRST_KEY.match(line) else syslog.parse_header(line) or {}
    body = (header.get("message") or line).lstrip()
    pairs = _pairs(body, _NEXT_KEY)
    if len(pairs) < MIN_PAIRS and len(pairs := _pairs(body, _NEXT_UNSPACED_KEY)) < MIN_PAIRS:
        return None
    fields: Record = {}
    for key, value in pairs:
        add_field(fields, key, value or None)
    if not header.get("program"):  # With a program, it is also a syslog record that a log type may know.
        header.pop("message", None)
    if syslog.is_level(header.get("hostname") or ""):
        header["level"] = header.pop("hostname")
    record = {f"syslog_{name}" if name in fields else name: value for name, value in header.items() if value}
    return record | fields


def _pairs(text: str, next_key: re.Pattern[str]) -> list[tuple[str, str]]:
    """Empty unless the pairs cover all of the text. A value with no quotes ends where the next key starts."""
    pairs = []
    separator = None
    key = _FIRST_KEY.match(text)
    while key:
        start = key.end()
        if (quote := text[start : start + 1]) in _QUOTED:
            if not (quoted := _quoted(text, start, quote)):
                return []
            value, start = quoted
            following = next_key.search(text, start)
            if text[start : following.start() if following else None].strip(" \t,;|"):
                return []
        else:
            following = next_key.search(text, start)
            value = text[start : following.start() if following else None].rstrip()
            if following:
                if separator is None:  # The first pair shows whether a comma follows each.
                    separator = value[-1] if value.endswith((",", ";", "|")) else ""
                value = value.removesuffix(separator).rstrip()
        pairs.append((key[0][:-1], value))
        key = following
    return pairs


def _quoted(text: str, start: int, quote: str) -> tuple[str, int] | None:
    """The value, and where it ends."""
    if found := _QUOTED[quote].match(text, start):
        return _ESCAPE.sub(r"\1", found[1]) if "\\" in found[1] else found[1], found.end()
    found = _UNESCAPED.match(text, start)
    return (found[1], found.end()) if found else None
