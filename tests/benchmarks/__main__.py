"""Takes every figure beside its peer, and exits 1 if one misses its limit."""

import argparse
import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from tests.benchmarks import report
from tests.benchmarks.harness import Work

AREAS = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
PEERS_STAY_OFFLINE = {"RUNTIME__DLTHUB_TELEMETRY": "false", "FASTMCP_CHECK_FOR_UPDATES": "off"}


def main():
    parser = argparse.ArgumentParser("nox -s bench --", description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=f"of {', '.join(AREAS)}; by default all")
    parser.add_argument("--scale", type=float, default=1.0, help="a part of the full size, to try a benchmark out")
    parser.add_argument("--write", action="store_true", help="put the table and the chart into docs/")
    options = parser.parse_args()
    if unknown := set(options.areas) - set(AREAS):
        parser.error(f"no such area: {', '.join(sorted(unknown))}")
    if options.write and options.scale != 1:
        parser.error("--write takes figures at full size")

    os.environ.update(PEERS_STAY_OFFLINE)
    missed = False
    print(report.HEADER, flush=True)
    for area in options.areas or AREAS:
        figures = []
        with tempfile.TemporaryDirectory(prefix="bench-") as folder:
            for figure in import_module(f"tests.benchmarks.bench_{area}").measure(Work(Path(folder), options.scale)):
                figures.append(figure)
                print(report.row(area, figure), flush=True)
        missed |= any(figure.missed for figure in figures)
        if options.write:
            report.write(area, figures)
    if options.write:
        report.photograph(report.DOCS / "run.svg")
    return int(options.scale == 1 and missed)


if __name__ == "__main__":
    sys.exit(main())
