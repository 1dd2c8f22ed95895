"""The quick test for keywords never rules out a record that has one."""

import json

from hypothesis import given
from hypothesis import strategies as st

from fracta_strategies.sigma import tree
from fracta_strategies.staging.sigma.keywords import may_match
from fracta_strategies.util.sql import literal

WORD = st.text("aimks:. \\é", min_size=1, max_size=7)


def passes(db, words, text):
    tests = [["text", tree.KEYWORDS, [tree.ANY_TEXT, word, tree.ANY_TEXT], False] for word in words]
    return db.execute(f"SELECT {may_match(tests)} FROM (SELECT {literal(text)} AS json)").fetchone()[0]


@given(st.lists(WORD, min_size=1, max_size=5), st.booleans(), st.sampled_from(["", "i", "M", ":"]))
def test_a_record_with_a_keyword_passes_however_it_is_written(db, words, is_upper, escaped):
    text = json.dumps(f"x{words[0].upper() if is_upper else words[0]}y")
    written = text.replace(escaped, f"\\u{ord(escaped):04x}") if escaped else text

    assert passes(db, words, f'{{"a": {written}}}')


def test_a_record_with_only_a_part_of_a_keyword_does_not_pass(db):
    words = ["first::one", "second::one", "tool.dll"]

    assert [passes(db, words, text) for text in ('"other"', '"a::b .dll"', '"Second::One"')] == [False, False, True]
