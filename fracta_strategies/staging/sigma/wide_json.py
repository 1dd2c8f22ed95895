"""Reading hundreds of top-level keys from JSON records, each of which has few of them.

`JsonReader` searches a record once for each key, and then checks each value's digits. `json_transform` goes through
the record once, in under half of the time. It writes a fraction in its shortest form, so 1.50 is 1.5.
"""

import json
from collections.abc import Iterable, Sequence

from fracta_strategies.staging.formats.json_lines import HIT, JsonReader, if_mentioned
from fracta_strategies.staging.paths import Step
from fracta_strategies.staging.reader import Field, Reader, inside_json, label_of
from fracta_strategies.staging.wrappers.synonyms import SynonymReader, with_synonyms
from fracta_strategies.util.sql import identifier, literal

MAX_LONE_KEYS = 4
"""Each parses the record again, but only where its value is needed. A further struct parses every record."""


class WideJsonReader(SynonymReader):
    def __init__(self, inner: JsonReader) -> None:
        super().__init__(inner, {})
        self._structs: list[dict[str, str]] = []
        """The keys of each struct, by their lower case, since a struct cannot hold two that differ only in case."""
        self._lone_keys: set[str] = set()
        """Keys that do not fit in the first struct, and are read one by one."""

    def fields(self, paths: Sequence[str], as_json: bool = False) -> list[Field]:
        found = []
        for path in paths:
            starts = self.inner.starts(path)
            keys = {self.inner.indexed_names()[position]: rests for position, rests in starts}
            if as_json or self.inner.starts(f"{HIT}.{path}") or not all(map(self._is_flat, keys, keys.values())):
                found += self.inner.fields([path], as_json)
            else:
                found += [self._field(path, key, rests) for key, rests in keys.items()]
        return found

    def _is_flat(self, key: str, rests: Sequence[Sequence[Step]]) -> bool:
        """Whether the key's own value is wanted, or a path below a key that has no object in the first records."""
        return rests == [()] or (() not in rests and not any(leaf.startswith(f"{key}.") for leaf in self.leaves()))

    def _field(self, path: str, key: str, rests: Sequence[Sequence[Step]]) -> Field:
        if rests == [()]:
            return Field(path, key, self._member(key))
        return inside_json(path, label_of(key, rests[0]), self._member(key), rests)

    def _member(self, key: str) -> str:
        if all(keys.get(key.lower(), key) != key for keys in self._structs):
            if self._structs and len(self._lone_keys | {key}) <= MAX_LONE_KEYS:
                self._lone_keys.add(key)
                return f"({if_mentioned([key], f'({_struct_of([key])}).{identifier(key)}')})"
            self._structs.append({})
        number = next(at for at, keys in enumerate(self._structs) if keys.setdefault(key.lower(), key) == key)
        return f"fracta_keys{number}.{identifier(key)}"

    def records(self) -> str:
        structs = "".join(f", {_struct_of(keys.values())} AS fracta_keys{at}" for at, keys in enumerate(self._structs))
        return f"SELECT *{structs} FROM ({self.inner.records()})"

    def forget_fields(self) -> None:
        self._structs, self._lone_keys = [], set()
        self.inner.forget_fields()


def _struct_of(keys: Iterable[str]) -> str:
    return f"json_transform(json, {literal(json.dumps(dict.fromkeys(keys, 'VARCHAR')))})"


def is_json(reader: Reader) -> bool:
    return is_json(reader.inner) if isinstance(reader, SynonymReader) else isinstance(reader, JsonReader)


def for_many_fields(reader: Reader) -> Reader:
    """Of a reader that `unwrap` returned."""
    if isinstance(reader, SynonymReader) and isinstance(reader.inner, JsonReader):
        return with_synonyms(WideJsonReader(reader.inner))
    return reader
