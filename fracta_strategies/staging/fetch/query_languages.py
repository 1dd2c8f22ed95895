"""How each query language writes a literal, and where in a query one may appear.

sqlglot is not used for this: its PostgreSQL literals are safe only while `standard_conforming_strings` is on, and it
has no KQL, ES|QL or SPL. The tests read every SQL literal back with its tokenizer.
"""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

_BACKSLASH = {"\\": "\\\\"}
_DOUBLED_QUOTE = {"'": "''"}
_ONE_LINE = {"\n": "\\n", "\r": "\\r"}


@dataclass(frozen=True)
class Language:
    literal: Callable[[Any], str]
    before_literal: str
    """A pattern for text that leaves no string, quoted name or comment open."""
    joined: Callable[[list[str]], str] = ", ".join
    time: Callable[[str], str] | None = None
    """Writes an ISO 8601 time, where a string would not do."""

    def allows_literal_after(self, text: str) -> bool:
        return re.fullmatch(self.before_literal, text, re.DOTALL) is not None


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else _json(value)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _quoted(value: Any, quote: str, escapes: Mapping[str, str]) -> str:
    return quote + as_text(value).translate({ord(plain): escaped for plain, escaped in escapes.items()}) + quote


def _sql(value: Any, escapes: Mapping[str, str] = _DOUBLED_QUOTE) -> str:
    if value is None or isinstance(value, int | float):
        return _json(value).upper()
    return _quoted(value, "'", escapes)


def _sql_with_backslashes(value: Any) -> str:
    """A doubled quote stays inside its string even under MySQL's NO_BACKSLASH_ESCAPES."""
    return _sql(value, _BACKSLASH | _DOUBLED_QUOTE)


def _postgres(value: Any) -> str:
    """E'...' means the same whatever `standard_conforming_strings` is."""
    return f"E{_sql_with_backslashes(value)}" if "\\" in as_text(value) else _sql(value)


def _phrase(value: Any) -> str:
    return _quoted(value, '"', _BACKSLASH | {'"': '\\"'})


def _spl(value: Any) -> str:
    return _json(value) if type(value) in (int, float) else _phrase(value)


def _esql(value: Any) -> str:
    if value is None or isinstance(value, int | float):
        return _json(value)
    return _quoted(value, '"', _BACKSLASH | _ONE_LINE | {'"': '\\"', "\t": "\\t"})


def _kql(value: Any) -> str:
    return "dynamic(null)" if value is None else _esql(value)


# A span is a string, a quoted name or a comment: the pattern that opens it, and the pattern for the rest of it.
_Span = tuple[str, str]


def _plain(quote: str, prefix: str = "") -> _Span:
    return prefix + quote, f".*?{quote}"


def _escaped(quote: str, prefix: str = "") -> _Span:
    return prefix + quote, rf"(?:\\.|(?!{quote})[^\\])*+{quote}"


def _line(opening: str) -> _Span:
    return opening, r"[^\n]*+\n"


def _outside(*spans: _Span) -> str:
    """The first span that opens at a place must also close."""
    openings = [opening for opening, _ in spans]
    choices = [
        "".join(f"(?!{earlier})" for earlier in openings[:index]) + opening + rest
        for index, (opening, rest) in enumerate(spans)
    ]
    return f"(?:{'|'.join(choices)}|(?!{'|'.join(openings)}).)*+"


def _separate(*spans: _Span) -> str:
    """Also not straight after a prefix or another literal, which would make it a raw or a triple-quoted string."""
    return _outside(*spans) + r"""(?<![\w@&'"}])"""


_BLOCK = r"/\*", r".*?\*/"
_NESTING_BLOCK = r"/\*", r"(?:(?!/\*).)*?\*/"  # One with another inside is taken as never closed.
_DOLLARS = r"(?<![\w$])\$(?=(?:[^\W\d]\w*)?\$)", r"(?P<tag>\w*)\$.*?\$(?P=tag)\$"
_STANDARD = _plain("'"), _plain('"'), _line("--")
_ESCAPED = _escaped("'"), _escaped('"')
_LIKE_POSTGRES = _separate(_escaped("'", r"\b[Ee]"), *_STANDARD, _NESTING_BLOCK, _DOLLARS)
_OUTSIDE_DOUBLE_QUOTES = _outside((r"\\", "."), _escaped('"'))

LANGUAGES = {
    "sql": Language(_sql, _outside(*_STANDARD, _BLOCK)),
    "json": Language(_json, _OUTSIDE_DOUBLE_QUOTES, lambda items: f"[{', '.join(items)}]"),
    "lucene": Language(_phrase, _OUTSIDE_DOUBLE_QUOTES, lambda items: f"({' OR '.join(items)})"),
    "spl": Language(_spl, _OUTSIDE_DOUBLE_QUOTES),
    "kql": Language(
        _kql,
        _separate(_plain("```"), _plain("~~~"), _plain("'", "@"), _plain('"', "@"), *_ESCAPED, _line("//")),
        time="datetime({})".format,
    ),
    "esql": Language(_esql, _separate(('"""', '.*?"{3,5}'), _escaped('"'), _plain("`"), _line("//"), _NESTING_BLOCK)),
    "spl:wildcards": Language(_spl, _OUTSIDE_DOUBLE_QUOTES),
    "sql:postgres": Language(_postgres, _LIKE_POSTGRES),
    "sql:sqlite": Language(_sql, _separate(*_STANDARD, _plain("`"), (r"\[", r".*?\]"), _BLOCK)),
    "sql:duckdb": Language(_sql, _LIKE_POSTGRES),
    "sql:mysql": Language(
        _sql_with_backslashes, _separate(*_ESCAPED, _plain("`"), _line(r"--(?=\s)"), _line("#"), _BLOCK)
    ),
    "sql:clickhouse": Language(
        _sql_with_backslashes,
        _separate(*_ESCAPED, _escaped("`"), _line("--"), _line("#"), _line("//"), _NESTING_BLOCK, _DOLLARS),
    ),
    "sql:snowflake": Language(
        _sql_with_backslashes, _separate(_escaped("'"), _plain('"'), _plain(r"\$\$"), _line("--"), _line("//"), _BLOCK)
    ),
    "sql:bigquery": Language(
        partial(_sql, escapes=_BACKSLASH | _ONE_LINE | {"'": "\\'"}),
        _separate(_escaped("'''"), _escaped('"""'), *_ESCAPED, _escaped("`"), _line("--"), _line("#"), _BLOCK),
    ),
}
