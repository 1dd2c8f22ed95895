"""No link is followed out of a strategy's folder."""

import pytest

from fracta_strategies import discover, run
from fracta_strategies.analysis.validation import validate_directory
from fracta_strategies.catalogue.site import plan_catalogue
from fracta_strategies.errors import DefinitionError
from fracta_strategies.testing.cases import read_case

CODE = """
from fracta_strategies import Strategy, step
from helper import Base

class S(Base):
    pass
"""
HELPER = """
from fracta_strategies import Strategy, step

class Base(Strategy):
    @step("Outside step")
    def count(self, ctx):
        return ctx.rows("SELECT count(*) AS n FROM t")
"""
FILES = {
    "contract.yaml": "name: s\ndescription: Outside description\ntags: [x]\nrequires: {tables: {t: {}}}\n",
    "strategy.py": CODE,
    "helper.py": HELPER,
    "README.md": "Outside readme",
    "data/list.txt": "a",
    "fixtures/t.csv": "n\n1\n",
    "tests/one.yaml": "expect: 1",
}
REFUSAL = "links outside the strategy's folder"


@pytest.fixture
def directory(tmp_path):
    folder = tmp_path / "root/s"
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def move_and_link(path, target):
    target.parent.mkdir(exist_ok=True)
    path.rename(target)
    path.symlink_to(target)


def link_out(directory, name):
    """To a neighbour whose path starts like the strategy's own."""
    move_and_link(directory / name, directory.with_name("s-private") / name.replace("/", "-"))


def catalogue(directory):
    changes = plan_catalogue(discover(directory.parent), directory.parent.parent / "out", "md")
    return "".join(changes.to_write.values()), "".join(map(str, changes.problems))


@pytest.mark.parametrize(
    ("name", "text"),
    [("README.md", "Outside readme"), ("contract.yaml", "Outside description"), ("helper.py", "Outside step")],
)
def test_the_catalogue_shows_nothing_from_outside(directory, name, text):
    assert text in catalogue(directory)[0]
    link_out(directory, name)
    pages, problems = catalogue(directory)
    assert text not in pages
    assert REFUSAL in problems


@pytest.mark.parametrize(
    "name", ["contract.yaml", "strategy.py", "helper.py", "data", "fixtures", "fixtures/t.csv", "binding.yaml"]
)
def test_a_run_reads_nothing_from_outside(directory, name):
    if name == "binding.yaml":
        (directory / name).write_text("source_bindings: {}")
    link_out(directory, name)
    assert REFUSAL in run(directory).to_dict()["error"]


@pytest.mark.parametrize("name", ["tests", "tests/one.yaml"])
def test_a_case_is_not_read_from_outside(directory, name):
    link_out(directory, name)
    with pytest.raises(DefinitionError, match=REFUSAL):
        read_case(directory / "tests/one.yaml", discover(directory).find("s").contract)


@pytest.mark.parametrize("name", ["README.md", "fixtures/t.csv", "helper.py"])
def test_validate_names_the_link(directory, name):
    link_out(directory, name)
    assert [problem.path for problem in validate_directory(directory) if REFUSAL in problem.message] == [
        directory / name
    ]


def test_links_inside_the_folder_and_to_the_folder_are_followed(directory, tmp_path):
    for name in ("README.md", "contract.yaml", "helper.py", "fixtures"):
        move_and_link(directory / name, directory / "..data" / name)
    move_and_link(directory, tmp_path / "elsewhere")
    assert run(directory).to_dict()["result"] == [{"n": 1}]
    assert "Outside readme" in catalogue(directory)[0]
