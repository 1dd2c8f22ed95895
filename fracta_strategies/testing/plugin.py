"""Lets pytest collect strategies' cases. It is loaded in every project, so it imports nothing until it finds a case."""

from collections.abc import Iterator
from pathlib import Path

import pytest

_LOG_TYPES = "_log_types"


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    owner = file_path.parent.parent
    if file_path.suffix not in (".yaml", ".yml") or not (_is_strategy(owner) or owner.name == _LOG_TYPES):
        return None
    from fracta_strategies.testing.cases import is_case_file

    return CaseFile.from_parent(parent, path=file_path) if is_case_file(file_path) else None


def _is_strategy(folder: Path) -> bool:
    return (folder / "strategy.py").is_file() and (folder / "contract.yaml").is_file()


class CaseFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield CaseItem.from_parent(self, name=self.path.stem)


class CaseItem(pytest.Item):
    def runtest(self) -> None:
        from fracta_strategies.testing.log_type_cases import run_log_type_cases
        from fracta_strategies.testing.runner import run_case
        from fracta_strategies.util.terminal import visible

        run = run_log_type_cases if self.path.parent.parent.name == _LOG_TYPES else run_case
        if failures := run(self.path).failures:
            pytest.fail(visible("\n".join(failures), lines=True), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.path.parent.parent.name}: {self.name}"
