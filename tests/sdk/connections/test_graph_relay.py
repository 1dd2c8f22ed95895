"""What crosses between a run and the process that holds its graph."""

from collections import OrderedDict
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

relay = pytest.importorskip("fracta_strategies.connections.graph.relay")

KEYS = st.sampled_from(["node", "map", "dict", "date", "error", ""]) | st.text()
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.dates() | st.times() | st.datetimes()
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner) | st.dictionaries(KEYS, inner).map(OrderedDict),
    max_leaves=8,
)


@given(VALUES.filter(lambda value: "fold=1" not in repr(value)))
def test_a_value_arrives_unchanged_on_one_line(value):
    reply = relay.result_reply(SimpleNamespace(header=[[1, "v"]], result_set=[[value]], _raw_stats=[]))
    assert b"\n" not in reply
    assert repr(relay.RelayedGraph("g", lambda _: reply).ro_query("RETURN v").result_set) == repr([[value]])


@pytest.mark.parametrize(("method", "code"), [("query", "graph_outcome_unknown"), ("ro_query", "graph_unreachable")])
def test_a_query_without_an_answer_is_sent_once_and_a_write_is_not_called_failed(method, code):
    sent = []

    def ask(request):
        sent.append(request)
        raise TimeoutError

    with pytest.raises(relay.GraphConnectionError) as raised:
        getattr(relay.RelayedGraph("g", ask), method)("CREATE ()")
    assert (raised.value.code, len(sent)) == (code, 1)
