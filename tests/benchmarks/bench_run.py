"""A whole `run --json`, beside a bare DuckDB script and a Hamilton DAG that do the same SQL under the same limit."""

import json
import sys

import duckdb

from tests.benchmarks.harness import Figure, finished, median_of
from tests.support.small_strategies import write_step

SQL = """
SELECT src_ip, count(*) AS connections, count(DISTINCT dst_port) AS ports, sum(bytes_out)::BIGINT AS bytes_out
FROM conn WHERE ts >= '2024-01-01' GROUP BY src_ip ORDER BY bytes_out DESC, src_ip LIMIT 20
"""
CONTRACT = """
requires:
  tables:
    conn:
      columns: {ts: {type: TIMESTAMP}, src_ip: {type: VARCHAR}, dst_port: {type: INTEGER}, bytes_out: {type: BIGINT}}
"""
EVENTS_CONTRACT = CONTRACT.replace("      columns:", "      events: network_connection\n      columns:")
SYNTHETIC = """
SELECT TIMESTAMP '2024-01-01' + to_milliseconds(range) AS ts,
       concat('10.0.', hash(range) % 200, '.', hash(range + 1) % 250) AS src_ip,
       (hash(range + 2) % 20)::INTEGER AS dst_port, (hash(range + 3) % 9000)::BIGINT AS bytes_out
FROM range({rows})
"""
QUERY = f"""
import duckdb, json, sys

def connection() -> duckdb.DuckDBPyConnection:
    db = duckdb.connect(config={{"memory_limit": "400MB"}})
    db.execute("SET enable_progress_bar = false")
    db.execute(f"CREATE VIEW conn AS FROM '{{sys.argv[1]}}'")
    return db

def result(connection: duckdb.DuckDBPyConnection) -> list:
    answer = connection.execute({SQL!r})
    return [dict(zip([column[0] for column in answer.description], row)) for row in answer.fetchall()]
"""
BARE = "import json, query; print(json.dumps({'result': query.result(query.connection())}))"
HAMILTON = """
import json, query
from hamilton import driver
print(json.dumps(driver.Builder().with_modules(query).build().execute(["result"])))
"""


def measure(work):
    strategies = []
    for name, contract in (("plain", CONTRACT), ("events", EVENTS_CONTRACT)):
        (work.folder / name).mkdir()
        strategies.append(write_step(work.folder / name, f"return ctx.rows({SQL!r})", contract))
    (work.folder / "query.py").write_text(QUERY)

    def compare(rows, rounds, *scripts):
        file = work.folder / f"{rows}.parquet"
        duckdb.sql(SYNTHETIC.format(rows=rows)).write_parquet(str(file))
        ours = [["-m", "fracta_strategies", "run", each, "--table", f"conn={file}", "--json"] for each in strategies]
        commands = [*ours, *(["-c", script, file] for script in scripts)]
        runs = [[finished(sys.executable, *each, cwd=work.folder) for each in commands] for _ in range(rounds + 1)]
        assert len({json.dumps(json.loads(run.stdout)["result"]) for run in runs[0]}) == 1, "the answers differ"
        file.unlink()
        return [median_of(column) for column in zip(*runs[1:], strict=True)]

    cold, cold_events, bare_cold, hamilton = compare(1000, work.scaled(15, 2), BARE, HAMILTON)
    name = "Cold `run --json`, 1,000 rows"
    yield Figure(name, cold.seconds, "bare DuckDB", bare_cold.seconds, max_ratio=1.8)
    yield Figure(name, cold.seconds, "Hamilton", hamilton.seconds)
    yield Figure(f"{name} as events", cold_events.seconds, "bare DuckDB", bare_cold.seconds, max_ratio=2.2)
    for millions, rounds in ((10, 11), (100, 2)):
        plain, events, bare = compare(work.scaled(millions * 10**6), work.scaled(rounds), BARE)
        for ours, ours_cold, how in ((plain, cold, ""), (events, cold_events, " as events")):
            name = f"{millions} million rows of Parquet{how}"
            seconds = ours.seconds - (ours_cold.seconds - bare_cold.seconds)
            yield Figure(f"{name}, less our start-up", seconds, "bare DuckDB", bare.seconds, max_ratio=1.1)
            yield Figure(f"{name}, peak memory", ours.peak_mb, "bare DuckDB", bare.peak_mb, "MB", max_value=650)
