"""Logs of no known type, and what users wrote for them, with the shipped strategies."""

from pathlib import Path

import yaml

from fracta_strategies import run

CASES = Path(__file__).parents[1] / "cases"


def attackers(logins, **options):
    outcome = run("login-brute-force", tables={"logins": logins}, **options)
    assert outcome.error is None
    return [(each["src_ip"], each["failures"]) for each in outcome.result["sources"]], outcome


def test_the_first_hop_of_a_chain_of_proxies_is_the_source_with_a_warning():
    found, outcome = attackers(CASES / "forwarded_chain.csv")
    assert found == [("203.0.113.7", 12)]
    assert any("a client can forge" in warning for warning in outcome.warnings)


def test_a_vendors_own_word_counts_through_failure_values():
    logins = [{"client_ip": "192.0.2.7", "username": "ann", "result": "NOPE"}] * 12
    assert attackers(logins, params={"failure_values": ["nope"]})[0] == [("192.0.2.7", 12)]


def test_failure_values_may_name_a_windows_event_that_is_no_login():
    logins = [{"EventID": 4740, "IpAddress": "192.0.2.7", "TargetUserName": "ann"}] * 12
    assert attackers(logins, params={"failure_values": [4740]})[0] == [("192.0.2.7", 12)]


def test_a_field_map_with_values_still_reads_a_log_that_is_now_recognised(tmp_path):
    outcome = {"path": "EventID", "values": {"failure": [4625], "success": [4624]}}
    binding = tmp_path / "binding.yaml"
    binding.write_text(
        yaml.safe_dump({"source_bindings": {"logins": {"field_map": {"src_ip": "Peer", "outcome": outcome}}}})
    )
    logins = [{"EventID": 4625, "Channel": "Security", "IpAddress": "10.0.0.1", "Peer": "192.0.2.7"}] * 12
    assert attackers(logins, binding=binding)[0] == [("192.0.2.7", 12)]


def test_syslog_that_was_already_parsed_into_columns_is_read_by_them():
    line = {"program": "vpnd", "message": "bad password", "src_ip": "192.0.2.7", "user": "ann", "outcome": "Failed"}
    assert attackers([line] * 12)[0] == [("192.0.2.7", 12)]
