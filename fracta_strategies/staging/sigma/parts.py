"""One reader's records in one scan: their log type and log sources, and only the fields that the rules read."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from fracta_strategies.definition.binding import FieldMapping
from fracta_strategies.definition.log_types import LogType, SigmaSource
from fracta_strategies.sigma import LogSource, RuleSet, tree
from fracta_strategies.sigma.sources import field_key, sources_for
from fracta_strategies.staging.casting import casts
from fracta_strategies.staging.casting.projection import Part
from fracta_strategies.staging.log_types.expressions import Source
from fracta_strategies.staging.log_types.functions import Macros
from fracta_strategies.staging.log_types.records import NO_TEXT, Candidate, Spellings, TypedRecords, by_type
from fracta_strategies.staging.parquet_files import parquet_scan, write_scratch
from fracta_strategies.staging.reader import Reader
from fracta_strategies.staging.sigma.fields import RecordFields
from fracta_strategies.staging.threads import threads_for_writing
from fracta_strategies.util.sql import literal

_TIMES = ("TimeCreated", "export_time", "ts", "time")
_HOSTS = ("Computer", "hostname", "host.name", "DeviceName")
_LET = "fracta_let"
_FUNCTION_CALL = re.compile(r"\w(?<!coalesce)\(")
_EVERY_RECORD = "*"
"""In place of a log source's key, for rules that name no log source."""


def log_source(log_type: LogType, entry: SigmaSource) -> LogSource:
    """Without its `when`. In `fields`, a name of the log type's own `let` or `fields` stands for its value."""

    def paths(name: str) -> list[str]:
        return [f"{_LET} {log_type.name} {name}"] if name in log_type.let else log_type.fields.get(name, [name])

    names = entry.logsource
    product, category, service = ((name or "").lower() for name in (names.product, names.category, names.service))
    fields = {field: [path for name in listed for path in paths(name)] for field, listed in entry.fields.items()}
    return LogSource(product, category, service, {}, fields, "EventID" if product == "windows" and service else None)


class PartWriter:
    def __init__(self, rules: RuleSet, macros: Macros, mapped: Mapping[str, str]) -> None:
        self.columns: dict[str, str] = {}
        """The column of each field that some reader has."""
        self._macros, self._mapped = macros, mapped
        self._fields: dict[tuple[str, ...], set[str]] = {}
        self._keywords: dict[tuple[str, ...], list[tree.Test]] = {}
        for rule in rules.rules:
            fields = self._fields.setdefault(tuple(rule.logsource), set())
            for test in tree.tests(rule.detection):
                fields.update(tree.fields_of_test(test))
                if test[1] == tree.KEYWORDS:
                    self._keywords.setdefault(tuple(rule.logsource), []).append(test)

    def write(self, reader: Reader, types: Sequence[Candidate], target: Path, limit: int | None) -> Part:
        reader.forget_fields()
        for each in types:
            log_type = each.expressions.log_type
            texts = [log_type.match, *log_type.identity, *(entry.when for entry in log_type.sigma)]
            each.expressions.compile(reader.db, map(Source, texts))
        spellings = Spellings(reader)
        typed, fields = TypedRecords(reader, types, spellings), RecordFields(reader, spellings, self._mapped)
        sources = {
            f"{each.number}.{at}": log_source(each.expressions.log_type, entry)
            for each in types
            for at, entry in enumerate(each.expressions.log_type.sigma)
        }
        guards: dict[str, str] = {}
        values = {
            self.columns.setdefault(name, f"field{len(self.columns)}"): (
                _only_for(keys, sql, guards) if _is_costly(name, sql) else sql
            )
            for name, keys in self._wanted(sources).items()
            if (sql := _let(typed, types, name) if name.startswith(f"{_LET} ") else fields.value(name))
        }
        first = {
            "fracta_sources": _sources(typed, types),
            "fracta_id": _identity(typed, types),
            "fracta_host": _host(typed, types, fields),
            "fracta_raw_time": _time(typed, types, fields),
        }
        second = {
            "fracta_time": casts.checked("fracta_raw_time", reader.db.sqltype("TIMESTAMP"), FieldMapping()),
            "fracta_text": self._text(fields, sources),
            **values,
        }
        layers = (first, {name: sql for sql, name in guards.items()}, second)
        query = typed.query(*([f"{sql} AS {name}" for name, sql in layer.items()] for layer in layers))
        kept = ["fracta_file", "fracta_broken", "fracta_type", "fracta_sources", "fracta_id", "fracta_host", *second]
        query = f"SELECT {', '.join(kept)} FROM ({query}){'' if limit is None else f' LIMIT {limit}'}"
        self._macros.create_for(query)
        with threads_for_writing(reader.db, len(kept)):
            write_scratch(reader.db, query, target, is_sparse=True)
        scan = parquet_scan([target])
        [(count, broken)] = reader.db.execute(
            f"SELECT count(*), count(*) FILTER (fracta_broken) FROM {scan}"
        ).fetchall()
        return Part(reader, f"FROM {scan}", [target], count, [], broken, [scan])

    def _wanted(self, sources: Mapping[str, LogSource]) -> dict[str, set[str]]:
        """The fields to stage, each with the keys of the log sources whose rules read it."""
        wanted: dict[str, set[str]] = {}
        for logsource, fields in self._fields.items():
            for key, source in _covering(logsource, sources).items():
                for name in set().union([source.split] if source.split else [], *map(source.record_names, fields)):
                    wanted.setdefault(name, set()).add(key)
        return {name: wanted[name] for name in sorted(wanted) if name != tree.KEYWORDS and "\0" not in name}

    def _text(self, fields: RecordFields, sources: Mapping[str, LogSource]) -> str:
        """NULL where no keyword of a rule for the record can be in it."""
        needed = []
        for logsource, keywords in self._keywords.items():
            if covered := _covering(logsource, sources):
                needed.append(f"WHEN {_is_of(covered)} THEN {fields.may_match(keywords)} ELSE false")
        text = fields.text() if needed else NO_TEXT
        cases = " ".join(f"WHEN CASE {each} END THEN true" for each in needed)
        return f"CASE WHEN CASE WHEN fracta_broken THEN false {cases} END THEN {text} END"


def _covering(logsource: Sequence[str], sources: Mapping[str, LogSource]) -> dict[str, LogSource]:
    """The log sources that its rules may run on, by key."""
    if not any(logsource):
        return {_EVERY_RECORD: LogSource()}
    listed = list(sources.values())
    # If the source with both a category and a service turns out to have no records, the category's are used.
    found = sources_for(logsource, listed) + sources_for(
        logsource, [source for source in listed if not (source.category and source.service)]
    )
    return {key: source for key, source in sources.items() if source in found}


def _is_of(keys: Iterable[str]) -> str:
    """Whether the record is of one of these log sources."""
    tests = [
        "true" if key == _EVERY_RECORD else f"fracta_type = {key.split('.')[0]} AND contains(fracta_sources, ' {key} ')"
        for key in sorted(keys)
    ]
    return " OR ".join(tests)


def _is_costly(name: str, sql: str) -> bool:
    """To stage for every record. Each Windows event may have a long Message, which only few rules read."""
    return field_key(name) == "message" or bool(_FUNCTION_CALL.search(sql))


def _only_for(keys: set[str], sql: str, guards: dict[str, str]) -> str:
    """NULL in other log sources. `guards` gains the condition, and a name for its column, since fields share one."""
    if _EVERY_RECORD in keys:
        return sql
    guard = guards.setdefault(f"CASE WHEN {_is_of(keys)} THEN true END", f"fracta_guard{len(guards)}")
    return f"CASE WHEN {guard} THEN {sql} END"


def _sources(typed: TypedRecords, types: Sequence[Candidate]) -> str:
    """Such as ` 3.0 3.2 `: the log type's number, with the position of each of its log sources that has the record."""
    listed = {}
    for each in types:
        cases = [
            f"CASE WHEN {typed.condition(each, entry.when)} THEN '{each.number}.{at} ' END"
            for at, entry in enumerate(each.expressions.log_type.sigma)
        ]
        listed[each.number] = f"concat({', '.join([literal(' '), *cases])})"
    return by_type(listed, "' '")


def _identity(typed: TypedRecords, types: Sequence[Candidate]) -> str:
    identities = {
        each.number: typed.joined(each, identity) for each in types if (identity := each.expressions.log_type.identity)
    }
    return by_type(identities, NO_TEXT)


def _time(typed: TypedRecords, types: Sequence[Candidate], fields: RecordFields) -> str:
    """The time of the log type's first kind of event, or else a field with a usual name."""
    times = {
        each.number: f"CAST({typed.sql(each, texts[0])} AS VARCHAR)"
        for each in types
        if (
            texts := [
                event.columns["ts"] for event in each.expressions.log_type.events.values() if "ts" in event.columns
            ]
        )
    }
    return f"coalesce({', '.join([by_type(times, NO_TEXT), *filter(None, map(fields.value, _TIMES))])})"


def _host(typed: TypedRecords, types: Sequence[Candidate], fields: RecordFields) -> str:
    hosts = {each.number: typed.sql(each, "machine") for each in types if "machine" in each.expressions.log_type.fields}
    return f"coalesce({', '.join([by_type(hosts, NO_TEXT), *filter(None, map(fields.value, _HOSTS))])})"


def _let(typed: TypedRecords, types: Sequence[Candidate], name: str) -> str | None:
    for each in types:
        for let in each.expressions.log_type.let:
            if name == f"{_LET} {each.expressions.name} {let}":
                return f"CAST({typed.sql(each, let)} AS VARCHAR)"
    return None
