"""Times with a UTC offset, in a table that declares no columns."""

import json

import pytest

from fracta_strategies import query

TIME = "2024-03-14T09:00:00+02:00"


def selected(tmp_path, expression, values):
    path = tmp_path / "log.jsonl"
    path.write_text("".join(json.dumps({"v": value}) + "\n" for value in values))
    sql = f"SELECT CAST({expression} AS VARCHAR) AS found FROM (SELECT v AS w FROM t)"
    return [row["found"] for row in query(sql, tables={"t": path}).result]


@pytest.mark.parametrize(
    "time", [TIME, "2024-03-14T09:00+02:00", "2024-03-14 09:00:00 +0200", "2024-03-14 02:00:00,000-05"]
)
def test_a_time_with_an_offset_is_in_utc_even_beside_an_empty_value(tmp_path, time):
    assert selected(tmp_path, "w::TIMESTAMP", [time, ""]) == ["2024-03-14 07:00:00", None]


@pytest.mark.parametrize(
    ("value", "expression"),
    [
        ({"at": TIME, "note": "x"}, "w.at"),
        ([TIME, None], "w[1]"),
        ({"a b": [{"c.d": [TIME]}, {}]}, "w['a b'][1]['c.d'][1]"),
    ],
)
def test_a_nested_time_with_an_offset_is_in_utc(tmp_path, value, expression):
    assert selected(tmp_path, f"{expression}::TIMESTAMP", [value, None]) == ["2024-03-14 07:00:00", None]


@pytest.mark.parametrize("other", ["never", "2024-02-30T09:00+02:00", f"at {TIME}"])
def test_a_field_with_other_text_stays_text(tmp_path, other):
    assert selected(tmp_path, "w", [TIME, other]) == [TIME, other]
    assert selected(tmp_path, "w.at", [{"at": TIME}, {"at": other}]) == [TIME, other]


def test_odd_keys_beside_a_nested_time_are_kept(tmp_path):
    value = {"at": TIME, "*": "a", "[*]": "b", 'it\'s "q"': "c"}
    assert selected(tmp_path, "concat(w.at, w['*'], w['[*]'])", [value]) == ["2024-03-14 07:00:00ab"]
