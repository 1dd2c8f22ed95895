"""Logs of network sensors and Unix hosts, and values that can be read in more than one way."""

from datetime import datetime
from pathlib import Path

import pytest

from fracta_strategies.cli.app import main
from tests.library.running import answer, outcome, pick
from tests.sdk.staging.staging import stage, stage_location
from tests.support.commands import command_line
from tests.support.events import stage_events

CASES = Path(__file__).parent
NINE = datetime(2024, 3, 14, 9)


def beacons(source, **params):
    return answer("beacon-hunt", params, conn=source)["beacons"]


def test_several_lines_of_sshd_are_one_attempt():
    assert answer("login-brute-force", logins=CASES / "sshd_two_lines.jsonl")["failures"] == 6


def test_the_file_settles_day_and_month():
    [source] = answer("login-brute-force", logins=CASES / "windows_us_dates.csv")["sources"]
    assert source["first_failure"] == "2024-03-14T09:00:00Z"


def test_an_ambiguous_count_is_an_error_that_names_both_readings():
    message = outcome("login-brute-force", logins=CASES / "thousands_point.csv")["error"]
    assert "it means 2, set format: decimal_point; if it means 2000, set format: decimal_comma" in message


@pytest.mark.parametrize(("name", "connections"), [("zeek_mixed.jsonl", 30), ("zeek_folder", 60)])
def test_zeeks_other_logs_are_no_connections(name, connections):
    found = beacons(CASES / name, min_connections=20)
    assert pick(found, "connections median_interval_s") == [(connections, 60)]


def test_a_folder_of_zeek_logs_needs_no_warning():
    staged = stage_events("network_connection", CASES / "zeek_folder", ["ts"])
    assert (staged.receipt.other_events, staged.warnings) == (60, [])


def test_zeeks_dash_is_no_value():
    assert pick(beacons(CASES / "zeek_cut.tsv"), "connections bytes_out") == [(60, 29500)]


@pytest.mark.parametrize("name", ["filetime.csv", "date_and_time.csv"])
def test_times_in_another_epoch_or_in_two_columns(name):
    assert pick(beacons(CASES / name), "connections median_interval_s") == [(60, 60)]
    assert stage_events("network_connection", CASES / name, ["ts"]).rows[0] == {"ts": NINE}


def test_suricatas_answer_is_no_second_lookup():
    found = answer("dns-anomaly-hunt", dns=CASES / "suricata_answers.jsonl")["failing_clients"]
    assert pick(found, "src_ip failures failed_domains") == [("192.0.2.7", 12, 12)]


def test_suricatas_grouped_answers_name_an_address():
    found = answer("dns-conn-correlate", dns=CASES / "suricata_grouped.jsonl", conn=CASES / "vpc_both_directions.log")
    assert pick(found["named"], "name dst_ip") == [("a.example.com", "198.51.100.4")]


def test_auditds_title_is_decoded():
    found = answer("process-tree", {"match": "lsass"}, processes=CASES / "auditd_hex_title.jsonl")
    assert pick(found["matches"], "pid command_line") == [(701, "scp lsass.dmp 192.0.2.9:")]


def test_eighty_fields_are_staged_and_drafted(tmp_path, monkeypatch, capsys):
    assert len(stage_location(CASES / "wide.jsonl").types) == 80
    monkeypatch.chdir(tmp_path)
    assert command_line(main, capsys)("new", "wide", "--from-file", f"t={CASES / 'wide.jsonl'}").code == 0


def test_zeeks_escapes_are_undone_as_in_its_json():
    assert stage_location(CASES / "zeek_backslashes.log").rows == [(NINE, r"\\fs1\ADMIN$", "a\tb")]
    cells = {r"C:\\x09\\a": r"C:\x09\a", r"\\\x09\x01": "\\\t\\x01", r"\\old\share": r"\\old\share"}
    assert stage("#fields\tpath\n" + "\n".join(cells)).values == list(cells.values())


def test_zeeks_time_of_zero_is_1970():
    assert stage_location(CASES / "zeek_time_zero.log").rows == [(NINE, datetime(1970, 1, 1))]


def test_a_public_auth_log_as_it_is(data):
    found = answer("login-brute-force", logins=data / "auth/auth.log")
    assert (found["failures"], found["successes"]) == (1042, 226)
    assert pick(found["sources"][:3], "src_ip failures") == [
        ("24.151.103.17", 157),
        ("49.4.143.105", 120),
        ("34.204.227.175", 43),
    ]


def test_a_public_stream_of_eighteen_zeek_logs(data):
    found = pick(beacons(data / "zeek/apt29_day2_combined.jsonl"), "src_ip dst_ip dst_port connections")
    assert ("10.0.1.5", "192.168.0.4", 443, 676) in found
