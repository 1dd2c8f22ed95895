"""The DAGs of many strategies, cached on disk. Parsing a strategy's code takes several times as long as its contract.

Only listings use it. A run always takes its steps from the code.
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fracta_strategies.analysis.dag import Dag, read_dag
from fracta_strategies.definition.files import code_files, code_sha256
from fracta_strategies.errors import DefinitionError
from fracta_strategies.steps import Step
from fracta_strategies.util.cache_file import read_cache, write_cache

FILE_NAME = "steps.json"
MAX_ENTRIES = 5000
"""Past it, only the strategies of the latest listing are kept."""

_PACKAGE = Path(__file__).parent.parent
_ANALYSER = ("analysis/*.py", "steps.py", "strategy.py", "definition/step_order.py", "execution/loader.py")


def read_dags(directories: Sequence[Path], cache_folder: Path | None) -> list[Dag]:
    """As `read_dag` gives for each. Problems are never cached."""
    if cache_folder is None:
        return list(map(read_dag, directories))
    path, analyser = cache_folder / FILE_NAME, _analyser_version()
    cached, dags = read_cache(path), []
    latest: dict[str, Any] = {}
    for directory in directories:
        key, version = str(directory.absolute()), _code_version(directory, analyser)
        cached_version, steps = cached.get(key, (None, ()))
        is_current = version is not None and version == cached_version
        dag = Dag(tuple(_step(directory, *each) for each in steps)) if is_current else read_dag(directory)
        if version and dag.steps:
            latest[key] = [version, steps if is_current else [_stored(directory, each) for each in dag.steps]]
        dags.append(dag)
    if any(cached.get(key) != entry for key, entry in latest.items()):
        write_cache(path, cached | latest if len(cached) < MAX_ENTRIES else latest, latest)
    return dags


def _analyser_version() -> str:
    files = {str(path): path.read_bytes() for pattern in _ANALYSER for path in _PACKAGE.glob(pattern)}
    return code_sha256(files | {"python": sys.version.encode()})


def _code_version(directory: Path, analyser: str) -> str | None:
    try:
        return analyser + code_sha256(code_files(directory))
    except DefinitionError:
        return None


def _stored(directory: Path, step: Step) -> list[Any]:
    return [step.name, step.title, list(step.depends), step.takes, str(step.path.relative_to(directory)), step.line]


def _step(
    directory: Path, name: str, title: str, depends: list[str], takes: list[str], file: str, line: int | None
) -> Step:
    return Step(name, title, tuple(depends), takes, directory / file, line)
