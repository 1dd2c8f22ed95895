"""A reader whose columns are those of an event kind.

It gives one row for each record, so that an error still names the right line. A record that is no event has
`fracta_keep` false, and NULL in every column.
"""

import re
from collections.abc import Collection, Mapping, Sequence

from fracta_strategies.errors import DefinitionError
from fracta_strategies.staging.casting import casts
from fracta_strategies.staging.log_types.columns import EventColumns, Remark, joined_remarks
from fracta_strategies.staging.log_types.comparisons import Comparisons
from fracta_strategies.staging.log_types.expressions import Source
from fracta_strategies.staging.log_types.functions import Macros
from fracta_strategies.staging.log_types.merging import BEFORE_SUBKEY, day_of_year
from fracta_strategies.staging.log_types.records import NO_NUMBER, NO_TEXT, Candidate, Spellings, TypedRecords, by_type
from fracta_strategies.staging.reader import Field, Reader
from fracta_strategies.util.sql import literal

RARE_NOTES = {
    **dict.fromkeys(["fracta_rival", "fracta_rank", "fracta_overlap_rank", "fracta_day"], NO_NUMBER),
    **dict.fromkeys(["fracta_sort", "fracta_id", "fracta_key", "fracta_fingerprint", "fracta_overlap"], NO_TEXT),
}
"""Each is staged only where some record may have it."""
_NOTES = ("fracta_type", "fracta_keep", "fracta_fallback", "fracta_remarks")


class EventReader(Reader):
    def __init__(
        self,
        source: Reader,
        types: Sequence[Candidate],
        columns: EventColumns,
        also_events: Collection[str],
        macros: Macros,
        compared: Comparisons,
    ) -> None:
        super().__init__(source.db, source.files)
        self.source, self.types, self._compared = source, types, compared
        self._columns, self._macros, self._spellings = columns, macros, Spellings(source)
        self._also_events = ", ".join(literal(value.lower()) for value in also_events)
        self._events = {
            each: event
            for each in types
            for kind, event in each.expressions.log_type.events.items()
            if kind == columns.kind.name
        }
        self.computed = [each.name for each in columns.specs if columns.inputs(each.name)]
        self.reads_unknown = not types
        """Whether to read records of no known type, by name and alias. Most logs have none, and it slows the scan."""
        self.is_mixed = False
        """Whether it has both recognised records and others."""
        self.with_source: dict[str, set[int]] = {}
        """For each column, the log types that map it from a field that the source has."""
        self._typed_values: dict[str, str] = {}
        self._compile()
        self._records = TypedRecords(source, types, self._spellings)

    def _compile(self) -> None:
        """In one batch for each log type, and only what this table needs."""
        kind = self._columns.kind.name
        staged = {"ts", *(each.name for each in self._columns.specs)}
        for candidate in self.types:
            expressions, needed = candidate.expressions, []
            for (key, *rest), text in expressions.log_type.expressions():
                if key == "events":
                    needed += [text] * (rest[0] == kind and (rest[1] != "columns" or rest[2] in staged))
                elif key in ("match", "code") or (key != "sigma" and candidate in self._events):
                    needed.append(text)
            if candidate in self._events and (problems := expressions.file.check_columns(kind)):
                raise DefinitionError(problems)
            expressions.compile(self.db, map(Source, needed))

    def forget_fields(self) -> None:
        self.source.forget_fields()
        self._typed_values = {}
        self._records = TypedRecords(self.source, self.types, self._spellings)

    def column_fields(self, name: str, paths: Sequence[str], as_json: bool = False) -> list[Field]:
        if name not in self._columns.kind.columns or self._columns.is_mapped(name):
            return self._fields_where("fracta_keep", paths, as_json)
        unknown = "fracta_keep AND fracta_type IS NULL" if self.types else "fracta_keep"
        if self.is_mixed and self._columns.spec(name) not in self._columns.telling:
            unknown += f" AND ({self._may_be_an_event()})"
        generic = self._fields_where(unknown, paths, as_json) if self.reads_unknown else []
        return [*self._typed_field(name), *generic]

    def _may_be_an_event(self) -> str:
        """False for a record of another log. It will be left out, so its values must not cause an error."""
        telling = self._columns.telling
        if any(self._columns.inputs(each.name) for each in telling):
            return "true"
        fields = [field for each in telling for field in self.source.fields(each.paths)]
        return " OR ".join(f"({each.sql}) IS NOT NULL" for each in fields) or "false"

    def _fields_where(self, condition: str, paths: Sequence[str], as_json: bool) -> list[Field]:
        fields = self.source.fields(paths, as_json)
        return [each._replace(sql=f"CASE WHEN {condition} THEN {each.sql} END") for each in fields]

    def _typed_field(self, name: str) -> list[Field]:
        values, self.with_source[name] = {}, set()
        for candidate, event in self._events.items() if self._columns.from_log_type(name) else ():
            log_type = candidate.expressions.log_type
            given = {"event_kind": log_type.code, **event.columns, "log_type": literal(log_type.name)}
            if text := given.get(name):
                values[candidate.number] = self._as_text(name, self._records.sql(candidate, text))
                if self._records.has_source(candidate, text):
                    self.with_source[name].add(candidate.number)
        if not values:
            return []
        self._typed_values[f"value_{name}"] = f"CASE WHEN fracta_keep THEN {by_type(values, NO_TEXT)} END"
        return [Field(name, name, f"fracta_value_{name}")]

    def _as_text(self, name: str, sql: str) -> str:
        """The checked cast reads a list or an object from JSON."""
        kind, text = self._columns.spec(name).type, f"CAST({sql} AS VARCHAR)"
        if kind.id in casts.NESTED or casts.is_json(kind):
            return f"CASE WHEN typeof({sql}) = 'VARCHAR' THEN {text} ELSE CAST(to_json({sql}) AS VARCHAR) END"
        return text

    def records(self) -> str:
        records = self._records
        codes = {
            each.number: f"CAST({records.sql(each, code)} AS VARCHAR)"
            for each in self.types
            if (code := each.expressions.log_type.code)
        }
        first = {"code": by_type(codes, NO_TEXT), "rival": records.rival(self._events)}
        second = {"keep": self._keep()}
        third = {"fallback": self._fallback(), **self._grouping(), "remarks": self._remarks(), **self._typed_values}
        # The code, for messages about records that are not plainly events.
        fourth = {"sort": "CASE WHEN fracta_fallback OR NOT fracta_keep THEN fracta_code END" if codes else NO_TEXT}
        layers = [{f"fracta_{name}": sql for name, sql in each.items()} for each in (first, second, third, fourth)]
        rare = [name for layer in layers for name, sql in layer.items() if RARE_NOTES.get(name, sql) != sql]
        self.notes = (*_NOTES, *rare)
        query = records.query(*([f"{sql} AS {name}" for name, sql in layer.items()] for layer in layers))
        self._macros.create_for(query)
        return query

    def _keep(self) -> str:
        also = f" OR coalesce(lower(fracta_code) IN ({self._also_events}), false)" if self._also_events else ""
        typed = {each.number: self._records.condition(each, event.when) + also for each, event in self._events.items()}
        when = self._columns.kind.generic.get("when", "true")
        also = f" OR lower(event_kind) IN ({self._also_events})" if self._also_events and when != "true" else ""
        return by_type(typed, f"fracta_type IS NULL AND NOT fracta_broken AND {self._generic(f'({when}){also}')}")

    def _fallback(self) -> str:
        typed = {
            each.number: self._records.condition(each, event.fallback)
            for each, event in self._events.items()
            if event.fallback
        }
        generic = self._generic(self._columns.kind.generic.get("fallback", "false"))
        return f"fracta_keep AND {by_type(typed, f'fracta_type IS NULL AND {generic}')}"

    def _generic(self, rule: str) -> str:
        """One of the kind's rules for a record of no known type, over the text of its columns."""
        members = []
        for name in self._columns.kind.columns_in(rule):
            fields = self.source.fields(self._columns.spec(name).paths) if self.reads_unknown else []
            texts = ", ".join(casts.as_text(each.sql, each.type) for each in fields)
            members.append((name, f"coalesce({texts})" if texts else NO_TEXT))
        return f"coalesce({_with_values(rule, dict(members))}, false)"

    def _grouping(self) -> dict[str, str]:
        """What makes two records one event: an equal identity, fingerprint or key."""
        ids, keys, ranks, fingerprints, overlaps, overlap_ranks, days = {}, {}, {}, {}, {}, {}, {}
        for each, event in self._events.items():
            if identity := each.expressions.log_type.identity if event.identity is None else event.identity:
                ids[each.number] = self._records.joined(each, identity)
            if event.fingerprint and self._compared.has_several_files:
                fingerprints[each.number] = self._records.joined(each, event.fingerprint)
            if event.overlap and event.overlap.group in self._compared.overlap_groups:
                overlaps[each.number] = self._records.joined(each, event.overlap.key, event.overlap.group)
                overlap_ranks[each.number] = str(event.overlap.rank)
            if (each.number in fingerprints or each.number in overlaps) and "ts" in event.columns:
                days[each.number] = day_of_year(self._records.sql(each, event.columns["ts"]))
            if event.combine:
                keys[each.number] = self._records.joined(each, event.combine.key, event.combine.group)
                if event.combine.subkey:
                    subkey = f"CAST({self._records.sql(each, event.combine.subkey)} AS VARCHAR)"
                    keys[each.number] += f" || coalesce({BEFORE_SUBKEY} || {subkey}, '')"
                ranks[each.number] = f"coalesce(CAST({self._records.sql(each, event.combine.rank)} AS INTEGER), 1)"
        values = {"id": ids, "key": keys, "rank": ranks, "fingerprint": fingerprints}
        values |= {"overlap": overlaps, "overlap_rank": overlap_ranks, "day": days}
        return {name: f"CASE WHEN fracta_keep THEN {by_type(sql, 'NULL')} END" for name, sql in values.items() if sql}

    def _remarks(self) -> str:
        typed = {}
        for each, event in self._events.items():
            parts = [
                self._columns.remark_if(
                    self._records.condition(each, note.when) + " AND fracta_keep" * (not note.any_record),
                    Remark(note.assumed or note.warning, bool(note.warning)),
                )
                for note in (*each.expressions.log_type.notes, *event.notes)
            ]
            if parts:
                typed[each.number] = joined_remarks(parts)
        return by_type(typed, NO_TEXT)

    def after_cast(self, query: str, values: Mapping[str, str]) -> str:
        query = self._columns.canonical(query, values)
        self._macros.create_for(query)
        return query

    def names(self) -> list[str]:
        return self.source.names()

    def fields(self, paths: Sequence[str], as_json: bool = False) -> list[Field]:
        return self.source.fields(paths, as_json)

    def leaves(self) -> list[str]:
        return self.source.leaves()

    def hint(self) -> str:
        return self.source.hint()

    def place(self, file: int, row: int) -> str:
        return self.source.place(file, row)

    def why_broken(self, file: int, row: int) -> str:
        return self.source.why_broken(file, row)

    def recover(self) -> bool:
        return self.source.recover()


def _with_values(rule: str, values: Mapping[str, str]) -> str:
    """A kind's expression, with SQL in place of each column's name."""
    return re.sub(r"'[^']*'|\w+", lambda word: values.get(word[0], word[0]), rule)
