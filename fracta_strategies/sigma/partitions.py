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
    records: str
    """A FROM and a WHERE clause."""
    present: set[str]
    """The rules' fields that have a value in at least one of them."""
    split_value: str | None = None
    detections: dict[int, Node] = field(default_factory=dict)
    """By the rule's index, what is left to test."""
    absent: dict[int, set[str]] = field(default_factory=dict)
    """By the rule's index, its fields that are not present."""
    with_keywords: set[int] = field(default_factory=set)
    """The indexes of the detections that search keywords."""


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
        fitters = [_Fitter(index, fields, selection.source, coverage) for index, fields in rule_fields.items()]
        for group in kinds.groups(number):
            partition = Partition(selection.source, group.records, group.present, group.split_value)
            for fitter in fitters:
                fitter.add_to(partition)
            if partition.detections:
                yield partition


def _exclusive(sources: list[LogSource]) -> Iterator[tuple[LogSource, Node]]:
    """Each source with the condition for its records, so that no record is counted twice for one rule."""
    earlier: list[Node] = []
    for source in sources:
        yield source, tree.all_of([source.condition(), tree.negate(tree.any_of(earlier))])
        earlier.append(source.condition())


class _Fitter:
    """Fits one rule to each partition of a log source."""

    def __init__(self, index: int, fields: set[str], source: LogSource, coverage: Coverage) -> None:
        self._index, self._fields, self._coverage = index, fields, coverage
        self._detection = coverage.rules[index].detection
        self._split = source.split or ""
        self._split_fields = {name for name in fields if self._split and field_key(name) == field_key(self._split)}
        tests = tree.tests(self._detection) if self._split_fields else ()
        self._named = {value for test in tests if (value := self._split_value(test)) is not None}
        self._by_value: dict[str | None, Node] = {}

    def add_to(self, partition: Partition) -> None:
        detection, fields = self._detection, self._fields
        if self._named and (value := partition.split_value) is not None:
            # Every value that the rule does not name leaves the same tests.
            if (detection := self._for_value(value if value in self._named else None)) is False:
                return
            fields = tree.fields(detection)
        absent = fields - partition.present - {tree.KEYWORDS}
        remaining = tree.without_fields(detection, absent)
        self._coverage.note_fields(self._index, detection, absent, can_match=remaining is not False)
        # A record has text only if a keyword may be in it, so a rule that finds none has still been evaluated.
        remaining = tree.without_fields(remaining, (fields & {tree.KEYWORDS}) - partition.present)
        if remaining is not False:
            partition.detections[self._index] = remaining
            partition.absent[self._index] = absent
            if tree.KEYWORDS in fields and tree.KEYWORDS in tree.fields(remaining):
                partition.with_keywords.add(self._index)

    def _split_value(self, test: Test) -> str | None:
        """The value that the test asks the split field to equal, if it is such a test."""
        if test[0] == "text" and test[1] in self._split_fields and not test[3] and tree.literals(test) == test[2]:
            return "".join(test[2])
        return None

    def _for_value(self, value: str | None) -> Node:
        wanted: list[str] = []

        def decide(test: Test) -> Node:
            if (named := self._split_value(test)) is None:
                return test
            wanted.append(named)
            return named == value

        if value not in self._by_value:
            self._by_value[value] = tree.simplify(self._detection, decide)
            if self._by_value[value] is False:
                self._coverage.note_other_events(self._index, self._split, wanted)
        return self._by_value[value]
