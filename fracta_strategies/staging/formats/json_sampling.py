"""JSON records in one parse, where the first ones show every key.

DuckDB gives each top-level key of its sample a column of JSON, and raises at a record that has another, has one twice
or is damaged. This reader also raises at a fraction, whose digits are lost by then, and at JSON inside a string where
the sample had none. `JsonReader` reads all of those.
"""

from collections.abc import Sequence
from functools import cached_property

from duckdb import BinderException

from fracta_strategies.staging import exact_json
from fracta_strategies.staging.formats import json_lines
from fracta_strategies.staging.formats.json_lines import JsonReader, usable_keys
from fracta_strategies.staging.parquet_files import file_list
from fracta_strategies.staging.paths import Step, json_path
from fracta_strategies.staging.reader import Reader
from fracta_strategies.util.sql import identifier, literal

# Each key takes a little time in every record, even in one that lacks it.
MAX_KEYS = 100
# DuckDB reads twice this much for its sample.
MAX_RECORD_BYTES = 2**20

Steps = tuple[Step, ...]


class SampledJsonReader(JsonReader):
    """Of one file, since DuckDB ignores new keys in any file after the first."""

    def __init__(self, source: JsonReader) -> None:
        super().__init__(source.db, source.files)
        [file] = source.files
        self._source, self._sample = source, source._sample
        self._wanted: dict[tuple[str, bool], dict[Steps, str]] = {}
        """For a key, as text or as JSON, the paths below it, each with the name of its value."""
        self._columns = (
            f"read_json({file_list([file.path])}, format = 'newline_delimited', compression = 'none', records = true, "
            f"sample_size = {json_lines.SAMPLED_RECORDS}, maximum_depth = 1, field_appearance_threshold = 0, "
            f"map_inference_threshold = -1, hive_partitioning = false, maximum_object_size = {MAX_RECORD_BYTES})"
        )

    @cached_property
    def _keys(self) -> list[str]:
        return usable_keys(key for record in self._sample for key in record)

    def _has_json_in_strings(self, key: str) -> bool:
        sampled = (record.get(key) for record in self._sample)
        return any(isinstance(value, str) and value.startswith("{") for value in sampled)

    def if_usable(self) -> Reader | None:
        """None unless each key is a column of that name. DuckDB renames one that differs from another only in case."""
        if not 0 < len(self._keys) <= MAX_KEYS or any(key.lower().startswith("fracta_") for key in self._keys):
            return None
        try:
            columns = self.db.execute(f"DESCRIBE FROM {self._columns}").fetchall()
        except BinderException:  # Not all of its sample are objects whose keys can be names.
            return None
        return self if sorted(each[:2] for each in columns) == [(key, "JSON") for key in self._keys] else None

    def confirm_sample(self) -> None:
        self._source._keys = self._keys

    def forget_fields(self) -> None:
        self._wanted = {}

    def _value(self, key: str, rest: Sequence[Step], as_json: bool) -> str:
        names = self._wanted.setdefault((key, as_json), {})
        return names.setdefault(tuple(rest), f"{self._column(key)}_{'json' if as_json else 'text'}{len(names)}")

    def _exists(self, key: str, rests: Sequence[Sequence[Step]]) -> str:
        return f"list_bool_or(json_exists({self._column(key)}, {_paths(rests)}))"

    def _column(self, key: str) -> str:
        return f"fracta_key{self._keys.index(key)}"

    def records(self) -> str:
        renamed = [f"{identifier(key)} AS {self._column(key)}" for key in self._keys]
        lists, values = [], []
        # DuckDB looks for new keys only while every column is read. It gives `null` as a record with no values.
        refusals = [f"coalesce({', '.join(map(self._column, self._keys))}) IS NULL"]
        for (key, as_json), names in self._wanted.items():
            column, many = self._column(key), len(names) > 1
            paths = _paths(list(names)) if many else literal(json_path(*names))
            lists.append(
                f"{exact_json.extract_rounded(column, paths, many=many, as_json=as_json)} AS {column}_{as_json}"
            )
            for place, name in enumerate(names.values(), 1):
                values.append(f"{column}_{as_json}{f'[{place}]' * many} AS {name}")
            has_fraction = " OR ".join(map(exact_json.holds_fraction, names.values()))
            refusals.append(f"""CASE WHEN NOT starts_with({column}, '"') THEN {has_fraction} END""")
            refusals += [f"""starts_with({column}, '"{{')"""] * any(names)
        broken = f"CASE WHEN {' OR '.join(refusals)} THEN error('unlike the sample') ELSE false END"
        query = f"SELECT {', '.join(renamed)} FROM {self._columns}"
        for layer in filter(None, [lists, values, ["0 AS fracta_file", f"{broken} AS fracta_broken"]]):
            query = f"SELECT *, {', '.join(layer)} FROM ({query})"
        return query


def _paths(rests: Sequence[Sequence[Step]]) -> str:
    return f"[{', '.join(literal(json_path(rest)) for rest in rests)}]"
