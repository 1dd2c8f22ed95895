"""Sigma rules on JSON Lines with pysigma-backend-sqlite: one indexed table, and a query for each rule.

Prints the matches by rule id. Keyword rules, which the backend refuses, are left out.
"""

import json
import re
import sqlite3
import sys
from contextlib import suppress
from pathlib import Path

import yaml
from sigma.backends.sqlite import sqliteBackend
from sigma.collection import SigmaCollection
from sigma.exceptions import SigmaError

SYSMON = "Microsoft-Windows-Sysmon/Operational"
POWERSHELL = "Microsoft-Windows-PowerShell/Operational"
CATEGORIES = {
    "process_creation": (SYSMON, 1),
    "file_change": (SYSMON, 2),
    "network_connection": (SYSMON, 3),
    "driver_load": (SYSMON, 6),
    "image_load": (SYSMON, 7),
    "create_remote_thread": (SYSMON, 8),
    "raw_access_thread": (SYSMON, 9),
    "process_access": (SYSMON, 10),
    "file_event": (SYSMON, 11),
    "registry_event": (SYSMON, 12, 13, 14),
    "registry_add": (SYSMON, 12),
    "registry_delete": (SYSMON, 12),
    "registry_set": (SYSMON, 13),
    "create_stream_hash": (SYSMON, 15),
    "pipe_created": (SYSMON, 17, 18),
    "wmi_event": (SYSMON, 19, 20, 21),
    "dns_query": (SYSMON, 22),
    "file_delete": (SYSMON, 23, 26),
    "ps_module": (POWERSHELL, 4103),
    "ps_script": (POWERSHELL, 4104),
    "ps_classic_start": ("Windows PowerShell", 400),
}
SERVICES = {
    "security": "Security",
    "system": "System",
    "application": "Application",
    "sysmon": SYSMON,
    "powershell-classic": "Windows PowerShell",
    "wmi": "Microsoft-Windows-WMI-Activity/Operational",
    "taskscheduler": "Microsoft-Windows-TaskScheduler/Operational",
    "firewall-as": "Microsoft-Windows-Windows Firewall With Advanced Security/Firewall",
    "windefend": "Microsoft-Windows-Windows Defender/Operational",
}


def load(db, path):
    db.execute("CREATE TABLE logs (Channel TEXT COLLATE NOCASE, EventID INTEGER)")
    columns, inserts = {"channel", "eventid"}, {}
    with path.open("rb") as lines:
        for record in map(json.loads, lines):
            record["Provider_Name"] = record.get("SourceName")
            if (keys := tuple(record)) not in inserts:
                names = {key.lower(): key for key in keys}
                for name in names.keys() - columns:
                    db.execute(f'ALTER TABLE logs ADD COLUMN "{name}" TEXT COLLATE NOCASE')
                columns.update(names)
                quoted = ", ".join(f'"{name}"' for name in names)
                inserts[keys] = f"INSERT INTO logs ({quoted}) VALUES ({', '.join('?' * len(names))})", names.values()
            insert, wanted = inserts[keys]
            db.execute(insert, [value if value is None else str(value) for value in map(record.get, wanted)])
    db.execute("CREATE INDEX kinds ON logs (Channel, EventID)")


def source_condition(source):
    if source.category:
        channel, *ids = CATEGORIES.get(source.category, ("", 0))
        return f"Channel = '{channel}' AND EventID IN ({', '.join(map(str, ids))})"
    return f"Channel = '{SERVICES.get(source.service, '')}'" if source.service else "true"


def count(db, condition):
    for _ in range(50):
        try:
            return db.execute(f"SELECT count(*) FROM logs WHERE {condition}").fetchone()[0]
        except sqlite3.OperationalError as error:
            if not (missing := re.fullmatch(r"no such column: (\w+)", str(error))):
                break
            db.execute(f'ALTER TABLE logs ADD COLUMN "{missing[1]}" TEXT')
    return 0


def main(events, rules):
    db, backend, found = sqlite3.connect(":memory:"), sqliteBackend(), {}
    db.create_function("regexp", 2, lambda pattern, text: text is not None and bool(re.search(pattern, str(text))))
    load(db, events)
    for path in sorted(rules.iterdir()):
        with suppress(SigmaError, NotImplementedError):
            collection = SigmaCollection.from_dicts([yaml.load(path.read_bytes(), yaml.CSafeLoader)])
            [rule], [query] = collection.rules, backend.convert(collection)
            if matches := count(db, f"{source_condition(rule.logsource)} AND ({query.partition(' WHERE ')[2]})"):
                found[str(rule.id)] = matches
    print(json.dumps(found))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
