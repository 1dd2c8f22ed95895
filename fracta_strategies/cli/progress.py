"""Progress bars for the tables that a run is fetching. They leave nothing on the screen."""

from collections.abc import Iterator
from contextlib import contextmanager

from duckdb import DuckDBPyConnection
from rich.progress import BarColumn, Progress, SpinnerColumn, TaskID, TextColumn, TimeElapsedColumn

from fracta_strategies.execution.job import Job, RunObserver
from fracta_strategies.util.terminal import console, visible
from fracta_strategies.util.text import counted


class _Bars(RunObserver):
    def __init__(self, bars: Progress) -> None:
        self._bars = bars
        self._tasks: dict[str, TaskID] = {}
        self._run = bars.add_task("Reading", total=None, rows="")

    def progress(self, table: str, rows: int, total: int | None) -> None:
        if table not in self._tasks:
            self._tasks[table] = self._bars.add_task(visible(table), total=None, rows="")
        # A server's total may be a lower bound, and a full bar stops its clock.
        known_total = total if total and total > rows else None
        self._bars.update(self._tasks[table], completed=rows, total=known_total, rows=counted(rows, "row"))

    def staged(self, job: Job, db: DuckDBPyConnection, depth: int) -> None:
        self._bars.update(self._run, description="Running")
        while self._tasks:
            self._bars.remove_task(self._tasks.popitem()[1])


@contextmanager
def progress_bars() -> Iterator[RunObserver]:
    name, rows = (TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[rows]}"))
    columns = SpinnerColumn(), name, BarColumn(), rows, TimeElapsedColumn()
    with Progress(*columns, console=console(stderr=True), transient=True) as bars:
        yield _Bars(bars)
