"""A log type is data: it can compute a value from a record, and nothing else."""

import ipaddress
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fracta_strategies.definition.log_type_files import read_log_type
from fracta_strategies.errors import DefinitionError
from fracta_strategies.execution import database
from fracta_strategies.staging.log_types.checks import check_log_type
from fracta_strategies.staging.log_types.functions import Macros, allowed_functions, macros


@pytest.fixture(scope="module")
def db():
    with closing(database.connect()) as connection:
        yield connection


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("(SELECT content FROM read_text('notes.txt'))", "a subquery is not allowed"),
        ("who IN (FROM 'notes.csv')", "a subquery is not allowed"),
        ("content FROM read_text('notes.txt')", "no FROM or other clause"),
        ("who; SELECT 2", "no FROM or other clause"),
        ("who, acme", "no FROM or other clause"),
        ("who UNION SELECT 2", "no FROM or other clause"),
        ("who) || (acme", "not valid SQL"),
        ("current_setting('temp_directory')", "current_setting is not one that a log type may call"),
        ("list_transform([who], lambda x: version())[1]", "version is not one"),
        ("who.lower()", "who.lower is not one"),
        ("max(who)", "max is not one"),
        ("lag(who) OVER ()", "a window is not allowed"),
        ("COLUMNS(*)", r"\* is not allowed"),
        ("$1", "a parameter is not allowed"),
        ("User name", "needs quotes"),
        ("if(id IN (4624, 4625), who, NULL)", "id is text, but is compared with 4624"),
        ("CASE id WHEN 1 THEN who END", "id is text, but is compared with 1"),
        ("lower(who, who)", "No function matches"),
    ],
)
def test_an_expression_is_refused_at_its_line_by_validation_and_by_a_run(db, log_type, logins, expression, words):
    path = log_type({"user": expression})
    with pytest.raises(DefinitionError, match=rf"acme.yaml:8: events.authentication.columns.user: .*{words}") as raised:
        logins([{"acme": 1, "who": "ann"}])
    assert check_log_type(db, read_log_type(path)) == raised.value.problems


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("who || '''); --' -- a comment", "ann'); --"),
        ('"it\'s a ""name"""', "odd"),
        ("list_transform(string_split(who, 'n'), lambda x, i: x || i || acme)[1]", "a11"),
        ("(doc -> '$.a') ->> 'b'", "deep"),
        ("CASE WHEN TRY_CAST(acme AS INTEGER) = 1 THEN doc.a.b END", "deep"),
        ("fracta_type", None),
    ],
)
def test_an_expression_means_what_it_says(log_type, logins, expression, value):
    log_type({"user": expression})
    record = {"acme": 1, "who": "ann", 'it\'s a "name"': "odd", "doc": {"a": {"b": "deep"}}}
    assert logins([record], {"user": {"optional": True}}).rows == [{"user": value}]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"columns": {"usr": "who"}}, "no column 'usr'. Did you mean 'user'?"),
        ({"event": {"whne": "true"}}, "Did you mean 'when'?"),
        ({"match": "acme"}, "expected a condition, but it gives VARCHAR"),
        ({"let": {"a": "b", "b": "who"}}, "b is defined further down"),
        ({"name": "none"}, "reserved"),
    ],
)
def test_validation_finds_other_mistakes(db, log_type, keys, words):
    [problem] = check_log_type(db, read_log_type(log_type(**keys)))
    assert words in problem.message


def test_every_allowed_function_is_pure(db):
    impure = "SELECT function_name FROM duckdb_functions() WHERE has_side_effects OR stability = 'VOLATILE'"
    assert (allowed_functions() - macros().keys()) & {name for (name,) in db.execute(impure).fetchall()} == set()


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([0, 0, 1, 0xFFFF, 0xDB8]), min_size=8, max_size=8),
    st.sampled_from(["{}", "[{}]:443", "{}%eth0", "{}, 10.0.0.1"]),
    st.sampled_from(["exploded", "compressed"]),
)
def test_an_address_has_one_spelling(db, groups, form, spelling):
    address = ipaddress.IPv6Address(":".join(f"{group:x}" for group in groups))
    Macros(db).create_for("address(")
    [(canonical,)] = db.execute("SELECT address(?)", [form.format(getattr(address, spelling).upper())]).fetchall()
    assert canonical == str(address.ipv4_mapped or address)
