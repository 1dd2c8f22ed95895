"""What the platform adds to a run and to a listing, against doing the same work in the plainest way.

The gateway and the runner are processes of their own, with tokens, audit and the run history on.
"""

import json
import shutil
import statistics
import time
from contextlib import closing

import duckdb
import yaml

from fracta_strategies.connections.mcp.gateway import GatewayCaller
from fracta_strategies.definition.discovery import LIBRARY
from tests.benchmarks.harness import Figure, medians, timed
from tests.support.projects import running_platform
from tests.support.runner import write_strategy
from tests.support.waiting import PATIENCE

QUERY = "SELECT i % 7 AS bucket, count(*) AS n FROM range(1000) AS t(i) GROUP BY 1 ORDER BY 1"
PACE_SECONDS = 0.25  # An agent thinks between calls, and the next process is made ready meanwhile.


def in_this_process():
    with closing(duckdb.connect()) as db:
        return db.execute(QUERY).fetchall()


def paced(action):
    time.sleep(PACE_SECONDS)
    return timed(action)


def warm_run(work, platform, call):
    """The library's ten are on disk beside it."""
    write_strategy(platform.root, "one-query", f"return ctx.duckdb.execute({QUERY!r}).fetchall()")
    expected = [list(row) for row in in_this_process()]

    def ours():
        assert call("strategy_run", name="one-query")["result"] == expected

    times = [(paced(ours), paced(in_this_process)) for _ in range(work.scaled(60, least=5) + 2)][2:]
    our_ms, their_ms = (1000 * statistics.median(column) for column in zip(*times, strict=True))
    return Figure("A warm `strategy_run`, paced", our_ms, "connecting to DuckDB and querying", their_ms, "ms", 1.0)


def long_listing(work, platform, call):
    """Copies of the library's strategies, under new names."""
    originals, before = sorted(LIBRARY.glob("**/contract.yaml")), len(call("strategy_list"))
    contracts = []
    for number in range(work.scaled(1000, least=20)):
        original = originals[number % len(originals)]
        directory = platform.root / "strategies" / f"group_{number % 20}" / f"copy_{number}"
        shutil.copytree(original.parent, directory, ignore=shutil.ignore_patterns("*.parquet", "__pycache__"))
        contracts.append(directory / "contract.yaml")
        contracts[-1].write_text(original.read_text().replace("name: ", f"name: copy-{number}-", 1))

    def ours():
        assert len(call("strategy_list")) == before + len(contracts)

    our_seconds, their_seconds = medians(ours, lambda: [yaml.safe_load(c.read_text()) for c in contracts], rounds=3)
    name = f"`strategy_list` over {len(contracts):,} strategies"
    return Figure(name, 1000 * our_seconds, "parsing their contracts", 1000 * their_seconds, "ms", 0.1)


def measure(work):
    with running_platform(work.folder / "project", strategy={}) as platform:
        caller = GatewayCaller(platform.mcp_url, platform.token("agent"))

        def call(tool, **arguments):
            return json.loads(caller.call(tool, arguments, PATIENCE).content[0]["text"])

        yield warm_run(work, platform, call)
        yield long_listing(work, platform, call)
