"""Finding each column's field."""

import json

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fracta_strategies import run
from fracta_strategies.errors import InputError
from fracta_strategies.staging.paths import MISSING, find, json_path, readings
from tests.sdk.staging.staging import stage, stage_location
from tests.support.small_strategies import write_step


def lines(*records):
    return "\n".join(map(json.dumps, records))


def test_a_key_is_found_however_late_it_first_appears():
    staged = stage(lines(*[{"a": 1}] * 30_000, {"a": 2, "user": "x"}), {"user": "VARCHAR"})
    assert staged.values == [None] * 30_000 + ["x"]


def test_a_path_finds_a_dotted_key_and_a_nested_field_alike():
    records = [{"source.ip": "a"}, {"source": {"ip": "b"}}, {"source.ip": "c", "source": {"ip": "d"}}]
    assert stage(lines(*records), {"ip": "VARCHAR"}, field_map={"ip": "source.ip"}).values == ["a", "b", "c"]


def test_aliases_are_tried_row_by_row_and_a_scalar_beats_an_object():
    records = [{"user": {"name": "ann"}}, {"USER": "bob"}, {"logins": ["x", "cy"]}, {"user": {"id": 7}}]
    staged = stage(lines(*records), {"user": {"aliases": ["user.name", "logins.-1"]}})
    assert staged.values == ["ann", "bob", "cy", '{"id":7}']
    assert staged.receipt.fields == {"user": "user, USER, user.name, logins.-1"}


def test_parquet_structs_and_json_in_a_cell_have_paths_too(tmp_path):
    duckdb.sql("SELECT {'ip': ['a', 'b']} AS source").write_parquet(str(tmp_path / "t.parquet"))
    columns = {"ip": {"aliases": ["source.ip.0"]}}
    assert stage_location(tmp_path / "t.parquet", columns).values == ["a"]
    assert stage('source\n"{""ip"": [""a""]}"\n', columns).values == ["a"]


def test_a_column_that_no_row_has_is_an_error_that_lists_the_fields():
    with pytest.raises(InputError, match=r"column src_ip.*The fields there are: source\.ip, n\. .*map={'t\.src_ip'"):
        stage(lines({"source": {"ip": "a"}, "n": 1}), {"src_ip": "VARCHAR"})


def test_a_field_that_is_always_null_is_still_a_field():
    assert stage(lines({"a": {"b": None}}), {"c": {"aliases": ["a.b"]}}).values == [None]


def test_an_optional_column_is_absent_where_no_field_or_only_an_unreadable_alias_gives_it():
    columns = {"ts": {"type": "TIMESTAMP", "optional": True, "aliases": ["time"]}, "user": {"optional": True}}
    staged = stage("time,n\nMar 27 13:06,1\n", columns)
    assert (staged.rows, staged.receipt.absent) == ([(None, None)], ["ts", "user"])
    assert "no value of time can be read" in staged.warnings[0]
    with pytest.raises(InputError, match="set year"):
        stage("ts,n\nMar 27 13:06,1\n", columns)


def test_map_beats_field_map_which_beats_field_overrides_which_beats_the_name(tmp_path):
    contract = "requires: {tables: {t: {columns: {ip: {semantic: source_ip, aliases: [alias]}}}}}"
    strategy = write_step(tmp_path, "return ctx.rows('FROM t')[0]['ip']", contract)
    (tmp_path / "t.csv").write_text("alias,ip,overridden,bound,mapped\n1,2,3,4,5\n")

    def found(binding, **more):
        (tmp_path / "b.yaml").write_text(binding)
        return run(strategy, tables={"t": tmp_path / "t.csv"}, binding=tmp_path / "b.yaml", **more).result

    overrides, bound = (
        "field_overrides: {source_ip: {t: overridden}}\n",
        "source_bindings: {t: {field_map: {ip: bound}}}",
    )
    assert [found("{}"), found(overrides), found(overrides + bound)] == ["2", "3", "4"]
    assert found(overrides + bound, map={"t.ip": "mapped"}) == "5"


def test_with_no_columns_declared_a_type_is_chosen_only_where_every_value_fits():
    staged = stage("n,code,ratio,ts,ok,mixed\n1,007,1,2024-01-01T00:00:00Z,true,1\n2,8,1.5,,false,x\n")
    assert list(staged.types.values()) == ["BIGINT", "VARCHAR", "DOUBLE", "TIMESTAMP", "BOOLEAN", "VARCHAR"]
    assert stage(lines({"port": "443", "geo": {"lat": 1.5}})).rows == [("443", {"lat": 1.5})]


def test_a_name_with_quotes_is_only_a_name():
    name = "a'); DROP TABLE \"x"
    assert stage(lines({name: 1}), {name: "INTEGER"}).values == [1]


keys = st.sampled_from(["a", "b", "a.b", "0", "-1", "*", "#", "'", '"', "\\", "$", "é", "a b", "[0]"])
values = st.recursive(st.integers(0, 9), lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner))


@given(values, st.data())
def test_a_path_means_the_same_to_python_and_to_duckdb(document, data):
    steps, at = data.draw(st.lists(keys, max_size=1)), document
    while isinstance(at, dict | list) and at:
        step = data.draw(st.sampled_from(list(at) if isinstance(at, dict) else range(-1, len(at))))
        steps, at = [*steps, str(step)], at[step]
    path = ".".join(steps) or "a"
    paths = [json_path(steps) for steps in readings(path) if "" not in steps]
    [(found,)] = duckdb.execute("SELECT json_extract(?::JSON, ?)", [json.dumps(document), paths]).fetchall()
    assert next((json.loads(each) for each in found if each is not None), MISSING) == find(document, path)


def test_a_header_that_differs_from_another_only_in_case_is_not_dropped_in_silence():
    assert "ID differs from id only in letter case" in stage("id,ID\n1,2\n").warnings[0]
