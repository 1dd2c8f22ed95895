"""SQL for what rules read from a record: a field by any spelling, a path through lists, and the text for keywords."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from fracta_strategies.sigma import tree
from fracta_strategies.sigma.sources import field_key
from fracta_strategies.staging.casting.casts import as_text
from fracta_strategies.staging.log_types.records import Spellings
from fracta_strategies.staging.reader import Field, Reader
from fracta_strategies.staging.sigma.keywords import may_match
from fracta_strategies.staging.sigma.wide_json import is_json
from fracta_strategies.util.sql import coalesce, literal

MAX_PATH_KEYS = 8

MACROS = """
CREATE OR REPLACE TEMP MACRO sigma_spread(items) AS flatten(list_transform(items, lambda item:
    CASE WHEN json_type(item) = 'ARRAY' THEN json_extract(item, '$[*]') ELSE [item] END));
CREATE OR REPLACE TEMP MACRO sigma_members(items, wanted) AS sigma_spread(flatten(list_transform(items, lambda item:
    list_where(json_extract(item, '$.*'), list_transform(json_keys(item), lambda name: lower(name) = wanted)))));
"""


class RecordFields:
    def __init__(self, reader: Reader, spellings: Spellings, mapped: Mapping[str, str]) -> None:
        """`mapped` has the paths that a binding gives to fields."""
        self._mapped = {field_key(name): path for name, path in mapped.items()}
        self._reader, self._spellings = reader, spellings
        self._is_json = is_json(reader)

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self._reader.names():
            names.setdefault(field_key(name), []).append(name)
        return names

    def value(self, name: str) -> str | None:
        """The field's text, which for a list is JSON. None if the source cannot have it."""
        name = self._mapped.get(field_key(name), name)
        paths = [*self._spellings.of(name), *self._names.get(field_key(name), [])]
        return _first([*self._texts(paths), *self._through_lists(name)])

    def _texts(self, paths: list[str]) -> list[str]:
        return [self._as_text(field) for field in self._reader.fields(list(dict.fromkeys(paths)))]

    def _as_text(self, field: Field) -> str:
        """Zeek's TSV writes T and F where its JSON has true and false. A rule may test for either."""
        text = as_text(field.sql, field.type)
        if self._reader.declared_type(field) != "BOOLEAN":
            return text
        return f"""CASE {text} WHEN 'T' THEN '["true","T"]' WHEN 'F' THEN '["false","F"]' ELSE {text} END"""

    def _through_lists(self, path: str) -> Iterable[str]:
        """`target.id` is the `id` of every object in a list `target`. Keys match in any case."""
        keys = path.lower().split(".")
        for cut in range(1, len(keys)) if len(keys) <= MAX_PATH_KEYS else ():
            if root := _first(self._texts(self._names.get(field_key(".".join(keys[:cut])), []))):
                items = f"sigma_spread([TRY_CAST({root} AS JSON)])"
                for key in keys[cut:]:
                    items = f"sigma_members({items}, {literal(key)})"
                found = f"CAST(to_json(list_filter({items}, lambda item: json_type(item) <> 'NULL')) AS VARCHAR)"
                quoted = literal(f'"{keys[-1]}"')
                yield f"CASE WHEN contains(lower({root}), {quoted}) THEN nullif({found}, '[]') END"

    def text(self) -> str:
        """All of a record's values, with a newline between them."""
        if self._is_json:
            is_scalar = "list_transform(json_type(json, '$..*'), lambda kind: kind NOT IN ('OBJECT', 'ARRAY'))"
            return f"array_to_string(list_where(json_extract_string(json, '$..*'), {is_scalar}), chr(10))"
        values = dict.fromkeys(self._texts(self._reader.names()))
        return f"concat_ws(chr(10), {', '.join(values) or 'NULL'})"

    def may_match(self, keywords: Iterable[tree.Test]) -> str:
        """A quick test that is false only if no keyword is in the record. Few records pass, and need their text."""
        return may_match(keywords) if self._is_json else "true"


def is_list(column: str) -> str:
    return f"CASE WHEN starts_with({column}, '[') THEN json_valid({column}) AND {column} <> '[]' ELSE false END"


def as_list(column: str) -> str:
    elements = f"json_extract_string({column}, '$[*]')"
    return f"CASE WHEN {is_list(column)} THEN {elements} WHEN {column} IS NOT NULL THEN [{column}] END"


def _first(values: list[str]) -> str | None:
    values = list(dict.fromkeys(values))
    return coalesce(values) if values else None
