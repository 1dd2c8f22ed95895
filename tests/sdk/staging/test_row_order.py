"""Rows keep their order and their text, however the work on them is divided."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fracta_strategies.staging.formats import delimited
from fracta_strategies.staging.log_types import merging
from fracta_strategies.staging.parsing.json_scanner import ScanError, item_texts
from tests.support.events import stage_events

TEXTS = st.sampled_from(["", '},{"a"', ',{"a":1}', "}", "\\"])
VALUES = st.recursive(
    TEXTS | st.integers(0, 3), lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("a"), inner)
)


def test_a_column_with_many_listed_values_does_not_reorder_a_large_file(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "MAX_LINE_BYTES", 2**12)
    monkeypatch.setattr(delimited, "BUFFER_BYTES", 2**14)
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


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.dictionaries(st.sampled_from("ab"), VALUES, min_size=1) | VALUES, max_size=8))
def test_items_are_split_where_they_end_and_not_where_one_seems_to_start(items):
    texts = [json.dumps(item, separators=(",", ":")) for item in items]
    assert item_texts(f"[{','.join(texts)}]") == texts


def test_a_damaged_item_among_similar_ones_is_an_error():
    with pytest.raises(ScanError, match="not valid JSON"):
        item_texts('[{"a":1},{"a":2},{"a":tru},{"a":4},{"a":5}]')
