"""Documents that hold many records, as services send and people save them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fracta_strategies.errors import InputError
from tests.sdk.staging.staging import stage, stage_location

N = {"n": "INTEGER"}
ENVELOPES = {
    "cloudtrail": lambda rows: {"Records": rows},
    "azure": lambda rows: {"records": rows},
    "graph": lambda rows: {"@odata.context": "signIns", "@microsoft.graph.tips": "Use $select", "value": rows},
    "cloudwatch": lambda rows: {"messageType": "DATA_MESSAGE", "subscriptionFilters": ["all"], "logEvents": rows},
    "filter_log_events": lambda rows: {"events": rows, "searchedLogStreams": []},
    "lookup_events": lambda rows: {"Events": rows, "ResponseMetadata": {"HTTPStatusCode": 200}},
    "google": lambda rows: {"kind": "admin#reports#activities", "etag": "e"} | ({"items": rows} if rows else {}),
    "splunk": lambda rows: {"preview": False, "init_offset": 0, "fields": [{"name": "n"}], "results": rows},
    "defender": lambda rows: {"Stats": {}, "Schema": [{"Name": "n"}], "Results": rows},
    "elasticsearch": lambda rows: {"took": 1, "_shards": {}, "hits": {"hits": [{"_source": row} for row in rows]}},
    "log_analytics": lambda rows: {
        "tables": [{"name": "PrimaryResult", "columns": [{"name": "n"}], "rows": [[row["n"]] for row in rows]}]
    },
}


def page(envelope, *numbers, **members):
    return ENVELOPES[envelope]([{"n": n} for n in numbers]) | members


@pytest.mark.parametrize("envelope", ENVELOPES)
@pytest.mark.parametrize(("between", "style"), [("\n", {}), ("", {"sort_keys": True}), ("\r\n", {"indent": 2})])
def test_pages_one_after_another_give_their_records(envelope, between, style):
    pages = [page(envelope), page(envelope, 1, 2), page(envelope, 3)]
    staged = stage(between.join(json.dumps(each, **style) for each in pages), N, name="pages.jsonl")
    assert staged.values == [1, 2, 3]
    assert not staged.receipt.partial


@given(st.lists(st.text(max_size=5), min_size=1, max_size=4), st.sampled_from(["", " ", ",", ",\n"]))
def test_joined_records_are_read_whatever_their_text(texts, between):
    records = (json.dumps({"n": n, "text": "}{" + text}) for n, text in enumerate(texts))
    assert stage(between.join(records), N, name="log.ndjson").values == list(range(len(texts)))


def test_cloudwatch_s_control_message_is_no_record():
    pages = [page("cloudwatch", 0, messageType="CONTROL_MESSAGE"), page("cloudwatch", 1)]
    assert stage("".join(map(json.dumps, pages)), N).values == [1]


@pytest.mark.parametrize(
    ("envelope", "more"),
    [
        ("graph", {"@odata.nextLink": "https://graph.example/next"}),
        ("google", {"nextPageToken": "t"}),
        ("lookup_events", {"NextToken": "t"}),
    ],
)
def test_pages_are_partial_until_the_last_one_is_there(tmp_path, envelope, more):
    (tmp_path / "1.json").write_text(json.dumps(page(envelope, 1, **more)))
    assert stage_location(tmp_path, N).receipt.stop_reason == "source_truncated"
    (tmp_path / "2.json").write_text(json.dumps(page(envelope)))
    assert stage_location(tmp_path, N).receipt.stop_reason is None


def test_a_query_that_log_analytics_cut_is_partial():
    reply = page("log_analytics", 1, error={"code": "PartialError"})
    assert stage(json.dumps(reply), N).receipt.stop_reason == "source_truncated"


def test_a_second_table_is_never_dropped():
    reply = {"tables": page("log_analytics", 1)["tables"] * 2}
    with pytest.raises(InputError, match="it holds 2 tables"):
        stage(json.dumps(reply), N)


def test_a_list_of_tables_with_no_rows_is_itself_the_rows():
    reply = {"tables": [{"columns": ["a"], "n": 1}, {"columns": [], "n": 2}]}
    assert stage(json.dumps(reply), N).values == [1, 2]


def test_a_column_that_names_the_list_keeps_the_envelope():
    staged = stage(json.dumps(page("cloudwatch", 1, 2)), {"messageType": "VARCHAR", "logEvents": "JSON"})
    assert staged.values == ["DATA_MESSAGE"]


@pytest.mark.parametrize(("field", "stop_reason"), [("@ptr", "source_truncated"), ("count(*)", None)])
def test_logs_insights_is_partial_if_it_lists_fewer_events_than_it_matched(field, stop_reason):
    row = [{"field": "n", "value": "1"}, {"field": field, "value": "5"}]
    staged = stage(json.dumps({"results": [row], "statistics": {"recordsMatched": 5.0}, "status": "Complete"}), N)
    assert (staged.values, staged.receipt.stop_reason) == ([1], stop_reason)
