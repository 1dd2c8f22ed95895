"""Divides the records by log source and kind of event, and fits each rule to the fields that its records have."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from duckdb import DuckDBPyConnection

from fracta_strategies.sigma import tree
from fracta_strategies.sigma.coverage import Coverage
from fracta_strategies.sigma.kinds import Kinds, Selection
from fracta_strategies.sigma.records import Records, Schema
from fracta_strategies.sigma.sources import LogSource, field_key, sources_for
from fracta_strategies.sigma.tree import Node, Test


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


def partitions_of(
    db: DuckDBPyConnection, records: Records, schema: Schema, sources: Sequence[LogSource], coverage: Coverage
) -> Iterator[Partition]:
    """Those in which one of the coverage's rules can match."""
    by_logsource: dict[tuple[str, ...], dict[int, set[str]]] = {}
    for index, rule in enumerate(coverage.rules):
        by_logsource.setdefault(tuple(rule.logsource), {})[index] = tree.fields(rule.detection)
    candidates = [
        (rule_fields, Selection(source, condition, set().union(*rule_fields.values())))
        for logsource, rule_fields in by_logsource.items()
        for source, condition in _exclusive(sources_for(logsource, sources))
    ]
    if not candidates:
        return
    kinds = Kinds(db, records, schema, [selection for _, selection in candidates])
    for number, (rule_fields, selection) in enumerate(candidates):
        for group in kinds.groups(number):
            partition = Partition(selection.source, group.select, group.present, group.split_value)
            for index, fields in rule_fields.items():
                _fit(partition, index, coverage.rules[index].detection, fields, coverage)
            if partition.detections:
                yield partition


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
