"""Which log types a source's records have, and which kinds of event they hold. One scan, which stages nothing."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from fracta_strategies.definition.log_type_files import LogTypeFile
from fracta_strategies.staging.casting.table import with_recovery
from fracta_strategies.staging.log_types.functions import Macros
from fracta_strategies.staging.log_types.records import Spellings, TypedRecords, by_type, candidates
from fracta_strategies.staging.reader import Reader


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
            census.kinds.update(dict.fromkeys(filter(None, kinds), count))
            census.unknown += 0 if name else count
    return census


def _groups(
    reader: Reader, files: Mapping[str, LogTypeFile], forced: str | None
) -> list[tuple[str | None, list[str | None], int]]:
    reader.forget_fields()
    types = candidates(reader, files, forced)
    records = TypedRecords(reader, types, Spellings(reader))
    kinds = {
        each.number: ", ".join(
            f"CASE WHEN {records.condition(each, event.when)} THEN '{kind}' END"
            for kind, event in each.expressions.log_type.events.items()
        )
        for each in types
    }
    lists = by_type({number: f"CAST([{items}] AS VARCHAR[])" for number, items in kinds.items()}, "[]")
    query = f"SELECT fracta_type, {lists}, count(*) FROM ({records.query()}) WHERE NOT fracta_broken GROUP BY ALL"
    Macros(reader.db).create_for(query)
    names = list(files)
    found = reader.db.execute(query).fetchall()
    return [(None if number is None else names[number], held, count) for number, held, count in found]
