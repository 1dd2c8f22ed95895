import json
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import duckdb
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fracta_strategies import run
from fracta_strategies.util.json_values import jsonable, shorten, size_of
from tests.support.small_strategies import EVENTS, ROWS, write_step

COUNT = "return ctx.rows('SELECT count(*) AS n FROM events')[0]['n']"
SAMPLE = {"fixtures/events.csv": "user,n\nann,1\n"}


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (datetime(2024, 1, 1, 2, tzinfo=timezone(timedelta(hours=2))), "2024-01-01T00:00:00Z"),
        (date(2024, 1, 1), "2024-01-01"),
        (timedelta(minutes=1.5), 90.0),
        ([Decimal("1.50"), Decimal(10**30 + 1)], [1.5, 10**30 + 1]),
        ({"b", 2, "a", 1}, [1, 2, "a", "b"]),
        ((float("nan"), float("inf")), [None, None]),
        ({1: "a", None: "b"}, {"1": "a", "null": "b"}),
        (pa.Table.from_pylist(ROWS), ROWS),
        (pd.DataFrame(ROWS), ROWS),
        (pd.DataFrame(ROWS).groupby("user").sum(), [{"user": "ann", "n": 5}, {"user": "bob", "n": 2}]),
        (pd.DataFrame({"t": [pd.NaT], "n": [pd.NA]}), [{"t": None, "n": None}]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_becomes_strict_json(value, expected):
    assert json.loads(json.dumps(jsonable(value), allow_nan=False)) == expected


def test_a_relation_becomes_a_list_of_dicts():
    with duckdb.connect() as db:
        assert jsonable(db.sql("SELECT 1 AS a")) == [{"a": 1}]


@pytest.mark.parametrize("body", ["return object()", "return {1: 'a', '1': 'b'}", "x = []\nx.append(x)\nreturn x"])
def test_a_value_with_no_faithful_json_form_fails_its_step(tmp_path, body):
    assert "cannot be the result" in run(write_step(tmp_path, body)).error


JSON = st.recursive(
    st.none() | st.integers(-(10**9), 10**9) | st.text(max_size=300),
    lambda inner: st.lists(inner, max_size=30) | st.dictionaries(st.text("abc", max_size=4), inner, max_size=10),
    max_leaves=200,
)


@given(JSON, st.integers(400, 3000))
def test_shortening_fits_the_cap_and_leaves_alone_what_fits(value, cap):
    short = shorten(value, cap)
    assert size_of(short) <= cap
    assert (short == value) == (size_of(value) <= cap)


def test_empty_members_are_left_out_but_for_the_result_and_partial(tmp_path):
    answer = run(write_step(tmp_path, "return None"), now="2024-01-01").to_dict()
    assert list(answer) == ["status", "strategy", "version", "result", "trace", "receipt"]
    assert answer["receipt"] == {
        "partial": False,
        "code_sha256": answer["receipt"]["code_sha256"],
        "now": "2024-01-01T00:00:00Z",
    }


def test_now_is_fixed_for_the_context_and_for_params(tmp_path):
    folder = write_step(tmp_path, "return ctx.now", "params: {since: {type: datetime, default: -1h}}")
    result = run(folder, now=datetime(2024, 1, 1, 5, tzinfo=UTC))
    assert (result.result, result.receipt["params"]) == ("2024-01-01T05:00:00Z", {"since": "2024-01-01T04:00:00Z"})


def test_own_fixtures_serve_only_when_nothing_else_does_and_are_marked(tmp_path):
    folder = write_step(tmp_path, COUNT, EVENTS, files=SAMPLE)
    sample, given = run(folder), run(folder, tables={"events": ROWS})
    assert (sample.result, sample.receipt["sample"], len(sample.warnings)) == (1, True, 1)
    assert (given.result, "sample" in given.receipt, given.warnings) == (3, False, [])
    (tmp_path / "empty").mkdir()
    assert "has no source" in run(folder, fixtures=tmp_path / "empty").error
    (folder / "binding.yaml").write_text("source_bindings: {events: {mcp_server: s, mcp_tool: t}}")
    assert "mcp_config, gateway" in run(folder).error


def test_a_file_wins_over_a_fetch_and_only_an_explicit_binding_applies_to_it(tmp_path):
    binding = "source_bindings: {events: {mcp_server: s, mcp_tool: t, max_rows: 1, field_map: {n: other}}}"
    folder = write_step(
        tmp_path, "return ctx.rows('SELECT sum(n) AS s FROM events')[0]['s']", EVENTS, files={"binding.yaml": binding}
    )
    (file := tmp_path / "events.csv").write_text("user,n,other,third\nann,1,10,100\nbob,2,20,200\n")
    plain, bound = run(folder, fixtures=tmp_path), run(folder, tables={"events": file}, binding=folder / "binding.yaml")
    assert (plain.result, "binding_sha256" in plain.receipt) == (3, False)
    assert (bound.result, "binding_sha256" in bound.receipt, bound.partial) == (30, True, False)
    mapped = run(folder, tables={"events": file}, binding=folder / "binding.yaml", map={"events.n": "third"})
    assert (mapped.result, mapped.receipt["tables"]["events"]["fields"]) == (300, {"n": "third"})


@pytest.mark.parametrize(
    ("mode", "outcome"), [("mcp", "staged by an agent"), ("native", "0"), ("strategy_native", "0")]
)
def test_a_table_that_we_do_not_fetch_is_the_agents_or_the_strategys(tmp_path, mode, outcome):
    body = f"ctx.duckdb.execute('CREATE TABLE events (n INT)')\n{COUNT}"
    result = run(
        write_step(
            tmp_path, body, EVENTS, files={"binding.yaml": f"source_bindings: {{events: {{fetch_mode: {mode}}}}}"}
        )
    )
    assert outcome in (result.error or str(result.result))


def test_a_missing_graph_is_a_warning_and_missing_tools_are_a_refusal(tmp_path):
    result = run(write_step(tmp_path, "return [ctx.graph, ctx.mcp]", "requires: {graph: true}"))
    assert (result.result, "ctx.graph is None" in result.warnings[0]) == ([None, None], True)
    assert "requires ctx.mcp" in run(write_step(tmp_path, "return 1", "requires: {mcp: true}")).error
