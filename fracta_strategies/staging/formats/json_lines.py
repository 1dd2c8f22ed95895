"""JSON records. One pass finds every top-level key, however late it first appears; a second takes the values.

`json_sampling` is tried first, where a table names the fields that it reads.
"""

import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection, InvalidInputException

from fracta_strategies.staging import exact_json
from fracta_strategies.staging.formats.json_scans import checked_scan, has_plain_lines, unchecked_scan
from fracta_strategies.staging.parsing.items import items_hint, kind_of
from fracta_strategies.staging.parsing.json_scanner import MAX_RECORD_BYTES
from fracta_strategies.staging.parsing.keyed_rows import find_keyed_rows, find_listed_rows
from fracta_strategies.staging.parsing.text_files import NOT_UTF8
from fracta_strategies.staging.paths import json_path
from fracta_strategies.staging.reader import Field, Reader, ReadError, SourceFile, inside_json, label_of
from fracta_strategies.util.sql import coalesce, literal
from fracta_strategies.util.text import clip

HIT = "_source"
"""Where Elasticsearch and OpenSearch put the document in a hit. A path is tried there too."""

MAY_ESCAPE_ASCII = "regexp_matches(json, 'u00[2-7]')"
"""SQL. Where it is false, a record spells its letters and digits as themselves, so its text can be searched."""

# For listing the nested fields.
SAMPLED_RECORDS = 1000
MAX_LEAF_DEPTH = 6

_PLAIN_KEY = re.compile(r"[\w @.\[\]-]+", re.ASCII)
_IN_STRING = "\0"
_FOUND = {False: "found", True: "found_json"}


@dataclass(frozen=True)
class JsonLayout:
    def reader(self, db: DuckDBPyConnection, files: Sequence[SourceFile], scratch: Path) -> Reader:
        return JsonReader(db, files)


def converted_file(label: str, path: Path) -> SourceFile:
    """JSON Lines that we wrote, so errors name a row in it and no line."""
    return SourceFile(label, path, JsonLayout(), has_lines=False)


class JsonReader(Reader):
    def __init__(self, db: DuckDBPyConnection, files: Sequence[SourceFile]) -> None:
        super().__init__(db, files)
        # The paths to extract from each record, with their places in the list of texts and in that of JSON values.
        self._places: dict[bool, dict[tuple[str | int, ...], int]] = {False: {}, True: {}}
        self._scan = checked_scan([file.path for file in files])

    @cached_property
    def _survey(self) -> set[str]:
        """Each top-level key, and once more after `_IN_STRING` if some record has JSON inside a string there.

        That takes a third less time than a second column of flags. It parses every line, so later scans need not.
        """
        flags = """list_transform(json_extract(json, '$.*'), lambda value: starts_with(value, '"{'))"""
        marked = f"list_transform(list_where(json_keys(json), {flags}), lambda name: chr({ord(_IN_STRING)}) || name)"
        keys = rf"CASE WHEN regexp_matches(json, '\{{ *\\') THEN json_keys(json) || {marked} ELSE json_keys(json) END"
        query, paths = f"SELECT DISTINCT unnest({keys}) FROM ", [file.path for file in self.files]
        if all(map(has_plain_lines, paths)):
            with suppress(InvalidInputException):
                found = self.db.execute(query + unchecked_scan(paths)).fetchall()
                self._scan = unchecked_scan(paths)
                return {key for (key,) in found}
        return {key for (key,) in self.db.execute(query + self._scan).fetchall()}

    @cached_property
    def _keys(self) -> list[str]:
        return usable_keys(self._survey)

    def _has_json_in_strings(self, key: str) -> bool:
        """As Splunk's _raw has."""
        return _IN_STRING + key in self._survey

    @cached_property
    def _sample(self) -> list[Any]:
        query = f"SELECT json FROM {self._scan} WHERE starts_with(json, '{{') LIMIT {SAMPLED_RECORDS}"
        return [_parsed(text) for (text,) in self.db.execute(query).fetchall()]

    def names(self) -> list[str]:
        return list(self._names)

    @cached_property
    def _names(self) -> list[str]:
        keys = set(self._keys)
        return list(dict.fromkeys([*(key for record in self._sample for key in record if key in keys), *self._keys]))

    def indexed_names(self) -> Sequence[str]:
        return self._keys

    def from_sample(self) -> Reader | None:
        if "_keys" in vars(self) or len(self.files) > 1 or len(self._sample) < SAMPLED_RECORDS:
            return None
        from fracta_strategies.staging.formats.json_sampling import SampledJsonReader

        return SampledJsonReader(self).if_usable()

    def forget_fields(self) -> None:
        self._places = {False: {}, True: {}}

    def leaves(self) -> list[str]:
        return list(self._leaves)

    @cached_property
    def _leaves(self) -> list[str]:
        nested: dict[str, dict[str, None]] = {}
        for record in self._sample:
            for key, value in record.items():
                nested.setdefault(key, {}).update(dict.fromkeys(_leaves(key, value, MAX_LEAF_DEPTH)))
        return list(dict.fromkeys(leaf for key in self.names() for leaf in nested.get(key) or [key]))

    def hint(self) -> str:
        return self.keyed_rows_hint() or items_hint(self._sample[0]).strip() if len(self._sample) == 1 else ""

    def keyed_rows_hint(self) -> str:
        if self._sample and (path := find_listed_rows(self._sample[0])):
            return f"For the rows in {clip(path, 200)}, set items_path in a binding."
        if not (keyed := self._sample and find_keyed_rows(self._sample[0])):
            return ""
        path, count = keyed
        return f'For a row of each of its {count:,} members, set items_path: "{clip(path, 200)}" in a binding.'

    def fields(self, paths: Sequence[str], as_json: bool = False) -> list[Field]:
        return [
            self._field(path, label_of(self._keys[position], rests[0]), self._keys[position], rests, as_json)
            for prefix in ("", f"{HIT}.")
            for path in paths
            for position, rests in self.starts(prefix + path)
        ]

    def _field(self, path: str, label: str, key: str, rests: Sequence[Sequence[str | int]], as_json: bool) -> Field:
        if rests != [()] and self._has_json_in_strings(key):
            # An object in another record is its JSON text too.
            return inside_json(path, label, self._field(path, key, key, [()], False).sql, rests)
        exists = None if rests == [()] else self._exists(key, rests)
        values = [self._value(key, rest, as_json) for rest in rests]
        if as_json:
            value = f"""CAST(coalesce({", ".join(f"nullif({each}, 'null')" for each in values)}) AS JSON)"""
            return Field(path, label, value, self.db.sqltype("JSON"), exists)
        return Field(path, label, coalesce(values), exists=exists)

    def _value(self, key: str, rest: Sequence[str | int], as_json: bool) -> str:
        places = self._places[as_json]
        return f"{_FOUND[as_json]}[{places.setdefault((key, *rest), len(places) + 1)}]"

    def _exists(self, key: str, rests: Sequence[Sequence[str | int]]) -> str:
        places = ", ".join(literal(json_path([key, *rest])) for rest in rests)
        return f"list_bool_or(json_exists(json, [{places}]))"

    def records(self) -> str:
        """A record is parsed again, for its digits, only if a value taken from it may have lost some."""
        broken = "NOT coalesce(starts_with(json, '{'), false)"
        rounded = ["json", "file_index AS fracta_file", f"{broken} AS fracta_broken"]
        exact = ["json", "fracta_file", "fracta_broken"]
        for as_json, places in self._places.items():
            if places:
                paths = f"[{', '.join(literal(json_path(steps)) for steps in places)}]"
                first, keys = f"rounded_{_FOUND[as_json]}", [steps[-1] for steps in places]
                rounded.append(f"{exact_json.extract_rounded('json', paths, many=True, as_json=as_json)} AS {first}")
                corrected = exact_json.corrected(first, "json", paths, keys, as_json=as_json)
                exact.append(f"{corrected} AS {_FOUND[as_json]}")
        return f"SELECT {', '.join(exact)} FROM (SELECT {', '.join(rounded)} FROM {self._scan})"

    def first_with(self, keys: Sequence[str], limit: int) -> list[str]:
        """The text of the first records in which one of these top-level keys is not null."""
        paths = ", ".join(literal(json_path([key])) for key in keys)
        has_value = f"list_count(json_extract_string(json, [{paths}])) > 0"
        query = f"SELECT json FROM {self._scan} WHERE {if_mentioned(keys, has_value)} LIMIT {limit}"
        return [text for (text,) in self.db.execute(query).fetchall()]

    def place(self, file: int, row: int) -> str:
        place = super().place(file, row)
        return f"{place} (line {self._record(file, row)[0]})" if self.files[file].has_lines else place

    def why_broken(self, file: int, row: int) -> str:
        data = self._record(file, row)[1]
        shown = clip(data.decode(errors="backslashreplace"), 200)
        try:
            value = json.loads(data.decode("utf-8-sig"))
        except UnicodeDecodeError:
            return NOT_UTF8
        except (ValueError, RecursionError) as error:
            if b"}\r{" in data:
                return "its records end in a lone carriage return. Save the file with LF or CRLF line ends."
            reason = getattr(error, "msg", "too deep or too long").removesuffix(" at")
            return f"it is not valid JSON ({reason}): {shown}"
        if isinstance(value, dict):
            return f"it holds half a Unicode character, a stray byte order mark or a number out of range: {shown}"
        hint = " For rows that are lists, set columns_path in a binding." if isinstance(value, list) else ""
        return f"it is {kind_of(value)}, not an object.{hint}"

    def recover(self) -> bool:
        for file in range(len(self.files)):
            for _ in self._lines(file):  # Raises at a record that is over the limit.
                pass
        return False

    def _lines(self, file: int) -> Iterator[tuple[int, bytes]]:
        source = self.files[file]
        with source.path.open("rb") as lines:
            for number, line in enumerate(iter(lambda: lines.readline(MAX_RECORD_BYTES + 1), b""), 1):
                if len(line) > MAX_RECORD_BYTES:
                    place = f"{source.label}, {'line' if source.has_lines else 'row'} {number}"
                    message = f"{place}: one record is over the limit of {MAX_RECORD_BYTES >> 20} MiB."
                    raise ReadError(message, code="record_too_large")
                if line.removeprefix(b"\xef\xbb\xbf" if number == 1 else b"").strip():
                    yield number, line.strip()

    def _record(self, file: int, row: int) -> tuple[int, bytes]:
        return next(itertools.islice(self._lines(file), row - 1, None), (row, b""))


def if_mentioned(keys: Sequence[str], value: str) -> str:
    """`value`, or NULL where the text of `json` has none of the keys. Searching is faster than parsing."""
    if not all(map(_PLAIN_KEY.fullmatch, keys)):
        return value
    mentions = " OR ".join(f"contains(json, {literal(key)})" for key in keys)
    return f"CASE WHEN {mentions} OR {MAY_ESCAPE_ASCII} THEN {value} END"


def usable_keys(keys: Iterable[str]) -> list[str]:
    """Sorted, and each once. No path can name an empty key, or one with a NUL."""
    return sorted(key for key in set(keys) if key and "\0" not in key)


def _parsed(text: str) -> Any:
    """DuckDB accepts a little that Python does not, such as a comma before a closing brace."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return {}


def _leaves(path: str, value: Any, depth: int) -> Iterator[str]:
    if isinstance(value, dict) and depth:
        for key, member in value.items():
            yield from _leaves(f"{path}.{key}", member, depth - 1)
    elif value is not None:
        yield path
