"""Mixed clients on one platform. For the first three fifths of the time, its parts are killed at random.

A kill would also hide a leak in what it kills, so the last two fifths are calm, and memory is compared across the last.
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from fracta_platform.supervisor.control import status_of
from tests.soak.clients import TOOLS, Clients
from tests.support.projects import running_platform
from tests.support.scripted_server import scripted, survivors
from tests.support.waiting import eventually

SETTLE_SECONDS = 6  # for idle connections to close, and used processes to be replaced
# Pools of connections and of threads fill up to their limits as they are used.
SPARE_DESCRIPTORS = 40
SPARE_MEMORY = 1.1


class Usage(NamedTuple):
    processes: int
    descriptors: int
    scratch_files: int
    memory_mb: int


def usage(platform):
    """Of every process that works in the project's folder, so that orphans count too."""
    eventually(lambda: status_of(platform.project)["ready"])
    time.sleep(SETTLE_SECONDS)
    found = psutil.process_iter(["cwd", "num_fds", "memory_info"])
    ours = [each.info for each in found if Path(each.info["cwd"] or "/").is_relative_to(platform.root)]
    descriptors, memory = sum(each["num_fds"] for each in ours), sum(each["memory_info"].rss for each in ours)
    return Usage(len(ours), descriptors, len(list((platform.root / "scratch").rglob("*"))), memory // 10**6)


def kill_one(platform, chance):
    name = chance.choice(["backend", "runner", "graph", "gateway"])
    pids = survivors(platform.root / "logs") if name == "backend" else [platform.part(name)["pid"]]
    for pid in filter(None, pids):
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(pid)
            # FalkorDB itself is the last of its part's processes.
            [process, *process.children(recursive=True)][-1 if name == "graph" else 0].kill()
            return name
    return "(down already)"


def soak(platform, seconds, chance):
    clients, kills, usages = Clients(platform), Counter(), {}
    for phase, share in {"warm": 0.05, "killing": 0.55, "calm": 0.2, "end": 0.2}.items():
        deadline, refused = time.monotonic() + share * seconds, clients.tally["refused or interrupted"]
        with clients.at_work() as check:
            while (left := deadline - time.monotonic()) > 0:
                time.sleep(min(left, chance.uniform(2, 10)))
                check()
                kills.update([kill_one(platform, chance)] if phase == "killing" else [])
        usages[phase] = usage(platform)
        print(f"{phase:8} {usages[phase]}", flush=True)
        if phase in ("warm", "end"):
            assert clients.tally["refused or interrupted"] == refused, f"a call failed: {clients.last_error}"
    print(f"Calls: {dict(clients.tally)}\nKills: {dict(kills)}")
    clients.check_writes()
    first, calm, last = usages["warm"], usages["calm"], usages["end"]
    assert (last.processes, last.scratch_files) == (first.processes, first.scratch_files), "something was left behind"
    assert last.descriptors <= first.descriptors + SPARE_DESCRIPTORS, "descriptors grew"
    assert last.memory_mb <= calm.memory_mb * SPARE_MEMORY, "memory grew"
    print("No wrong answer, no lost write, and no growth.")


def main():
    parser = argparse.ArgumentParser("nox -s soak --", description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="soak-") as folder:
        root = Path(folder).resolve()
        servers = {"servers": {"logs": {"local": scripted(root / "logs", TOOLS)}}}
        scratch = {"TMPDIR": str(root / "scratch")}
        (root / "scratch").mkdir()
        with running_platform(root, scratch, mcp_servers=servers) as platform:
            soak(platform, options.minutes * 60, random.Random(options.seed))


if __name__ == "__main__":
    main()
