"""A table that is planned from the first records is the one that a pass over every key gives."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fracta_strategies.errors import InputError
from fracta_strategies.staging.formats import json_lines
from fracta_strategies.staging.formats.json_sampling import SampledJsonReader
from tests.sdk.staging.staging import stage

FIRST = '{"a":1,"n":{"b":2}}\n{"a":3,"x":0}\n'
COLUMNS = {
    "a": "VARCHAR",
    "b": {"type": "BIGINT", "aliases": ["n.b"], "optional": True},
    "c": {"type": "JSON", "optional": True},
}
KEYS = st.sampled_from(["a", "A", " a", r"\u0061", "b", "n", "N", "n.b", "c", "x", "y", "", r"\u0000", "_source"])
VALUES = st.sampled_from(["1", "1.10", "null", '"x"', '{"b":5,"a":6}', "123456789012345678901234567890"])
RECORDS = st.lists(st.builds('"{}":{}'.format, KEYS, VALUES), max_size=3).map(lambda pairs: f"{{{','.join(pairs)}}}")


def outcome(text, is_sampled, columns=COLUMNS, **binding):
    """Also whether each plan from a sample stood."""
    original, stood = SampledJsonReader.found_all_fields, []

    def spy(reader, notes):
        stood.append(original(reader, notes))
        return stood[-1]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_lines, "SAMPLED_RECORDS", 2)
        patch.setattr(SampledJsonReader, "found_all_fields", spy)
        if not is_sampled:
            patch.setattr(json_lines.JsonReader, "from_sample", lambda reader: None)
        try:
            staged = stage(text, columns, "log.jsonl", **binding)
        except InputError as error:
            return error.message.partition("log.jsonl")[2], stood
    warnings = [each.rpartition("log.jsonl")[2] for each in staged.warnings]
    return (staged.rows, vars(staged.receipt) | {"source": ""}, warnings), stood


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(RECORDS | st.sampled_from(["null", "[1]", '{"c":']), min_size=1, max_size=4))
def test_later_records_are_read_as_after_a_pass_over_their_keys(later):
    text = FIRST + "\n".join(later)
    sampled, stood = outcome(text, True, on_invalid="nullify")
    assert (sampled, len(stood)) == (outcome(text, False, on_invalid="nullify")[0], 1)


@pytest.mark.parametrize(
    ("later", "stands"),
    [('{"y":1,"a":2}', True), ('{"A":1}', False), ('{"c":1}', False), ('{"_source":{"a":1}}', False)],
)
def test_only_a_late_key_that_could_give_a_column_repeats_the_work(later, stands):
    assert outcome(FIRST + later, True) == (outcome(FIRST + later, False)[0], [stands])


def test_a_missing_column_lists_late_fields_too():
    message, stood = outcome(FIRST + '{"late":1}', True, {"other": "VARCHAR"})
    assert ("a, n.b, x, late" in message, stood) == (True, [True])
