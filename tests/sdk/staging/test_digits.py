"""A JSON number keeps every digit, wherever it stands."""

import json
from datetime import datetime
from decimal import Decimal

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fracta_strategies import run
from fracta_strategies.errors import InputError
from fracta_strategies.staging import exact_json
from tests.sdk.staging.fetching import rows_of, run_with, saying, write_strategy
from tests.sdk.staging.staging import stage, stage_location
from tests.support.small_strategies import write_step

AMOUNT = "1234567890123456.78"


@pytest.mark.parametrize(
    ("name", "text", "path"),
    [
        ("a.jsonl", '{"v": N}', "v"),
        ("a.jsonl", '{"a": {"v": 1234567890123456.8, "b": {"v": 1700000000.1234567}}, "v": N}', "v"),
        ("a.json", '[{"v": N}]', "v"),
        ("a.json", '{"Records": [{"v":\nN\n}]}', "v"),
        ("a.jsonl", '{"s": "\\\\", "t": "\\":1.10,", "a": {"b": [1, N]}}', "a.b.1"),
        ("a.jsonl", '{"raw": "{\\"v\\": N}"}', "raw.v"),
        ("a.csv", 'id,raw\n1,"{""v"": N}"', "raw.v"),
    ],
)
@pytest.mark.parametrize(
    ("number", "kind", "expected"),
    [
        (AMOUNT, "DECIMAL(38,2)", Decimal(AMOUNT)),
        ("1700000000.123456789", "VARCHAR", "1700000000.123456789"),
    ],
)
def test_a_number_keeps_its_digits(name, text, path, number, kind, expected):
    assert stage(text.replace("N", number), {"v": kind}, name, field_map={"v": path}).values == [expected]


@pytest.mark.parametrize(
    ("value", "kind", "expected"),
    [
        ("1.10", "VARCHAR", "1.10"),
        ("1.23456789012345678e15", "DECIMAL(38,2)", Decimal(AMOUNT)),
        ("15E2", "BIGINT", 1500),
        ("4.430000000000000000e+02", "BIGINT", 443),
        ("1700000000.123456999", "TIMESTAMP", datetime(2023, 11, 14, 22, 13, 20, 123456)),
        (AMOUNT, "JSON", AMOUNT),
        (f'{{"a":[{AMOUNT}]}}', "JSON", f'{{"a":[{AMOUNT}]}}'),
        (f'{{"a":[{AMOUNT}]}}', "VARCHAR", f'{{"a":[{AMOUNT}]}}'),
        (f'{{"a":[{AMOUNT}]}}', "STRUCT(a DECIMAL(38,2)[])", {"a": [Decimal(AMOUNT)]}),
        (f'{{"a":{AMOUNT}}}', "MAP(VARCHAR, VARCHAR)", {"a": AMOUNT}),
    ],
)
def test_every_type_is_given_the_digits(value, kind, expected):
    assert stage(f'{{"v": {value}}}', {"v": kind}).values == [expected]


@pytest.mark.parametrize("kind", ["BIGINT", "DECIMAL(38,2)"])
def test_digits_that_do_not_fit_are_refused(kind):
    with pytest.raises(InputError, match="does not fit"):
        stage('{"v": 1.00000000000000000001}', {"v": kind})


def test_a_fraction_keeps_its_digits_beside_texts_and_numbers_that_look_like_it():
    record = '{"a": "1.5", "b": 1.5, "c": null, "d": 1.50, "e": {"d": "1.5"}}'
    assert stage(record, dict.fromkeys("abcd", "VARCHAR")).rows == [("1.5", "1.5", None, "1.50")]


def test_a_saved_reply_keeps_its_digits():
    rows = stage(f'{{"data": {{"rows": [{{"v": {AMOUNT}}}]}}}}', {"v": "VARCHAR"}, "a.json", items_path="data.rows")
    cells = stage(
        f'{{"names": ["v"], "rows": [[{AMOUNT}]]}}', {"v": "VARCHAR"}, "a.json", items_path="rows", columns_path="names"
    )
    assert rows.values == cells.values == [AMOUNT]


def test_a_live_reply_keeps_its_digits(tmp_path):
    strategy = write_strategy(tmp_path / "s", {"v": "VARCHAR"}, items_path="items")
    assert rows_of(run_with(saying(f'{{"items": [{{"v": {AMOUNT}}}]}}'), strategy)) == [{"v": AMOUNT}]


def test_an_undeclared_field_gets_a_type_that_holds_its_digits():
    staged = stage(f'{{"a": {AMOUNT}, "b": 0.30000000000000004, "c": [{AMOUNT}]}}\n{{"a": 1e-3, "b": 2}}')
    assert staged.types == {"a": "DECIMAL(38,3)", "b": "DOUBLE", "c": "JSON[]"}
    assert staged.rows[0] == (Decimal(AMOUNT), 0.30000000000000004, [AMOUNT])


def test_nested_parquet_values_keep_their_digits(tmp_path):
    duckdb.sql(f"""SELECT [{AMOUNT}] AS a, '{{"v": {AMOUNT}}}'::JSON AS b""").write_parquet(str(tmp_path / "p"))
    staged = stage_location(tmp_path / "p", {"a": "VARCHAR", "v": "VARCHAR"}, field_map={"v": "b.v"})
    assert staged.rows == [(f"[{AMOUNT}]", AMOUNT)]


def test_a_result_keeps_the_digits_of_a_decimal(tmp_path):
    assert run(write_step(tmp_path, f"return ctx.rows('SELECT {AMOUNT} a, 1.10 b')")).result == [
        {"a": AMOUNT, "b": 1.1}
    ]


NUMBERS = st.builds(
    "{}.{}{}".format,
    st.integers(-(10**20), 10**20),
    st.text("0159", min_size=1, max_size=20),
    st.sampled_from(["", "", "", "e3", "E-07"]),
)


@settings(max_examples=40)
@given(st.lists(st.tuples(NUMBERS, st.text('\\":,1.0e[] ')), min_size=1, max_size=3))
def test_numbers_and_strings_come_back_as_written(pairs):
    document = f"[{','.join(f'{number},{json.dumps(text)}' for number, text in pairs)}]"
    extracted = exact_json.extract("j", "'$[*]'", many=True)
    with duckdb.connect() as db:
        [(found,)] = db.execute(f"SELECT {extracted} FROM (SELECT ? AS j)", [document]).fetchall()
    assert found == [each for pair in pairs for each in pair]
    assert exact_json.dumps(exact_json.loads(document)) == document


def test_staged_bytes_cast_back_to_the_same_blob():
    data = bytes(range(256))
    with duckdb.connect() as db:
        text = exact_json.loads(exact_json.dumps(data))
        assert db.execute("SELECT ?::BLOB", [text]).fetchall() == [(data,)]
