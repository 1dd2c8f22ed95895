"""One synthetic story, written as each product writes it, gives one answer with no help but the file's path."""

import csv
import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.library.running import answer, pick

START = datetime(2025, 3, 3, 9, tzinfo=UTC)
ATTACKER, SERVER, LAPTOP = "203.0.113.7", "198.51.100.10", "10.0.0.23"


def iso(at):
    return at.strftime("%Y-%m-%dT%H:%M:%SZ")


def sysmon_time(at):
    return at.strftime("%Y-%m-%d %H:%M:%S.000")


def saved(folder, shape, records, table="log"):
    """`shape` ends with how the product saves its records."""
    records = list(records)
    path = folder / f"{table}.{'csv' if shape.endswith('csv') else 'json'}"
    with path.open("w", newline="") as file:
        if shape.endswith("csv"):
            writer = csv.DictWriter(file, list(records[0]))
            writer.writeheader()
            writer.writerows(records)
        elif " in " in shape:
            json.dump({shape.rpartition(" in ")[2]: records}, file, indent=1)
        else:
            file.writelines(json.dumps(record) + "\n" for record in records)
    return path


def evtx(code, at, **data):
    system = {"EventID": code, "Computer": "ws", "TimeCreated": {"#attributes": {"SystemTime": iso(at)}}}
    return {"Event": {"System": system, "EventData": data}}


def address_at(latitude):
    return "192.0.2.10" if latitude > 50 else ATTACKER


def entra(at, ok, lat=0, lon=0):
    return {
        "createdDateTime": iso(at),
        "userPrincipalName": "ada",
        "userId": "7",
        "ipAddress": address_at(lat),
        "status": {"errorCode": 0 if ok else 50126, "failureReason": "Other."},
        "location": {"city": "X", "countryOrRegion": "GB", "geoCoordinates": {"latitude": lat, "longitude": lon}},
    }


PLACED_LOGINS = {
    "Entra ID from Graph in value": entra,
    "Entra ID from Azure Monitor in records": lambda at, ok, lat=0, lon=0: {
        "time": iso(at),
        "resultType": "0" if ok else "50126",
        "callerIpAddress": address_at(lat),
        "location": "GB",
        "properties": entra(at, ok, lat, lon),
    },
    "Entra ID from Sentinel": lambda at, ok, lat=0, lon=0: {
        "TimeGenerated": iso(at),
        "ResultType": "0" if ok else "50126",
        "IPAddress": address_at(lat),
        "Location": "GB",
        "UserPrincipalName": "ada",
        "LocationDetails": entra(at, ok, lat, lon)["location"],
    },
    "Okta": lambda at, ok, lat=0, lon=0: {
        "published": iso(at),
        "actor": {"alternateId": "ada"},
        "outcome": {"result": "SUCCESS" if ok else "FAILURE"},
        "client": {"ipAddress": address_at(lat), "geographicalContext": {"geolocation": {"lat": lat, "lon": lon}}},
    },
    "ECS": lambda at, ok, lat=0, lon=0: {
        "@timestamp": iso(at),
        "user": {"name": "ada"},
        "event": {"outcome": "success" if ok else "failure"},
        "source": {"ip": address_at(lat), "geo": {"location": {"lat": lat, "lon": lon}}},
    },
}
LOGINS = PLACED_LOGINS | {
    "Entra ID from the portal as csv": lambda at, ok: {
        "Date (UTC)": iso(at),
        "User": "ada",
        "IP address": ATTACKER,
        "Status": "Success" if ok else "Failure",
        "Sign-in error code": "" if ok else "50126",
    },
    "Microsoft 365 audit": lambda at, ok: {
        "CreationTime": iso(at)[:-1],
        "UserId": "ada",
        "ClientIP": f"{ATTACKER}:5123",
        "ResultStatus": "Success",
        "Operation": "UserLoggedIn" if ok else "UserLoginFailed",
    },
    "Windows, flat": lambda at, ok: {
        "TimeCreated": iso(at),
        "EventID": 4624 if ok else 4625,
        "Status": "0xc000006d",
        "TargetUserName": "ada",
        "IpAddress": f"::ffff:{ATTACKER}",
    },
    "Windows, from evtx_dump": lambda at, ok: evtx(4624 if ok else 4625, at, TargetUserName="ada", IpAddress=ATTACKER),
    "Windows, from Winlogbeat 6": lambda at, ok: {
        "@timestamp": iso(at),
        "event_id": 4624 if ok else 4625,
        "event_data": {"TargetUserName": "ada", "IpAddress": ATTACKER},
    },
    "CloudTrail in Records": lambda at, ok: {
        "eventTime": iso(at),
        "sourceIPAddress": ATTACKER,
        "userIdentity": {"userName": "ada"},
        "eventID": "0e5b0a1c-1111-4222-8333-000000000000",
        "eventName": "ConsoleLogin",
        "responseElements": {"ConsoleLogin": "Success" if ok else "Failure"},
    },
    "Cowrie": lambda at, ok: {
        "timestamp": iso(at),
        "src_ip": ATTACKER,
        "username": "ada",
        "eventid": f"cowrie.login.{'success' if ok else 'failed'}",
    },
}


@pytest.mark.parametrize("shape", LOGINS)
def test_a_guessed_password_is_found(tmp_path, shape):
    log = saved(tmp_path, shape, (LOGINS[shape](START + timedelta(seconds=n), n == 12) for n in range(15)))

    found = answer("login-brute-force", logins=log)

    assert pick(found["sources"], "src_ip failures users successes") == [(ATTACKER, 14, 1, 1)]
    assert pick(found["suspect_logins"], "user failures_before first_success") == [("ada", 12, "2025-03-03T09:00:12Z")]


@pytest.mark.parametrize("shape", PLACED_LOGINS)
def test_an_impossible_trip_is_found(tmp_path, shape):
    logins = [(0, True, 51.51, -0.13), (10, False, 1.35, 103.82), (30, True, 40.71, -74.01)]
    log = saved(tmp_path, shape, (PLACED_LOGINS[shape](START + timedelta(minutes=n), *rest) for n, *rest in logins))

    found = answer("impossible-travel", logins=log)

    assert pick(found["travellers"], "user distance_km minutes to_ip") == [("ada", 5570, 30, ATTACKER)]


CONNECTIONS = {
    "Zeek with dots": lambda at: {"ts": at.timestamp(), "id.orig_h": LAPTOP, "id.resp_h": SERVER, "id.resp_p": 443},
    "Zeek, nested": lambda at: {"ts": iso(at), "id": {"orig_h": LAPTOP, "resp_h": SERVER, "resp_p": 443}},
    "ECS": lambda at: {"@timestamp": iso(at), "source": {"ip": LAPTOP}, "destination": {"ip": SERVER, "port": 443}},
    "Suricata": lambda at: {
        "timestamp": iso(START),
        "src_ip": LAPTOP,
        "dest_ip": SERVER,
        "dest_port": 443,
        "flow": {"start": at.strftime("%Y-%m-%dT%H:%M:%S.%f%z"), "bytes_toserver": 500},
    },
    "Sysmon": lambda at: {
        "UtcTime": sysmon_time(at),
        "SourceIp": LAPTOP,
        "DestinationIp": SERVER,
        "DestinationPort": "443",
    },
    "VPC flows as csv": lambda at: {"start": int(at.timestamp()), "srcaddr": LAPTOP, "dstaddr": SERVER, "dstport": 443},
}
LOOKUPS = {
    "Zeek with dots": {"ts": START.timestamp(), "query": "c2.example", "answers": ["cdn.example", SERVER]},
    "Zeek, nested": {"ts": iso(START), "id": {"orig_h": LAPTOP}, "query": "C2.example", "answers": [SERVER]},
    "ECS": {
        "@timestamp": iso(START),
        "query": "class IN, type A, c2.example",
        "dns": {"question": {"name": "c2.example"}, "resolved_ip": [SERVER]},
    },
    "Suricata": {"timestamp": iso(START), "dns": {"rrname": "c2.example", "answers": [{"rdata": SERVER, "ttl": 60}]}},
    "Sysmon": {
        "UtcTime": sysmon_time(START),
        "QueryName": "c2.example",
        "QueryResults": f"type: 5 x.example;::ffff:{SERVER};",
    },
    "VPC flows as csv": {
        "query_timestamp": iso(START),
        "query_name": "c2.example.",
        "answers": f'[{{"Rdata":"{SERVER}"}}]',
    },
}


@pytest.mark.parametrize("shape", CONNECTIONS)
def test_a_beacon_is_found_and_named(tmp_path, shape):
    conn = saved(tmp_path, shape, (CONNECTIONS[shape](START + timedelta(minutes=n)) for n in range(60)))
    dns = saved(tmp_path, shape, [LOOKUPS[shape]], "dns")

    found = answer("beacon-triage", conn=conn, dns=dns)

    assert pick(found["beacons"], "src_ip dst_ip dst_port median_interval_s name priority") == [
        (LAPTOP, SERVER, 443, 60, "c2.example", "high")
    ]
    assert pick(answer("dns-anomaly-hunt", {"min_subdomains": 1}, dns=dns)["tunnels"], "domain") == []


def sysmon(at, pid, image):
    return {
        "UtcTime": sysmon_time(at),
        "Image": image,
        "CommandLine": image,
        "ProcessId": pid,
        "User": "ada",
        "ProcessGuid": f"{{A-{pid}}}",
        "ParentProcessGuid": f"{{A-{pid - 4}}}",
        "ParentProcessId": pid - 4,
    }


def security(pid, image):
    return {"NewProcessId": hex(pid), "ProcessId": hex(pid - 4), "NewProcessName": image}


PROCESSES = {
    "Sysmon, flat, by way of a collector": lambda *start: {
        "EventID": 1,
        "Guid": "{5770385F-C22A}",
        "host": "collector",
        "Hostname": "ws",
        **sysmon(*start),
    },
    "Sysmon as csv": lambda *start: {"EventCode": 1, "Computer": "ws", **sysmon(*start)},
    "Sysmon, from evtx_dump": lambda at, pid, image: evtx(1, at, **sysmon(at, pid, image)),
    "Sysmon, from Winlogbeat 6": lambda *start: {
        "event_id": 1,
        "process_id": 9,
        "computer_name": "ws",
        "event_data": sysmon(*start),
    },
    "Sysmon, from Winlogbeat 7": lambda *start: {
        "winlog": {"event_id": 1, "process": {"pid": 9}, "computer_name": "ws", "event_data": sysmon(*start)}
    },
    "4688, flat": lambda at, *start: {"EventID": 4688, "TimeCreated": iso(at), "Computer": "ws", **security(*start)},
    "4688, from evtx_dump": lambda at, *start: evtx(4688, at, **security(*start)),
    "4688, from Winlogbeat 6": lambda at, *start: {
        "@timestamp": iso(at),
        "event_id": 4688,
        "process_id": 4,
        "computer_name": "ws",
        "event_data": security(*start),
    },
    "4688, from Winlogbeat 7": lambda at, *start: {
        "@timestamp": iso(at),
        "winlog": {"event_id": 4688, "computer_name": "ws", "event_data": security(*start)},
    },
    "ECS": lambda at, pid, image: {
        "@timestamp": iso(at),
        "host": {"name": "ws"},
        "user": {"name": "ada"},
        "process": {"pid": pid, "executable": image, "entity_id": f"e{pid}", "parent": {"entity_id": f"e{pid - 4}"}},
    },
    "Defender as csv": lambda at, pid, image: {
        "Timestamp": iso(at),
        "DeviceName": "ws",
        "FolderPath": image,
        "ProcessId": pid,
        "InitiatingProcessId": pid - 4,
    },
}


@pytest.mark.parametrize("shape", PROCESSES)
def test_a_chain_of_processes_is_traced(tmp_path, shape):
    chain = ["word.exe", "cmd.exe", "whoami.exe"]
    starts = [(START + timedelta(seconds=n), 100 + 4 * n, rf"C:\bin\{name}") for n, name in enumerate(chain)]
    log = saved(tmp_path, shape, (PROCESSES[shape](*start) for start in reversed(starts)))

    found = answer("process-tree", {"match": "CMD"}, processes=log)

    assert pick(found["matches"], "pid ancestry descendants host time") == [
        (104, chain[:2], 1, "ws", "2025-03-03T09:00:01Z")
    ]


ARN = "arn:aws:iam::111122223333:user/ci"
CALLS = {
    "CloudTrail in Records": lambda name, error: {
        "eventTime": iso(START),
        "eventName": name,
        "userIdentity": {"arn": ARN},
        "requestParameters": None,
        **({"errorCode": error} if error else {}),
    },
    "ECS": lambda name, error: {
        "@timestamp": iso(START),
        "event": {"action": name},
        "aws": {"cloudtrail": {"user_identity": {"arn": ARN}, "error_code": error}},
    },
    "Splunk as csv": lambda name, error: {
        "eventTime": iso(START),
        "eventName": name,
        "userIdentity.arn": ARN,
        "errorCode": error or "success",
    },
    "the console as csv": lambda name, error: {
        "User name": ARN,
        "Event time": iso(START),
        "Event name": name,
        "Error code": error,
    },
}


@pytest.mark.parametrize("shape", CALLS)
def test_tampering_is_found(tmp_path, shape):
    log = saved(tmp_path, shape, [CALLS[shape]("StopLogging", None), CALLS[shape]("DeleteTrail", "AccessDenied")])

    found = answer("cloudtrail-triage", cloudtrail=log)

    assert pick(found["tampering"], "event_name succeeded") == [("DeleteTrail", False), ("StopLogging", True)]
    assert pick(found["denied"], "principal calls") == [(ARN, 1)]
