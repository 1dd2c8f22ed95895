"""JSON whose rows are the members of an object, keyed by id."""

import json

import pytest

from fracta_strategies import query
from fracta_strategies.connections.mcp.tools import ToolReply
from fracta_strategies.definition.binding import SourceBinding
from fracta_strategies.execution.job import Environment
from fracta_strategies.execution.query import Query, execute_query, no_calls
from fracta_strategies.execution.query_tables import QueryTable
from fracta_strategies.staging.fetch.reply_shape import shape_of
from fracta_strategies.testing.cases import Call
from fracta_strategies.testing.fakes import FakeTools

USERS = {"a1": {"name": "ann", "keys": [{"id": 1}]}, 'b"é': {"name": "bob", "keys": []}, "c.3": {"name": "cy"}}
DOCUMENTS = [(USERS, "*"), ({"total": 3, "users": USERS}, "users.*"), ({"data": {"users": USERS}}, "data.users.*")]
RECORDS = [
    {"source": {"ip": "10.0.0.1"}, "user": {"name": "ann"}},
    {"id": 7, "addresses": {"home": {"city": "Oslo"}, "work": {"city": "Bern"}}},
    {"data": {"total": 1, "rows": [{"id": 1}]}, "meta": {"total": 1}},
]


def asked(tmp_path, text, sql, items_path=None):
    (tmp_path / "t.json").write_text(text)
    (tmp_path / "binding.yaml").write_text(json.dumps({"source_bindings": {"t": {"items_path": items_path}}}))
    return query(sql, tables={"t": tmp_path / "t.json"}, binding=tmp_path / "binding.yaml" if items_path else None)


def reply(document):
    return ToolReply([{"type": "text", "text": json.dumps(document)}])


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(("document", "path"), DOCUMENTS)
def test_a_file_says_what_to_set_and_that_gives_the_rows(tmp_path, document, path, indent):
    text = json.dumps(document, indent=indent)
    [warning] = asked(tmp_path, text, "SELECT count(*) FROM t").warnings
    assert f'items_path: "{path}"' in warning
    rows = asked(tmp_path, text, "SELECT _key, name FROM t", path)
    assert (rows.result, rows.warnings) == ([{"_key": key, "name": row["name"]} for key, row in USERS.items()], [])


@pytest.mark.parametrize(("document", "path"), DOCUMENTS)
def test_a_reply_with_no_binding_gives_the_rows(document, path):
    shape = shape_of(reply(document))
    assert (shape.keys, shape.rows) == ({"items_path": path}, 3)


@pytest.mark.parametrize("document", RECORDS)
def test_a_record_of_objects_is_not_taken_for_rows(tmp_path, document):
    assert asked(tmp_path, json.dumps(document), "SELECT count(*) FROM t").warnings == []
    assert "*" not in shape_of(reply(document)).where


@pytest.mark.parametrize(
    ("text", "keys"), [("{}", []), ('{"a": { }, "a": {"n": 1}, "b": {"_key": "b"}}', ["a", "a", "b"])]
)
def test_no_member_is_lost(tmp_path, text, keys):
    assert [row["_key"] for row in asked(tmp_path, text, "SELECT _key FROM t", "*").result] == keys


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a": {}, "total": 1}', "'total' is 1"),
        ('{"a": {"_key": "b"}}', "another _key"),
        ('{"a": {}, "b": {', "line 1"),
    ],
)
def test_what_cannot_be_a_row_is_an_error(tmp_path, text, cause):
    assert cause in asked(tmp_path, text, "FROM t", "*").error


def test_a_total_beside_the_rows_still_counts(tmp_path):
    cut = asked(tmp_path, json.dumps({"total": 9, "users": USERS}), "SELECT count(*) FROM t", "users.*")
    assert cut.receipt["partial"]


def test_a_live_reply_says_what_to_set_and_that_gives_the_rows():
    def fetched(path):
        table = QueryTable(binding=SourceBinding(mcp_server="s", mcp_tool="users", items_path=path))
        tools = FakeTools([Call(tool="s.users", result={"users": USERS})])
        return execute_query(Query("SELECT count(_key) AS n FROM t", {"t": table}), Environment(no_calls, tools))

    assert 'set items_path: "users.*"' in fetched("users").error
    assert fetched("users.*").result == [{"n": 3}]
