"""A value is read exactly, or named, or nullified and counted."""

import json
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fracta_strategies.errors import InputError
from tests.sdk.staging.staging import stage, stage_location

MOMENT = datetime(2023, 11, 14, 22, 13, 20)


def read(kind, values, /, **mapping):
    text = "\n".join(json.dumps({"v": value}) for value in values)
    return stage(text, {"v": kind}, field_map={"v": mapping}, on_invalid="nullify")


def test_a_value_that_does_not_fit_is_named_or_counted():
    with pytest.raises(InputError, match=r"Table t, column port, .*row 3 \(line 3\): '-' does not fit"):
        stage('{"port": 443}\n{"port": "443"}\n{"port": "-"}\n{"port": 1.9}', {"port": "INTEGER"})
    staged = read("INTEGER", [443, "443", "-", 1.9, None, ""])
    assert (staged.values, staged.receipt.invalid) == ([443, 443, None, None, None, None], {"v": 2})


def test_parquet_is_checked_as_text_is(tmp_path):
    duckdb.sql("SELECT unnest([443.0, 1.9]::DOUBLE[]) AS port").write_parquet(str(tmp_path / "t.parquet"))
    with pytest.raises(InputError, match=r"row 2: '1\.9' does not fit"):
        stage_location(tmp_path / "t.parquet", {"port": "INTEGER"})


@pytest.mark.parametrize(
    ("kind", "fitting", "unfit"),
    [
        ("INTEGER", {" 7 ": 7, "443.0": 443, "1e3": 1000, "0x1a": 26}, ["2147483648", "1,000", "1_000", True, [1]]),
        ("HUGEINT", {2**100 + 1: 2**100 + 1}, ["1e30"]),
        ("DOUBLE", {"1.5": 1.5, 2**53: 2.0**53}, [2**53 + 1, "1,5", "1e999"]),
        ("DECIMAL(6,2)", {"1.50": Decimal("1.5")}, ["1.505", "12345"]),
        ("BOOLEAN", {"TRUE": True, "F": False, 0: False}, ["maybe", 2]),
        ("DATE", {"31.12.2024": date(2024, 12, 31)}, ["2024-12-31T10:00:00", "2024-02-30"]),
        ("VARCHAR", {2**70: str(2**70), True: "true", " a ": " a "}, []),
        ("INTEGER[]", {"[1, 2]": [1, 2], 3: [3]}, [[1, 1.5]]),
        ("STRUCT(a INTEGER)", {'{"a": "1"}': {"a": 1}}, [{"a": 1.5}, 5]),
        ("MAP(VARCHAR, INTEGER)", {'{"a": 1}': {"a": 1}}, [{"a": 1.5}]),
    ],
)
def test_what_each_type_takes(kind, fitting, unfit):
    staged = read(kind, [*fitting, *unfit])
    assert staged.values == [*fitting.values(), *[None] * len(unfit)]
    assert staged.receipt.invalid.get("v", 0) == len(unfit)


def test_objects_and_lists_become_json_text():
    assert read("VARCHAR", [{"a": [1, "b"]}, []]).values == ['{"a":[1,"b"]}', "[]"]


def test_one_instant_however_it_is_written():
    spellings = [
        *("2023-11-14T22:13:20Z", "2023-11-15T00:13:20+02:00", "2023-11-14 17:13:20 -0500", "2023/11/14 22:13:20"),
        *("14.11.2023 22:13:20", "14 Nov 2023 22:13:20", "Tue, 14 Nov 2023 22:13:20 GMT", "20231114T221320Z"),
        *("November 14, 2023 10:13:20 PM", "Nov 14, 2023 @ 22:13:20.000", "14/Nov/2023:23:13:20 +0100"),
        *(1700000000, "1700000000.000", 1700000000000, 1700000000000000, 1700000000000000000, "1.7e9"),
    ]
    assert read("TIMESTAMP", spellings).values == [MOMENT] * len(spellings)


def test_a_time_that_would_take_a_guess_needs_a_format():
    unclear = ["03/04/2024", "01-02-03", 45244.5, "2023-11-14 22:13:20 EST", "infinity", "22:13"]
    unclear += [202401151230, 20240115123045123]
    assert read("TIMESTAMP", unclear).receipt.invalid == {"v": len(unclear)}
    with pytest.raises(InputError, match="either way round, and the other values do not settle it: set format"):
        stage("ts\n03/04/2024\n", {"ts": "TIMESTAMP"})


@pytest.mark.parametrize(
    ("kind", "value", "mapping", "expected"),
    [
        ("TIMESTAMP", "03/04/2024", {"format": "%d/%m/%Y"}, datetime(2024, 4, 3)),
        ("TIMESTAMP", 1500, {"format": "epoch_ms"}, datetime(1970, 1, 1, 0, 0, 1, 500000)),
        ("TIMESTAMP", "Nov 14 17:13:20", {"year": 2023, "timezone": "America/New_York"}, MOMENT),
        ("TIMESTAMP", "2023-11-14T22:13:20Z", {"timezone": "Asia/Tokyo"}, MOMENT),
        ("DOUBLE", "1.234,5", {"format": "decimal_comma"}, 1234.5),
        ("VARCHAR", 4625, {"values": {"failure": ["4625"]}}, "failure"),
        ("VARCHAR", 4624, {"values": {"failure": ["4625"]}}, None),
    ],
)
def test_a_mapping_says_how_to_read(kind, value, mapping, expected):
    assert read(kind, [value], **mapping).values == [expected]


@pytest.mark.parametrize(
    ("kind", "mapping", "words"),
    [
        ("TIMESTAMP", {"format": "dd/mm/yyyy"}, "not a strptime pattern"),
        ("TIMESTAMP", {"format": "%b %d"}, "has no year"),
        ("TIMESTAMP", {"timezone": "Mars/Olympus"}, "Mars/Olympus"),
        ("VARCHAR", {"year": 2024}, "are for times"),
    ],
)
def test_an_option_that_cannot_take_effect_is_an_error(kind, mapping, words):
    with pytest.raises(InputError, match=words):
        read(kind, ["x"], **mapping)


numbers = st.integers(-(2**65), 2**65) | st.integers(-300, 300) | st.floats(allow_nan=False, allow_infinity=False)


@given(st.lists(numbers, min_size=1), st.sampled_from([("TINYINT", 7), ("INTEGER", 31), ("BIGINT", 63)]), st.booleans())
def test_a_number_becomes_the_same_integer_or_is_counted(values, kind, as_text):
    name, bits = kind
    staged = read(name, list(map(repr, values)) if as_text else values)
    for value, got in zip(values, staged.values, strict=True):
        fits = isinstance(value, int) and -(2**bits) <= value < 2**bits
        assert got == value or (got is None and not fits)
    assert staged.receipt.invalid.get("v", 0) == staged.values.count(None)


@given(st.datetimes(datetime(1991, 1, 1), datetime(2200, 1, 1)), st.integers(-14 * 60, 14 * 60))
def test_a_time_is_the_same_instant_with_any_offset_and_as_any_epoch(moment, minutes):
    offset = timedelta(minutes=minutes)
    local = (moment + offset).replace(tzinfo=timezone(offset))
    micros = (moment - datetime(1970, 1, 1)) // timedelta(microseconds=1)
    spellings = [local.isoformat(), local.strftime("%d %b %Y %I:%M:%S.%f %p %z"), micros, micros * 1000]
    spellings.append(f"{micros // 10**6}.{micros % 10**6:06}")
    assert read("TIMESTAMP", spellings).values == [moment] * 5


@given(st.lists(st.text("0123456789-+.:/ TZeE,apm", max_size=22), min_size=1), st.sampled_from(["TIMESTAMP", "DATE"]))
def test_any_text_is_a_time_or_is_counted(texts, kind):
    staged = read(kind, texts)
    assert staged.receipt.invalid.get("v", 0) == staged.values.count(None) - sum(not text.strip() for text in texts)
