"""SQL that names files, and Parquet that loses no value."""

import glob
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from duckdb import DuckDBPyConnection
from duckdb.sqltypes import DuckDBPyType

from fracta_strategies.util.sql import identifier, literal

# Each thread holds a few row groups while they wait to be written in order.
ROW_GROUP_ROWS = 32_768
ROW_GROUP_BYTES = 8 * 2**20

_SPARSE_SIZES = f"ROW_GROUP_SIZE 16384, ROW_GROUP_SIZE_BYTES {8 * ROW_GROUP_BYTES}, DICTIONARY_SIZE_LIMIT 512"
"""For hundreds of nearly empty columns. A NULL counts as 16 bytes, and each column costs time in every row group."""

_NOT_IN_PARQUET = re.compile(r"\b(U?HUGEINT|BIGNUM|INTERVAL|BIT|TIME WITH TIME ZONE)\b(?![\"' ]\w)")


def file_list(paths: Iterable[Path]) -> str:
    """DuckDB treats every name as a glob, so each is escaped."""
    return f"[{', '.join(literal(glob.escape(str(path))) for path in paths)}]"


def parquet_scan(paths: Iterable[Path], partitioned: bool = False) -> str:
    """With `partitioned`, folders such as `day=2024-01-01` are columns."""
    hive = "hive_types_autocast = false" if partitioned else "hive_partitioning = false"
    return f"read_parquet({file_list(paths)}, {hive})"


def storage_type(kind: DuckDBPyType | str, huge: str = "VARCHAR") -> str:
    """The type in which Parquet keeps a value exactly: it would round the largest integers, and cut an interval."""
    return _NOT_IN_PARQUET.sub(lambda found: huge if found[0] == "HUGEINT" else "VARCHAR", str(kind))


def write_scratch(
    db: DuckDBPyConnection, query: str, path: Path, row_group: int = ROW_GROUP_ROWS, *, is_sparse: bool = False
) -> int:
    """Write a file that lasts only as long as a run, and so is not worth compressing. Returns how many rows it has."""
    sizes = _SPARSE_SIZES if is_sparse else f"ROW_GROUP_SIZE {row_group}, ROW_GROUP_SIZE_BYTES {ROW_GROUP_BYTES}"
    options = f"FORMAT parquet, COMPRESSION uncompressed, WRITE_BLOOM_FILTER false, {sizes}"
    [(rows,)] = db.execute(f"COPY ({query}) TO {literal(str(path))} ({options})").fetchall()
    return int(rows)


def write_parquet(
    db: DuckDBPyConnection,
    relation: str,
    path: Path,
    huge: str = "DECIMAL(38, 0)",
    metadata: Mapping[str, str] | None = None,
) -> None:
    """`relation` is SQL: a quoted name or a subquery. By default a HUGEINT, such as a sum, stays a number."""
    columns = [
        f"CAST({identifier(name)} AS {storage_type(kind, huge)}) AS {identifier(name)}"
        for name, kind, *_ in db.execute(f"DESCRIBE FROM {relation}").fetchall()
    ]
    pairs = ", ".join(f"{literal(key)}: {literal(value)}" for key, value in (metadata or {}).items())
    options = f"FORMAT parquet, ROW_GROUP_SIZE_BYTES {2 * ROW_GROUP_BYTES}" + f", KV_METADATA {{{pairs}}}" * bool(pairs)
    db.execute(f"COPY (SELECT {', '.join(columns)} FROM {relation}) TO {literal(str(path))} ({options})")
