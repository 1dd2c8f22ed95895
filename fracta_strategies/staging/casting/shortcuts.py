"""Cheap ways to read a value that is written the usual way. Each gives what the checked cast would, or NULL.

That cast trims the text and tries several patterns, which costs more than reading the file.
"""

from typing import NamedTuple

from duckdb.sqltypes import DuckDBPyType

from fracta_strategies.definition.binding import FieldMapping
from fracta_strategies.staging.casting import casts, times
from fracta_strategies.util.sql import matches


class Shortcut(NamedTuple):
    guess: str
    """SQL for DuckDB's own cast, which takes too much."""
    value: str
    """SQL for the value, where the guess is sure to be right."""


def find(text: str, guess: str, target: DuckDBPyType, mapping: FieldMapping) -> Shortcut | None:
    """`text` and `guess` are plain names."""
    if mapping.format or mapping.values is not None:
        return None
    cast = f"TRY_CAST({text} AS {target})"
    as_written = f"CAST({guess} AS VARCHAR) = {text}"
    if casts.is_integer(target):
        return Shortcut(cast, f"CASE WHEN {as_written} THEN {guess} END")
    if target.id == "boolean":
        return Shortcut(cast, guess)
    if target.id == "double":
        return Shortcut(cast, f"CASE WHEN {matches(text, r'-?[0-9]{1,15}(?:[.][0-9]+)?')} THEN {guess} END")
    if target.id != "timestamp":
        return None
    # Seconds with six decimals, as Zeek writes them. Up to 2038, a double has them to the microsecond.
    seconds = f"CASE WHEN strlen({text}) = 17 THEN TRY_CAST({text} AS DECIMAL(16, 6)) END"
    return Shortcut(
        seconds,
        f"""CASE WHEN {text} >= '1' AND {text} < '2147' AND {as_written}
        THEN make_timestamp(CAST(CAST({guess} AS DOUBLE) * 1000000 AS BIGINT))
        WHEN {matches(text, times.ISO + ("Z" if mapping.timezone else "Z?"))} THEN {cast} END""",
    )
