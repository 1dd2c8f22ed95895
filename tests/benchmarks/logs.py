"""Large logs in the formats that they arrive in. CloudTrail repeats a public capture, and the others are synthetic."""

import gzip
import itertools
import os
import random
from functools import cache
from pathlib import Path

import duckdb

from tests.benchmarks.bench_fetch import compact, document
from tests.support import evtx_files

# Each field of a conn.log with its type, and SQL for its value in row `n`. One connection in 100 is the beacon's.
BEACON = ("10.9.9.9", "203.0.113.9")
_ZEEK = {
    "ts": ("time", "printf('%.6f', 1704067200 + n * 0.02 + hash(n) % 9999 / 1e6)"),
    "uid": ("string", "'C' || hex(hash(n))"),
    "id.orig_h": ("addr", f"if(n % 100 = 0, '{BEACON[0]}', concat('10.0.', hash(n) % 4, '.', hash(n, 1) % 250))"),
    "id.orig_p": ("port", "1024 + n % 60001"),
    "id.resp_h": ("addr", f"if(n % 100 = 0, '{BEACON[1]}', concat('198.51.100.', 250 // (1 + hash(-n) % 250)))"),
    "id.resp_p": ("port", "443"),
    "proto": ("enum", "'tcp'"),
    "service": ("string", "'ssl'"),
    "duration": ("interval", "printf('%.6f', hash(n + 2) % 9000000 / 1e6)"),
    "orig_bytes": ("count", "if(n % 100 = 0, 512, hash(n + 3) % 9000)"),
    "resp_bytes": ("count", "hash(n + 4) % 90000"),
    "conn_state": ("string", "'SF'"),
    "local_orig": ("bool", "'T'"),
    "local_resp": ("bool", "'F'"),
    "missed_bytes": ("count", "0"),
    "history": ("string", "'ShADadFf'"),
    "orig_pkts": ("count", "hash(n + 5) % 90"),
    "orig_ip_bytes": ("count", "hash(n + 6) % 9000"),
    "resp_pkts": ("count", "hash(n + 7) % 90"),
    "resp_ip_bytes": ("count", "hash(n + 8) % 90000"),
    "tunnel_parents": ("set[string]", "'-'"),
}
ZEEK_FIELDS = list(_ZEEK)
ZEEK_HEADER_LINES = 4

# Each of 5,000 users has an address and mistypes one password in 20. One row in 100 is the attacker's.
ATTACKER = "203.0.113.7"
_LOGINS = f"""
SELECT strftime(TIMESTAMP '2024-01-01' + to_seconds(n), '%Y-%m-%dT%H:%M:%SZ') AS ts,
       if(n % 100 = 0, 'root', 'user' || who) AS user,
       if(n % 100 = 0, '{ATTACKER}', concat('10.0.', who // 250, '.', who % 250)) AS src_ip,
       if(n % 100 = 0 OR hash(-n) % 20 = 0, 'failure', 'success') AS outcome
FROM (SELECT range AS n, hash(range) % 5000 AS who FROM range({{rows}}))
"""
RECORDS_PER_DELIVERY = 145
DOCUMENTS_PER_REPLY = 10_000
RECORDS_PER_CHUNK = 20


def zeek(folder, rows, distinct=None):
    """Rows from `distinct` on repeat earlier ones."""
    path, body = folder / "conn.log", folder / "body"
    values = ", ".join(sql for _, sql in _ZEEK.values())
    numbers = f"SELECT range % {distinct or rows} AS n FROM range({rows})"
    duckdb.sql(f"COPY (SELECT {values} FROM ({numbers})) TO '{body}' (FORMAT csv, DELIMITER '\t', HEADER false)")
    names, types = "\t".join(_ZEEK), "\t".join(kind for kind, _ in _ZEEK.values())
    with path.open("wb") as log, body.open("rb") as lines:
        log.write(f"#separator \\x09\n#path\tconn\n#fields\t{names}\n#types\t{types}\n".encode())
        log.writelines(iter(lambda: lines.read(2**22), b""))
    body.unlink()
    return path


def logins(folder, rows):
    duckdb.sql(f"COPY ({_LOGINS.format(rows=rows)}) TO '{folder / 'logins.csv'}'")
    return folder / "logins.csv"


def cloudtrail(folder, rows):
    with (path := folder / "cloudtrail.jsonl").open("w") as lines:
        lines.writelines(f"{record}\n" for record in itertools.islice(_cloudtrail_records(), rows))
    return path


def cloudtrail_deliveries(folder, rows):
    """As S3 delivers them: small gzip files, each with one `{"Records": [...]}`."""
    records = itertools.islice(_cloudtrail_records(), rows)
    for number, batch in enumerate(iter(lambda: list(itertools.islice(records, RECORDS_PER_DELIVERY)), [])):
        text = f'{{"Records":[{",".join(batch)}]}}'
        (folder / f"{number:06}.json.gz").write_bytes(gzip.compress(text.encode(), compresslevel=3))
    return folder


def _cloudtrail_records():
    """The capture again and again, each time with new event IDs, so that no record is a duplicate."""
    for copy in itertools.count():
        yield from (line.replace('"eventID":"', f'"eventID":"{copy}-') for line in _capture())


@cache
def _capture():
    path = Path(os.environ["FRACTA_TEST_DATA"], "cloudtrail", "stratus_attack.jsonl.gz")
    return gzip.decompress(path.read_bytes()).decode().splitlines()


def replies(folder, rows):
    chance = random.Random(0)
    page = [compact(document(chance, f"$page-{row}")) for row in range(min(rows, DOCUMENTS_PER_REPLY))]
    for number, first in enumerate(range(0, rows, DOCUMENTS_PER_REPLY)):
        hits = ",".join(page[: rows - first]).replace("$page", str(number))
        (folder / f"{number:04}.json").write_text(f'{{"took":3,"hits":{{"total":{rows},"hits":[{hits}]}}}}')
    return folder


def evtx(folder, rows):
    """In files of at most 100 chunks."""
    chunks = [
        evtx_files.chunk(1 + at * RECORDS_PER_CHUNK, RECORDS_PER_CHUNK)
        for at in range(min(rows // RECORDS_PER_CHUNK, 100))
    ]
    for number, first in enumerate(range(0, rows // RECORDS_PER_CHUNK, len(chunks))):
        held = chunks[: rows // RECORDS_PER_CHUNK - first]
        (folder / f"{number:04}.evtx").write_bytes(evtx_files.evtx_file(held, 1 + len(held) * RECORDS_PER_CHUNK))
    return folder


def syslog(folder, rows):
    with (path := folder / "auth.log").open("w") as lines:
        for n in range(rows):
            second = n // 10
            time = f"Mar {1 + second // 86400 % 28:2} {second // 3600 % 24:02}:{second // 60 % 60:02}:{second % 60:02}"
            message = f"Failed password for user{n % 5000} from 10.0.{n % 200}.{n % 251} port {1024 + n % 60001} ssh2"
            lines.write(f"{time} host-{n % 30} sshd[{1000 + n % 30011}]: {message}\n")
    return path
