"""The kinds of record, counted in one scan. Records of one kind have the same log sources and the same event ID.

Most kinds are rare. One more scan copies those to a small table, so that only common kinds need scans of their own.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from fracta_strategies.sigma import tree
from fracta_strategies.sigma.compiler import compile_condition
from fracta_strategies.sigma.records import Projection, Records, Schema
from fracta_strategies.sigma.sources import LogSource

MAX_SPLIT_VALUES = 500
"""A source with more kinds of event than this is one group."""
MAX_RARE_RECORDS = 16_384


class Selection(NamedTuple):
    """The records of a log source that pass `condition`, and the fields that its rules read."""

    source: LogSource
    condition: tree.Node
    fields: set[str]


class Group(NamedTuple):
    """A selection's records with one value of its source's `split`."""

    records: str
    """A FROM and a WHERE clause. As a subquery, its hundreds of columns would take longer to plan than to run."""
    present: set[str]
    """The fields that have a value in at least one of them."""
    split_value: str | None


class Kinds:
    """Keeps the temporary tables `sigma_kinds` and `sigma_rare`."""

    def __init__(
        self, db: DuckDBPyConnection, records: Records, schema: Schema, selections: Sequence[Selection]
    ) -> None:
        self._db, self._schema, self._selections = db, schema, selections
        projection = Projection(schema, LogSource(), "sigma_source")
        self._conditions = [compile_condition(each.condition, projection) for each in selections]
        self._records = f"(SELECT {projection.select_list('*')} FROM {records.table})"
        self._splits = self._names("sigma_split", [self._split(each.source) for each in selections])
        self._counts = self._names("sigma_count", [sql for each in selections for sql in self._columns(each).values()])
        keys = {column.sql: column.sql for column in projection.columns.values()}
        keys |= {name: self._split_key(sql) for sql, name in self._splits.items()}
        self._count(keys)
        self._max_rare_count = self._copy_rare(keys)

    def groups(self, number: int) -> Iterator[Group]:
        """Of the selection at this position. It has none if it has no records."""
        selection, condition = self._selections[number], self._conditions[number]
        columns, split = self._columns(selection), self._split(selection.source)
        totals = ", ".join(["max(sigma_events)", *(f"max({self._counts[sql]})" for sql in columns.values())])

        def totals_by(key: str) -> list[tuple[str | None, int, *tuple[int, ...]]]:
            query = f"SELECT {key}, {totals} FROM sigma_kinds WHERE {condition} GROUP BY 1 ORDER BY 1"
            return self._db.execute(f"{query} LIMIT {MAX_SPLIT_VALUES + 1}").fetchall()

        rows = totals_by(self._splits[split]) if split else []
        if not split or len(rows) > MAX_SPLIT_VALUES:
            split, rows = None, totals_by("NULL::VARCHAR")
        for value, largest, *counts in rows:
            records = f"FROM {'sigma_rare' if largest <= self._max_rare_count else self._records} WHERE {condition}"
            equals = "IS NULL" if value is None else f"= decode(from_hex('{value.encode().hex()}'))"
            present = {name for name, count in zip(columns, counts, strict=True) if count}
            yield Group(f"{records} AND {split} {equals}" if split else records, present, value)

    @staticmethod
    def _names(prefix: str, expressions: Sequence[str | None]) -> dict[str, str]:
        return {sql: f"{prefix}_{at}" for at, sql in enumerate(dict.fromkeys(filter(None, expressions)))}

    def _columns(self, selection: Selection) -> dict[str, str]:
        names = sorted(selection.fields)
        return {name: column.sql for name in names if (column := self._schema.column(selection.source, name))}

    def _split(self, source: LogSource) -> str | None:
        column = self._schema.column(source, source.split) if source.split else None
        return f"lower({column.sql})" if column and not column.is_list else None

    def _split_key(self, split: str) -> str:
        """NULL in other sources' records, where a field of that name may be unique, as CloudTrail's eventID is."""
        pairs = zip(self._selections, self._conditions, strict=True)
        conditions = dict.fromkeys(condition for each, condition in pairs if self._split(each.source) == split)
        return f"CASE WHEN {' OR '.join(conditions)} THEN {split} END"

    def _count(self, keys: Mapping[str, str]) -> None:
        columns = [
            *(f"{sql} AS {name}" for name, sql in keys.items()),
            "count(*) AS sigma_events",
            *(f"count({sql}) AS {name}" for sql, name in self._counts.items()),
        ]
        self._db.execute(
            f"CREATE OR REPLACE TEMP TABLE sigma_kinds AS SELECT {', '.join(columns)} FROM {self._records} "
            "GROUP BY ALL HAVING sigma_events > 0"
        )

    def _copy_rare(self, keys: Mapping[str, str]) -> int:
        """Copies the kinds with up to the returned number of records. Others with an equal hash do no harm."""
        [(largest,)] = self._db.execute(
            f"""SELECT coalesce(max(sigma_events), 0) FROM (SELECT sigma_events FROM sigma_kinds
                QUALIFY sum(sigma_events) OVER (ORDER BY sigma_events) <= {MAX_RARE_RECORDS})"""
        ).fetchall()
        rare = f"SELECT hash({', '.join(keys) or 0}) FROM sigma_kinds WHERE sigma_events <= {largest}"
        self._db.execute(
            f"CREATE OR REPLACE TEMP TABLE sigma_rare AS FROM {self._records} "
            f"WHERE hash({', '.join(keys.values()) or 0}) IN ({rare})"
        )
        return int(largest)
