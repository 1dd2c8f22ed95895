"""Which of a source's fields gives a column its value, record by record."""

from collections.abc import Sequence

from fracta_strategies.staging.casting import casts
from fracta_strategies.staging.casting.columns import ColumnSpec
from fracta_strategies.staging.reader import Field, Reader


class FieldChoice:
    """SQL for the first of a column's fields that has a value in a record, where a scalar beats an object."""

    def __init__(self, column: ColumnSpec, reader: Reader) -> None:
        fields = reader.column_fields(column.name, column.paths, casts.is_json(column.type))
        self.column = column
        self.found = fields
        self.fields = sorted(fields, key=lambda each: each.type.id in ("struct", "map"))
        widened = [casts.widened(each.sql, each.type, column.type) for each in self.fields]
        self.fits = not column.is_converted and None not in widened
        self.candidates = [str(each) for each in widened] if self.fits else list(map(self._text, self.fields))
        for rewrite in column.rewrites:
            self.candidates = [rewrite(reader, text) for text in self.candidates]
        self._is_text = not self.fits or casts.is_text(column.type)

    def _text(self, field: Field) -> str:
        text = casts.as_text(field.sql, field.type)
        return text if casts.is_text(self.column.type) and not self.column.is_converted else casts.trimmed(text)

    def pick(self, names: Sequence[str], results: Sequence[str], otherwise: str) -> str:
        """The item of `results` that corresponds to the winner among `names`, the candidates."""
        pairs = list(zip(names, results, strict=True))
        cases = [f"WHEN {name} IS NOT NULL THEN {result}" for name, result in pairs]
        if len(pairs) > 1 and self._is_text and self.column.type.id not in casts.NESTED:
            cases[:0] = [f"WHEN {name} < '{{' OR NOT ({_is_object(name)}) THEN {result}" for name, result in pairs]
        return f"CASE {' '.join(cases)} END" if cases else otherwise

    def value(self, names: Sequence[str]) -> str:
        nothing = f"CAST(NULL AS {self.column.type if self.fits else 'VARCHAR'})"
        return names[0] if len(names) == 1 else self.pick(names, names, nothing)

    def source(self, names: Sequence[str]) -> str:
        return self.pick(names, [str(position) for position in range(len(names))], "CAST(NULL AS INTEGER)")

    def sources(self, positions: Sequence[int] | None, reader: Reader, records: str) -> list[Field]:
        """The fields at `positions`. Failing those, one that is null in every record is still a field."""
        if positions:
            return [self.fields[position] for position in sorted(positions)]
        certain = [each for each in self.found if not each.exists]
        if certain or not self.found:
            return certain[:1]
        cases = " ".join(f"WHEN {each.exists} THEN {position}" for position, each in enumerate(self.found))
        query = f"SELECT CASE {cases} END AS fracta_field FROM {records} WHERE fracta_field IS NOT NULL LIMIT 1"
        return [self.found[position] for (position,) in reader.db.execute(query).fetchall()]


def _is_object(text: str) -> str:
    return f"starts_with({text}, '{{\"') OR starts_with({text}, '{{ ') OR {text} = '{{}}'"


def choose_fields(reader: Reader, columns: Sequence[ColumnSpec], limit: int | None) -> tuple[list[FieldChoice], str]:
    """Each column's choice, and a subquery for the records that they read."""
    reader.forget_fields()
    choices = [FieldChoice(column, reader) for column in columns]
    return choices, f"({reader.records()}{'' if limit is None else f' LIMIT {limit}'})"


def distinct(value: str) -> str:
    return f"map_keys(histogram({value}))"
