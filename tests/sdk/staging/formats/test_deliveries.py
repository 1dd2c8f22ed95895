"""A folder of `{"Records": [...]}` files gives the same table, or error, whether they are split in memory or not."""

import gzip

import pytest

from fracta_strategies.errors import InputError
from fracta_strategies.staging.formats import deliveries, registry
from tests.sdk.staging.staging import stage_location

PLAIN = b'{"Records":[{"a":1.10},{"a":"x","b":[{"a":1},{"a":2}]}]}'
SPLIT = {
    "plain": PLAIN,
    "spaced": b'{"records": [{"a": 1}, {"a": "\xc3\xa9"}]}\r\n',
    "lines": b'{"Records":[{"a":\n1},\n{"a":2}]\n}',
    "not an object": b'{"Records":[{"a":1},7]}',
}
LEFT_TO_FORMATS = {
    "empty": b'{"Records":[]}',
    "cut": PLAIN[:-3] + b"}",
    "joined": PLAIN + PLAIN,
    "with a token": PLAIN[:-1] + b',"NextToken":"t"}',
    "with another list": PLAIN[:-1] + b',"more":[{"a":3}]}',
    "another key": PLAIN.replace(b"Records", b"errors"),
    "not UTF-8": PLAIN.replace(b"x", b"\xe9"),
    "NaN": PLAIN.replace(b"1.10", b"NaN"),
    "returns": PLAIN.replace(b"1.10", b"[\r1]"),
    "large": PLAIN.replace(b"x", b"x" * 1000),
}
PACKED = gzip.compress(PLAIN)


@pytest.fixture
def both_ways(tmp_path, monkeypatch):
    """Asserts that the outcomes are equal. Returns whether the file was split in memory."""
    monkeypatch.setattr(deliveries, "MAX_DELIVERY_BYTES", 500)
    original, split = deliveries.split_deliveries, []

    def spy(paths, context):
        split.extend(original(paths, context))
        return split

    def outcome(many_files, columns, binding):
        monkeypatch.setattr(registry, "MANY_FILES", many_files)
        try:
            return stage_location(tmp_path, columns, **binding)
        except InputError as error:
            return error.code, error.message

    def compare(name, content, columns=None, **binding):
        for each, data in (("0.json.gz", PACKED), (name, content), ("2.json", PLAIN)):
            (tmp_path / each).write_bytes(data)
        columns = columns or {"a": "VARCHAR"}
        assert outcome(1, columns, binding) == outcome(100, columns, binding)
        return split[1] is not None

    monkeypatch.setattr(deliveries, "split_deliveries", spy)
    return compare


@pytest.mark.parametrize("case", [*SPLIT, *LEFT_TO_FORMATS])
def test_only_a_plain_delivery_is_split_in_memory(both_ways, case):
    assert both_ways("1.json.gz", gzip.compress((SPLIT | LEFT_TO_FORMATS)[case])) == (case in SPLIT)


@pytest.mark.parametrize("packed", [PACKED[:-4], PACKED[:-8] + bytes(8), PACKED + PACKED, PACKED + b"x", PLAIN, b""])
def test_unusual_gzip_is_left_to_the_unpacker(both_ways, packed):
    assert not both_ways("1.json.gz", packed)


@pytest.mark.parametrize(
    ("binding", "is_split"),
    [
        ({"items_path": "Records"}, True),
        ({"row_cap": [2]}, True),
        ({"id_path": "a"}, True),
        ({"items_path": "Records.1.b"}, False),
        ({"total_path": "Records.1.b.1.a"}, False),
        ({"field_map": {"a": "records.0.a"}}, False),
        ({"encoding": "cp1252"}, False),
    ],
)
def test_the_binding_still_applies(both_ways, binding, is_split):
    assert both_ways("1.json", PLAIN, **binding) == is_split
