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

from fracta_platform.runner.sandbox.support import why_unavailable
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


def caller_of(platform):
    caller = GatewayCaller(platform.mcp_url, platform.token("agent"))
    return lambda tool, **arguments: json.loads(caller.call(tool, arguments, PATIENCE).content[0]["text"])


def warm_runs(work, platform, unconfined):
    """The library's ten are on disk beside it."""
    expected = [list(row) for row in in_this_process()]

    def run_on(each, sandbox):
        write_strategy(each.root, "one-query", f"return ctx.duckdb.execute({QUERY!r}).fetchall()")
        call = caller_of(each)

        def run():
            answer = call("strategy_run", name="one-query")
            assert (answer["result"], answer["receipt"]["sandbox"]) == (expected, sandbox)

        return run

    actions = (run_on(platform, "confined"), run_on(unconfined, "none"), in_this_process)
    times = [list(map(paced, actions)) for _ in range(work.scaled(60, least=5) + 2)][2:]
    ours, off, plain = (1000 * statistics.median(column) for column in zip(*times, strict=True))
    name = "A warm confined `strategy_run`, paced"
    yield Figure(name, ours, "connecting to DuckDB and querying", plain, "ms", 0.9)
    yield Figure(name, ours, "the same with the sandbox off", off, "ms", 1.1)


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
        if not why_unavailable():
            with running_platform(work.folder / "unconfined", strategy={"sandbox": "off"}) as unconfined:
                yield from warm_runs(work, platform, unconfined)
        yield long_listing(work, platform, caller_of(platform))
