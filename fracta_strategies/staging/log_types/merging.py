"""Records that are one event: copies with the same identity, and the parts that a log type's `combine` joins.

This is a second pass over the staged rows, which is made only where there are such records.
"""

from collections.abc import Mapping
from pathlib import Path

from duckdb import DuckDBPyConnection

from fracta_strategies.staging.casting.projection import ROW_GROUP_ROWS
from fracta_strategies.util.sql import literal

_ORDER = "fracta_part, fracta_row"


def count_duplicates(db: DuckDBPyConnection, rows: str) -> int:
    """Hashes take less memory, and settle the usual case, in which there are none."""
    for identity in ("hash(fracta_id)", "fracta_id"):
        distinct = f"SELECT count(*) AS copies FROM {rows} WHERE fracta_id IS NOT NULL GROUP BY {identity}"
        [(duplicates,)] = db.execute(f"SELECT sum(copies - 1) FROM ({distinct})").fetchall()
        if not duplicates:
            return 0
    return int(duplicates)


def without_duplicates(rows: str) -> str:
    """The first of each identity stays."""
    first = f"row_number() OVER (PARTITION BY fracta_id ORDER BY {_ORDER}) = 1"
    return f"(FROM {rows} WHERE fracta_id IS NULL UNION ALL FROM {rows} WHERE fracta_id IS NOT NULL QUALIFY {first})"


def combined(rows: str, fill: Mapping[str, list[int]]) -> str:
    """Of each key, the lowest rank stays. `fill` has the log types that fill each column from the other ranks."""
    lowest = "fracta_rank = min(fracta_rank) OVER (PARTITION BY fracta_key)"
    keyed = f"(SELECT *, fracta_key IS NULL OR {lowest} AS fracta_stays FROM {rows})"
    filled = [
        f"coalesce({column}, arg_min({column}, (fracta_rank, {_ORDER})) "
        f"FILTER (NOT fracta_stays AND fracta_type IN ({', '.join(map(str, types))})) "
        f"OVER (PARTITION BY fracta_key)) AS {column}"
        for column, types in fill.items()
    ]
    replaced = f"REPLACE ({', '.join(filled)})" if filled else ""
    return f"(FROM (SELECT * {replaced} FROM {keyed}) WHERE fracta_stays)"


def write_in_order(db: DuckDBPyConnection, rows: str, columns: list[str], target: Path) -> None:
    query = f"SELECT {', '.join(columns)} FROM {rows} ORDER BY {_ORDER}"
    db.execute(f"COPY ({query}) TO {literal(str(target))} (FORMAT parquet, ROW_GROUP_SIZE {ROW_GROUP_ROWS})")
