"""Athena's CSV results, which print a struct as `{key=value, ...}` and an array as `[a, b]`, with no quoting."""

import re
from typing import Any

from fracta_strategies.staging.wrappers.base import Record, Wrapper

# Struct columns of AWS's tables for CloudTrail, Route 53 and Security Lake. Elastic prints arguments this way too.
_STRUCTS = ("useridentity", "srcids", "answers", "metadata", "src_endpoint", "actor", "api", "aws")
_KEY = r"([\w.:@-]{1,200})="
_OPENING = re.compile(rf"\[?\{{{_KEY}")
_FIRST_KEY = re.compile(_KEY)
_NEXT_KEY = re.compile(f", {_KEY}")
_MARK = re.compile(r"[{}\[\]]|, ")


def parse_struct(text: str) -> Any:
    """The struct, or the array of structs, with every value as text. Any other text is returned as it is."""
    if not _OPENING.match(text):
        return text
    try:
        value, end = _value(text, 0, in_struct=False)
    except (ValueError, RecursionError):
        return text
    return value if end == len(text) else text


def _value(text: str, start: int, in_struct: bool) -> tuple[Any, int]:
    if text.startswith(("{}", "[]"), start):
        return {} if text[start] == "{" else [], start + 2
    if text.startswith("{", start) and (key := _FIRST_KEY.match(text, start + 1)):
        return _struct(text, key)
    end = _end_of_text(text, start, in_struct)
    if text.startswith("[", start) and text[end - 1] == "]":
        items, position = [], start + 1
        while position < end:
            item, position = _value(text, position, in_struct=False)
            items.append(item)
            position += 2
        if position == end + 1:
            return items, end
    return None if text[start:end] == "null" else text[start:end], end


def _struct(text: str, key: re.Match[str] | None) -> tuple[Record, int]:
    members, end = {}, 0
    while key:
        members[key[1]], end = _value(text, key.end(), in_struct=True)
        key = _NEXT_KEY.match(text, end)
    if not text.startswith("}", end):
        raise ValueError("the struct does not end")
    return members, end + 1


def _end_of_text(text: str, start: int, in_struct: bool) -> int:
    """In a struct, a comma ends a value only before the next key. Brackets within a value come in pairs."""
    depth = 0
    for mark in _MARK.finditer(text, start):
        if mark[0] != ", ":
            depth += 1 if mark[0] in "{[" else -1
        if depth < 0 or (not depth and mark[0] == ", " and (not in_struct or _NEXT_KEY.match(text, mark.start()))):
            return mark.start()
    return len(text)


def _undo(record: Record) -> Record | None:
    parsed = {name: parse_struct(value) if isinstance(value, str) else value for name, value in record.items()}
    return parsed if any(parsed[name] is not value for name, value in record.items()) else None


WRAPPERS = [Wrapper("athena", _STRUCTS, _undo)]
