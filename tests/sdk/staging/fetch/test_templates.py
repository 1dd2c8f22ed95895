import json
import re
import sqlite3
from contextlib import suppress
from datetime import datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fracta_strategies.definition.contract import Param
from fracta_strategies.definition.template_values import TemplateValues
from fracta_strategies.errors import UsageError
from fracta_strategies.staging.fetch.templates import check_templates, render

DECLARED = {
    "p": Param(),
    "q": Param(),
    "n": Param(type="int"),
    "on": Param(type="bool"),
    "ips": Param(type="list"),
    "since": Param(type="datetime"),
    "scope": Param(default="host:* AND NOT test"),
    "order": Param(choices=["ts desc", "ts asc"]),
}
AWKWARD = st.text(st.sampled_from("ab'\"\\-;/*{}|() \né") | st.characters(codec="utf-8", exclude_characters="\0"))


def filled(template, **params):
    return render(template, TemplateValues(params, DECLARED))


def test_a_param_alone_keeps_its_type_at_any_depth():
    template = {"size": "{{n}}", "body": {"terms": ["{{ ips }}", "{{on}}", "{{p}}", 1.5, None]}}
    assert filled(template, n=5, ips=["a"], on=False, p="x' --") == {
        "size": 5,
        "body": {"terms": [["a"], False, "x' --", 1.5, None]},
    }


def test_an_absent_param_drops_its_argument_and_a_condition_left_empty():
    template = {"user": "{{p}}", "filter": [{"term": {"user": "{{p}}"}}, {"match_all": {}}], "ts": "{{since|epoch}}"}
    assert filled(template) == {"filter": [{"match_all": {}}]}
    assert filled({"user": "{{p}}"}) == {}


def test_an_absent_param_inside_text_is_an_error():
    with pytest.raises(UsageError, match="param p needs a value"):
        filled("user:{{p}}")


@pytest.mark.parametrize("value", ["443--", "x' or '1'='1", "a b", "*", "", "a\n", "{{q}}", "x\u02bc"])
def test_a_bare_param_that_could_change_the_query_is_refused_and_the_filters_are_named(value):
    with pytest.raises(UsageError, match=re.escape("{{p|sql}}, {{p|json}}, {{p|lucene}}, {{p|spl}}")):
        filled("WHERE port = {{p}} AND open", p=value)


@pytest.mark.parametrize("value", ["10.0.0.0/8", "fe80::1", "a.b+c@example.com", "now-24h", "José"])
def test_a_harmless_bare_param_goes_in_as_it_is(value):
    assert filled("x:{{p}}", p=value) == f"x:{value}"


def test_the_contracts_own_default_and_choices_are_trusted():
    assert (
        filled("{{scope}} | {{order}}", scope="host:* AND NOT test", order="ts asc") == "host:* AND NOT test | ts asc"
    )


@pytest.mark.parametrize("template", ["5-{{n}}", "5-{{n|sql}}", "{{p}}-1", "{{p}}{{n}}"])
def test_a_dash_cannot_make_a_comment_with_its_neighbour(template):
    with pytest.raises(UsageError, match="'--'"):
        filled(template, n=-1, p="a-")


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("u = {{p|sql:sqlite}}", """u = 'o''a"\\'"""),
        ("{{p|json}}", '"o\'a\\"\\\\"'),
        ("u:{{ p | lucene }}", 'u:"o\'a\\"\\\\"'),
        ("u={{p|spl}}", 'u="o\'a\\"\\\\"'),
        ("u={{p|raw}}", "u=o'a\"\\"),
        ("IN ({{ips|sql}})", "IN ('a', 'b''')"),
        ('{"ip": {{ips|json}}}', '{"ip": ["a", "b\'"]}'),
        ("ip:{{ips|lucene}}", 'ip:("a" OR "b\'")'),
        ("ip IN ({{ips|spl}})", 'ip IN ("a", "b\'")'),
        ("{{ips|raw}}", "a,b'"),
        ("{{n|sql}} {{on|sql}} {{on}} {{n|lucene}} {{n|spl}}", '7 TRUE true "7" 7'),
        ("{{since}}", "2023-12-31T22:30:00Z"),
        ("ts > {{since|sql}}", "ts > '2023-12-31T22:30:00Z'"),
        ("{{since|epoch}}", 1704061800),
        ("earliest={{since|epoch}}", "earliest=1704061800"),
        ("'{{1,2},{3,4}}' {}", "'{{1,2},{3,4}}' {}"),
        ("-- it's fine\n/* it's */ \"it's\" = {{n|sql}}", "-- it's fine\n/* it's */ \"it's\" = 7"),
        ({"{{q}}": 1}, {"user.name": 1}),
    ],
)
def test_how_each_filter_writes_a_value(template, expected):
    since = datetime(2024, 1, 1, 0, 30, tzinfo=timezone(timedelta(hours=2)))
    assert filled(template, p="o'a\"\\", q="user.name", ips=["a", "b'"], n=7, on=True, since=since) == expected


def test_a_value_is_never_expanded_again():
    assert filled("{{p|raw}} {{q}}", p="{{q}}", q="b") == "{{q}} b"


def test_an_empty_list_is_refused_where_the_language_has_no_form_for_it():
    assert filled("{{ips|json}}", ips=[]) == "[]"
    with pytest.raises(UsageError, match="empty list"):
        filled("NOT IN ({{ips|sql}})", ips=[])


@pytest.mark.parametrize(
    ("template", "fault"),
    [
        ("{{sinse}}", "Did you mean 'since'?"),
        ("{{p|mysql}}", "unknown filter"),
        ("{{p|sql|raw}}", "unknown filter"),
        ("{{p|epoch}}", "needs a datetime"),
        ("ip:{{ips}}", "is a list inside text"),
        ("u = '{{p|sql}}'", "inside quotes"),
        ("u LIKE '%{{p|sql}}%'", "inside quotes"),
        ("1 -- for {{p|sql}}", "or a comment"),
        ('u:"{{p|lucene}}"', "inside quotes"),
    ],
)
def test_a_faulty_placeholder_shows_without_any_value(template, fault):
    [found] = check_templates({"a": [template, template]}, DECLARED)
    assert fault in found
    with pytest.raises(UsageError, match=re.escape(fault)):
        filled(template, p="x", ips=["x"])


@given(AWKWARD, st.lists(AWKWARD, min_size=1, max_size=3))
def test_any_text_comes_back_from_sql_and_json_as_it_went_in(text, items):
    query = filled("SELECT {{p|sql:sqlite}}, {{ips|sql:sqlite}}, 'end'", p=text, ips=items)
    assert sqlite3.connect(":memory:").execute(query).fetchall() == [(text, *items, "end")]
    assert json.loads(filled("[{{p|json}}, {{ips|json}}]", p=text, ips=items)) == [text, items]


@given(AWKWARD, st.sampled_from(["lucene", "spl:wildcards"]))
def test_any_text_is_one_phrase_in_lucene_and_spl(text, language):
    phrase = re.fullmatch(r'u="((?:[^"\\]|\\["\\])*)"', filled(f"u={{{{p|{language}}}}}", p=text))
    assert re.sub(r"\\(.)", r"\1", phrase[1]) == text


@given(st.text("ab1'\"-; \\/*", max_size=4))
def test_a_bare_value_is_refused_or_stays_inside_its_quotes(text):
    with suppress(UsageError):
        query = filled("SELECT '{{p}}', 'end'", p=text)
        assert sqlite3.connect(":memory:").execute(query).fetchall() == [(text, "end")]


@given(
    st.lists(st.sampled_from(["{{", "}}", "{", "|", "p", "ips", "sql", "json", " ", "'", '"', "-", "\\"])).map("".join)
)
def test_any_template_is_filled_or_refused_in_words(template):
    with suppress(UsageError):
        assert "{{p}}" not in str(filled(template, p="x", ips=["y"]))
