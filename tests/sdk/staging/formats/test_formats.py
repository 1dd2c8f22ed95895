"""Every record of a file is staged, counted as invalid, or an error, however the file was saved."""

import csv
import gzip
import io
import json
from contextlib import suppress
from datetime import datetime

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fracta_strategies.errors import InputError
from fracta_strategies.staging.parsing import json_scanner
from tests.sdk.staging.staging import stage, stage_location

COLUMNS = {"user": "VARCHAR", "n": "INTEGER"}
RECORDS = [{"user": "zoë", "n": 1}, {"user": "/a#frag", "n": 2}]
ROWS = [("zoë", 1), ("/a#frag", 2)]
CSV = "user,n\nzoë,1\n/a#frag,2\n"
LINES = "".join(f"{json.dumps(record)}\n" for record in RECORDS)
ZEEK = "#separator \\x09\n#unset_field\t-\n#path\thttp\n#fields\tuser\tn\n#types\tstring\tcount\n"

SAVED = {
    "csv": CSV,
    "a BOM and CRLF": "\ufeff" + CSV.replace("\n", "\r\n"),
    "mixed line ends": "user,n\r\nzoë,1\n/a#frag,2\r",
    "tabs": CSV.replace(",", "\t"),
    "semicolons": CSV.replace(",", ";"),
    "pipes": CSV.replace(",", "|"),
    "spaces": CSV.replace(",", " "),
    "spaces after the commas": CSV.replace(",", ", "),
    "Excel's hint": "sep=;\n" + CSV.replace(",", ";"),
    "a title with another line end": "Logins\n" + CSV.replace("\n", "\r\n"),
    "a header on two lines": 'user,n,"bytes\nout"\nzoë,1,\n/a#frag,2,\n',
    "a title": "Logins,,\n\n" + CSV,
    "empty rows": "\nuser,n\n\nzoë,1\n,\n/a#frag,2\n\n\n",
    "headers in capitals": CSV.replace("user,n", " USER ,N"),
    "trailing separators": CSV.replace("\n", ",\n"),
    "two files joined": "user,n\nzoë,1\nuser,n\n/a#frag,2\n",
    "UTF-16": CSV.encode("utf-16"),
    "UTF-16, big-endian, as JSON Lines": ("\ufeff" + LINES).encode("utf-16-be"),
    "gzip": gzip.compress(CSV.encode()),
    "JSON Lines": LINES,
    "JSON Lines with a BOM, CRLF and empty lines": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "an array": json.dumps(RECORDS),
    "an indented array": json.dumps(RECORDS, indent=2, ensure_ascii=False),
    "indented objects in a row": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "CloudTrail's wrapper, gzipped": gzip.compress(json.dumps({"Records": RECORDS}).encode()),
    "a wrapper to a line": "\n".join(json.dumps({"Records": [record]}) for record in RECORDS),
    "Elasticsearch hits": json.dumps([{"_id": "x", "_source": record} for record in RECORDS]),
    "Zeek": ZEEK + "zoë\t1\n/a#frag\t2\n#close\t2024\n",
    "Zeek logs joined": ZEEK + "zoë\t1\n#separator \\x09\n#fields\tn\tuser\n#types\tcount\tstring\n2\t/a#frag\n",
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_reads_alike_however_it_was_saved(way):
    staged = stage(SAVED[way], COLUMNS)
    assert (staged.rows, staged.receipt.rows, staged.warnings) == (ROWS, 2, [])


@pytest.mark.parametrize("content", ["", "\n\n", "user,n\n", "[]", '{"Records": []}', ZEEK])
def test_an_empty_source_is_a_typed_empty_table(content):
    staged = stage(content, COLUMNS)
    assert (staged.rows, staged.types) == ([], COLUMNS)


DAMAGED = {
    "too many cells": (CSV + "eve,3,4\n", r"line 4\): it has 3 cells"),
    "too few cells": (CSV + "eve\n", r"line 4\): it has 1 cell"),
    "a quote that is not closed": (CSV + '"eve,3\n', r"line 4\): its quotes do not pair up"),
    "a byte of another encoding": (CSV.encode() + b"zo\xeb,3\n", r"line 4\): it is not UTF-8"),
    "half a character": (LINES + '{"user": "\\ud800", "n": 3}\n', r"line 3\): it holds half a Unicode character"),
    "a line that is cut off": (LINES + '{"user": "ev', r"line 3\): it is not valid JSON"),
    "a first line that is cut off": ('r": "eve"}\n\n' + LINES, r"line 1\): it is not valid JSON"),
    "a line that is no object": (LINES + "\n42\n", r"line 4\): it is 42, not an object"),
    "a Zeek line that is cut off": (ZEEK + "zoë\t1\n/a#frag\t2\nev", r"line 8\): it has 1 cell"),
}


@pytest.mark.parametrize("fault", DAMAGED)
def test_a_damaged_record_is_named_by_its_line_or_left_out_and_counted(fault):
    content, words = DAMAGED[fault]
    with pytest.raises(InputError, match=words):
        stage(content, COLUMNS)
    staged = stage(content, COLUMNS, on_invalid="nullify")
    assert (staged.rows, staged.receipt.invalid_rows, staged.receipt.partial) == (ROWS, 1, True)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (gzip.compress(CSV.encode())[:-9], "not a complete gzip file"),
        (json.dumps(RECORDS)[:-1] + ",", "seems to be cut off"),
        (b"PAR1 and no more", "not a complete Parquet file"),
        (b"PK\x03\x04", "not a complete zip file"),
        (CSV.encode("utf-16-le"), "set encoding"),
        ("Error: no such table\n", "no header for user, n"),
        ("user,n,n\na,1,2\n", "header of columns 2 and 3"),
        ("The user n was not let in\nThat user has gone away\n", "free text"),
        (json.dumps({"took": 1, "found": {"docs": RECORDS}}), "For the rows in found.docs, set items_path"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(content, words):
    with pytest.raises(InputError, match=words):
        stage(content, COLUMNS, on_invalid="nullify")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_binding_names_another_encoding(encoding):
    assert stage(CSV.encode(encoding), COLUMNS, encoding=encoding).rows == ROWS


def test_an_items_path_that_is_not_there_is_never_zero_rows():
    assert stage('{"rows": []}', COLUMNS, items_path="rows").types == COLUMNS
    with pytest.raises(InputError, match="nothing at its items_path, rows"):
        stage('{"hits": [{"n": 1}]}', COLUMNS, items_path="rows")


def test_a_record_that_begins_with_a_list_is_no_wrapper():
    assert stage('{\n"tags": [{"a": 1}], "user": "ann", "n": 1\n}', COLUMNS).rows == [("ann", 1)]


def test_zeek_marks_and_types_are_understood():
    header = "#separator \\x09\n#fields\tts\tok\tanswers\turi\n#types\ttime\tbool\tvector[string]\tstring\n"
    assert stage(header + "1700000000.25\tT\ta,b\\x2cc\t'x\"\n-\tF\t(empty)\t\\x2d\n").rows == [
        (datetime(2023, 11, 14, 22, 13, 20, 250000), True, ["a", "b,c"], "'x\""),
        (None, False, [], "-"),
    ]


def test_a_folder_or_a_glob_gives_each_file_once_in_order_of_name(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "a[1].csv").write_text("user,n\nann,1\n")
    (tmp_path / "b.json").write_text('{"n": 2, "user": "bob"}')
    duckdb.sql("SELECT 3 AS n, 'cy' AS user").write_parquet(str(tmp_path / "sub/c.parquet"))
    (tmp_path / "z.csv").symlink_to("a[1].csv")
    for name in ("README.md", "LICENSE.zat", "_SUCCESS", ".hidden"):
        (tmp_path / name).write_text("no data")

    assert stage_location(tmp_path, COLUMNS).values == ["ann", "bob", "cy"]
    assert stage_location(tmp_path / "**/*.parquet", COLUMNS).values == ["cy"]
    assert stage_location(tmp_path / "a[1].csv", COLUMNS).values == ["ann"]
    with pytest.raises(InputError, match="no file matches"):
        stage_location(tmp_path / "*.log", COLUMNS)


def test_a_url_is_never_opened():
    with pytest.raises(InputError, match="not a local file"):
        stage_location("s3://bucket/log.parquet", COLUMNS)


cells = st.text(st.characters(codec="utf-8", exclude_characters="\0") | st.sampled_from(",;\t\"\n\r#' "), max_size=8)


@given(st.lists(cells, max_size=6), st.sampled_from(",;\t|"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_any_cells_come_back_from_a_delimited_file(users, separator, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([("n", "user"), *enumerate(users)])
    assert stage(text.getvalue(), COLUMNS).rows == [(user or None, n) for n, user in enumerate(users)]


@given(st.lists(cells, min_size=1, max_size=40), st.sampled_from([None, 1]), st.integers(1, 50), st.data())
def test_a_wrapped_array_is_read_whole_in_any_chunks_and_never_when_cut(users, indent, chunk, data):
    text = json.dumps({"Records": [{"user": user, "n": n} for n, user in enumerate(users)]}, indent=indent)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_scanner, "CHUNK_CHARACTERS", chunk)
        assert stage(text, COLUMNS).values == users
        with pytest.raises(InputError):
            stage(text[: data.draw(st.integers(1, len(text) - 1))], COLUMNS)


header_words = ["#separator ", "\\x09", "\\x", "#fields", "#types", "#set_separator", "#unset_field", "#empty_field"]
zeek_text = st.lists(st.sampled_from([*header_words, *"\t\t\t\n\n,-'\"\\ \0", "n", "user", "set[count]", "1"]))


@given(zeek_text.map("".join), st.sampled_from([COLUMNS, None]))
def test_any_zeek_header_is_read_or_refused_in_words(text, columns):
    with suppress(InputError):
        staged = stage(f"#fields\tuser\tn\n{text}\nann\t1\n", columns)
        assert staged.receipt.rows == len(staged.rows)


above = st.lists(st.sampled_from(["", "Export", 'a "b', ",,", "#x"]), max_size=2)
rows = st.lists(st.sampled_from(["ann,1", '"b\r\nob",2', "", ","]), max_size=5)


@given(above, rows, st.data())
def test_no_mix_of_titles_and_line_ends_loses_a_row(above, rows, data):
    text = "".join(line + data.draw(st.sampled_from(["\n", "\r\n", "\r"])) for line in [*above, "user,n", *rows])
    assert [n for _, n in stage(text, COLUMNS).rows] == [int(row[-1]) for row in rows if row.strip(",")]


def test_json_lines_with_lone_carriage_returns_say_so():
    with pytest.raises(InputError, match="lone carriage return"):
        stage('{"a": 1}\r{"a": 2}\r', {"a": "BIGINT"})
