"""A whole `run --json` on a table of events, beside a bare DuckDB script that knows the log's fields."""

import json
import sys

import duckdb

from tests.benchmarks.harness import Figure, finished, median_of
from tests.support.small_strategies import write_step

SQL = """
SELECT src_ip, count(*), sum(bytes_out)::BIGINT, max(ts)::DATE::VARCHAR FROM conn GROUP BY 1 ORDER BY 3, 1 LIMIT 20
"""
CONTRACT = "requires: {tables: {conn: {events: network_connection, columns: [ts, src_ip, dst_ip, bytes_out]}}}"
# Zeek's conn.log as JSON. Rows from `distinct` on repeat earlier ones.
SYNTHETIC = """
SELECT 1704067200 + n / 1000 AS ts, 'C' || hex(hash(n)) AS uid,
       concat('10.0.', hash(n) % 200, '.', hash(n + 1) % 250) AS "id.orig_h", 1024 + n % 60000 AS "id.orig_p",
       concat('198.51.100.', hash(n + 2) % 250) AS "id.resp_h", 443 AS "id.resp_p", 'tcp' AS proto,
       hash(n + 3) % 9000 AS orig_bytes, 'SF' AS conn_state
FROM (SELECT range % {distinct} AS n FROM range({rows}))
"""
BARE = f"""
import duckdb, json, sys
db = duckdb.connect(config={{"memory_limit": "400MB"}})
db.execute("SET enable_progress_bar = false")
db.execute(f'''CREATE VIEW conn AS SELECT make_timestamp((ts * 1e6)::BIGINT) AS ts, "id.orig_h" AS src_ip,
    orig_bytes AS bytes_out FROM (SELECT {{sys.argv[2]}} * FROM read_json('{{sys.argv[1]}}'))''')
print(json.dumps({{"result": db.execute({SQL!r}).fetchall()}}))
"""


def measure(work):
    strategy, file = (
        write_step(work.folder, f"return ctx.duckdb.execute({SQL!r}).fetchall()", CONTRACT),
        work.folder / "conn.log",
    )

    def compare(rows, rounds, distinct=None):
        duckdb.sql(f"COPY ({SYNTHETIC.format(rows=rows, distinct=distinct or rows)}) TO '{file}' (FORMAT json)")
        ours = ["-m", "fracta_strategies", "run", strategy, "--table", f"conn={file}", "--json"]
        bare = ["-c", BARE, file, "DISTINCT" if distinct else "ALL"]
        runs = [[finished(sys.executable, *each) for each in (ours, bare)] for _ in range(rounds)]
        answer, peer = (json.loads(run.stdout) for run in runs[0])
        assert answer["result"] == peer["result"], "the answers differ"
        assert answer["receipt"]["tables"]["conn"]["log_types"] == {"zeek": distinct or rows}
        return [median_of(column) for column in zip(*runs, strict=True)]

    ours, bare = compare(1000, work.scaled(15, 2))
    yield Figure("Cold `run --json`, 1,000 Zeek events", ours.seconds, "bare DuckDB", bare.seconds, max_ratio=2.2)
    ours, bare = compare(work.scaled(10**6), 1)
    yield Figure("1 million Zeek events, staged and checked", ours.seconds, "bare DuckDB, unchecked", bare.seconds)
    rows = work.scaled(10**7)
    for name, distinct in (("10 million Zeek events", None), ("The same with a tenth exported twice", rows * 9 // 10)):
        ours, bare = compare(rows, 1, distinct)
        yield Figure(f"{name}, peak memory", ours.peak_mb, "bare DuckDB", bare.peak_mb, "MB", max_value=650)
