"""Lets pytest collect strategies' cases. It is loaded in every project, so it imports nothing until it finds a case."""

from collections.abc import Iterator
from pathlib import Path

import pytest


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix not in (".yaml", ".yml") or not (file_path.parent.parent / "strategy.py").is_file():
        return None
    from fracta_strategies.testing.cases import is_case_file

    is_case = is_case_file(file_path) and (file_path.parent.parent / "contract.yaml").is_file()
    return CaseFile.from_parent(parent, path=file_path) if is_case else None


class CaseFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield CaseItem.from_parent(self, name=self.path.stem)


class CaseItem(pytest.Item):
    def runtest(self) -> None:
        from fracta_strategies.testing.runner import run_case
        from fracta_strategies.util.terminal import visible

        if failures := run_case(self.path).failures:
            pytest.fail(visible("\n".join(failures), lines=True), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.path.parent.parent.name}: {self.name}"
