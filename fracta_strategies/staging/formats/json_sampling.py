"""Staging JSON records with no pass to find their keys.

The query is planned from the keys of the first records, and notes those of any record that is unlike them. Its rows
stand unless a later key could have given a column.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from fracta_strategies.staging.formats.json_lines import JsonReader, usable_keys
from fracta_strategies.staging.paths import Step, first_keys, folded
from fracta_strategies.util.sql import literal

# A shape is a record's keys, in their order. Noting one costs more than a pass over it would, so most must be usual.
MAX_USUAL_SHAPES = 24
MIN_USUAL_SHARE = 0.9
MAX_SHAPE_KEYS = 100

Shape = tuple[str, ...]


def usual_shapes(sample: Sequence[dict[str, object]]) -> list[Shape]:
    """The commonest first. None at all if the records vary too much."""
    shapes = (tuple(record) for record in sample if 0 < len(record) <= MAX_SHAPE_KEYS)
    usual = Counter(shape for shape in shapes if "\0" not in "".join(shape)).most_common(MAX_USUAL_SHAPES)
    return [shape for shape, _ in usual] if sum(count for _, count in usual) >= MIN_USUAL_SHARE * len(sample) else []


class SampledJsonReader(JsonReader):
    notes = ("fracta_unusual_keys",)

    def __init__(self, source: JsonReader, shapes: Sequence[Shape]) -> None:
        super().__init__(source.db, source.files)
        self._source, self._shapes, self._sample = source, shapes, source._sample
        self._sought: set[str] = set()

    @cached_property
    def _keys(self) -> list[str]:
        return usable_keys(key for record in self._sample for key in record)

    def names(self) -> list[str]:
        return self._source.names()

    def starts(self, path: str) -> list[tuple[int, list[tuple[Step, ...]]]]:
        self._sought |= first_keys([path])
        return super().starts(path)

    def records(self) -> str:
        usual = ", ".join(f"hash([{', '.join(map(literal, shape))}])" for shape in self._shapes)
        unusual = f"CASE WHEN hash(fracta_keys) NOT IN ({usual}) THEN fracta_keys END AS fracta_unusual_keys"
        return f"SELECT *, {unusual} FROM (SELECT *, json_keys(json) AS fracta_keys FROM ({super().records()}))"

    def found_all_fields(self, notes: str) -> bool:
        noted = self.db.execute(f"SELECT DISTINCT unnest(fracta_unusual_keys) FROM {notes}").fetchall()
        late = set(usable_keys(key for (key,) in noted)).difference(self._keys)
        self._source._keys = sorted([*self._keys, *late])
        return self._sought.isdisjoint(map(folded, late))
