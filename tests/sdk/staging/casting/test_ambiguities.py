"""What one value leaves open, the rest of its source settles, or it is an error."""

from datetime import date, datetime

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fracta_strategies.errors import InputError
from tests.sdk.staging.staging import stage, stage_location

NINE = datetime(2024, 3, 14, 9)


def times(*values, **mapping):
    return stage("ts;n\n" + "".join(f"{value};1\n" for value in values), {"ts": "TIMESTAMP"}, field_map={"ts": mapping})


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["3/4/2024 9:00:00 PM", "3/14/2024, 9:00:00.000 AM"], [datetime(2024, 3, 4, 21), NINE]),
        (["03-04-2024 09:00", "14-03-2024 09:00", "2024-03-14 09:00:00"], [datetime(2024, 4, 3, 9), NINE, NINE]),
        (["3/14/24 9:00"], [NINE]),
        (["133548804000000000"], [NINE]),
        (["638460036000000000"], [NINE]),
        (["13354880400000000"], [NINE]),
    ],
)
def test_the_column_settles_a_time_and_the_receipt_says_so(values, expected):
    staged = times(*values)
    assert staged.values == expected
    assert len(staged.receipt.assumed) == 1


@pytest.mark.parametrize(
    "values",
    [["3/4/2024", "3/5/2024"], ["3/14/2024", "14/3/2024"], ["24/03/14 09:00"], ["1710406800", "133548804000000000"]],
)
def test_what_the_column_does_not_settle_is_an_error(values):
    with pytest.raises(InputError, match="set format"):
        times(*values)


def test_a_settled_time_keeps_its_zone_and_a_given_format_wins():
    assert times("3/14/2024 10:00", timezone="Europe/Berlin").values == [NINE]
    assert times("133548804000000000", format="epoch_ns").values[0].year == 1974
    assert times("0", format="filetime").values == [datetime(1601, 1, 1)]


@settings(max_examples=8)
@given(st.lists(st.dates(date(1990, 1, 1), date(2090, 1, 1)), min_size=1), st.sampled_from(["%d/%m/%Y", "%m/%d/%Y"]))
def test_day_and_month_are_never_swapped(dates, pattern):
    text = "d,n\n" + "".join(f"{each:{pattern}},1\n" for each in dates)
    is_settled = any(each.day > 12 for each in dates) or all(each.day == each.month for each in dates)
    assert stage(text, {"d": "DATE"}, on_invalid="nullify").values == (dates if is_settled else [None] * len(dates))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Date,Time\n3/14/2024,9:00 AM\n", "time"),
        ("date,start_date,start_time\n2020-01-01,2024-03-14 00:00:00,09:00:00\n", "start_time"),
        ('{"date": "2024-03-14", "time": "04:00:00", "tz": "-0500"}', "time"),
    ],
)
def test_a_time_of_day_takes_its_date_from_another_field(text, name):
    assert stage(text, {name: "TIMESTAMP"}).values == [NINE]


def test_a_time_of_day_with_no_date_is_an_error():
    with pytest.raises(InputError, match=r"row 2 .*'09:01:00'"):
        stage("date,time\n2024-03-14,09:00:00\n,09:01:00\n", {"time": "TIMESTAMP"})


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("2.000", "If it means 2, set format: decimal_point; if it means 2000, set format: decimal_comma"),
        ("2,000", "If it means 2000, set format: decimal_point; if it means 2, set format: decimal_comma"),
        ("1,200,000", "If it means 1200000, set format: decimal_point in"),
        ("1 200", "If it means 1200, set format: decimal_point in"),
    ],
)
def test_each_reading_of_a_number_is_named_with_its_format(text, readings):
    with pytest.raises(InputError, match=readings):
        stage(f"a;n\nx;{text}\n", {"n": "BIGINT"})


@pytest.mark.parametrize(("name", "expected"), [("decimal_point", [2, 3000]), ("decimal_comma", [2000, 3])])
def test_a_format_picks_the_reading(name, expected):
    assert stage("a;n\nx;2.000\nx;3,000\n", {"n": "BIGINT"}, field_map={"n": {"format": name}}).values == expected


def test_a_number_that_is_stored_as_one_is_not_ambiguous(tmp_path):
    assert stage('{"n": 2.000}', {"n": "BIGINT"}).values == [2]
    duckdb.sql("SELECT 2::DECIMAL(9, 3) AS n").write_parquet(str(tmp_path / "t.parquet"))
    assert stage_location(tmp_path / "t.parquet", {"n": "BIGINT"}).values == [2]
    with pytest.raises(InputError, match="if it means 2000"):
        stage('{"n": "2.000"}', {"n": "BIGINT"})


def test_points_that_may_mark_thousands_are_not_inferred_as_fractions():
    assert stage("count;seconds\n1.250;1.250\n3;3.000\n").rows == [("1.250", 1.25), ("3", 3.0)]
