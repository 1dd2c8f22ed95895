from datetime import UTC, datetime, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from fracta_strategies.report import Bucket
from fracta_strategies.report.charts import Axis, histogram, timeline
from tests.sdk.report.pages import page_of, run_of, sigma_hunt


def hour(number, events):
    return Bucket(datetime(2025, 3, 3, number), datetime(2025, 3, 3, number + 1), events)


def test_bars_keep_gaps_and_show_a_single_event():
    buckets = [hour(0, 1_000_000), hour(1, 500_000), hour(3, 1)]
    chart = histogram("logins", buckets)
    assert [(bar.x, bar.height) for bar in chart.bars] == [(0, 100), (25, 50), (75, 1.5)]
    assert [label for _, label in chart.axis.ticks] == ["Mar 3", "01:00", "02:00", "03:00", "04:00"]
    assert "logins 1,500,001 events" in page_of(run_of(1), activity={"logins": buckets}).text


def test_there_is_no_chart_where_it_would_add_nothing():
    row = {"at": "2025-03-03T09:00:00Z"}
    assert histogram("logins", [hour(0, 5), hour(1, 0)]) is None
    assert timeline({"rows": [row]}) is None
    assert timeline({"rows": [row, row]}) is None
    assert timeline({"rows": [row, {"at": "2025-13-45T09:00:00Z"}]}) is None


def test_a_finding_spans_its_times_in_the_colour_of_its_level():
    chart = timeline(sigma_hunt()["result"])
    [(_, lanes)] = chart.groups
    assert (lanes[0].label, lanes[0].period) == ("LSASS memory dump", "2025-03-03 09:00:00 to 09:07:30")
    assert [lane.tone for lane in lanes] == ["danger", "danger", "warning"]
    assert (chart.axis.position(lanes[0].start), chart.axis.position(lanes[-1].end)) == (0, 100)


def test_a_timeline_counts_the_rows_that_it_leaves_out():
    rows = [{"at": f"2025-03-03T09:{minute:02}:00Z"} for minute in range(50)]
    assert "Not drawn: 70 more rows" in page_of(run_of({"a": rows, "b": rows})).text


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.datetimes(max_value=datetime(5000, 1, 1)), st.integers(0, 17))
def test_any_period_has_a_few_ticks_inside_it(start, magnitude):
    start = start.replace(tzinfo=UTC)
    ticks = Axis(start, start + timedelta(microseconds=10**magnitude)).ticks
    assert (2 if magnitude > 6 else 0) <= len(ticks) <= 6
    assert all(0 <= position <= 100 for position, _ in ticks)
