"""A folder of `{"Records": [...]}` files gives the same table, or error, whether they are split in memory or not."""

import gzip
import json
import zipfile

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
    original, split = deliveries.split_delivery, {}

    def spy(path, keys):
        split[path.name] = original(path, keys)
        return split[path.name]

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
        return split[name] is not None

    monkeypatch.setattr(deliveries, "split_delivery", spy)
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


def write_folder(folder, records):
    """Thirty files of two records each, but for an empty one and one of JSON Lines. `records` replaces some."""
    for number in range(30):
        rows = [] if number == 7 else [records.get(row, {"a": row}) for row in (2 * number, 2 * number + 1)]
        text = "\n".join(map(json.dumps, rows)) if number == 20 else json.dumps({"Records": rows})
        (folder / f"{number:02}.json").write_text(text)
    return folder


@pytest.mark.parametrize("is_zipped", [False, True])
def test_joined_files_keep_their_order(tmp_path, is_zipped):
    (location := tmp_path / "logs").mkdir()
    files = list(write_folder(location, {}).iterdir())
    if is_zipped:
        with zipfile.ZipFile(location := tmp_path / "logs.zip", "w") as archive:
            for file in files:
                archive.write(file, file.name)
    assert stage_location(location, {"a": "BIGINT"}).values == [row for row in range(60) if row // 2 != 7]


@pytest.mark.parametrize(
    ("row", "place"),
    [
        (0, "00.json, row 1:"),
        (13, "06.json, row 2:"),
        (16, "08.json, row 1:"),
        (41, r"20.json, row 2 \(line 2"),
        (59, "29.json, row 2:"),
    ],
)
def test_an_error_names_the_file_that_a_joined_row_came_from(tmp_path, row, place):
    with pytest.raises(InputError, match=place):
        stage_location(write_folder(tmp_path, {row: {"a": "x"}}), {"a": "BIGINT"})


def test_a_missing_column_counts_every_joined_file(tmp_path):
    with pytest.raises(InputError, match=r"02\.json and 27 more"):
        stage_location(write_folder(tmp_path, {}), {"b": "BIGINT"})
