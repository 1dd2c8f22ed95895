"""Reading hundreds of top-level keys from JSON records, each of which has few of them.

`JsonReader` searches a record once for each key, and then checks each value's digits. `json_transform` goes through
the record once, in under half of the time. It writes a fraction in its shortest form, so 1.50 is 1.5.
"""

import json
from collections.abc import Sequence

from fracta_strategies.staging.formats.json_lines import HIT, JsonReader
from fracta_strategies.staging.reader import Field, Reader
from fracta_strategies.staging.wrappers.synonyms import SynonymReader, with_synonyms
from fracta_strategies.util.sql import identifier, literal


class WideJsonReader(SynonymReader):
    def __init__(self, inner: JsonReader) -> None:
        super().__init__(inner, {})
        self._structs: list[dict[str, str]] = []
        """The keys of each struct, by their lower case, since a struct cannot hold two that differ only in case."""

    def fields(self, paths: Sequence[str], as_json: bool = False) -> list[Field]:
        found = []
        for path in paths:
            starts = self.inner.starts(path)
            if as_json or any(rests != [()] for _, rests in starts) or self.inner.starts(f"{HIT}.{path}"):
                found += self.inner.fields([path], as_json)
            else:
                keys = [self.inner.indexed_names()[position] for position, _ in starts]
                found += [Field(path, key, self._member(key)) for key in keys]
        return found

    def _member(self, key: str) -> str:
        if all(keys.get(key.lower(), key) != key for keys in self._structs):
            self._structs.append({})
        number = next(at for at, keys in enumerate(self._structs) if keys.setdefault(key.lower(), key) == key)
        return f"fracta_keys{number}.{identifier(key)}"

    def records(self) -> str:
        shapes = [literal(json.dumps(dict.fromkeys(keys.values(), "VARCHAR"))) for keys in self._structs]
        structs = "".join(f", json_transform(json, {shape}) AS fracta_keys{at}" for at, shape in enumerate(shapes))
        return f"SELECT *{structs} FROM ({self.inner.records()})"

    def forget_fields(self) -> None:
        self._structs = []
        self.inner.forget_fields()


def is_json(reader: Reader) -> bool:
    return is_json(reader.inner) if isinstance(reader, SynonymReader) else isinstance(reader, JsonReader)


def for_many_fields(reader: Reader) -> Reader:
    """Of a reader that `unwrap` returned."""
    if isinstance(reader, SynonymReader) and isinstance(reader.inner, JsonReader):
        return with_synonyms(WideJsonReader(reader.inner))
    return reader
