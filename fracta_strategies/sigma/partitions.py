"""Divides the records by log source and kind of event, and fits each rule to the fields that its records have."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from duckdb import DuckDBPyConnection

from fracta_strategies.sigma import tree
from fracta_strategies.sigma.compiler import compile_condition
from fracta_strategies.sigma.coverage import Coverage
from fracta_strategies.sigma.records import Projection, Records, Schema
from fracta_strategies.sigma.rules import Rule
from fracta_strategies.sigma.sources import LogSource, field_key, sources_for
from fracta_strategies.sigma.tree import Node, Test

MAX_SPLIT_VALUES = 500
"""A source with more kinds of event than this is scanned as one partition."""


@dataclass
class Partition:
    source: LogSource
    select: str
    """Its records."""
    present: set[str]
    """The rules' fields that have a value in at least one of them."""
    split_value: str | None = None
    detections: dict[int, Node] = field(default_factory=dict)
    """By the rule's index, what is left to test."""
    absent: dict[int, set[str]] = field(default_factory=dict)
    """By the rule's index, its fields that are not present."""


class Partitioner:
    def __init__(self, db: DuckDBPyConnection, records: Records, schema: Schema) -> None:
        self.db = db
        self.records = records
        self.schema = schema

    def partitions(self, rules: list[Rule], sources: Sequence[LogSource], coverage: Coverage) -> Iterator[Partition]:
        by_logsource: dict[tuple[str, ...], dict[int, set[str]]] = {}
        for index, rule in enumerate(rules):
            by_logsource.setdefault(tuple(rule.logsource), {})[index] = tree.fields(rule.detection)
        candidates = [
            (rule_fields, source, condition)
            for logsource, rule_fields in by_logsource.items()
            for source, condition in _exclusive(sources_for(logsource, sources))
        ]
        has_records = self._has_records([condition for _, _, condition in candidates])
        for (rule_fields, source, condition), found in zip(candidates, has_records, strict=True):
            for partition in self._split(source, condition, set().union(*rule_fields.values())) if found else ():
                for index, fields in rule_fields.items():
                    _fit(partition, index, rules[index].detection, fields, coverage)
                if partition.detections:
                    yield partition

    def _has_records(self, conditions: list[Node]) -> Sequence[bool | None]:
        if not conditions:
            return []
        projection = Projection(self.schema, LogSource())
        found = ", ".join(f"bool_or({compile_condition(condition, projection)})" for condition in conditions)
        kinds = f"SELECT DISTINCT {projection.select_list('true')} FROM ({self.records.select})"
        return self.db.execute(f"SELECT {found} FROM ({kinds})").fetchall()[0]

    def _select(self, condition: Node) -> str:
        projection = Projection(self.schema, LogSource(), "sigma_source")
        where = compile_condition(condition, projection)
        return f"SELECT * FROM (SELECT {projection.select_list('*')} FROM ({self.records.select})) WHERE {where}"

    def _split(self, source: LogSource, condition: Node, fields: set[str]) -> Iterator[Partition]:
        columns = {name: column for name in fields - {tree.KEYWORDS} if (column := self.schema.column(source, name))}
        split = self.schema.column(source, source.split) if source.split else None
        counts = "".join(f", count({column.sql})" for column in columns.values())
        select = self._select(condition)
        rows = []
        if split and not split.is_list:
            query = f"SELECT lower({split.sql}){counts} FROM ({select}) GROUP BY 1 ORDER BY 1"
            rows = self.db.execute(f"{query} LIMIT {MAX_SPLIT_VALUES + 1}").fetchall()
        if not 0 < len(rows) <= MAX_SPLIT_VALUES:
            split = None
            rows = self.db.execute(f"SELECT max(NULL){counts} FROM ({select})").fetchall()
        for value, *numbers in rows:
            present = {tree.KEYWORDS, *(name for name, number in zip(columns, numbers, strict=True) if number)}
            equals = "IS NULL" if value is None else f"= decode(from_hex('{value.encode().hex()}'))"
            narrowed = f"{select} AND lower({split.sql}) {equals}" if split else select
            yield Partition(source, narrowed, present, value)


def _exclusive(sources: list[LogSource]) -> Iterator[tuple[LogSource, Node]]:
    """Each source with the condition for its records, so that no record is counted twice for one rule."""
    earlier: list[Node] = []
    for source in sources:
        yield source, tree.all_of([source.condition(), tree.negate(tree.any_of(earlier))])
        earlier.append(source.condition())


def _fit(partition: Partition, index: int, detection: Node, fields: set[str], coverage: Coverage) -> None:
    if partition.source.split and partition.split_value is not None:
        split_key = field_key(partition.source.split)
        split_fields = {name for name in fields if field_key(name) == split_key}
        wanted: list[str] = []

        def decide(test: Test) -> Node:
            if test[0] == "text" and test[1] in split_fields and not test[3] and tree.literals(test) == test[2]:
                wanted.append("".join(test[2]))
                return wanted[-1] == partition.split_value
            return test

        detection = tree.simplify(detection, decide)
        if detection is False:
            coverage.note_other_events(index, partition.source.split, wanted)
            return
        fields = tree.fields(detection)
    absent = fields - partition.present
    remaining = tree.without_fields(detection, absent)
    coverage.note_fields(index, detection, absent, can_match=remaining is not False)
    if remaining is not False:
        partition.detections[index] = remaining
        partition.absent[index] = absent
