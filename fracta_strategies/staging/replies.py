"""From one tool reply to a page on disk, and what the reply says about paging.

DuckDB lifts the rows out of a JSON reply without making Python objects of them. Whatever it cannot do so, faults
included, is left to Python's parser, which is several times slower and explains itself better.
"""

import json
from collections.abc import Callable, Iterator
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from fracta_strategies.connections.payload import texts_of
from fracta_strategies.connections.tools import ToolReply
from fracta_strategies.staging.adapters import find_adapter
from fracta_strategies.staging.delimited import count_rows
from fracta_strategies.staging.items import records_of
from fracta_strategies.staging.job import StagingJob
from fracta_strategies.staging.paging import Page
from fracta_strategies.staging.paths import MISSING, find, json_paths
from fracta_strategies.text import clip

# Enough of a reply to recognise an error that was sent as if it were an answer.
QUOTED_CHARACTERS = 300

_LIFT = """
SELECT list_transform(json_extract(content, $paths), lambda part: encode(part)), json_array_length(content, $items)
FROM read_text($file)
"""


class ReplyError(ValueError):
    """A reply is not what the binding describes. The message continues "the tool sent a reply, but"."""


class _Rows(NamedTuple):
    suffix: str
    data: bytes
    length: int
    look_up: Callable[[str], Any]
    """The value at a path of the reply around the rows, or MISSING."""


class ReplyReader:
    """Reads the replies of one table."""

    def __init__(self, job: StagingJob) -> None:
        self.bytes = 0
        self._job = job
        self._binding = binding = job.binding
        self._adapter = find_adapter(binding.response_adapter) if binding.response_adapter else None
        paging = binding.pagination
        self._paths = {
            "next_cursor_path": paging and paging.next_cursor_path,
            "has_more_path": paging and paging.has_more_path,
            "total_path": (paging and paging.total_path) or binding.total_path,
        }
        self._ever_found: set[str] = set()
        self._pages = 0

    def spool(self, reply: ToolReply) -> tuple[Path, Page]:
        texts = texts_of(reply)
        text = "\n".join(texts)
        self._pages += 1
        try:
            rows = self._rows(reply, texts, text)
            page = self._page(rows)
        except ValueError as error:
            shown = text or (json.dumps(reply.structured) if reply.structured is not None else "")
            quote = f" It begins: {clip(shown.strip(), QUOTED_CHARACTERS)}" if shown.strip() else ""
            raise ReplyError(f"{str(error).rstrip('.')}.{quote}") from None
        path = self._job.scratch / f"page-{self._pages}{rows.suffix}"
        path.write_bytes(rows.data)
        self.bytes += (len(text) if text.isascii() else len(_encoded(text))) or len(rows.data)
        return path, page

    def warnings(self) -> list[str]:
        """A mistyped path would otherwise switch its check off unseen."""
        unseen = (key for key in ("total_path", "has_more_path") if self._paths[key] and key not in self._ever_found)
        return [f"no reply has its {key}, {self._paths[key]}, so missing rows may go unnoticed." for key in unseen]

    def _rows(self, reply: ToolReply, texts: list[str], text: str) -> _Rows:
        if self._adapter:
            return self._records(self._adapted(self._adapter, text or _wrapped_text(reply) or ""))
        if self._binding.response_format in ("csv", "ndjson"):
            return self._lines(reply, text if texts else _text_instead(reply))
        return self._lifted(text) or self._parsed(reply, texts, text)

    def _adapted(self, adapter: Callable[[str], Any], text: str) -> Any:
        try:
            return adapter(text)
        except Exception as error:
            reason = error if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
            raise ValueError(f"{self._binding.response_adapter} cannot read it: {clip(str(reason), 400)}") from None

    def _lines(self, reply: ToolReply, text: str) -> _Rows:
        data = _encoded(text)
        if self._binding.response_format == "ndjson":
            suffix, length = ".jsonl", sum(1 for line in data.split(b"\n") if line.strip())
        else:
            suffix, length = ".csv", count_rows(self._saved(data), self._job) if data.strip() else 0
        return _Rows(suffix, data, length, lambda path: find(reply.structured, path))

    def _saved(self, data: bytes) -> Path:
        path = self._job.scratch / "reply"
        path.write_bytes(data)
        return path

    def _lifted(self, text: str) -> _Rows | None:
        binding = self._binding
        if binding.single_item or binding.columns_path or not text:
            return None
        items = json_paths(binding.items_path) if binding.items_path else ["$"]
        spellings = {path: json_paths(path) for path in (*self._paths.values(), *binding.truncated_path) if path}
        paths = [*items, *(spelling for each in spellings.values() for spelling in each)]
        file = str(self._saved(_encoded(text)))
        try:
            [(parts, lengths)] = self._job.db.execute(_LIFT, {"paths": paths, "items": items, "file": file}).fetchall()
        except duckdb.Error:
            return None
        found = {path: part for path, part in zip(paths, parts, strict=True) if part is not None}
        rows, length = next(
            ((found[path], n) for path, n in zip(items, lengths, strict=True) if path in found), (b"", 0)
        )
        if not rows.startswith((b"[{", b"[]")):
            return None
        return _Rows(
            ".json",
            rows,
            length,
            lambda path: next((json.loads(found[each]) for each in spellings[path] if each in found), MISSING),
        )

    def _parsed(self, reply: ToolReply, texts: list[str], text: str) -> _Rows:
        """The rows of the first document that has them. Where none does, the first fault is the one to tell."""
        faults: list[ValueError] = []
        for document in _documents(reply, texts, text):
            try:
                return self._records(document)
            except ValueError as error:
                faults.append(error)
        if faults:
            raise faults[0]
        if not text.strip():
            raise ValueError("it holds no text and no structuredContent")
        raise ValueError(
            f"it is not JSON ({_json_fault(text)}). If it is not meant to be, set response_format or a "
            "response_adapter, such as embedded_json for prose and then JSON"
        )

    def _records(self, document: Any) -> _Rows:
        records = records_of(document, self._binding)
        try:
            lines = "".join(f"{_ENCODER.encode(record)}\n" for record in records)
        except (TypeError, RecursionError) as error:
            raise ValueError(f"a row is not JSON: {error}") from None
        return _Rows(".jsonl", lines.encode(), len(records), lambda path: find(document, path))

    def _page(self, rows: _Rows) -> Page:
        found = {key: rows.look_up(path) for key, path in self._paths.items() if path}
        found = {key: value for key, value in found.items() if value is not MISSING}
        self._ever_found.update(found)
        return Page(
            rows=rows.length,
            fingerprint=hash(rows.data),
            cursor=found.get("next_cursor_path"),
            has_cursor_field="next_cursor_path" in found,
            has_more=None if found.get("has_more_path") is None else _is_set(found["has_more_path"]),
            total=_total(found.get("total_path")),
            truncated=any(_is_set(rows.look_up(path)) for path in self._binding.truncated_path),
        )


def _documents(reply: ToolReply, texts: list[str], text: str) -> Iterator[Any]:
    """Each JSON document that the reply may be meant as, the likeliest first."""
    yield from _if_json(text)
    if (wrapped := _wrapped_text(reply)) is not None:
        yield from _if_json(wrapped)
    elif reply.structured is not None:
        yield reply.structured
    elif len(reply.content) != 1 and len(texts) == len(reply.content):
        # Python's MCP servers send a list as a block for each item, and so an empty list as none.
        items = [item for block in texts for item in _if_json(block)]
        if len(items) == len(texts):
            yield items


def _if_json(text: str) -> Iterator[Any]:
    try:
        yield json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return


def _json_fault(text: str) -> str:
    try:
        json.loads(text)
    except (ValueError, RecursionError) as error:
        return str(error)
    return "nor is it empty"


def _wrapped_text(reply: ToolReply) -> str | None:
    """A tool that returns text has it as the only member of its `structuredContent`."""
    members = list(reply.structured.items()) if isinstance(reply.structured, dict) else []
    match members:
        case [("result", str(text))]:
            return text
    return None


def _text_instead(reply: ToolReply) -> str:
    text = _wrapped_text(reply)
    if text is None and (reply.content or reply.structured):
        raise ValueError("it holds no text")
    return text or ""


def _encoded(text: str) -> bytes:
    """Half a character stays as broken as it came, for the reader of the rows to name."""
    return text.encode(errors="surrogatepass")


def _plain(value: object) -> str:
    """What adapters give that JSON has no form for."""
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, date | time | Decimal):
        return str(value)
    raise TypeError(f"it holds a {type(value).__name__}")


_ENCODER = json.JSONEncoder(separators=(",", ":"), default=_plain)


def _is_set(flag: Any) -> bool:
    """Flags come as booleans, counts, lists of faults and words."""
    if isinstance(flag, str):
        return flag.strip().lower() not in ("", "false", "no", "0")
    return flag is not MISSING and bool(flag)


def _total(value: Any) -> int | None:
    """None where the source has not counted, which some say with -1."""
    if value in (None, -1):
        return None
    if not (digits := str(value).removesuffix(".0")).isdecimal():
        raise ValueError(f"its total_path holds {clip(json.dumps(value, default=str), 100)}, which is no count")
    return int(digits)
