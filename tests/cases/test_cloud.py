"""Cloud and identity logs, in the forms that people export them."""

from pathlib import Path

import pytest

from fracta_strategies.cli.app import main
from tests.library.running import answer, pick
from tests.support.commands import command_line
from tests.support.events import stage_events

CASES = Path(__file__).parent
ROOT = "arn:aws:iam::111122223333:root"


def logins(name):
    return answer("login-brute-force", logins=CASES / name)


def beacons(name):
    return answer("beacon-hunt", conn=CASES / name)["beacons"]


def triage(name):
    return answer("cloudtrail-triage", cloudtrail=CASES / name)


@pytest.mark.parametrize(
    ("name", "successes"),
    [
        ("m365_logon_error.jsonl", 0),
        ("m365_address_with_port.jsonl", 1),
        ("m365_purview.csv", 1),
        ("entra_graph_page.json", 1),
        ("elastic_fields.jsonl", 1),
    ],
)
def test_twelve_failures_from_one_address(name, successes):
    assert pick(logins(name)["sources"], "src_ip failures successes") == [("203.0.113.7", 12, successes)]


def test_a_display_name_is_not_the_account():
    assert pick(logins("entra_portal.csv")["sources"], "users") == [(12,)]


def test_a_decorated_header_still_orders_the_logins():
    found = logins("entra_log_analytics.csv")
    assert found["suspect_logins"] == []
    assert found["sources"][0]["first_failure"].startswith("2024-03-14T09:01:00.403")


@pytest.mark.parametrize("binding", [None, "source_bindings: {logins: {items_path: hits.hits}}"])
def test_a_saved_reply_that_was_cut_is_partial(tmp_path, capsys, binding):
    arguments = ["run", "login-brute-force", "--table", f"logins={CASES / 'elastic_cut_reply.json'}", "--json"]
    if binding:
        (tmp_path / "saved.yaml").write_text(binding)
        arguments += ["--binding", tmp_path / "saved.yaml"]
    printed = command_line(main, capsys)(*arguments)
    assert (printed.code, printed.json()["receipt"]["partial"]) == (3, True)


def test_a_policy_s_verdict_is_no_login():
    assert answer("impossible-travel", logins=CASES / "okta_policy_event.jsonl")["travellers"] == []


def test_replies_and_rejected_probes_are_no_beacons():
    found = pick(beacons("vpc_both_directions.log"), "src_ip dst_ip dst_port connections")
    assert found == [("10.0.0.7", "198.51.100.4", 443, 60)]


def test_an_interval_with_no_data_is_no_connection():
    assert pick(beacons("vpc_nodata.log"), "connections") == [(60,)]


def test_flows_that_aws_skipped_are_reported(tmp_path):
    (log := tmp_path / "flows.log").write_text((CASES / "vpc_nodata.log").read_text().replace("NODATA", "SKIPDATA"))
    [warning] = stage_events("network_connection", log, ["ts", "src_ip"]).warnings
    assert "connections are missing (1 " in warning


def test_kibana_s_numbers_have_separators():
    assert pick(beacons("kibana_thousands.csv"), "dst_port bytes_out") == [(8443, 72000)]


def test_kibana_s_dash_is_no_error():
    found = triage("cloudtrail_kibana.csv")
    assert found["failed_calls"] == 1
    assert pick(found["tampering"], "event_name succeeded") == [("StopLogging", True)]
    assert pick(found["risky_access"], "principal") == [(ROOT,)]


def test_each_service_s_denial_counts():
    assert triage("cloudtrail_denials.jsonl")["denied_calls"] == 5


def test_identity_center_s_users_are_told_apart():
    assert pick(triage("cloudtrail_identity_center.json")["denied"], "principal") == [("user-0",), ("user-1",)]


def test_firehose_s_envelopes_hold_the_calls():
    found = triage("cloudtrail_firehose.json")
    assert (found["events"], pick(found["tampering"], "event_name succeeded")) == (4, [("StopLogging", True)])


def test_athena_s_structs_name_the_caller():
    found = triage("cloudtrail_athena.csv")
    assert pick(found["tampering"], "event_name principal succeeded") == [("StopLogging", ROOT, True)]


def test_public_inbox_rules_keep_their_arguments(data):
    rows = stage_events("cloud_api", data / "m365" / "forwarding_rule.json", ["event_name", "arguments"]).rows
    assert [(row["event_name"], '"ForwardTo":' in row["arguments"]) for row in rows] == [("New-InboxRule", True)] * 2
