"""A whole `run --json` on logs in the formats that they arrive in, beside a bare script that checks nothing."""

import json
import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from tests.benchmarks import logs
from tests.benchmarks.bench_fetch import COLUMNS
from tests.benchmarks.harness import Figure, finished, median_of
from tests.support.small_strategies import write_step

MAX_MB = 650
MAX_GROWTH = 11
MIN_THOUSANDS = 50  # Of rows, so that a tenth of them still holds a beacon.
TIMED_ONCE_SECONDS = 3
# The row count, and a sum over every value.
CHECKSUM = "SELECT count(*), sum(hash(events) % 1000000)::BIGINT FROM events"
BARE_DUCKDB = f"""
import duckdb, json, sys
db = duckdb.connect(config={{"memory_limit": "400MB"}})
db.execute("SET enable_progress_bar = false")
db.execute(f"COPY ({{sys.argv[2]}}) TO 'bare.parquet'".replace("$log", repr(sys.argv[1])))
db.execute("CREATE VIEW events AS FROM 'bare.parquet'")
print(json.dumps(db.execute({CHECKSUM!r}).fetchone()))
"""
# These only parse, and print how many records they found.
BARE_GZIP = """
import gzip, json, pathlib, sys
print([sum(len(json.loads(gzip.decompress(f.read_bytes()))["Records"]) for f in pathlib.Path(sys.argv[1]).iterdir())])
"""
BARE_REPLIES = """
import json, pathlib, sys
print([sum(len(json.loads(f.read_bytes())["hits"]["hits"]) for f in pathlib.Path(sys.argv[1]).iterdir())])
"""
BARE_EVTX = """
import evtx, json, pathlib, sys
records = (each for f in pathlib.Path(sys.argv[1]).iterdir() for each in evtx.PyEvtxParser(str(f)).records_json())
print([sum(1 for each in records if json.loads(each["data"]))])
"""
BARE_SYSLOG = r"""
import re, sys
line = re.compile(r"(\w{3} +\d+ [\d:]{8}) (\S+) ([^\s\[:]+)(?:\[(\d+)\])?: (.*)")
print([sum(1 for each in open(sys.argv[1]) if line.match(each).groups())])
"""
CLOUDTRAIL_COLUMNS = {
    "time": ("TIMESTAMP", "eventTime"),
    "event_name": ("VARCHAR", "eventName"),
    "principal": ("VARCHAR", "userIdentity.arn"),
    "src_ip": ("VARCHAR", "sourceIPAddress"),
    "error_code": ("VARCHAR", "errorCode"),
}
CLOUDTRAIL_SQL = """
SELECT eventTime, eventName, userIdentity.arn, sourceIPAddress, errorCode
FROM read_json($log, format = 'newline_delimited', columns = {eventTime: 'TIMESTAMP', eventName: 'VARCHAR',
    userIdentity: 'STRUCT(arn VARCHAR)', sourceIPAddress: 'VARCHAR', errorCode: 'VARCHAR'})
"""
ZEEK_COLUMNS = {
    "ts": ("TIMESTAMP", "ts"),
    "src_ip": ("VARCHAR", "id.orig_h"),
    "dst_ip": ("VARCHAR", "id.resp_h"),
    "dst_port": ("INTEGER", "id.resp_p"),
    "bytes_out": ("BIGINT", "orig_bytes"),
}
ZEEK_TYPES = dict.fromkeys(logs.ZEEK_FIELDS, "VARCHAR") | {"ts": "DOUBLE", "id.resp_p": "INT", "orig_bytes": "BIGINT"}
ZEEK_SQL = f"""
SELECT make_timestamp((ts * 1e6)::BIGINT), "id.orig_h", "id.resp_h", "id.resp_p", orig_bytes
FROM read_csv($log, delim = '\t', skip = {logs.ZEEK_HEADER_LINES}, nullstr = '-', auto_detect = false,
    columns = {ZEEK_TYPES})
"""
LOGINS_TYPES = {"ts": "TIMESTAMP", "user": "VARCHAR", "src_ip": "VARCHAR", "outcome": "VARCHAR"}
LOGINS_SQL = f"FROM read_csv($log, header = true, auto_detect = false, columns = {LOGINS_TYPES})"
EVTX_COLUMNS = {
    "ts": ("TIMESTAMP", "TimeCreated"),
    "code": ("INTEGER", "EventID"),
    "user": ("VARCHAR", "TargetUserName"),
}
SYSLOG_COLUMNS = {"ts": ("TIMESTAMP", "timestamp"), "pid": ("INTEGER", "pid"), "message": ("VARCHAR", "message")}


class Shipped(NamedTuple):
    name: str
    table: str
    is_right: Callable[[dict, int], bool]
    """Of its result, and the number of distinct rows."""


@dataclass(frozen=True)
class Log:
    name: str
    rows: int
    write: Callable
    columns: dict[str, tuple[str, str]]
    """Each one's type and path."""
    peer: str
    script: tuple[str, ...]
    max_ratio: float | None = None
    shipped: Shipped | None = None
    binding: str = ""


def found_beacon(result, rows):
    first = result["beacons"][0]
    return result["connections"] == rows and (first["src_ip"], first["dst_ip"]) == logs.BEACON


def found_attacker(result, rows):
    first = result["sources"][0]
    return result["rows"] == rows and (first["src_ip"], first["failures"]) == (logs.ATTACKER, len(range(0, rows, 100)))


def found_tampering(result, rows):
    return result["events"] == rows and result["tampering_succeeded"] > 0


BEACON_HUNT = Shipped("beacon-hunt", "conn", found_beacon)
# fmt: off
LOGS = [
    Log("CloudTrail records as JSON Lines", 290_000, logs.cloudtrail, CLOUDTRAIL_COLUMNS,
        "bare DuckDB", (BARE_DUCKDB, CLOUDTRAIL_SQL), 1.6, Shipped("cloudtrail-triage", "cloudtrail", found_tampering)),
    Log("rows of a Zeek conn.log", 3_000_000, logs.zeek, ZEEK_COLUMNS,
        "bare DuckDB", (BARE_DUCKDB, ZEEK_SQL), 1.4, BEACON_HUNT),
    Log("logins as CSV", 3_000_000, logs.logins, {name: (kind, name) for name, kind in LOGINS_TYPES.items()},
        "bare DuckDB", (BARE_DUCKDB, LOGINS_SQL), 1.3, Shipped("login-brute-force", "logins", found_attacker)),
    Log("CloudTrail records in small gzip files", 290_000, logs.cloudtrail_deliveries, CLOUDTRAIL_COLUMNS,
        "gunzip and json.loads", (BARE_GZIP,), 1.0),
    Log("documents in saved replies", 200_000, logs.replies, COLUMNS,
        "json.loads", (BARE_REPLIES,), 1.2, binding="items_path: hits.hits"),
    Log("EVTX records", 50_000, logs.evtx, EVTX_COLUMNS, "evtx and json.loads", (BARE_EVTX,)),
    Log("lines of syslog", 200_000, logs.syslog, SYSLOG_COLUMNS, "one regular expression", (BARE_SYSLOG,)),
]
# fmt: on


def measure(work):
    for number, log in enumerate(LOGS):
        if log.columns is CLOUDTRAIL_COLUMNS and not os.environ.get("FRACTA_TEST_DATA"):
            continue
        (folder := work.folder / str(number)).mkdir()
        yield from figures(log, folder, work.scaled(log.rows // 1000, MIN_THOUSANDS) * 1000)
        shutil.rmtree(folder)
    yield from with_duplicates(work.folder, work.scaled(1500, MIN_THOUSANDS) * 1000)


def figures(log, folder, rows):
    tenth = runs(log, folder, rows // 10, rounds=1)  # It also warms up.
    bare, staged, *shipped = full = runs(log, folder, rows, rounds=3)
    name = f"{rows:,} {log.name}"
    yield Figure(f"Staging {name}", staged.seconds, log.peer, bare.seconds, max_ratio=log.max_ratio)
    for run in shipped:
        yield Figure(f"`{log.shipped.name}` on {name}", run.seconds, log.peer, bare.seconds, max_ratio=3)
    yield Figure(f"{name}, growth", full[-1].seconds, "a tenth of them", tenth[-1].seconds, max_ratio=MAX_GROWTH)
    peak = max(run.peak_mb for run in full[1:])
    yield Figure(f"{name}, peak memory", peak, log.peer, bare.peak_mb, "MB", max_value=MAX_MB)


def commands(log, folder, rows):
    """Writes the log. The peer's command, that which only stages, and that of the shipped strategy if there is one."""
    shutil.rmtree(folder / "log", ignore_errors=True)
    (folder / "log").mkdir()
    path = log.write(folder / "log", rows)
    columns = {name: {"type": kind, "aliases": [source]} for name, (kind, source) in log.columns.items()}
    contract = f"requires: {json.dumps({'tables': {'events': {'columns': columns}}})}"
    files = {"binding.yaml": f"source_bindings: {{events: {{{log.binding}}}}}"} if log.binding else {}
    staging = write_step(folder, f"return ctx.duckdb.execute({CHECKSUM!r}).fetchone()", contract, files=files)
    binding = ["--binding", staging / "binding.yaml"] if log.binding else []  # Only then does it apply to --table.
    bare = [sys.executable, "-c", log.script[0], path, *log.script[1:]]
    shipped = [command(*log.shipped[:2], path)] if log.shipped else []
    return [bare, [*command(staging, "events", path), *binding], *shipped]


def command(strategy, table, path):
    return [sys.executable, "-m", "fracta_strategies", "run", strategy, "--table", f"{table}={path}", "--json"]


def runs(log, folder, rows, rounds):
    every = commands(log, folder, rows)
    done = [[finished(*each, cwd=folder)] for each in every]
    for _ in range(rounds - 1):
        for each, so_far in zip(every, done, strict=True):
            if so_far[0].seconds < TIMED_ONCE_SECONDS:
                so_far.append(finished(*each, cwd=folder))
    bare, staged, *shipped = (json.loads(first.stdout) for first, *_ in done)
    assert bare[0] == rows
    assert staged["result"][: len(bare)] == bare, f"the answers differ on {log.name}"
    assert all(log.shipped.is_right(each["result"], rows) for each in shipped), f"{log.shipped.name} is wrong"
    return list(map(median_of, done))


def with_duplicates(folder, rows):
    distinct = rows * 9 // 10
    path = logs.zeek(folder, rows, distinct)
    ours = finished(*command(*BEACON_HUNT[:2], path))
    bare = finished(sys.executable, "-c", BARE_DUCKDB, path, ZEEK_SQL, cwd=folder)
    assert found_beacon(json.loads(ours.stdout)["result"], distinct), "beacon-hunt is wrong"
    name = f"`beacon-hunt` on {rows:,} rows, a tenth of them duplicates"
    yield Figure(name, ours.seconds, "bare DuckDB", bare.seconds)
    yield Figure(f"{name}, peak memory", ours.peak_mb, "bare DuckDB", bare.peak_mb, "MB", max_value=MAX_MB)
