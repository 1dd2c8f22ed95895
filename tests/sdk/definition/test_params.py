from contextlib import suppress
from datetime import UTC, datetime
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fracta_strategies import Contract
from fracta_strategies.definition.params import check_params
from fracta_strategies.errors import UsageError

NOW = datetime(2024, 3, 2, 12, tzinfo=UTC)


def checked(given, **declared):
    return check_params(Contract(name="a", params=declared), given, NOW)


def as_type(kind, value, **more):
    return checked({"p": value}, p={"type": kind, **more})[0]["p"]


@pytest.mark.parametrize(
    ("kind", "value", "expected"),
    [
        ("int", "42", 42),
        ("int", 42.0, 42),
        ("int", "9007199254740993", 2**53 + 1),
        ("float", "1.5", 1.5),
        ("float", 2, 2.0),
        ("bool", "true", True),
        ("bool", "False", False),
        ("str", 443, "443"),
        ("list", "a, b", ["a", "b"]),
        ("list", '["a,b", 1]', ["a,b", 1]),
        ("list", "", []),
        ("datetime", "now", NOW),
        ("datetime", "-24h", datetime(2024, 3, 1, 12, tzinfo=UTC)),
        ("datetime", "2024-01-01T00:30:00+02:00", datetime(2023, 12, 31, 22, 30, tzinfo=UTC)),
    ],
)
def test_a_value_becomes_its_declared_type(kind, value, expected):
    got = as_type(kind, value)
    assert (got, type(got)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("kind", "value"),
    [("int", 1.5), ("int", "1.5"), ("int", True), ("float", "nan"), ("float", 2**53 + 1), ("bool", "maybe"),
     ("str", 1.10), ("list", "[a"), ("list", {"a": 1}), ("datetime", "03/04/2024"), ("datetime", "-9999999w")],
)  # fmt: skip
def test_a_value_that_would_lose_something_is_refused(kind, value):
    with pytest.raises(UsageError, match="Param 'p': expected"):
        as_type(kind, value)


@given(st.integers() | st.floats(allow_nan=False, allow_infinity=False), st.booleans())
def test_a_number_that_is_accepted_as_an_int_is_unchanged(number, as_text):
    with suppress(UsageError):
        assert as_type("int", repr(number) if as_text else number) == Fraction(number)


@given(
    st.sampled_from(["str", "int", "float", "bool", "list", "datetime"]),
    st.text() | st.from_regex(r"[-+]?[0-9.e]+[smhdw]?", fullmatch=True),
)
def test_any_text_is_converted_or_refused_in_words(kind, text):
    with suppress(UsageError):
        assert type(as_type(kind, text)).__name__ == kind


def test_defaults_apply_and_an_optional_param_without_one_is_absent():
    assert checked({}, a={"type": "int", "default": 5}, b={}) == ({"a": 5}, [])


def test_an_unknown_param_is_dropped_and_named():
    assert checked({"limt": 1}, limit={}) == (
        {},
        ["Unknown param 'limt' was dropped. Did you mean 'limit'? The params are: limit."],
    )


def test_every_error_is_named_at_once():
    with pytest.raises(UsageError, match=r"Missing required param 'a'.*at most 3.*one of x, y"):
        checked({"b": 4, "c": "z"}, a={"required": True}, b={"type": "int", "max": 3}, c={"choices": ["x", "y"]})


def test_params_over_the_limit_are_refused():
    with pytest.raises(UsageError, match="limit of 1 MB"):
        checked({"p": "x" * 2**20}, p={})


@pytest.mark.parametrize(
    ("value", "code"),
    [(1.5, "invalid_params"), ("\ud800", "invalid_params"), ("x" * 2**20, "params_too_large")],
    ids=["wrong type", "invalid text", "too large"],
)
def test_a_rejected_param_has_a_stable_code(value, code):
    with pytest.raises(UsageError) as raised:
        as_type("str", value)
    assert raised.value.code == code
