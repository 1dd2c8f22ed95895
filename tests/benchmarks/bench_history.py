"""A platform that has recorded 100,000 runs, beside one that has recorded none, or 100."""

import statistics

import sqlalchemy as sa

from fracta_platform.governance.ledger import Ledger
from fracta_platform.governance.revision import StrategyRevision
from fracta_platform.store.database import open_store
from fracta_platform.store.governance import runs
from tests.benchmarks.bench_runner import paced
from tests.benchmarks.harness import Figure
from tests.support.console import Visitor
from tests.support.governance import finished
from tests.support.projects import running_platform
from tests.support.runner import write_strategy


def measure(work):
    count = work.scaled(100_000)
    with running_platform(work.folder / "old") as old, running_platform(work.folder / "new") as new:
        tokens = {}
        for platform in (old, new):
            write_strategy(platform.root, "one")
            tokens[platform.root] = platform.token("agent")
        names = [each["name"] for each in old.call("strategy_list")]
        described = [old.call("strategy_describe", {"name": name}) for name in names]
        revisions = [
            StrategyRevision(each["name"], "1", each["code_sha256"], log_types_hash=each.get("log_types_hash"))
            for each in described
        ]
        with open_store(old.project) as store:
            for start in range(0, count, 1000):
                with store.write() as db:
                    for number in range(start, min(start + 1000, count)):
                        Ledger(store.now).record_run(db, revisions[number % len(revisions)], finished())
        assert sum(old.call("strategy_describe", {"name": name})["run_count"] for name in names) == count

        def milliseconds(platform, tool, arguments):
            return 1000 * paced(lambda: platform.call(tool, arguments, token=tokens[platform.root]))

        for tool, arguments in {"strategy_run": {"name": "one"}, "strategy_list": {}}.items():
            times = [[milliseconds(each, tool, arguments) for each in (old, new)] for _ in range(work.scaled(40, 5))]
            ours, theirs = map(statistics.median, zip(*times, strict=True))
            yield Figure(f"`{tool}` after {count:,} runs", ours, "the same after none", theirs, "ms", 1.2)

        yield _runs_page(work, old, new, revisions, count)


def _runs_page(work, old, new, revisions, count):
    with open_store(new.project) as store, store.write() as db:
        for number in range(100 - db.scalar(sa.select(sa.func.count()).select_from(runs))):
            Ledger(store.now).record_run(db, revisions[number % len(revisions)], finished())
    visitors = [Visitor(platform, platform.token()) for platform in (old, new)]

    def milliseconds(visitor):
        return 1000 * paced(lambda: visitor.get("/runs").raise_for_status())

    times = [list(map(milliseconds, visitors)) for _ in range(work.scaled(40, 5))]
    ours, theirs = map(statistics.median, zip(*times, strict=True))
    return Figure(f"The console's Runs page after {count:,} runs", ours, "the same after 100", theirs, "ms", 1.5)
