"""SQL that says which log type each record has, and evaluates that type's expressions. It stays one scan:

the source's fields -> each type's fields -> which types match -> fracta_type -> lets -> the caller's columns
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from fracta_strategies.definition.log_type_files import LogTypeFile
from fracta_strategies.staging.casting.casts import as_text
from fracta_strategies.staging.log_types.expressions import Expressions, Source, expressions_of
from fracta_strategies.staging.paths import first_keys
from fracta_strategies.staging.reader import Reader, ReadError
from fracta_strategies.util.sql import coalesce, literal

NO_TEXT = "CAST(NULL AS VARCHAR)"
NO_NUMBER = "CAST(NULL AS INTEGER)"


class Candidate(NamedTuple):
    """A log type that a source's records may have."""

    number: int
    """Its value in `fracta_type`."""
    expressions: Expressions
    forced: bool = False


def candidates(reader: Reader, files: Mapping[str, LogTypeFile], forced: str | None = None) -> list[Candidate]:
    """The types whose signature the source has, in the order that they are tried, and numbered as in `files`."""
    present: dict[str, bool] = {}

    def has(name: str) -> bool:
        if name not in present:
            try:
                present[name] = bool(reader.fields([name]))
            except ReadError:  # It has the header twice, which matters only if the field is read.
                present[name] = True
        return present[name]

    found = [
        Candidate(number, expressions_of(file), name == forced)
        for number, (name, file) in enumerate(files.items())
        if name == forced or any(all(map(has, names)) for names in file.signature)
    ]
    return sorted(found, key=lambda each: (not each.forced, -each.expressions.log_type.priority))


class Spellings:
    """Readers match a header or a top-level key in any letter case. This does the same for nested keys."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def of(self, path: str) -> list[str]:
        if "." not in path or self._top_level.isdisjoint(first_keys([path]) - {path.lower()}):
            return [path]
        flipped = ".".join(key[:1].swapcase() + key[1:] for key in path.split("."))
        return list(dict.fromkeys([path, *self._sampled.get(path.lower(), [path.lower(), flipped])]))

    @cached_property
    def _top_level(self) -> set[str]:
        return {name.strip().lower() for name in self._reader.names()}

    @cached_property
    def _sampled(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for leaf in self._reader.leaves():
            keys = leaf.split(".")
            for path in (".".join(keys[:end]) for end in range(2, len(keys) + 1)):
                if path not in found.setdefault(path.lower(), []):
                    found[path.lower()].append(path)
        return found


class TypedRecords:
    """Builds one query. It has the reader's columns, `fracta_type` (NULL if none matches) and what is asked for."""

    def __init__(self, reader: Reader, types: Sequence[Candidate], spellings: Spellings) -> None:
        self._reader, self._types, self._spellings = reader, types, spellings
        self._values: dict[str, str] = {}
        """The reader's SQL for a field, and the column that holds it."""
        self._fields: dict[str, str] = {}
        self._depths: dict[str, int] = {}
        self._lets: dict[int, list[str]] = {}
        self._matches = {
            each.number: f"CAST({self.sql(each, each.expressions.log_type.match, matched=False)} AS BOOLEAN)"
            for each in types
        }
        self._rivals: set[int] = set()
        """The types that are tried on every record. Any other is tried only where none before it matches."""
        self._lets_of_matches, self._lets = self._lets, {}

    def sql(self, candidate: Candidate, text: str, *, matched: bool = True) -> str:
        """An expression of the log type. It holds only for that type's records."""
        return self._use(candidate, Source(text), matched)

    def condition(self, candidate: Candidate, text: str) -> str:
        return f"coalesce(CAST({self.sql(candidate, text)} AS BOOLEAN), false)"

    def joined(self, candidate: Candidate, texts: Sequence[str], group: str = "") -> str:
        """NULL if any of them is. Equal only within one log type, or within the group."""
        values = [f"CAST({self.sql(candidate, text)} AS VARCHAR)" for text in texts]
        given = " AND ".join(f"{value} IS NOT NULL" for value in values)
        scope = literal(f"group {group}" if group else str(candidate.number))
        return f"CASE WHEN {given} THEN concat_ws(chr(31), {scope}, {', '.join(values)}) END"

    def has_source(self, candidate: Candidate, text: str) -> bool:
        """Whether the source has any field that the expression reads, or the expression is a constant."""
        expressions, fields, sources = candidate.expressions, [], [Source(text)]
        for source in sources:
            fields += [self._fields[expressions.column("field", name)] for name in expressions[source].fields]
            sources += [let for name in expressions[source].lets if (let := expressions.let(name)) not in sources]
        return not fields or any(field != NO_TEXT for field in fields)

    def rival(self, matters: Iterable[Candidate]) -> str:
        """A second type that matches at the same priority, where either of the two is among `matters`.

        Like the other expressions, it must be asked for before `query`.
        """
        cases, relevant = [], {each.number for each in matters}
        for first, second in combinations(self._types, 2):
            is_tied = second.expressions.log_type.priority == first.expressions.log_type.priority
            if is_tied and not first.forced and relevant & {first.number, second.number}:
                self._rivals.add(second.number)
                cases.append(f"WHEN fracta_type = {first.number} AND fracta_match{second.number} THEN {second.number}")
        return f"CASE {' '.join(cases)} END" if cases else NO_NUMBER

    def query(self, *more: Sequence[str]) -> str:
        """Each of `more` is a select list, which may use the columns of those before it."""
        columns = {number: f"fracta_match{number}" for number in sorted(self._rivals)}
        cases = [f"WHEN {columns.get(number, sql)} THEN {number}" for number, sql in self._matches.items()]
        otherwise = next((str(each.number) for each in self._types if each.forced), "NULL")
        chosen = f"CASE WHEN fracta_broken THEN NULL {' '.join(cases)} ELSE {otherwise} END" if cases else NO_NUMBER
        layers = [
            [f"{sql} AS {column}" for sql, column in self._values.items()],
            [f"{sql} AS {column}" for column, sql in self._fields.items()],
            *(lets for _, lets in sorted(self._lets_of_matches.items())),
            [f"{self._matches[number]} AS {column}" for number, column in columns.items()],
            [f"{chosen} AS fracta_type"],
            *(lets for _, lets in sorted(self._lets.items())),
            *more,
        ]
        query = self._reader.records()
        for layer in filter(None, layers):
            query = f"SELECT *, {', '.join(layer)} FROM ({query})"
        return query

    def _use(self, candidate: Candidate, source: Source, matched: bool) -> str:
        expressions = candidate.expressions
        expressions.compile(self._reader.db, [source])
        compiled = expressions[source]
        for name in compiled.fields:
            if (column := expressions.column("field", name)) not in self._fields:
                self._fields[column] = self._field(expressions.paths(name), expressions.log_type.no_value)
        for name in compiled.lets:
            if (column := expressions.column("let", name)) not in self._depths:
                sql = self._use(candidate, expressions.let(name), matched)
                used = (expressions.column("let", each) for each in expressions[expressions.let(name)].lets)
                depth = self._depths[column] = 1 + max((self._depths[each] for each in used), default=0)
                sql = f"CASE WHEN fracta_type = {candidate.number} THEN {sql} END" if matched else sql
                self._lets.setdefault(depth, []).append(f"{sql} AS {column}")
        return compiled.sql

    def _field(self, paths: Sequence[str], no_value: Sequence[str]) -> str:
        found = [field for path in paths for field in self._reader.fields(self._spellings.of(path))]
        texts = dict.fromkeys(as_text(field.sql, field.type) for field in found)
        columns = [self._values.setdefault(text, f"fracta_text{len(self._values)}") for text in texts]
        marks = [literal(mark) for mark in ("", *no_value)]
        values = [
            f"CASE WHEN {' AND '.join(f'{each} <> {mark}' for mark in marks)} THEN {each} END" for each in columns
        ]
        return coalesce(values) if values else NO_TEXT


def by_type(values: Mapping[int, str], otherwise: str) -> str:
    """A value for each `fracta_type`."""
    cases = " ".join(f"WHEN fracta_type = {number} THEN {sql}" for number, sql in values.items())
    return f"CASE {cases} ELSE {otherwise} END" if cases else otherwise
