import pytest
from pydantic import BaseModel, ValidationError

from fracta_strategies.util.validation_errors import describe_errors


class Settings(BaseModel, extra="forbid"):
    name: str
    env: dict[str, int] = {}


def errors_of(value):
    with pytest.raises(ValidationError) as caught:
        Settings.model_validate(value)
    return caught.value.errors()


def test_each_error_is_named_with_its_location():
    text = describe_errors(errors_of({"env": [], "extra": 1}), "servers", 0)
    assert text == "servers.0.name is required; servers.0.env: expected a mapping; servers.0.extra is unknown"


def test_a_value_is_quoted_only_on_request():
    errors = errors_of({"name": "a", "env": {"TOKEN": "hunter2"}})
    assert "hunter2" not in describe_errors(errors)
    assert describe_errors(errors, show_input=True).endswith(", got 'hunter2'")


def test_many_errors_are_cut_and_counted():
    errors = errors_of({"name": "a", "env": {f"k{number}": "x" for number in range(25)}})
    assert describe_errors(errors).endswith("; and 15 more")
