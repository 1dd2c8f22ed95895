"""The functions that a log type may call: DuckDB's pure ones, and our own in `functions.sql`."""

import re
from functools import cache
from pathlib import Path

from duckdb import DuckDBPyConnection

# An allowlist, because some of DuckDB's scalar functions sleep, write a log, read settings or plan a query.
_BUILT_IN = """
    if ifnull nullif coalesce greatest least typeof
    ascii chr concat concat_ws contains ends_with format instr lcase left len length lower lpad ltrim position prefix
    printf replace reverse right rpad rtrim split split_part starts_with str_split string_split string_split_regex
    string_to_array strip_accents strlen strpos substr substring suffix translate trim ucase unicode upper
    like_escape ilike_escape not_like_escape not_ilike_escape nfc_normalize parse_filename parse_dirpath parse_path
    url_decode url_encode decode encode from_base64 to_base64 hex unhex from_hex to_hex md5 sha1 sha256
    regexp_escape regexp_extract regexp_extract_all regexp_full_match regexp_matches regexp_replace
    regexp_split_to_array
    array_length array_to_string flatten generate_series range list_any_value list_append list_apply list_bool_and
    list_bool_or list_concat list_contains list_count list_distinct list_element list_extract list_filter list_first
    list_has list_has_all list_has_any list_indexof list_intersect list_last list_max list_min list_position
    list_prepend list_reduce list_reverse list_reverse_sort list_select list_slice list_sort list_sum list_transform
    list_unique list_value list_where list_zip
    map map_extract map_extract_value map_from_entries map_keys map_values row struct_extract struct_pack
    from_json json json_array json_array_length json_contains json_exists json_extract json_extract_string json_keys
    json_merge_patch json_object json_quote json_transform json_type json_valid json_value to_json
    abs add bit_count ceil ceiling divide floor isfinite isnan mod multiply pow power round sign subtract trunc xor
    date_add date_diff date_part date_sub date_trunc day epoch epoch_ms epoch_ns epoch_us hour make_date make_time
    make_timestamp make_timestamp_ms make_timestamp_ns minute month second strftime strptime time_bucket timezone
    to_days to_hours to_microseconds to_milliseconds to_minutes to_seconds to_timestamp try_strptime year
"""


@cache
def macros() -> dict[str, str]:
    """Each of our functions, with the statement that creates it."""
    text = Path(__file__).with_name("functions.sql").read_text(encoding="utf-8")
    return {found[1]: found[0] for found in re.finditer(r"CREATE OR REPLACE TEMP MACRO (\w+).*?;\n", text, re.DOTALL)}


@cache
def allowed_functions() -> frozenset[str]:
    return frozenset([*_BUILT_IN.split(), *macros()])


class Macros:
    """Creates our functions in one connection, each only once some SQL calls it."""

    def __init__(self, db: DuckDBPyConnection) -> None:
        self._db = db
        self._created: set[str] = set()

    def create_for(self, sql: str) -> None:
        for name in sorted(macros().keys() & set(re.findall(r'(\w+)"?\(', sql))):
            if name not in self._created:
                self._created.add(name)
                self.create_for(macros()[name])
                self._db.execute(macros()[name])
