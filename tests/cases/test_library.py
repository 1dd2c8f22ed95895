"""The cases that depend on how a strategy judges its events, with no help but the file's path."""

from pathlib import Path

from tests.library.running import answer, pick
from tests.support.events import stage_events

CASES = Path(__file__).parent


def test_a_spray_shows_in_distinct_accounts():
    found = answer("login-brute-force", logins=CASES / "m365_small_spray.jsonl")
    assert (found["verdict"], pick(found["sources"], "src_ip pattern")) == ("findings", [("203.0.113.9", "spraying")])
    assert pick(found["suspect_logins"], "user") == [("ann@corp.example",)]


def test_an_early_success_in_a_spray_is_suspect():
    found = answer("login-brute-force", logins=CASES / "m365_early_success.jsonl")
    assert pick(found["suspect_logins"], "user failures_before") == [("u5@corp.example", 5)]


def test_a_list_field_that_the_export_lacks_is_no_error():
    login = {"CreationTime": "2025-03-03T09:00:00", "Operation": "UserLoginFailed", "UserId": "ann@corp.example"}
    staged = stage_events("authentication", [login | {"ClientIP": "203.0.113.9"}])
    assert (staged.rows[0]["user"], staged.rows[0]["user_agent"]) == ("ann@corp.example", None)


def test_one_address_in_two_places_is_no_traveller():
    found = answer("impossible-travel", logins=CASES / "entra_same_address.jsonl")
    assert (found["verdict"], found["logins"]) == ("clear", 2)


def test_logins_with_no_place_are_no_all_clear():
    found = answer("impossible-travel", logins=CASES / "entra_few_coordinates.jsonl")
    assert (found["verdict"], found["summary"]) == ("inconclusive", "Could not judge 50 logins with no place.")


def test_one_connection_logged_as_many_is_marked():
    found = answer("beacon-hunt", conn=CASES / "zeek_split_connection.csv")
    assert (found["verdict"], pick(found["beacons"], "routine")) == ("clear", [("single held connection",)])


def test_rejected_probes_from_outside_are_no_beacon():
    assert answer("beacon-triage", conn=CASES / "inbound_rejected.csv")["beacons"] == []
    assert answer("beacon-hunt", conn=CASES / "inbound_rejected.csv")["inbound_probes"] == 100
