"""Rows keep their order and their text, however the work on them is divided."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fracta_strategies.staging.log_types import merging
from fracta_strategies.staging.parsing import csv_stretches, json_scanner
from fracta_strategies.staging.parsing.json_scanner import ScanError, item_texts
from tests.support.events import stage_events

TEXTS = st.sampled_from(["", '},{"a"', ',{"a":1}', "}", "\\"])
VALUES = st.recursive(
    TEXTS | st.integers(0, 3), lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("a"), inner)
)


def test_a_column_with_many_listed_values_does_not_reorder_a_large_file(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_stretches, "STRETCH_BYTES", 2**12)
    (path := tmp_path / "a.csv").write_text("sequence,outcome\n" + "".join(f"{n},success\n" for n in range(100_000)))
    staged = stage_events("authentication", path, ["sequence", "outcome"])
    assert [row["sequence"] for row in staged.rows] == list(range(100_000))


@pytest.mark.parametrize("mask_bits", [0, merging.MAX_MASK_BITS])
def test_the_first_copy_stays_in_its_place_across_files(tmp_path, monkeypatch, mask_bits):
    monkeypatch.setattr(merging, "MAX_MASK_BITS", mask_bits)

    def connection(number):
        return {"ts": "1704067200.000001", "uid": f"C{number}", "id.orig_h": "10.0.0.1", "id.orig_p": str(number)}

    (tmp_path / "a.json").write_text("".join(f"{json.dumps(connection(number))}\n" for number in (5, 3, 5, 4)))
    rows = [connection(0).keys(), *(connection(number).values() for number in (3, 9, 1, 9, 2))]
    (tmp_path / "b.csv").write_text("".join(f"{','.join(row)}\n" for row in rows))
    staged = stage_events("network_connection", tmp_path, ["src_port"])
    assert [row["src_port"] for row in staged.rows] == [5, 3, 4, 9, 1, 2]
    assert staged.receipt.duplicates == 3


@pytest.fixture(params=[16, 2**15])
def run_characters(request, monkeypatch):
    """With few, even a short array is split a run of items at a time."""
    monkeypatch.setattr(json_scanner, "RUN_CHARACTERS", request.param)


@settings(
    max_examples=100, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(st.lists(st.dictionaries(st.sampled_from("ab"), VALUES, min_size=1) | VALUES, max_size=8), st.booleans())
def test_items_are_split_where_they_end_and_not_where_one_seems_to_start(run_characters, items, is_indented):
    texts = [json.dumps(item, separators=(",", ":"), indent=1 if is_indented else None) for item in items]
    array = f"[{','.join(texts)}]"
    assert item_texts(f"{array},{array}") == [text.replace("\n", "") for text in texts]


@pytest.mark.parametrize("value", ["tru", "01", "1.", '"\t"', '"\n"', r'"\x"', "[1,]", "1}"])
def test_a_damaged_item_among_similar_ones_is_an_error(run_characters, value):
    with pytest.raises(ScanError, match="not valid JSON"):
        item_texts(f'[{{"a":1}},{{"a":2}},{{"a":{value}}},{{"a":4}},{{"a":5}}]')


@pytest.mark.parametrize("value", ["NaN", "1.10", "1e999", r'"\ud800"', '"\udce9"', '"\u2028\x85"'])
def test_an_unusual_item_among_similar_ones_is_kept_as_it_is(run_characters, value):
    texts = [f'{{"a":{each}}}' for each in (1, 2, value, 4, 5)]
    assert item_texts(f"[{','.join(texts)}]") == texts
