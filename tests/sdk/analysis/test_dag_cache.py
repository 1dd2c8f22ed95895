"""A cached DAG is always the one that the code gives now."""

from pathlib import Path

import pytest

from fracta_strategies.analysis import dag_cache
from fracta_strategies.analysis.dag import read_dag
from fracta_strategies.analysis.dag_cache import FILE_NAME, read_dags
from fracta_strategies.definition.discovery import LIBRARY, discover

BASE = """
from fracta_strategies import Strategy, step

class Base(Strategy):
    @step("First")
    def first(self, ctx): ...
"""


@pytest.fixture
def strategy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    directory = Path("probe")
    directory.mkdir()
    (directory / "base.py").write_text(BASE)
    (directory / "strategy.py").write_text("from base import Base\n\nclass Probe(Base): ...\n")
    assert read_dags([directory], tmp_path / "cache")[0].steps[0].title == "First"
    return directory


def test_a_second_listing_parses_no_code(strategy, tmp_path, monkeypatch):
    directories = [strategy.absolute(), *(each.directory for each in discover(LIBRARY))]
    first = read_dags(directories, tmp_path / "cache")
    monkeypatch.delattr(dag_cache, "read_dag")
    assert read_dags(directories, tmp_path / "cache") == first == list(map(read_dag, directories))


@pytest.mark.parametrize("code", [BASE.replace("First", "Other"), "def broken(:", BASE + "exec('')"])
def test_an_edit_to_a_helper_shows_at_once(strategy, tmp_path, code):
    before = read_dag(strategy)
    (strategy / "base.py").write_text(code)
    assert read_dags([strategy], tmp_path / "cache") == [read_dag(strategy)] != [before]


def test_a_damaged_or_unwritable_cache_is_not_used(strategy, tmp_path):
    file = tmp_path / "cache" / FILE_NAME
    file.write_bytes(file.read_bytes().replace(b"First", b"Wrong"))
    assert read_dags([strategy], file.parent) == read_dags([strategy], file) == [read_dag(strategy)]
