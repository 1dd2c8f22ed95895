"""What each of a reader's files holds: its log types, its kinds of event and its time span. It takes one scan."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path

from fracta_strategies.definition.contract import Column
from fracta_strategies.definition.event_kinds import KIND_NAMES
from fracta_strategies.definition.log_type_files import LogTypeFile
from fracta_strategies.staging.casting.columns import column_specs
from fracta_strategies.staging.casting.projection import make_part
from fracta_strategies.staging.log_types.census import kinds_sql, parse_kinds
from fracta_strategies.staging.log_types.expressions import Source
from fracta_strategies.staging.log_types.functions import Macros
from fracta_strategies.staging.log_types.records import NO_TEXT, Candidate, Spellings, TypedRecords, by_type, candidates
from fracta_strategies.staging.plan import StagingPlan
from fracta_strategies.staging.reader import Field, Reader
from fracta_strategies.staging.recovery import with_recovery

# For a record whose log type gives no time, because it maps no event.
_TIME = Column(type="TIMESTAMP", optional=True, aliases=["TimeCreated", "export_time", "ts"])


@dataclass
class FileSummary:
    rows: int = 0
    broken: int = 0
    log_types: Counter[str] = field(default_factory=Counter)
    kinds: set[str] = field(default_factory=set)
    fallback_kinds: set[str] = field(default_factory=set)
    """Those of its events that count only where there are no others."""
    times: list[datetime] = field(default_factory=list)
    """They include the first and the last."""

    def add(self, other: "FileSummary") -> None:
        self.rows += other.rows
        self.broken += other.broken
        self.log_types += other.log_types
        self.kinds |= other.kinds
        self.fallback_kinds |= other.fallback_kinds
        self.times += other.times


def summarize_files(
    reader: Reader, log_types: Mapping[str, LogTypeFile], plan: StagingPlan, macros: Macros, target: Path
) -> list[FileSummary]:
    """One for each of `reader.files`. `target` names a temporary file."""
    types = with_recovery([reader], partial(candidates, reader, log_types))
    columns = column_specs(reader.db, plan, {"time": _TIME})
    part = with_recovery([reader], partial(make_part, _SummaryReader(reader, types, macros), columns, target, None))
    groups = reader.db.execute(
        f"""SELECT fracta_file, fracta_broken, fracta_type, fracta_kinds, count(*), min(value0), max(value0)
        FROM {part.notes[0]} GROUP BY ALL"""
    ).fetchall()
    for path in part.files:
        path.unlink()
    names, found = list(log_types), [FileSummary() for _ in reader.files]
    for file, is_broken, number, kinds, count, *times in groups:
        summary = found[file]
        if is_broken:
            summary.broken += count
            continue
        summary.rows += count
        summary.times += [time for time in times if isinstance(time, datetime)]
        for kind, is_fallback in parse_kinds(kinds).items():
            (summary.fallback_kinds if is_fallback else summary.kinds).add(kind)
        if number is not None:
            summary.log_types[names[number]] += count
    return found


class _SummaryReader(Reader):
    """Its one column is the record's time."""

    notes = ("fracta_type", "fracta_kinds")

    def __init__(self, source: Reader, types: Sequence[Candidate], macros: Macros) -> None:
        super().__init__(source.db, source.files)
        self._source, self._types, self._macros = source, types, macros
        self._spellings = Spellings(source)
        for each in types:
            log_type = each.expressions.log_type
            conditions = [text for event in log_type.events.values() for text in (event.when, event.fallback)]
            each.expressions.compile(self.db, map(Source, filter(None, [log_type.match, _time(each), *conditions])))

    def names(self) -> list[str]:
        return self._source.names()

    def fields(self, paths: Sequence[str], as_json: bool = False) -> list[Field]:
        return [Field("time", "time", "fracta_time"), *self._source.fields(paths[1:])]

    def forget_fields(self) -> None:
        self._source.forget_fields()

    def records(self) -> str:
        records = TypedRecords(self._source, self._types, self._spellings)
        times = {
            each.number: f"CAST({records.sql(each, time)} AS VARCHAR)" for each in self._types if (time := _time(each))
        }
        kinds = kinds_sql(records, self._types)
        query = records.query([f"{by_type(times, NO_TEXT)} AS fracta_time", f"{kinds} AS fracta_kinds"])
        self._macros.create_for(query)
        return query

    def recover(self) -> bool:
        return self._source.recover()


def _time(candidate: Candidate) -> str | None:
    """The simplest of the expressions that its events use, since the others prefer a time of the event's own."""
    events = candidate.expressions.log_type.events
    texts = [events[kind].columns.get(name) for kind in KIND_NAMES if kind in events for name in ("ts", "time")]
    return min(filter(None, texts), key=len, default=None)
