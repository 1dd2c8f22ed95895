"""`backup` and `restore` of a million nodes and half as many edges, beside ten times the cost of a tenth of them.

Memory is the peak of the larger of the command and the embedded server that it starts.
"""

import json
import sys
from pathlib import Path

from fracta_platform.store.database import open_store
from fracta_strategies.connections.graph.opener import open_graph
from tests.benchmarks.harness import Figure, finished
from tests.support.projects import write_project

FRACTA = Path(sys.executable).with_name("fracta")
PAIRS = """
    UNWIND range($first, $last) AS n
    CREATE (:IP {address: 'ip-' + toString(n), seen: 1712345678.123456 + n})-[:TALKS_TO {bytes: n}]->
           (:Host {name: 'host-' + toString(n), rack: n % 40})
"""


def round_trip(folder, nodes):
    source, target = write_project(folder / "source"), write_project(folder / "target")
    open_store(source).close()
    pairs = nodes // 2
    with open_graph(source.state_dir / "graph") as graph:
        for first in range(0, pairs, 10_000):
            graph.query(PAIRS, {"first": first, "last": min(first + 10_000, pairs) - 1})
    runs = {
        command: finished(FRACTA, "--root", project.root, command, folder / "backup.zip", "--json")
        for command, project in {"backup": source, "restore": target}.items()
    }
    assert json.loads(runs["backup"].stdout)["graph"] == {"nodes": 2 * pairs, "edges": pairs}
    with open_graph(target.state_dir / "graph") as graph:
        exact = "MATCH (a:IP)-[e]->(:Host) WHERE a.seen = 1712345678.123456 + e.bytes RETURN count(e)"
        assert graph.ro_query(exact).result_set == [[pairs]]
    return runs


def measure(work):
    nodes = work.scaled(1_000_000, 20)
    small, large = round_trip(work.folder / "small", nodes // 10), round_trip(work.folder / "large", nodes)
    for command, run in large.items():
        name, tenth = f"`{command}` of {nodes:,} nodes and {nodes // 2:,} edges", small[command]
        yield Figure(name, run.seconds, "10 times a tenth of them", 10 * tenth.seconds, max_ratio=1.3)
        yield Figure(f"{name}, memory", run.peak_mb, "a tenth of them", tenth.peak_mb, "MB", max_value=500)
