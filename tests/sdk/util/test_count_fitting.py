from hypothesis import given
from hypothesis import strategies as st

from fracta_strategies.util.json_values import count_fitting, size_of


@given(st.text() | st.lists(st.integers() | st.text()), st.integers(2, 60))
def test_the_counted_items_fit_and_one_more_would_leave_no_room(items, max_bytes):
    count = count_fitting(items, max_bytes)
    assert size_of(items[:count]) <= max_bytes
    assert count == len(items) or size_of(items[: count + 1]) >= max_bytes
