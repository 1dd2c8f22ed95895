import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fracta_strategies.errors import UsageError
from fracta_strategies.staging.fetch.adapters import embedded_json, find_adapter, python_literal, tabular_text

ROWS = st.lists(st.fixed_dictionaries({"a": st.text(), "b": st.integers() | st.none()}), max_size=4)


def test_piped_rows_are_read_below_their_header():
    text = "Found 3 events\r\nColumns: host | command\r\n---\r\nweb | ls\r\n\r\ndb | \r\nci | cat a|wc\r\n"
    assert tabular_text(text) == [
        {"host": "web", "command": "ls"},
        {"host": "db", "command": None},
        {"host": "ci", "command": "cat a|wc"},
    ]


def test_numbered_rows_may_be_json_python_or_plain():
    text = """Columns: 2\nColumn Names: a, b\nResults:\nRow 0: ["x, y", null]\nRow 1: ['z', True]\nRow 2: [web, 3]"""
    assert tabular_text(text) == [{"a": "x, y", "b": None}, {"a": "z", "b": True}, {"a": "web", "b": "3"}]


@pytest.mark.parametrize("text", ["Columns: a | b\n---\n", "Column Names: a, b\nNo results."])
def test_a_header_alone_is_no_rows(text):
    assert tabular_text(text) == []


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("Error: no such index", "no line that starts with"),
        ("Columns: a | b\n---\n1 | 2\n1 | 2 | 3", "line 4 has 3 cells for 2 columns"),
        ("Columns: a | b\n---\n1 | 2\n(40 more)", "line 4 has 1 cells"),
        ("Columns: a | a\n---\n1 | 2", "twice"),
        ("Column Names: a, b\nRow 1: [1]", "line 2 has 1 cells"),
        ("Column Names: a, b\nRow 1: [1, 2", "complete"),
        ("Column Names: a, b\nRow 1: ['x', Decimal(1)]", "neither"),
        ("Column Names: a\nRow 1: [1]\n... 99 more rows", "line 3 says that rows were left out"),
        ("Showing first 100\nColumn Names: a\nRow 1: [1]", "line 1 says that rows were left out"),
        ("Column Names: a\n#1 [1]", "not in lines of the form"),
    ],
)
def test_tabular_text_that_would_lose_a_row_is_refused(text, error):
    with pytest.raises(ValueError, match=error):
        tabular_text(text)


@given(ROWS)
def test_rows_come_back_from_each_adapter(rows):
    numbered = "".join(f"\nRow {n}: {json.dumps([row['a'], row['b']])}" for n, row in enumerate(rows))
    assert tabular_text(f"Column Names: a, b{numbered}") == rows
    assert python_literal(repr(rows)) == rows
    assert embedded_json(f"Results [1] from [logs-*] {{all}}:\n```json\n{json.dumps(rows, indent=1)}\n```\n") == rows


@given(ROWS, st.data())
def test_json_that_is_cut_anywhere_never_passes_for_a_whole_document(rows, data):
    text = json.dumps({"hits": [{"note": "[1] {}"}, *rows]})
    with pytest.raises(ValueError, match="complete JSON"):
        embedded_json("Results:\n" + text[: data.draw(st.integers(0, len(text) - 1))])


def test_a_python_literal_runs_nothing(tmp_path):
    with pytest.raises(ValueError, match="not a Python literal"):
        python_literal(f"[open({str(tmp_path / 'made')!r}, 'w')]")
    assert not (tmp_path / "made").exists()


PIECES = [
    "Columns: a | b",
    "Column Names: a",
    "Row 1: ",
    "\n",
    "---",
    "|",
    "[",
    "]",
    "{",
    "}",
    "'",
    '"',
    ",",
    "1",
    "\0",
]


@given(st.lists(st.sampled_from(PIECES)).map("".join) | st.just("[" * 100_000))
@pytest.mark.parametrize("adapter", [tabular_text, embedded_json, python_literal])
def test_any_text_is_read_or_refused_with_a_value_error(adapter, text):
    with suppress(ValueError):
        assert adapter(text) == adapter(text + "\n")


def test_an_installed_package_adds_adapters_by_entry_point(tmp_path, monkeypatch):
    (tmp_path / "synthetic_adapters.py").write_text("def words(text): return [{'word': w} for w in text.split()]")
    info = tmp_path / "synthetic_adapters-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: synthetic-adapters\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[fracta.adapters]\nwords = synthetic_adapters:words\nbroken = nothere:f\n")
    monkeypatch.syspath_prepend(tmp_path)

    assert find_adapter("words")("a b") == [{"word": "a"}, {"word": "b"}]
    with pytest.raises(UsageError, match=r"'broken' \(nothere:f\) does not load"):
        find_adapter("broken")
    with pytest.raises(UsageError, match=r"tabular_text, python_literal, embedded_json, .*, broken, words"):
        find_adapter("word")


@pytest.mark.parametrize(
    ("adapter", "text", "words"),
    [
        (embedded_json, '[{"a": 1}]\n[{"a": 2}]', "several JSON documents"),
        (embedded_json, '{"hits": [1]}\n{"hits": [2]}', "several JSON documents"),
        (embedded_json, 'Results truncated: showing first 1 of 5000\n[{"a": 1}]', "rows were left out"),
        (tabular_text, "Columns: a\n---\nx\n... 500 more rows", "rows were left out"),
        (tabular_text, "Column Names: a\nx\ny", "not in lines of the form"),
    ],
)
def test_rows_that_would_go_unread_are_an_error(adapter, text, words):
    with pytest.raises(ValueError, match=words):
        adapter(text)
