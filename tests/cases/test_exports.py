"""The same few synthetic incidents, as many tools export them. Each needs only `--table`."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fracta_strategies import profile, query
from fracta_strategies.staging.wrappers.registry import unwrap_record
from tests.library.running import answer, outcome, pick
from tests.support.events import stage_events

EXPORTS = Path(__file__).parent / "exports"
ATTACKER = "203.0.113.50"

HOST_SPRAYS = [
    "ausearch_interpreted.log",
    "defender_streaming.jsonl",
    "filebeat_unparsed_auth.jsonl",
    "fluent_bit_winevtlog.jsonl",
    "graylog_winlogbeat.jsonl",
    "journalctl_short_iso.log",
    "powershell_export.csv",
    "powershell_selected.json",
    "sentinel_security_event.csv",
    "sentinel_syslog.csv",
    "snare.log",
    "sshd_docker.jsonl",
    "sshd_elastic_system_auth.jsonl",
    "sshd_graylog.jsonl",
    "sshd_logs_insights.csv",
    "wazuh_indexer_sshd.jsonl",
    "windows_nxlog_gelf.jsonl",
    "windows_wevtutil_text.log",
    "winlogbeat_kibana.csv",
]
CLOUD_SPRAYS = [
    "defender_entra_sign_ins.csv",
    "entra_elastic.jsonl",
    "entra_portal_full.csv",
    "entra_projected.csv",
    "google_elastic.jsonl",
    "google_gam.csv",
    "m365_defender_cloud_app_events.csv",
    "m365_elastic.jsonl",
    "m365_office_activity.csv",
    "m365_powershell.json",
    "okta_console.csv",
    "okta_sentinel_v1.csv",
    "okta_sentinel_v2.csv",
]
TRAILS = [
    "cloudtrail_console.csv",
    "cloudtrail_elastic.jsonl",
    "cloudtrail_eventbridge.jsonl",
    "cloudtrail_kibana_ecs_columns.csv",
    "cloudtrail_security_lake.jsonl",
    "cloudtrail_sentinel.csv",
    "cloudtrail_splunk.csv",
]
BEACONS = [
    "defender_network.csv",
    "suricata_over_syslog.log",
    "vpc_cloudwatch_export.log",
    "vpc_elastic.jsonl",
    "vpc_logs_insights.csv",
    "vpc_sentinel.csv",
    "zeek_cut_header.tsv",
    "zeek_splunk_underscores.jsonl",
]


@pytest.mark.parametrize("name", HOST_SPRAYS + CLOUD_SPRAYS)
def test_a_spray_of_twelve_accounts_enters_one(name):
    found = answer("login-brute-force", logins=EXPORTS / name)
    assert pick(found["sources"], "src_ip failures users first_failure") == [(ATTACKER, 12, 12, "2025-03-14T09:00:00Z")]
    assert pick(found["suspect_logins"], "user") == [("user07@corp.example" if name in CLOUD_SPRAYS else "user07",)]
    assert found["successes"] == 2


def test_one_mistyped_password_does_not_hide_a_client_that_tries_keys():
    found = answer("login-brute-force", logins=EXPORTS / "sshd_keys_and_one_password.log")
    assert (found["failures"], pick(found["sources"], "src_ip failures attacking")) == (13, [(ATTACKER, 12, True)])


def test_a_tenants_everyday_codes_are_clear():
    path = EXPORTS / "entra_everyday_codes.jsonl"
    assert answer("login-brute-force", logins=path)["verdict"] == "clear"
    assert "not known to judge a password" in str(stage_events("authentication", path).receipt.assumed)
    assert answer("login-brute-force", {"failure_values": ["700016"]}, logins=path)["failures"] == 1


def test_a_line_with_no_year_says_whose_time_it_takes():
    assert "export's own times" in str(stage_events("authentication", EXPORTS / "sshd_docker.jsonl").receipt.assumed)


@pytest.mark.parametrize("name", ["entra_elastic_travel.jsonl", "okta_elastic_travel.jsonl"])
def test_oslo_and_then_sydney(name):
    assert pick(answer("impossible-travel", logins=EXPORTS / name)["travellers"], "user") == [("ann@corp.example",)]


@pytest.mark.parametrize("name", TRAILS)
def test_three_denials_and_a_stopped_trail(name):
    found = answer("cloudtrail-triage", cloudtrail=EXPORTS / name)
    assert (found["events"], found["denied_calls"]) == (5, 3)
    assert pick(found["tampering"], "event_name succeeded") == [("StopLogging", True)]


def test_a_denied_call_in_ecs_is_no_failed_login():
    assert stage_events("authentication", EXPORTS / "cloudtrail_kibana_ecs_columns.csv").rows == []


@pytest.mark.parametrize("name", BEACONS)
def test_one_beacon_of_fifty_connections(name):
    found = answer("beacon-hunt", conn=EXPORTS / name)
    assert pick(found["beacons"], "src_ip dst_ip connections median_interval_s") == [("10.0.0.7", ATTACKER, 50, 60)]
    assert found["connections"] == 50


@pytest.mark.parametrize("name", ["route53_logs_insights.csv", "route53_sentinel.csv", "zeek_elastic_dns.jsonl"])
def test_a_client_asks_for_fifteen_missing_domains(name):
    found = answer("dns-anomaly-hunt", dns=EXPORTS / name)
    assert pick(found["failing_clients"], "src_ip failed_domains") == [("10.0.0.7", 15)]


@pytest.mark.parametrize("name", ["defender_processes.csv", "sysmon_wazuh.jsonl", "sysmon_winlogbeat.jsonl"])
def test_a_document_starts_a_dump(name):
    found = answer("process-tree", {"match": "lsass"}, processes=EXPORTS / name)
    ancestry = ["WINWORD.EXE", "cmd.exe", "procdump.exe"]
    assert pick(found["matches"], "ancestry user image") == [(ancestry, "ann", r"C:\Temp\procdump.exe")]


@pytest.mark.parametrize("time", ["2025-03-14T09:00:00Z", "today"])
def test_a_value_that_is_spelled_like_a_column_is_no_header(tmp_path, time):
    path = tmp_path / "logins.csv"
    path.write_text("seen,who,res\n" + "".join(f"{time},u{number},success\n" for number in range(3)))
    assert "seen, who, res" in outcome("login-brute-force", logins=path)["error"]


def test_a_profile_offers_no_strategy_whose_required_column_the_log_lacks():
    assert [each["name"] for each in profile(EXPORTS / "snare.log")["strategies"]] == ["login-brute-force"]


@pytest.mark.parametrize(
    ("header", "own", "year"),
    [
        ("Mar 14", "Fri Mar 14 09:00:00 2025", 2025),
        ("Jan  1", "Tue Dec 31 23:59:59 2024", 2025),
        ("Dec 31", "Wed Jan 01 00:00:01 2025", 2024),
    ],
)
def test_a_snare_header_takes_its_year_from_the_event(tmp_path, header, own, year):
    text = (EXPORTS / "snare.log").read_text().splitlines()[0].replace("Fri Mar 14 09:00:00 2025", own)
    path = tmp_path / "snare.log"
    path.write_text(f"{text.replace('<13>Mar 14', f'<13>{header}')}\n" * 3)
    run = query("SELECT DISTINCT year(timestamp) AS year FROM t", tables={"t": path}, now="2030-06-01T00:00:00Z")
    assert run.result == [{"year": year}]
    assert "have no year" not in repr(run)


def test_wevtutil_text_that_is_cut_is_refused(tmp_path):
    path = tmp_path / "cut.log"
    path.write_text((EXPORTS / "windows_wevtutil_text.log").read_text() + "Event[14]:\n  Log Name: Sec")
    assert "event 15: it is cut" in outcome("login-brute-force", logins=path)["error"]


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.from_regex(r"\w[\w.$@-]{0,10}( \w{1,5})?", fullmatch=True), st.sampled_from(["\t", "#011"]))
def test_snare_keeps_an_account_whole(account, tab):
    line = (EXPORTS / "snare.log").read_text().splitlines()[0].partition(" dc1 ")[2]
    event, _ = unwrap_record({"program": None, "message": line.replace("user01", account).replace("\t", tab)})
    assert (event["TargetUserName"], event["IpAddress"]) == (account, ATTACKER)
