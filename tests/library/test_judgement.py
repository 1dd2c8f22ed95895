"""What is a finding and what is not, on synthetic events."""

import json
import random

import pytest

from fracta_strategies import run
from tests.library.running import answer, pick
from tests.support.library_fixtures import LIBRARY

START = 1_700_000_000
ATTACKER, OFFICE = "203.0.113.9", "192.0.2.1"


def logins(story, gap=1, **more):
    return [
        {"ts": START + gap * n, "src_ip": source, "user": user, "outcome": outcome, **more}
        for n, (source, user, outcome) in enumerate(story)
    ]


def spray(users=6):
    return [(ATTACKER, f"u{n}", "failure") for n in range(users)]


def brute_force(story, **options):
    return answer("login-brute-force", logins=logins(story, **options))


TYPOS = [(OFFICE, f"p{n % 8}", outcome) for n in range(96) for outcome in ("failure", "success")]


def test_an_office_that_mistypes_all_year_is_no_attacker():
    found = brute_force(TYPOS, gap=86400)
    assert (found["verdict"], found["suspect_logins"]) == ("clear", [])
    assert pick(found["sources"], "failures pattern attacking") == [(96, "mistyping", False)]


def test_an_attack_from_that_office_is_found_and_its_victim_comes_first():
    found = brute_force(
        [*TYPOS, *[(OFFICE, "p5", "failure")] * 40, (OFFICE, "p1", "success"), (OFFICE, "p5", "success")]
    )
    assert pick(found["suspect_logins"], "user account_failures") == [("p5", 40), ("p1", 0)]


@pytest.mark.parametrize("place", [0, 3, 6])
def test_a_success_anywhere_in_a_spray_is_suspect(place):
    story = spray()
    story.insert(place, (ATTACKER, "ann", "success"))
    found = brute_force(story)
    assert (found["severity"], pick(found["suspect_logins"], "user")) == ("high", [("ann",)])


def test_a_log_with_no_accounts_still_shows_the_login_after_the_guesses():
    found = brute_force([*[(ATTACKER, None, "failure")] * 12, (ATTACKER, None, "success")])
    assert pick(found["suspect_logins"], "user account_failures") == [(None, 12)]


def test_four_accounts_are_no_spray():
    assert brute_force(spray(4))["verdict"] == "clear"


def test_the_machines_own_logon_is_no_suspect():
    rows = logins([*spray(), (ATTACKER, "svc", "success")], logon_type="system")
    assert answer("login-brute-force", logins=rows)["suspect_logins"] == []


def test_a_login_from_a_new_address_amid_guesses_from_many_is_suspect():
    guesses = [(f"203.0.113.{n}", "ann", "failure") for n in range(12)]
    own = (OFFICE, "ann", "success")
    found = brute_force([own, *guesses, own, ("203.0.113.99", "ann", "success")])
    assert pick(found["suspect_logins"], "src_ip failures_before") == [("203.0.113.99", 12)]


def test_a_workstations_failures_lead_to_its_login_by_address():
    rows = logins([*[(None, f"u{n}", "failure") for n in range(6)], ("10.0.0.5", "ann", "success")], src_host="ws5")
    found = answer("login-brute-force", logins=rows)
    assert pick(found["sources"], "src_ip src_host") == [(None, "ws5")]
    assert pick(found["suspect_logins"], "src_ip user") == [("10.0.0.5", "ann")]


def test_local_failures_on_many_machines_are_no_spray():
    rows = [{"src_ip": "127.0.0.1", "src_host": f"pc{n}", "user": f"u{n}", "outcome": "failure"} for n in range(12)]
    assert answer("login-brute-force", logins=rows)["verdict"] == "clear"


def test_a_spray_with_no_source_is_no_all_clear():
    found = brute_force([(None, user, outcome) for _, user, outcome in spray()])
    assert (found["verdict"], found["summary"]) == (
        "inconclusive",
        "Could not judge 6 failures with no source or no account.",
    )


@pytest.mark.parametrize(
    ("story", "severity", "stopped"),
    [
        ([*spray(), (ATTACKER, "ann", "mfa_stopped")], "high", [("ann", True)]),
        ([(ATTACKER, "ann", "mfa_stopped"), (OFFICE, "ann", "success")], "low", [("ann", False)]),
        ([(OFFICE, "ann", "mfa_stopped"), (OFFICE, "ann", "success")], None, []),
    ],
)
def test_a_right_password_that_was_stopped_is_reported_unless_the_login_followed(story, severity, stopped):
    found = brute_force(story)
    assert (found["severity"], pick(found["stopped_logins"], "user from_attacker")) == (severity, stopped)


def test_a_summary_is_one_short_line_whatever_an_account_is_called():
    found = brute_force([*spray(), (ATTACKER, "{user}\n" + "x" * 5000, "success")])
    assert found["summary"].startswith("Found 1 suspect login ({user} xxx")
    assert len(found["summary"]) < 400


def test_a_table_that_lost_records_is_no_all_clear(tmp_path):
    log = tmp_path / "logins.jsonl"
    log.write_text("".join(json.dumps(row) + "\n" for row in logins(TYPOS)) + '{"ts": 17')
    done = run("login-brute-force", tables={"logins": log}, on_invalid="nullify", strategies=[LIBRARY])
    assert done.result["summary"] == "Could not judge the records missing from table logins."


def test_an_address_located_in_two_places_explains_a_trip_to_another_address():
    places = [("a", 52.5, 13.4), ("a", 40.4, -3.7), ("b", 52.5, 13.4)]
    rows = [
        {"ts": START + n, "user": "ann", "src_ip": ip, "latitude": lat, "longitude": lon}
        for n, (ip, lat, lon) in enumerate(places)
    ]
    assert answer("impossible-travel", logins=rows)["verdict"] == "clear"


def connections(gaps, **more):
    now, rows = START, []
    for gap in gaps:
        now += gap
        rows.append({"ts": now, "src_ip": "10.0.0.7", "dst_ip": "198.51.100.4", "dst_port": 443, **more})
    return rows


@pytest.mark.parametrize("seed", range(5))
def test_heavy_jitter_is_told_from_random_arrivals(seed):
    rng = random.Random(seed)
    jittered = connections(rng.uniform(0, 120) for _ in range(200))
    arrivals = connections((rng.expovariate(1 / 60) for _ in range(200)), dst_port=80)
    found = answer("beacon-hunt", conn=jittered + arrivals)
    assert sorted(pick(found["beacons"], "dst_port timer")) == [(80, False), (443, True)]


@pytest.mark.parametrize(
    ("more", "routine"),
    [
        ({}, "single held connection"),
        ({"continued": False}, None),
        ({"outcome": "unanswered"}, None),
        ({"protocol": "udp"}, None),
    ],
)
def test_records_on_one_source_port_are_one_connection_unless_the_log_says_otherwise(more, routine):
    rows = connections([60] * 60, **{"protocol": "tcp", "src_port": 50123, **more})
    assert pick(answer("beacon-hunt", conn=rows)["beacons"], "routine") == [(routine,)]


def test_a_steady_visitor_from_outside_is_not_rated_high():
    rows = connections([60] * 60, src_ip=ATTACKER, dst_ip="10.0.0.5")
    assert pick(answer("beacon-triage", conn=rows)["beacons"], "priority") == [("medium",)]


@pytest.mark.parametrize(("domain", "verdict"), [("cloudfront.net", "clear"), ("relay.example", "findings")])
def test_a_content_networks_names_are_no_tunnel(domain, verdict):
    rows = [{"query_name": f"{n:x}qzx7k2w9vbn4mtr8plc5hd.{domain}", "rcode": "NOERROR"} for n in range(60)]
    assert answer("dns-anomaly-hunt", dns=rows)["verdict"] == verdict


def test_logs_of_different_days_are_no_finding():
    lookup = {"ts": START - 5 * 86400, "query_name": "a.example", "answers": "192.0.2.80"}
    found = answer("dns-conn-correlate", conn=connections([1]), dns=[lookup])
    assert (found["verdict"], found["summary"]) == (
        "inconclusive",
        "Could not judge 1 flow outside the DNS log's hours.",
    )


@pytest.mark.parametrize(
    ("image", "command_line", "verdict"),
    [
        (r"C:\Windows\System32\lsass.exe", "lsass.exe", "clear"),
        (r"C:\Temp\lsass.exe", "lsass.exe", "findings"),
        (r"C:\Temp\procdump.exe", None, "inconclusive"),
    ],
)
def test_only_the_real_lsass_is_no_finding(image, command_line, verdict):
    rows = [{"image": image, "pid": 4, "command_line": command_line}]
    assert answer("process-tree", processes=rows)["verdict"] == verdict


def ingress(*rules):
    items = [
        {"ipProtocol": "tcp", "fromPort": port, "toPort": port, "groups": {}, "ipRanges": {"items": [{"cidrIp": cidr}]}}
        for port, cidr in rules
    ]
    return {"ipPermissions": {"items": items}}


def policy(**statement):
    return json.dumps({"Statement": [statement]}, indent=2)


@pytest.mark.parametrize(
    ("call", "risky", "harmless"),
    [
        (
            "AuthorizeSecurityGroupIngress",
            ingress((443, "10.0.0.0/8"), (3389, "0.0.0.0/0")),
            ingress((22, "10.0.0.0/8"), (443, "0.0.0.0/0")),
        ),
        (
            "ModifySnapshotAttribute",
            {"createVolumePermission": {"add": {"items": [{"group": "all"}]}}},
            {"createVolumePermission": {"remove": {"items": [{"group": "all"}]}}},
        ),
        (
            "PutBucketPolicy",
            {"bucketPolicy": policy(Effect="Allow", Principal="*")},
            {"bucketPolicy": policy(Effect="Deny", Principal="*")},
        ),
        (
            "CreateRole",
            {"assumeRolePolicyDocument": policy(Principal={"AWS": "arn:aws:iam::444455556666:root"})},
            {"assumeRolePolicyDocument": policy(Principal={"Service": "ec2.amazonaws.com"})},
        ),
        (
            "CreatePolicy",
            {"policyDocument": policy(Action=["*"], Effect="Allow")},
            {"policyDocument": policy(Action=["s3:*"], Effect="Allow")},
        ),
        ("PutBucketLifecycle", {"Rule": {"Expiration": {"Days": 1}}}, {"Rule": {"Expiration": {"Days": 365}}}),
        ("RunInstances", {"instanceType": "p3.2xlarge"}, {"instanceType": "t3.2xlarge"}),
        ("UpdateDetector", {"enable": False}, {"enable": True}),
    ],
)
def test_a_calls_arguments_decide(call, risky, harmless):
    rows = [
        {"time": START, "event_name": call, "principal": who, "arguments": json.dumps(arguments)}
        for who, arguments in (("mallory", risky), ("ann", harmless))
    ]
    assert pick(answer("cloudtrail-triage", cloudtrail=rows)["risky_actions"], "principal") == [("mallory",)]


def test_a_call_whose_arguments_were_left_out_is_no_all_clear():
    found = answer("cloudtrail-triage", cloudtrail=[{"time": START, "event_name": "RunInstances", "principal": "ann"}])
    assert (found["verdict"], found["summary"]) == ("inconclusive", "Could not judge 1 call with no arguments.")


@pytest.mark.parametrize(("second", "findings"), [(ATTACKER, 1), ("10.0.0.5", 0), ("ssm.amazonaws.com", 0)])
def test_an_instances_credentials_at_a_second_public_address_are_stolen(second, findings):
    call = {"time": START, "event_name": "ListBuckets", "principal": "arn:aws:sts::1:assumed-role/web/i-0abc"}
    found = answer("cloudtrail-triage", cloudtrail=[call | {"src_ip": ip} for ip in (OFFICE, second)])
    assert found["risky_access_total"] == findings
