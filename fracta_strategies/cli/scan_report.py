"""`scan --report`: a scan as an HTML file."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from duckdb import DuckDBPyConnection

from fracta_strategies.errors import UsageError
from fracta_strategies.execution.activity import Interval, activity
from fracta_strategies.scanning.result import ScanResult
from fracta_strategies.staging.dataset import Dataset
from fracta_strategies.util.output_files import check_output
from fracta_strategies.util.sql import identifier


class ScanReport:
    """Made before the scan, so that a path that cannot be written costs no work."""

    def __init__(self, path: Path, inputs: Iterable[object]) -> None:
        self._path = path.expanduser()
        check_output(self._path, inputs)
        self._activity: dict[str, list[Interval]] = {}

    def staged(self, db: DuckDBPyConnection, datasets: Mapping[str, Dataset]) -> None:
        for kind, dataset in datasets.items():
            db.execute(f"CREATE VIEW {identifier(kind)} AS {dataset.select}")
        self._activity = activity(db, datasets)

    def write(self, result: ScanResult, command: str, run_commands: Mapping[str, str]) -> bool:
        """A report that cannot be written is a warning, so the answer is not lost."""
        from fracta_strategies.report import Bucket, scan_view, write_report

        buckets = {kind: [Bucket(*each) for each in intervals] for kind, intervals in self._activity.items()}
        view = scan_view(result.to_dict(), command=command, run_commands=run_commands, activity=buckets)
        try:
            write_report(self._path, view)
        except UsageError as error:
            result.warnings.insert(0, error.message)
            return False
        return True
