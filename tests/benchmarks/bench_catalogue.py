"""`list` and `catalogue` take time in step with the number of strategies.

Each is timed as a user runs it, in a new process. Its start-up would hide a slow climb, so each is also timed from
after its imports. `list` is also set beside only parsing the contracts, with its cache of steps empty and filled.
"""

import json
import re
import shutil
import statistics
import sys

from fracta_strategies.definition.discovery import LIBRARY, discover
from tests.benchmarks.harness import Figure, finished

ROUNDS = 3
MAX_RATIO = 12

TIMED_AFTER_IMPORTS = """
import os, sys, time
os.environ["XDG_CACHE_HOME"] = sys.argv.pop(1)
from fracta_strategies.cli import app, catalogue, listing
started = time.perf_counter()
try:
    app.main(sys.argv[1:])
finally:
    print(time.perf_counter() - started)
"""
PARSING = """
import pathlib, sys, time, yaml
started = time.perf_counter()
paths = pathlib.Path(sys.argv[1]).glob("*/*/contract.yaml")
names = [yaml.load(path.read_bytes(), yaml.CSafeLoader)["name"] for path in paths]
print(*sorted(names), time.perf_counter() - started)
"""


def copies_of_the_library(folder, count):
    library = discover(LIBRARY).strategies
    for number in range(count):
        original = library[number % len(library)]
        copy = folder / f"domain{number % 10}" / f"{original.name}-{number}"
        shutil.copytree(original.directory, copy, ignore=shutil.ignore_patterns("fixtures", "tests", "__pycache__"))
        contract = copy / "contract.yaml"
        contract.write_text(re.sub(r"(?m)^name: .*", f"name: {copy.name}", contract.read_text()))
    return folder


def seconds(arguments, strategies, count):
    """Of the whole process, and from after its imports."""
    out = strategies.with_name("pages")
    shutil.rmtree(out, ignore_errors=True)
    cache = strategies.with_name("cache")
    shutil.rmtree(cache, ignore_errors=True)
    more = ["--out", out] if "catalogue" in arguments else []
    done = finished(sys.executable, "-c", TIMED_AFTER_IMPORTS, cache, *arguments, *more, "--strategies", strategies)
    assert len(list(out.iterdir())) == count + 1 if more else done.stdout.count('"shipped"') == count
    return done.seconds, float(done.stdout.split()[-1])


def listing_and_parsing(strategies, cache):
    """Seconds after imports: of a first `list`, of a second, and of PyYAML."""
    *names, parsing = finished(sys.executable, "-c", PARSING, strategies).stdout.split()
    command = [sys.executable, "-c", TIMED_AFTER_IMPORTS, cache, "list", "--json", "--strategies", strategies]
    (first, first_seconds), (again, seconds_again) = (finished(*command).stdout.rsplit(None, 1) for _ in range(2))
    listed = json.loads(first)["strategies"]
    assert first == again, "the cache changed the answer"
    assert [each["name"] for each in listed if each["dag"]["known"]] == names
    return float(first_seconds), float(seconds_again), float(parsing)


def measure(work):
    few = work.scaled(100, least=10)
    folders = {count: copies_of_the_library(work.folder / str(count), count) for count in (few * 10, few)}
    times = [listing_and_parsing(folders[few * 10], work.folder / f"cache-{number}") for number in range(ROUNDS)]
    first, again, parsing = map(statistics.median, zip(*times, strict=True))
    for label, ours in (("the first time", first), ("again", again)):
        name = f"`list` over {few * 10:,} strategies, after imports, {label}"
        yield Figure(name, ours, "PyYAML's C loader on their contracts", parsing, max_ratio=3)
    for arguments in (["list", "--json"], ["catalogue"]):
        rounds = [[seconds(arguments, folder, count) for count, folder in folders.items()] for _ in range(ROUNDS)]
        for index, (label, limit) in enumerate([("", MAX_RATIO), (", after imports", None)]):
            many, some = (statistics.median(times[index] for times in size) for size in zip(*rounds, strict=True))
            name = f"`{arguments[0]}` over {few * 10:,} strategies{label}"
            yield Figure(name, many, f"the same over {few:,}", some, max_ratio=limit)
