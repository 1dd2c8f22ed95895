"""Two ways for DuckDB to read JSON Lines. Each gives what follows FROM, with the columns `json` and `file_index`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from fracta_strategies.staging.parquet_files import file_list
from fracta_strategies.staging.parsing.json_scanner import MAX_RECORD_BYTES

BLOCK_BYTES = 2**19


def checked_scan(paths: Sequence[Path]) -> str:
    """`json` is NULL where a line is invalid."""
    return (
        f"read_json_objects({file_list(paths)}, format = 'newline_delimited', compression = 'none', "
        f"ignore_errors = true, hive_partitioning = false, maximum_object_size = {MAX_RECORD_BYTES})"
    )


def unchecked_scan(paths: Sequence[Path]) -> str:
    """Takes half as long, since it does not parse. An invalid line raises, here or where it is first parsed.

    Only for files with `has_plain_lines`: DuckDB's CSV reader can lose rows at a long line or a carriage return.
    """
    lines = (
        f"read_csv({file_list(paths)}, columns = {{json: 'VARCHAR'}}, delim = e'\\n', quote = '', escape = '', "
        "comment = '', header = false, auto_detect = false, strict_mode = true, compression = 'none', "
        f"hive_partitioning = false, max_line_size = {8 * BLOCK_BYTES}, buffer_size = {8 * BLOCK_BYTES})"
    )
    is_record = "CASE WHEN starts_with(json, '{') THEN true WHEN json IS NOT NULL THEN error('not an object') END"
    return f"(SELECT json, file_index FROM {lines} WHERE {is_record})"


def has_plain_lines(path: Path) -> bool:
    """If so, it has no carriage return, and no line is as long as two blocks."""
    with path.open("rb") as file:
        blocks = iter(partial(file.read, BLOCK_BYTES), b"")
        return all(b"\r" not in block and (b"\n" in block or len(block) < BLOCK_BYTES) for block in blocks)
