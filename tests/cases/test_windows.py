"""Windows logs, from the file to the strategy's answer."""

from pathlib import Path

import pytest

from tests.library.running import answer, pick

CASES = Path(__file__).parent
ATTACKER = "203.0.113.7"


def logins(name):
    return answer("login-brute-force", logins=CASES / name)


def test_the_outcome_of_a_ticket_or_a_validation_is_in_its_status():
    found = logins("windows_4768_4776.jsonl")
    assert (found["failures"], found["successes"]) == (60, 1)
    assert set(pick(found["sources"], "src_ip src_host failures")) == {("192.0.2.66", None, 30), (None, "WS9", 30)}


def test_a_workstation_is_a_source_where_there_is_no_address():
    found = logins("windows_no_address.jsonl")
    assert (found["verdict"], pick(found["sources"], "src_host failures")) == ("findings", [("WS5", 40)])


def test_other_events_are_not_unknown_outcomes():
    found = logins("windows_other_event.jsonl")
    assert (found["other_events"], found["unknown_outcomes"]) == (1, [])


def test_an_anonymous_session_is_no_login():
    found = logins("windows_anonymous.jsonl")
    assert (found["failures"], found["suspect_logins"]) == (12, [])


def test_a_login_that_only_remote_desktop_records_is_suspect():
    assert pick(logins("windows_rdp_session.jsonl")["suspect_logins"], "src_ip user") == [(ATTACKER, "tomas")]


@pytest.mark.parametrize(("name", "successes"), [("windows_named_data.jsonl", 0), ("splunk_export.json", 1)])
def test_wrapped_logons(name, successes):
    assert pick(logins(name)["sources"], "src_ip failures successes") == [(ATTACKER, 12, successes)]


def test_of_splunks_two_accounts_the_second_is_the_target():
    assert pick(logins("splunk_two_accounts.csv")["accounts"], "user failures addresses") == [("dana", 12, 12)]


def test_sysmons_long_ipv6_addresses_meet_their_short_ones():
    found = answer("dns-conn-correlate", conn=CASES / "sysmon_ipv6_conn.csv", dns=CASES / "sysmon_ipv6_dns.csv")
    assert pick(found["named"], "name dst_ip connections") == [("www.example.com", "2001:db8::80", 1)]
    assert pick(found["unnamed"], "dst_ip private") == [("::1", True)]


def test_hosts_with_no_address_are_not_one_client():
    assert answer("dns-anomaly-hunt", dns=CASES / "sysmon_dns_12_hosts.jsonl")["failing_clients"] == []


def test_names_with_label_lengths():
    found = answer("dns-anomaly-hunt", dns=CASES / "windows_dns_labels.csv")
    assert pick(found["failing_clients"], "src_ip failed_domains") == [("192.0.2.7", 12)]


def test_a_process_runs_as_its_target_account():
    found = answer("process-tree", {"match": "procdump"}, processes=CASES / "process_run_as.jsonl")
    assert pick(found["matches"], "user") == [("administrator",)]


def test_a_public_spray_from_a_workstation(data):
    found = answer("login-brute-force", logins=data / "windows/purplesharp_ad_playbook_I.zip")
    assert pick(found["sources"], "src_host users failures pattern") == [("WORKSTATION5", 7, 14, "spraying")]
