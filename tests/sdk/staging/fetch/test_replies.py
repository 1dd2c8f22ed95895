"""What a reply may look like, and that one which is not as the binding says is never taken for no rows."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fracta_strategies.connections.mcp.tools import ToolReply
from tests.sdk.staging.fetching import numbers_of, receipt_of, rows_of, run_with, saying, text_reply, write_strategy

ROWS = [{"n": 1}, {"n": 2}]
IN_ROWS = {"items_path": "rows"}
IMAGE = {"type": "image", "data": "", "mimeType": "image/png"}


@pytest.fixture
def fetch(tmp_path):
    return lambda answer, columns=None, **binding: run_with(
        saying(answer), write_strategy(tmp_path, columns, **binding)
    )


SHAPES = {
    "an array": (ROWS, {}),
    "an indented array after a BOM": ("\ufeff\n" + json.dumps(ROWS, indent=2), {}),
    "an only member": ({"Records": ROWS}, {}),
    "a nested path": ({"data": [{"rows": ROWS}]}, {"items_path": "data.0.rows"}),
    "a dotted key": ({"data.rows": ROWS, "data": {"rows": []}}, {"items_path": "data.rows"}),
    "arrays of cells": ({"names": ["x", "n"], "rows": [[0, 1], [0, 2]]}, IN_ROWS | {"columns_path": "names"}),
    "structured alone": (ToolReply([], {"rows": ROWS}), IN_ROWS),
    "structured beside prose": (text_reply("Found 2 rows", structured={"rows": ROWS}), IN_ROWS),
    "structured holding JSON text": (ToolReply([], {"result": json.dumps({"rows": ROWS})}), IN_ROWS),
    "text before structured": (text_reply(json.dumps(ROWS), structured={"rows": []}), {}),
    "a block for each row": (text_reply(*map(json.dumps, ROWS)), {}),
    "a block for each row, and structured": (text_reply(*map(json.dumps, ROWS), structured={"result": ROWS}), {}),
    "a block of prose, then one of JSON": (
        text_reply("Total results: 2", json.dumps(ROWS)),
        {"response_adapter": "embedded_json"},
    ),
    "an embedded resource": (ToolReply([{"type": "resource", "resource": {"text": json.dumps(ROWS)}}]), {}),
    "csv": ("\ufeffN,x\r\n1,a\r\n2,b\r\n", {"response_format": "csv"}),
    "ndjson": ('{"n": 1}\r\n\r\n{"n": 2}', {"response_format": "ndjson"}),
    "piped text": ("Columns: n | x\n---\n1 | a\n2 | b", {"response_adapter": "tabular_text"}),
    "numbered text": ("Column Names: n\nRow 1: [1]\nRow 2: [2]", {"response_adapter": "tabular_text"}),
    "a repr": ("[{'n': 1, 'x': b'a'}, {'n': 2, 'x': None}]", {"response_adapter": "python_literal"}),
    "prose, then JSON": (f"Results:\n{json.dumps({'rows': ROWS})}", IN_ROWS | {"response_adapter": "embedded_json"}),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_rows_are_found_in_each_shape_of_reply(fetch, shape):
    answer, binding = SHAPES[shape]
    result = fetch(answer, **binding)
    assert (numbers_of(result), result.partial, result.warnings) == ([1, 2], False, [])


def test_single_item_makes_one_row_of_an_object(fetch):
    assert numbers_of(fetch({"host": {"n": 7, "tags": [{}]}}, items_path="host", single_item=True)) == [7]


@pytest.mark.parametrize(
    ("answer", "binding"),
    [
        ({"rows": []}, IN_ROWS),
        (ToolReply([], {"result": []}), {}),
        ("n\n", {"response_format": "csv"}),
        ("", {"response_format": "csv"}),
        ("", {"response_format": "ndjson"}),
        ("[]", {"response_adapter": "python_literal"}),
    ],
)
def test_no_rows_make_a_typed_empty_table(fetch, answer, binding):
    code = """
from fracta_strategies import Strategy, step

class Types(Strategy):
    @step("Read")
    def read(self, ctx):
        return ctx.duckdb.execute("SELECT count(*), typeof(any_value(n)) FROM events").fetchone()
"""
    assert rows_of(fetch(answer, code=code, **binding)) == [0, "BIGINT"]


@pytest.mark.parametrize(
    ("answer", "binding", "words"),
    [
        ({"hits": ROWS}, IN_ROWS, "hits"),
        ({"rows": None}, IN_ROWS, "rows"),
        ({"rows": "none"}, IN_ROWS, "rows"),
        ({"error": "no such index"}, IN_ROWS, "no such index"),
        ({"error": "no such index"}, {}, "error"),
        ("Error: no such table", {}, "Error: no such table"),
        ("Error: no such table", {"response_format": "csv"}, "Error: no such table"),
        ("Error: no such table", {"response_format": "ndjson"}, "Error: no such table"),
        ("Error: no such table", {"response_adapter": "python_literal"}, "Error: no such table"),
        ('[{"n": 1}, {"n"', {}, "not JSON"),
        ("", {}, "no text"),
        (ToolReply([IMAGE]), {}, "no text"),
        (ToolReply([IMAGE]), {"response_format": "csv"}, "no text"),
        (text_reply('[{"n": 1}]', "Cut off after 1 row"), {}, "Cut off after 1 row"),
        ([{"n": 1}, 2], {}, "2"),
        ({"rows": ROWS, "total": {"value": 2}}, IN_ROWS | {"total_path": "total"}, "not a count"),
    ],
)
def test_a_reply_that_is_not_as_described_fails_the_fetch_and_is_quoted(fetch, tmp_path, answer, binding, words):
    result = fetch(answer, **binding)
    assert result.status == "error"
    assert "events" in result.error
    assert words in result.error
    assert "fracta-run-" not in result.error
    assert result.structured_error.items() >= {"category": "permanent", "phase": "staging"}.items()


def test_an_error_never_holds_a_whole_reply(fetch):
    assert len(fetch("x" * 1_000_000).error) < 1000
    assert len(fetch(text_reply("x" * 1_000_000, is_error=True)).error) < 2200


def test_a_single_reply_below_its_total_is_partial(fetch):
    result = fetch({"rows": [{"n": n} for n in range(10)], "total": 500}, total_path="total", **IN_ROWS)
    assert result.partial
    assert receipt_of(result).items() >= {"rows": 10, "total": 500, "stop_reason": "source_truncated"}.items()


def test_a_single_reply_over_max_rows_is_cut_and_partial(fetch):
    result = fetch(ROWS, max_rows=1)
    assert numbers_of(result) == [1]
    assert receipt_of(result).items() >= {"total": 2, "stop_reason": "max_rows"}.items()


def test_a_single_reply_of_exactly_max_rows_is_partial_only_if_no_more_were_asked_for(fetch):
    assert fetch(ROWS, max_rows=2, mcp_args={"sql": "FROM t LIMIT 2"}).partial
    assert not fetch(ROWS, max_rows=2, mcp_args={"sql": "FROM t LIMIT 3"}).partial


@pytest.mark.parametrize(
    ("flags", "partial"),
    [
        ({"timed_out": False, "shards": {"failed": 0}}, False),
        ({"timed_out": "false", "shards": {"failed": []}}, False),
        ({}, False),
        ({"timed_out": True}, True),
        ({"timed_out": False, "shards": {"failed": 2}}, True),
    ],
)
def test_any_of_the_servers_own_flags_makes_it_partial(fetch, flags, partial):
    assert fetch({"rows": ROWS, **flags}, truncated_path=["timed_out", "shards.failed"], **IN_ROWS).partial == partial


def test_values_are_cast_as_a_files_are(fetch):
    columns = {"ip": {"type": "VARCHAR", "aliases": ["source.ip"]}, "ts": "TIMESTAMP", "id": "HUGEINT"}
    answer = [
        {"source.ip": "a", "ts": "2024-01-01T00:30:00+02:00", "id": 2**70 + 1},
        {"source": {"ip": "b"}, "ts": "2023-12-31T22:30:00Z", "id": "443"},
        {"source": {"ip": ["c"]}, "ts": 1700000000000},
    ]
    rows = rows_of(fetch(answer, columns))
    assert [(row["ip"], row["ts"][:19], row["id"]) for row in rows] == [
        ("a", "2023-12-31T22:30:00", 2**70 + 1),
        ("b", "2023-12-31T22:30:00", 443),
        ('["c"]', "2023-11-14T22:13:20", None),
    ]


def test_a_value_that_does_not_fit_is_named_or_nullified_and_counted(fetch):
    answer = [{"n": value} for value in (443, "443", "-", 1.9)]
    assert "row 3" in fetch(answer).error
    lenient = fetch(answer, on_invalid="nullify")
    assert (numbers_of(lenient), receipt_of(lenient)["invalid"]) == ([443, 443, None, None], {"n": 2})


@pytest.mark.parametrize(
    ("answer", "binding"),
    [
        ('[{"n": 1}, {"n": 5, "x": "\\ud800"}, {"n": 2}]', {}),
        ('[{"n": 1}, {"n": 5, "x": "\ud800"}, {"n": 2}]', {}),
        ('{"n": 1}\n{"n": 5, "x": "\ud800"}\n{"n": 2}', {"response_format": "ndjson"}),
        ('{"n": 1}\n{"n": 5, "x\n{"n": 2}', {"response_format": "ndjson"}),
        ("n\n1\n5,6\n2", {"response_format": "csv"}),
    ],
)
def test_a_broken_record_is_named_or_left_out_and_counted(fetch, answer, binding):
    assert any(place in fetch(answer, **binding).error for place in ("row 2", "line 2", "line 3"))
    lenient = fetch(answer, on_invalid="nullify", **binding)
    assert (numbers_of(lenient), receipt_of(lenient)["invalid_rows"], lenient.partial) == ([1, 2], 1, True)


def test_without_declared_columns_the_table_has_the_replys(fetch):
    assert rows_of(fetch([{"a": 1}, {"a": 2, "user": "x"}], {})) == [{"a": 1, "user": None}, {"a": 2, "user": "x"}]


def test_a_reply_is_already_text_whatever_encoding_the_binding_names_for_files(fetch):
    assert rows_of(fetch("x\né€\n", {"x": "VARCHAR"}, response_format="csv", encoding="cp1252")) == [{"x": "é€"}]


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 2**64) | st.text('n "\\\n\0é', max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["rows", "n", "total", ""]), inner),
    max_leaves=6,
)


@settings(max_examples=60)
@given(JSON | st.fixed_dictionaries({"rows": st.lists(st.fixed_dictionaries({"n": JSON})), "total": JSON}))
def test_any_json_gives_its_rows_or_an_error_that_names_the_table(fetch, document):
    result = fetch(json.dumps(document), {"n": "VARCHAR"}, total_path="total", **IN_ROWS)
    if result.status == "complete":
        assert len(result.result) == len(document["rows"])
    else:
        assert "events" in result.error


def test_an_empty_list_of_errors_is_not_an_empty_table(fetch):
    assert "not a list of rows" in fetch({"errors": []}).error
