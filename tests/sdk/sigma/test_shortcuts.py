"""Where parsing takes a shorter way than pySigma's, the result is the same."""

from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from fracta_strategies.sigma import conditions, modifiers, parser
from tests.sdk.sigma.hunting import rule

NAMES = ["n0", "n1", "sel", "sel-1", "notepad", "all", "1", "_x"]
OPERAND = st.sampled_from([*NAMES, "1 of n*", "all of them", "ALL OF *", "1 of*", "n*", "1 of sel-1", "absent", "of"])
CONDITION = st.recursive(
    OPERAND,
    lambda inner: (
        st.tuples(st.sampled_from(["not {}", "NOT({})", "({})"]), inner).map(lambda pair: pair[0].format(pair[1]))
        | st.tuples(inner, st.sampled_from([" and ", " Or ", " "]), inner).map("".join)
    ),
    max_leaves=4,
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(CONDITION)
def test_numbering_the_names_changes_no_tree_and_no_message(condition):
    text = rule({**{name: {"a": name} for name in NAMES}, "condition": condition})
    numbered = parser.parse_file(text)
    with patch.object(conditions, "_numbered", lambda text: (text, {})):
        assert numbered == parser.parse_file(text)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.sampled_from(["a", "CommandLine", ""]),
    st.sampled_from(["", "|contains", "|startswith", "|endswith"]),
    st.sampled_from(["", "|cased", "|windash"]),
    st.text("aB -\\*?%", max_size=5),
)
def test_the_usual_modifiers_are_applied_as_pysigma_applies_them(field, modifier, other, value):
    text = rule({"s": {f"{field}{modifier}{other}": value}, "condition": "s"})
    ours = parser.parse_file(text)
    with patch.dict(modifiers._OPEN_ENDS, clear=True):
        assert ours == parser.parse_file(text)
