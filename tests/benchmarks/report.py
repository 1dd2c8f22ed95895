"""The figures as docs/performance.md shows them: a table and a chart."""

import io
import os
import platform
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from rich.console import Console
from rich.text import Text

DOCS = Path(__file__).parents[2] / "docs"
HEADER = "| Area | Figure | fracta | Peer | Its figure | Ratio | Limit |\n|---|---|--:|---|--:|--:|---|"


def row(area, figure):
    limits = [figure.max_ratio and f"{figure.max_ratio:g}x", figure.max_value and amount(figure.max_value, figure.unit)]
    limit = ", ".join(filter(None, limits))
    cells = [
        f"`{area}`",
        figure.name,
        amount(figure.ours, figure.unit),
        figure.peer,
        amount(figure.theirs, figure.unit),
    ]
    return f"| {' | '.join(cells)} | {times(figure.ratio)} | {f'**missed:** {limit}' if figure.missed else limit} |"


def amount(value, unit):
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def times(ratio):
    return f"{ratio:.2f}x" if ratio >= 0.1 else f"{ratio:.2g}x"


def write(area, figures):
    """Replace one area's rows, and draw the chart again."""
    page = DOCS / "performance.md"
    text = page.read_text()
    old = re.search(r"(?s)(?<=<!-- figures -->\n).*(?=<!-- end -->)", text)
    kept = [line for line in old[0].splitlines() if line.startswith("| `") and not line.startswith(f"| `{area}`")]
    rows = sorted([*kept, *(row(area, figure) for figure in figures)], key=lambda line: line.split("`")[1])
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    taken = f"Taken on {machine}, with Python {platform.python_version()} and DuckDB {version('duckdb')}."
    page.write_text(text[: old.start()] + "\n".join([taken, "", HEADER, *rows, "", ""]) + text[old.end() :])
    cells = [[cell.strip() for cell in line.split("|")[2:-1]] for line in rows]
    if timed := [each for each in cells if each[1].endswith((" s", " ms"))]:
        draw(timed, DOCS / "performance.svg")


def draw(rows, path):
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.ticker import FuncFormatter

    chart = Figure(figsize=(10, 0.45 * len(rows) + 1), layout="constrained")
    axes = chart.subplots()
    for place, (*_, ratio, limit) in enumerate(rows):
        color = "#c0392b" if "missed" in limit else "#2a6f97"
        axes.barh(place, float(ratio.removesuffix("x")) - 1, left=1, height=0.6, color=color)
        axes.annotate(ratio, (1.01, place), xycoords=("axes fraction", "data"), va="center", size=9)
        if max_ratio := re.search(r"([\d.]+)x", limit):
            axes.plot(float(max_ratio[1]), place, "k|", markersize=16)
    axes.set_yticks(range(len(rows)), [f"{name}\nagainst {peer}" for name, _, peer, *_ in rows], size=8)
    axes.set(xscale="log", xlabel="Time as a ratio to the peer. Left is faster; a tick marks the limit.")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda ratio, _: f"{ratio:g}x"))
    axes.axvline(1, color="black", linewidth=0.8)
    axes.invert_yaxis()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "fracta"}):
        chart.savefig(path, metadata={"Date": None, "Creator": None})


def photograph(path):
    """The README's picture: what a terminal shows for a real run."""
    arguments = ["run", "beacon-hunt", "--table", "conn=proxy_conn.log"]
    folder, env = Path(os.environ["FRACTA_TEST_DATA"], "zeek_beacon_gpl"), os.environ | {"FORCE_COLOR": "1"}
    shown = subprocess.check_output(
        [sys.executable, "-m", "fracta_strategies", *arguments], cwd=folder, env=env, text=True
    )
    screen = Console(record=True, width=116, file=io.StringIO())
    screen.print(
        Text.from_ansi(f"$ fracta-strategies {' '.join(arguments)}\n{shown.rstrip()}"), crop=True, no_wrap=True
    )
    picture = screen.export_svg(title="", unique_id="run")
    path.write_text(re.sub(r"(?s)@font-face \{.*?\}\s*", "", picture))  # A reader's browser should fetch no font.
