import re

from hypothesis import given
from hypothesis import strategies as st

from fracta_platform.proxy.names import flattened, listed_names

SERVERS = ["a", "a_b", "a-b", "strategy"]
RESERVED = ["strategy_run", "search_tool"]
tool_names = st.one_of(
    st.text("b_. é", min_size=1, max_size=4), st.text("bc", min_size=1).map(lambda end: "x" * 48 + end)
)
tools = st.lists(st.tuples(st.sampled_from(SERVERS), st.just("run") | tool_names), max_size=12, unique=True)


def names_of(keys, portable):
    return listed_names(keys, servers=SERVERS, reserved=RESERVED, portable=portable)


@given(tools, st.booleans())
def test_no_two_names_are_alike_even_once_a_client_has_flattened_them(keys, portable):
    names = [flattened(name) for name in names_of(keys, portable).values()]
    assert len({*names, *RESERVED}) == len(keys) + len(RESERVED)


@given(tools)
def test_portable_names_are_short_and_plain(keys):
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,51}", name) for name in names_of(keys, True).values())


@given(tools, st.booleans(), st.randoms())
def test_the_order_of_arrival_changes_no_name(keys, portable, random):
    assert names_of(random.sample(keys, len(keys)), portable) == names_of(keys, portable)


@given(tools)
def test_a_portable_name_does_not_depend_on_which_other_tools_are_there(keys):
    assert names_of(keys, True) == {key: names_of([key], True)[key] for key in keys}


def test_ordinary_names_are_left_as_they_are():
    assert names_of([("a", "get-sum")], False) == {("a", "get-sum"): "a.get-sum"}
    assert names_of([("a", "get-sum")], True) == {("a", "get-sum"): "a_get-sum"}
