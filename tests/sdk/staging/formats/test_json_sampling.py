"""A table that is planned from the first records is the one that a pass over every key gives."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fracta_strategies.errors import InputError
from fracta_strategies.staging.formats import json_lines
from fracta_strategies.staging.formats.json_sampling import SampledJsonReader
from tests.sdk.staging.staging import stage, stage_location

FIRST = '{"a":1,"n":{"b":2}}\n{"a":3,"x":0,"c":null,"e":"{}"}\n'
COLUMNS = {
    "a": "VARCHAR",
    "b": {"type": "VARCHAR", "aliases": ["n.b", "n.0", "e.b"], "optional": True},
    "c": {"type": "JSON", "optional": True},
    "d": {"type": "VARCHAR", "aliases": ["n.d.e"], "optional": True},
}
VALUES = st.sampled_from(
    [
        *("1", "-0", "123456789012345678901234567890", "NaN", "null", "true", '""', '"1.10"', r'"\u00e9\n\/\u0000"'),
        *("[7, {}]", '{"b": 5, "b": 6}', '{"d": {"e": null}}', '{"d.e": "x",}', r'"{\"b\": 1.10}"'),
    ]
)
RECORDS = st.dictionaries(st.sampled_from("ancxe"), VALUES).map(
    lambda members: "{" + ", ".join(f'"{key}": {value}' for key, value in members.items()) + "}"
)


def both_ways(*texts, columns=COLUMNS):
    """Asserts that the outcomes are equal. Returns the outcome, and whether the sample was enough."""
    original, confirmed = SampledJsonReader.confirm_sample, []

    def outcome():
        try:
            return stage_location(folder, columns, on_invalid="nullify")
        except InputError as error:
            return error.message

    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        for number, text in enumerate(texts):
            Path(folder, f"{number}.jsonl").write_bytes(text.encode(errors="surrogateescape"))
        patch.setattr(json_lines, "SAMPLED_RECORDS", 2)
        patch.setattr(SampledJsonReader, "confirm_sample", lambda reader: confirmed.append(original(reader)))
        sampled = outcome()
        patch.setattr(json_lines.JsonReader, "from_sample", lambda reader: None)
        assert sampled == outcome()
    return sampled, bool(confirmed)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(RECORDS, min_size=1, max_size=6))
def test_later_records_with_known_keys_are_read_alike(later):
    staged, _ = both_ways(FIRST + "\n".join(later))
    assert len(staged.rows) == 2 + len(later)


@pytest.mark.parametrize(
    "text",
    [
        FIRST + '{"x":1.10,"a":"1.10","n":{"other":1.10},"c":[1]}',
        "\ufeff" + FIRST.replace("\n", " \r\n\r\n"),
        FIRST + '{"x":' + "[" * 5000 + "]" * 5000 + "}",
        FIRST.replace('"x"', r'"x.\"y"'),
    ],
    ids=["unread fractions", "saved on Windows", "deep", "a key to quote"],
)
def test_the_sample_is_enough_for_records_like_it(text):
    assert both_ways(text)[1]


@pytest.mark.parametrize(
    "later",
    [
        *(
            '{"A":1}',
            '{" a":1,"x":1}',
            '{"a":1,"n.b":1}',
            '{"a":1,"d":1}',
            '{"x":1,"_source":{"a":1}}',
            '{"a":1,"a":2}',
        ),
        *('{"a":1.10}', '{"a":1e2}', '{"n":{"b":1.10}}', '{"c":{"y":[1.10]}}', '{"e":{"b":1.10}}'),
        *("null", "{}", "[1]", "7", '{"a":', '{"a":1}{"a":2}', '{"x":"\udce9"}', r'{"x":"\ud800"}'),
    ],
    ids=ascii,
)
def test_any_other_record_is_left_to_the_full_reader(later):
    assert not both_ways(FIRST + later)[1]


def test_a_new_key_is_noticed_however_late():
    staged, _ = both_ways(FIRST * 60_000 + '{"x":1,"A":9}')
    assert staged.values[-1] == "9"


@pytest.mark.parametrize("first", ['{"a":1,"A":2}', '{"a":1,"":2}', '{"A":1,}', '{"a":1,"fracta_file":2}'])
def test_keys_that_cannot_be_columns_are_left_to_the_full_reader(first):
    assert not both_ways(f'{first}\n{{"a":3}}\n')[1]


def test_a_new_key_in_a_second_file_is_noticed():
    assert both_ways(FIRST, '{"x":1,"A":9}\n')[0].values[-1] == "9"


def test_a_missing_column_lists_the_fields():
    message, is_enough = both_ways(FIRST, columns={"other": "VARCHAR"})
    assert ("a, n.b, x, c, e" in message, is_enough) == (True, True)


@pytest.mark.parametrize("second", ["7", "null", "[1]", '{"a":', r'{"\u0000":1}', "{}"])
def test_an_unusual_record_in_the_sample_is_read_alike(second):
    assert both_ways(f'{{"a":1}}\n{second}\n{{"a":3}}\n{{"A":4}}')[0].values[-2:] == ["3", "4"]


def test_geojson_is_read_as_any_other_json():
    feature = '{"type":"Feature","geometry":{"type":"Point","coordinates":[1,2]},"properties":{"a":1}}\n'
    assert both_ways(feature * 3, columns={"type": "VARCHAR"})[0].values == ["Feature"] * 3


@pytest.mark.parametrize("indent", [None, 2])
def test_json_inside_a_string_is_read_however_late_it_first_comes(indent):
    records = [*[{"o": {"k": 1}}] * 1500, {"o": json.dumps({"k": 3}, indent=indent)}]
    staged = stage("\n".join(map(json.dumps, records)), {"k": {"type": "INTEGER", "aliases": ["o.k"]}})
    assert staged.values[-2:] == [1, 3]
