import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from fracta_strategies import run
from fracta_strategies.definition.files import code_files, code_sha256
from tests.support.small_strategies import HEADER, write_class, write_step


@pytest.mark.parametrize("line", ["import helpers", "from . import helpers"])
def test_each_strategy_gets_its_own_helper_module(tmp_path, line):
    folders = [
        write_step(tmp_path, "return helpers.N", name=name, top=line, files={"helpers.py": f"N = {name!r}"})
        for name in "ab"
    ]
    with ThreadPoolExecutor(4) as pool:
        assert [result.result for result in pool.map(run, folders * 4)] == ["a", "b"] * 4
    assert "helpers" not in sys.modules
    assert not list(tmp_path.glob("*/__pycache__"))


def test_helpers_may_be_packages_import_each_other_and_be_imported_late(tmp_path):
    files = {"lib/__init__.py": "", "lib/deep.py": "import shallow\nN = shallow.N + 1", "shallow.py": "N = 1"}
    assert run(write_step(tmp_path, "from lib.deep import N\nreturn N", files=files)).result == 2


def test_a_helpers_state_lasts_for_one_run(tmp_path):
    folder = write_step(tmp_path, "import seen\nseen.runs += 1\nreturn seen.runs", files={"seen.py": "runs = 0"})
    assert [run(folder).result, run(folder).result] == [1, 1]


def test_dataclasses_and_files_beside_the_code_work(tmp_path):
    top = "import dataclasses, pathlib\n@dataclasses.dataclass\nclass Note:\n    text: 'str'"
    body = "return Note(pathlib.Path(__file__).with_name('list.txt').read_text())"
    assert run(write_step(tmp_path, body, top=top, files={"list.txt": "x"})).result == {"text": "x"}


@pytest.mark.parametrize(
    ("top", "cause"),
    [
        ("import nothere", "strategy.py:2: ModuleNotFoundError: No module named 'nothere'"),
        ("def (", "strategy.py:2: SyntaxError"),
        ("raise SystemExit(0)", "strategy.py:2: it called sys.exit(0)"),
        ("class Other(Strategy): pass", "several Strategy classes (Other, Probe)"),
    ],
)
def test_code_that_cannot_load_is_an_error_at_its_line(tmp_path, top, cause):
    result = run(write_step(tmp_path, "return 1", top=top))
    assert result.error.startswith(str(tmp_path))
    assert cause in result.error
    assert result.structured_error["category"] == "validation"


def test_a_file_without_a_strategy_class_says_so(tmp_path):
    assert "no Strategy class" in run(write_class(tmp_path, "pass", files={"strategy.py": HEADER})).error


def test_inherited_steps_count_and_a_base_is_no_second_class(tmp_path):
    base = f"{HEADER}class Base(Strategy):\n    @step('First')\n    def first(self, ctx): return 1"
    mine = "class Mine(Base):\n    @step('Then')\n    def then(self, ctx, first): return first + 1"
    code = f"{HEADER}from base import Base\n{mine}"
    assert run(write_class(tmp_path, "pass", files={"base.py": base, "strategy.py": code})).result == 2


@pytest.mark.parametrize(
    ("path", "counts"),
    [("helper.py", True), ("data/list.txt", True), ("README.md", False), ("binding.yaml", False),
     ("tests/a.yaml", False), ("fixtures/t.csv", False), ("__pycache__/a.pyc", False)],
)  # fmt: skip
def test_the_code_hash_covers_what_can_change_an_answer(tmp_path, path, counts):
    before = code_sha256(code_files(write_step(tmp_path, "return 1")))
    after = code_sha256(code_files(write_step(tmp_path, "return 1", files={path: "x"})))
    assert (before != after) == counts


def test_the_code_hash_never_changes_because_stored_trust_is_keyed_on_it():
    assert code_sha256({"b": b"2", "a": b"1"}) == "074239ecae02aa6e1cd901145c1ff520abea7e972127fc40cd8e1592a3d71667"
