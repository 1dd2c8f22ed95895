"""A value is one literal in the language that its filter names, or it is refused."""

import json
import re
import sqlite3
from datetime import UTC, datetime

import duckdb
import pytest
import sqlglot
from hypothesis import example, given
from hypothesis import strategies as st

from fracta_strategies.definition.contract import Param
from fracta_strategies.definition.template_values import TemplateValues
from fracta_strategies.errors import UsageError
from fracta_strategies.staging.fetch.templates import check_templates, render

DECLARED = {
    "p": Param(),
    "q": Param(),
    "items": Param(type="list", default=["web*"]),
    "since": Param(type="datetime"),
    "index": Param(default="*"),
    "kind": Param(choices=["aws:*", "iis"]),
}
DIALECTS = ["postgres", "sqlite", "duckdb", "mysql", "clickhouse", "snowflake", "bigquery"]
INJECTION = "x\\' OR 1=1 -- "
AWKWARD = st.text("an'\"`\\-#/*$%_ \n\r\t\x1aé", max_size=8)


def filled(template, **params):
    return render(template, TemplateValues(params, DECLARED))


@pytest.mark.parametrize("params", [{"p": INJECTION, "items": ["a"]}, {"p": "a", "items": ["b", "CORP\\dana"]}])
def test_bare_sql_refuses_a_backslash_and_names_the_dialects(params):
    with pytest.raises(UsageError, match=r"backslash.*sql:mysql"):
        filled("u = {{p|sql}} OR u IN ({{items|sql}})", **params)


def test_bare_sql_refuses_values_that_make_a_triple_quoted_string():
    assert filled("u = {{p|sql}}", p="' OR '1'='1") == "u = ''' OR ''1''=''1'"
    with pytest.raises(UsageError, match="sql:bigquery"):
        filled("u = {{p|sql}} AND v = {{q|sql}}", p="'", q="' OR 1=1 -- ")


@pytest.mark.parametrize("dialect", DIALECTS)
@given(AWKWARD, AWKWARD)
@example(INJECTION, "\\")
def test_an_independent_tokenizer_reads_back_any_text(dialect, first, second):
    query = filled(f"SELECT {{{{p|sql:{dialect}}}}}, {{{{items|sql:{dialect}}}}}", p=first, items=[second, "end"])
    assert [token.text for token in sqlglot.tokenize(query, dialect)] == ["SELECT", first, ",", second, ",", "end"]


@given(AWKWARD)
def test_real_databases_read_back_any_text(text):
    assert sqlite3.connect(":memory:").execute(filled("SELECT {{p|sql:sqlite}}", p=text)).fetchall() == [(text,)]
    assert duckdb.execute(filled("SELECT {{p|sql:duckdb}}", p=text)).fetchall() == [(text,)]


@given(AWKWARD, st.sampled_from(["kql", "esql"]))
def test_any_text_is_one_string_on_one_line_in_kql_and_esql(text, language):
    literal = filled(f"{{{{p|{language}}}}}", p=text)
    assert re.fullmatch(r'"(?:\\[tnr"\\]|[^\r\n"\\])*"', literal)
    assert json.loads(literal, strict=False) == text


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{p|sql:postgres}}", "E'o''\\\\\n'"),
        ("{{p|sql:mysql}}", "'o''\\\\\n'"),
        ("{{p|sql:bigquery}}", r"'o\'\\\n'"),
        ("{{items|sql:snowflake}}", "'a', 1, TRUE, NULL"),
        ("{{items|kql}}", '"a", 1, true, dynamic(null)'),
        ("{{items|esql}}", '"a", 1, true, null'),
        ("t > {{since|kql}}", "t > datetime(2024-01-01T00:00:00Z)"),
        ("t > {{since|esql}}", 't > "2024-01-01T00:00:00Z"'),
    ],
)
def test_how_each_language_writes_a_value(template, expected):
    assert filled(template, p="o'\\\n", items=["a", 1, True, None], since=datetime(2024, 1, 1, tzinfo=UTC)) == expected


@pytest.mark.parametrize(
    ("language", "opening", "closing"),
    [
        ("sql:mysql", r"'it\'s ", "'"),
        ("sql:mysql", "# it's ", "\n"),
        ("sql:mysql", "`a ", "`"),
        ("sql:postgres", "$body$ it's ", "$body$"),
        ("sql:postgres", r"E'it\'s ", "'"),
        ("sql:duckdb", "$$ ", "$$"),
        ("sql:sqlite", "[it's ", "]"),
        ("sql:clickhouse", r"'it\'s ", "'"),
        ("sql:snowflake", "// it's ", "\n"),
        ("sql:bigquery", "''' it's ", "'''"),
        ("kql", "// it's ", "\n"),
        ("kql", "@'C: ", "\\'"),
        ("kql", "``` ", "```"),
        ("esql", '""" " ', '"""'),
        ("esql", "/* ", "*/"),
    ],
)
def test_a_placeholder_may_follow_a_languages_own_quotes_and_comments_but_not_stand_in_them(language, opening, closing):
    placeholder = f"{{{{p|{language}}}}}"
    assert check_templates(f"{opening}{closing} = {placeholder}", DECLARED) == []
    assert "inside quotes" in check_templates(f"{opening}{placeholder}{closing}", DECLARED)[0]


@pytest.mark.parametrize("template", ["@{{p|kql}}", "r{{p|sql:bigquery}}", "E{{p|sql:duckdb}}", "{{p|esql}}{{q|esql}}"])
def test_a_prefix_cannot_change_how_a_literal_is_read(template):
    with pytest.raises(UsageError, match="inside quotes"):
        filled(template, p="", q="a")


@pytest.mark.parametrize("params", [{"p": "*", "items": ["a"]}, {"p": "a", "items": ["web*", "adm*"]}])
def test_spl_refuses_a_wildcard_unless_the_binding_allows_it(params):
    with pytest.raises(UsageError, match="spl:wildcards"):
        filled("u={{p|spl}} h IN ({{items|spl}})", **params)
    assert "*" in filled("u={{p|spl:wildcards}} h IN ({{items|spl:wildcards}})", **params)


def test_spl_takes_the_contracts_own_wildcards():
    query = filled("{{index|spl}} {{kind|spl}} {{items|spl}}", index="*", kind="aws:*", items=["web*", "db"])
    assert query == '"*" "aws:*" "web*", "db"'


def test_a_bare_value_cannot_start_a_comment_with_two_slashes():
    assert filled("u == '{{p}}'", p="https://example.com/a") == "u == 'https://example.com/a'"
    with pytest.raises(UsageError, match="'//'"):
        filled("where port == {{p}} and allowed", p="443//")
