"""Which log types a source's records have, and which kinds of event they hold. One scan, which stages nothing."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from fracta_strategies.definition.log_type_files import LogTypeFile
from fracta_strategies.staging.log_types.functions import Macros
from fracta_strategies.staging.log_types.records import NO_TEXT, Candidate, Spellings, TypedRecords, by_type, candidates
from fracta_strategies.staging.reader import Reader
from fracta_strategies.staging.recovery import with_recovery
from fracta_strategies.util.sql import literal

_FALLBACK = "?"


@dataclass
class Census:
    log_types: Counter[str] = field(default_factory=Counter)
    kinds: Counter[str] = field(default_factory=Counter)
    """Records, before duplicates are dropped and the records of one event are combined."""
    unknown: int = 0
    """Records of no known log type."""


def take_census(readers: Sequence[Reader], files: Mapping[str, LogTypeFile], forced: str | None = None) -> Census:
    census = Census()
    for reader in readers:
        for name, kinds, count in with_recovery([reader], partial(_groups, reader, files, forced)):
            census.log_types.update({name: count} if name else {})
            census.kinds.update(dict.fromkeys(parse_kinds(kinds), count))
            census.unknown += 0 if name else count
    return census


def kinds_sql(records: TypedRecords, types: Sequence[Candidate]) -> str:
    """The kinds of event that a record holds, as text for `parse_kinds`."""
    kinds = {}
    for each in types:
        cases = []
        for kind, event in each.expressions.log_type.events.items():
            is_fallback = records.condition(each, event.fallback) if event.fallback else "false"
            word = f"if({is_fallback}, {literal(f'{kind}{_FALLBACK} ')}, {literal(f'{kind} ')})"
            cases.append(f"CASE WHEN {records.condition(each, event.when)} THEN {word} END")
        if cases:
            kinds[each.number] = f"concat({', '.join(cases)})"
    return by_type(kinds, NO_TEXT)


def parse_kinds(text: str | None) -> dict[str, bool]:
    """For each kind, whether the event counts only where there are no others."""
    return {word.removesuffix(_FALLBACK): word.endswith(_FALLBACK) for word in (text or "").split()}


def _groups(
    reader: Reader, files: Mapping[str, LogTypeFile], forced: str | None
) -> list[tuple[str | None, str | None, int]]:
    reader.forget_fields()
    types = candidates(reader, files, forced)
    records = TypedRecords(reader, types, Spellings(reader))
    kinds = kinds_sql(records, types)
    query = f"SELECT fracta_type, {kinds}, count(*) FROM ({records.query()}) WHERE NOT fracta_broken GROUP BY ALL"
    Macros(reader.db).create_for(query)
    names = list(files)
    found = reader.db.execute(query).fetchall()
    return [(None if number is None else names[number], held, count) for number, held, count in found]
