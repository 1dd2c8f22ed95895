"""The shipped strategies on public logs, with no help but the file's path."""

import pytest

from tests.library.running import answer, pick

BERT = "arn:aws:iam::123837392027:user/bert-jan"
ROLE = "arn:aws:sts::123837392027:assumed-role/stratus-red-team-"
PAIR = "src_ip dst_ip dst_port connections"
ZEEK = {
    "apt29": ("zeek/apt29_day2_conn.jsonl", "zeek/apt29_day2_dns.jsonl"),
    "lsass02": ("zeek/lsass02_conn.log", "zeek/lsass02_dns.log"),
    "zat": ("zeek/zat_conn.log", "zeek/zat_dns.log"),
}


@pytest.mark.parametrize("log", ["auth/sshd_logins.csv", "auth/auth.log"])
def test_the_sshd_attackers_are_ranked_by_attempts_not_rows(data, log):
    found = answer("login-brute-force", logins=data / log)
    assert pick(found["sources"][:5], "src_ip failures") == [
        ("24.151.103.17", 157),
        ("49.4.143.105", 120),
        ("34.204.227.175", 43),
        ("201.178.81.113", 36),
        ("122.163.61.218", 30),
    ]
    assert (found["failures"], found["successes"], found["unknown_outcomes"]) == (1042, 226, [])


@pytest.mark.parametrize("log", ["auth/sshd_logins.csv", "auth/auth.log"])
def test_logins_after_a_failure_follow_the_order_of_the_log(data, log):
    found = answer("login-brute-force", {"min_failures": 1, "limit": 500}, logins=data / log)
    after = dict.fromkeys((row["src_ip"] for row in found["suspect_logins"]), 0)
    for row in found["suspect_logins"]:
        after[row["src_ip"]] += row["successes"]
    assert after == {"85.245.107.41": 157, "24.151.103.17": 34, "127.0.0.1": 1}
    assert found["sources_total"] == 105


def test_ecs_logins_are_found_among_other_messages(data):
    found = answer("login-brute-force", {"min_failures": 5}, logins=data / "ecs/ssh_auth.json")
    assert pick(found["sources"], "src_ip failures") == [("202.109.143.106", 29), ("116.31.116.27", 6)]


def test_console_logins_are_found_in_cloudtrail(data):
    found = answer("login-brute-force", logins=data / "cloudtrail/stratus_attack.jsonl.gz")
    assert (found["verdict"], found["successes"], found["other_events"]) == ("clear", 2, 2898)


@pytest.mark.parametrize(
    ("log", "source", "accounts"), [("spray.json", "2a09:bac5:111:105::1a:89", 8), ("spray.csv", "104.28.196.199", 7)]
)
def test_a_microsoft_365_spray_and_its_login_are_found(data, log, source, accounts):
    found = answer("login-brute-force", logins=data / "m365" / log)
    assert pick(found["sources"], "src_ip users pattern") == [(source, accounts, "spraying")]
    assert pick(found["suspect_logins"], "src_ip") == [(source,)]


def test_a_spray_from_a_workstation_is_found(data):
    found = answer("login-brute-force", logins=data / "windows/purplesharp_ad_playbook_I.zip")
    assert pick(found["sources"], "src_host users failures pattern") == [("WORKSTATION5", 7, 14, "spraying")]


def test_the_stratus_attack_is_triaged(data):
    found = answer("cloudtrail-triage", cloudtrail=data / "cloudtrail/stratus_attack.jsonl.gz")
    assert (found["events"], found["denied_calls"]) == (2900, 60)
    assert pick(found["denied"], "principal calls") == [
        (f"{ROLE}ec2-get-password-data-role/aws-go-sdk-1688990082523310002", 29),
        (BERT, 15),
        (f"{ROLE}get-usr-data-role/aws-go-sdk-1688990565286187801", 15),
        (f"{ROLE}leave-org-role/aws-go-sdk-1688990515440126480", 1),
    ]
    assert pick(found["tampering"], "time event_name principal succeeded") == [
        ("2023-07-10T11:59:02Z", "DeleteTrail", BERT, False),
        ("2023-07-10T12:00:42Z", "StopLogging", BERT, False),
        ("2023-07-10T12:01:23Z", "StopLogging", BERT, False),
        ("2023-07-10T12:01:27Z", "StopLogging", BERT, False),
        ("2023-07-10T12:08:04Z", "DeleteTrail", BERT, True),
        ("2023-07-10T12:08:04Z", "DeleteTrail", BERT, True),
    ]
    assert pick(found["secret_reads"], "principal calls secrets") == [(BERT, 60, 20)]
    risky = pick(found["risky_actions"], "event_name calls succeeded first_seen")
    assert ("GetPasswordData", 29, 0, "2023-07-10T11:54:47Z") in risky


def test_the_stratus_techniques_that_only_arguments_show_are_found(data):
    found = answer("cloudtrail-triage", {"limit": 100}, cloudtrail=data / "cloudtrail/stratus_attack.jsonl.gz")
    risky = pick(found["risky_actions"], "event_name")
    by_arguments = (
        "AuthorizeSecurityGroupIngress PutBucketLifecycle AddPermission RunInstances DescribeInstanceAttribute"
    )
    assert {*by_arguments.split(), "GetParameters", "PutBucketPolicy"} <= {name for (name,) in risky}


def test_the_proxied_beacon_outranks_steadier_router_solicitations(data):
    found = answer("beacon-hunt", {"min_connections": 20}, conn=data / "zeek_beacon_gpl/proxy_conn.log")
    first, *rest = pick(found["beacons"], f"{PAIR} median_interval_s mad_s")
    assert first == ("10.136.0.18", "10.136.0.16", 3128, 407, 247.561, 22.512)
    assert sorted(rest) == [
        ("fe80::7809:d6ff:fee3:ff67", "ff02::2", 134, 29, 3559.153, 145.406),
        ("fe80::fc09:d6ff:fee3:ff67", "ff02::2", 134, 27, 3801.086, 131.074),
    ]
    assert found["beacons"][0]["bytes_out"] == 278685


def test_the_jittered_apt29_beacon_is_found(data):
    found = answer("beacon-hunt", conn=data / ZEEK["apt29"][0])
    assert pick(found["beacons"], f"{PAIR} median_interval_s mad_s bytes_out") == [
        ("10.0.1.5", "192.168.0.4", 443, 283, 2.555, 1.49, 243178)
    ]


@pytest.mark.parametrize(
    ("file", "rows", "busiest"),
    [
        (ZEEK["lsass02"][0], 119, [("192.168.1.43", "192.168.1.1", 53, 106)]),
        (ZEEK["zat"][0], 360, [("192.168.33.10", "54.230.86.87", 443, 35)]),
        ("ecs/packetbeat_flow.json", 1, []),
    ],
)
def test_other_connection_logs_are_read(data, file, rows, busiest):
    found = answer("beacon-hunt", {"min_connections": 30}, conn=data / file)
    assert (found["connections"], found["rows_skipped"], pick(found["beacons"], PAIR)) == (rows, 0, busiest)


def test_the_chain_from_the_fake_image_to_procdump_is_traced(data):
    found = answer("process-tree", processes=data / "sysmon/lsass02_process_create.jsonl")
    assert (found["processes"], found["roots"], found["matches_total"]) == (138, 36, 2)
    deepest = found["matches"][-1]
    assert deepest["ancestry"] == ["happy_image.jpeg.exe", "winx64_payload.exe", "procdump.exe", "procdump64.exe"]
    assert (deepest["ancestry_pids"], deepest["root_parent"]) == ([6740, 6984, 3420, 5804], "explorer.exe")


def test_every_process_has_its_depth_and_descendants(data):
    log = data / "sysmon/lsass02_process_create.jsonl"
    matches = answer("process-tree", {"match": ".EXE", "limit": 500}, processes=log)["matches"]
    depths = [len(match["ancestry"]) for match in matches]
    assert [depths.count(depth) for depth in (1, 2, 3, 4)] == [36, 32, 24, 46]
    assert [match["descendants"] for match in matches if match["pid"] == 6740] == [9]


def test_an_auditd_record_is_a_process(data):
    found = answer("process-tree", {"match": "uname"}, processes=data / "ecs/auditbeat_execve.json")
    assert pick(found["matches"], "image pid command_line") == [("/bin/uname", 10043, "uname -a")]


@pytest.mark.parametrize(("log", "counts"), [("apt29", (58, 28, 0)), ("lsass02", (147, 7, 132)), ("zat", (54, 43, 3))])
def test_dns_logs_are_counted(data, log, counts):
    found = answer("dns-anomaly-hunt", dns=data / ZEEK[log][1])
    assert (found["queries"], found["names"], found["queries_without_name"], found["tunnels"]) == (*counts, [])


def test_the_overlong_names_come_first(data):
    found = answer("dns-anomaly-hunt", dns=data / ZEEK["zat"][1])
    longest = "xyzqsuperlongcrazydnsqueryforoutlierdetectionj.maxmind.com"
    assert pick(found["odd_names"], "name reason like_it")[0] == (longest, "long", 3)


@pytest.mark.parametrize(
    ("log", "unnamed"),
    [("apt29", ("10.0.1.5", "192.168.0.4", 443, 283)), ("lsass02", ("192.168.1.43", "10.0.5.13", 80, 4))],
)
def test_the_implants_connect_without_a_lookup(data, log, unnamed):
    conn, dns = ZEEK[log]
    assert unnamed in pick(answer("dns-conn-correlate", conn=data / conn, dns=data / dns)["unnamed"], PAIR)


def test_the_busiest_site_is_given_its_name(data):
    conn, dns = ZEEK["zat"]
    found = answer("beacon-triage", {"min_connections": 30}, conn=data / conn, dns=data / dns)
    assert pick(found["beacons"], "dst_ip name priority") == [("54.230.86.87", "d31qbv1cthcecs.cloudfront.net", "low")]


@pytest.mark.parametrize("log", [ZEEK["apt29"][0], "zeek/apt29_day2_combined.jsonl"])
def test_the_apt29_call_backs_are_not_rated_low(data, log):
    found = answer("beacon-triage", conn=data / log)
    assert ("10.0.1.5", "192.168.0.4", "medium") in pick(found["beacons"], "src_ip dst_ip priority")


def test_only_connections_are_counted_in_a_stream_of_many_logs(data):
    found = answer("beacon-hunt", conn=data / "zeek/apt29_day2_combined.jsonl")
    assert found["connections"] == 1172
    assert ("10.0.1.5", "192.168.0.4", 443, 676) in pick(found["beacons"], PAIR)


def test_the_proxied_beacon_has_high_priority(data):
    found = answer("beacon-triage", conn=data / "zeek_beacon_gpl/proxy_conn.log")
    assert pick(found["beacons"], "dst_ip priority") == [("10.136.0.16", "high")]


def test_web_requests_are_no_all_clear_for_travel(data):
    found = answer("impossible-travel", logins=data / "ecs/nginx_access.json")
    assert (found["verdict"], found["other_events"]) == ("inconclusive", 12)
