"""Parquet that already holds canonical events is read where it is, after one scan that shows it."""

from fracta_strategies.staging.casting.projection import part_in_place
from fracta_strategies.staging.log_types.columns import EventColumns
from fracta_strategies.staging.log_types.event_reader import EventReader
from fracta_strategies.staging.log_types.functions import Macros
from fracta_strategies.util.sql import identifier


def is_canonical(reader: EventReader, columns: EventColumns, macros: Macros) -> bool:
    """Whether staging it as events would keep every record, change no value and remark on none."""
    part = None if reader.types else part_in_place(reader.source, columns.specs, None)
    if part is None:
        return False
    tallies = zip(columns.wanted, part.tallies, strict=False)
    if any(columns.inputs(column.name) and not tally.sources for column, tally in tallies):
        return False  # Only computing such a column tells whether it is absent.
    other_records = f"SELECT 1 FROM ({reader.records()}) WHERE NOT fracta_keep OR fracta_fallback"
    changed_records = _changed_records(columns, part.select)
    macros.create_for(changed_records)
    return not any(reader.db.execute(f"{query} LIMIT 1").fetchall() for query in (other_records, changed_records))


def _changed_records(columns: EventColumns, select: str) -> str:
    """Those that the kind's rules would change or remark on."""
    numbers = {each.name: number for number, each in enumerate(columns.specs) if each.name in columns.kind.columns}
    values = {name: f"value{number}" for name, number in numbers.items()}
    given = [f"{identifier(name)} AS {copy}{number}" for name, number in numbers.items() for copy in ("given", "value")]
    notes = ["CAST(NULL AS INTEGER) AS fracta_type", "'' AS fracta_remarks"]
    canonical = columns.canonical(f"(SELECT {', '.join([*given, *notes])} FROM ({select}))", values)
    named = ["*", *(f"{value} AS {identifier(name)}" for name, value in values.items())]
    ruled = [
        numbers[each.name]
        for each in columns.wanted
        if (rules := columns.kind.columns.get(each.name)) and (rules.canonical or rules.derived or rules.values)
    ]
    changes = [
        "fracta_remarks <> ''",
        *(f"value{number} IS DISTINCT FROM given{number}" for number in ruled),
        *(f"({rule['row']})" for rule in columns.if_any),
    ]
    return f"SELECT 1 FROM (SELECT {', '.join(named)} FROM {canonical}) WHERE {' OR '.join(changes)}"
