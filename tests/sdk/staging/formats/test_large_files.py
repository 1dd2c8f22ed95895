"""DuckDB reads a large file in stretches. What is staged does not depend on where they start."""

import csv
import io

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from fracta_strategies.errors import InputError
from fracta_strategies.staging.formats import json_lines, json_scans
from fracta_strategies.staging.formats.delimited import DelimitedReader
from fracta_strategies.staging.parsing import csv_stretches
from tests.sdk.staging.staging import stage

COLUMNS = {"a": "VARCHAR", "b": "VARCHAR"}
SMALL = 128
FLAWS = st.sampled_from([b"\n", b"\r", b"\r\n", b"\xff", b"\0", b",", b"\t", b'{"a"'])
LINE_ENDS = st.sampled_from([b"\n", b"\r\n"])


def outcome(content, name):
    try:
        staged = stage(content, COLUMNS, name, on_invalid="nullify")
    except InputError as error:
        return error.code
    return staged.rows, staged.receipt.invalid_rows


def with_flaw(lines, line_end, flaw, offset, is_cut):
    """The flaw is near the start of the third small stretch."""
    content, at = line_end.join(lines) + line_end, 2 * SMALL + offset
    return content[:at] + flaw + (b"" if is_cut else content[at:])


@settings(max_examples=40, derandomize=True, deadline=None)
@given(LINE_ENDS, st.integers(0, 9), FLAWS, st.integers(-8, 8), st.booleans())
def test_a_flaw_in_a_delimited_file_is_read_alike_where_a_stretch_starts(line_end, shift, flaw, offset, is_cut):
    lines = [b"a,b", b"first," + b"x" * shift, *(b"%d,xx" % number for number in range(90))]
    content = with_flaw(lines, line_end, flaw, offset, is_cut)
    in_one_stretch = outcome(content, "log.csv")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(csv_stretches, "STRETCH_BYTES", SMALL)
        patch.setattr(csv_stretches, "MARGINS", (SMALL // 4, SMALL))
        assert outcome(content, "log.csv") == in_one_stretch


@pytest.mark.parametrize("line_end", [b"\r\r\n", b"\n", b"\r\n\r\n"])
def test_an_odd_line_end_at_a_real_stretch_s_start_loses_no_row(line_end):
    row = b"1," + b"x" * 996 + b"\r\n"
    before = b"a,b\r\n" + row * (4 * csv_stretches.STRETCH_BYTES // len(row))
    crossing = b"2,".ljust(4 * csv_stretches.STRETCH_BYTES - len(before), b"y") + line_end
    staged = stage(before + crossing + row * 10, {"a": "INTEGER"}, "log.csv")
    assert staged.values == [1] * (before.count(b"\n") - 1) + [2] + [1] * 10


@pytest.mark.parametrize("cell", ["two\nlines", ",", "plain"])
def test_a_stretch_may_start_inside_a_line_end_before_a_quoted_cell(cell):
    row = b"1," + b"x" * 996 + b"\r\n"
    before = b"a,b\r\n" + row * (csv_stretches.STRETCH_BYTES // len(row))
    before += b"1,".ljust(csv_stretches.STRETCH_BYTES - len(before) - 1, b"y") + b"\r\n"
    staged = stage(before + f'"{cell}",z\r\n'.encode() + row * 10, {"a": "VARCHAR"}, "log.csv")
    assert staged.values == ["1"] * (before.count(b"\n") - 1) + [cell] + ["1"] * 10


def test_quotes_that_can_be_read_the_other_way_round_are_read_as_written(monkeypatch):
    monkeypatch.setattr(csv_stretches, "STRETCH_BYTES", SMALL)
    monkeypatch.setattr(csv_stretches, "MARGINS", (SMALL // 4, SMALL))
    for shift in range(11, 18):
        rows = [("x" * (SMALL - 28 + shift), "x"), (",,", "xx\n"), (",\n\nx", "x"), ("last", "x")]
        csv.writer(text := io.StringIO(), lineterminator="\n").writerows([("a", "b"), *rows])
        assert stage(text.getvalue(), COLUMNS, "log.csv").rows == rows


def test_a_file_with_every_cell_quoted_needs_no_repair(monkeypatch):
    monkeypatch.setattr(DelimitedReader, "recover", lambda reader: pytest.fail("It was rewritten."))
    row = f'"","1, 2","{"x" * 1000}"\r\n'
    assert len(stage('"a","b","c"\r\n' + row * 5000, {"b": "VARCHAR"}, "log.csv").rows) == 5000


def test_cells_of_several_lines_need_no_repair(monkeypatch):
    rows = [(str(number), 'Subject:\r\n\n\t"é", and more\n' * (number % 200)) for number in range(1, 200)] * 12
    csv.writer(text := io.StringIO()).writerows([("a", "b"), *rows])
    assert len(text.getvalue()) > 2 * csv_stretches.STRETCH_BYTES
    monkeypatch.setattr(DelimitedReader, "recover", lambda reader: pytest.fail("It was rewritten."))
    assert stage(text.getvalue(), COLUMNS, "log.csv").rows == rows


@settings(max_examples=40, derandomize=True, deadline=None)
@given(LINE_ENDS, st.integers(0, 20), FLAWS | st.just(b"x" * 3 * SMALL), st.integers(-8, 8), st.booleans())
@example(b"\n", 0, b"", 0, False)
def test_json_lines_are_read_alike_by_both_scans(line_end, shift, flaw, offset, is_cut):
    lines = [b'{"a":"%s"}' % (b"x" * shift), *(b'{"a":%d,"b":"xx"}' % number for number in range(40))]
    content = with_flaw(lines, line_end, flaw, offset, is_cut)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_scans, "BLOCK_BYTES", SMALL // 4)
        either = outcome(content, "log.jsonl")
        patch.setattr(json_lines, "has_plain_lines", lambda path: False)
        assert either == outcome(content, "log.jsonl")


def test_a_last_json_record_that_is_longer_than_a_buffer_is_kept():
    long = "x" * 9 * json_scans.BLOCK_BYTES
    assert stage(f'{{"a":"1"}}\n{{"a":"{long}","b":"late"}}', COLUMNS).rows == [("1", None), (long, "late")]
