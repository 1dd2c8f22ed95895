"""The DAG that is read from the syntax tree is the one that runs, or there is none and a reason."""

import re
from textwrap import dedent

import pytest
from hypothesis import event, given, settings
from hypothesis import strategies as st

from fracta_strategies import run
from fracta_strategies.analysis.dag import read_dag
from fracta_strategies.catalogue.pages import flowchart
from fracta_strategies.definition.files import code_files
from fracta_strategies.execution.loader import loaded
from fracta_strategies.steps import steps_of
from tests.support.small_strategies import HEADER, write_class

BASE = f"""{HEADER}
class Base(Strategy):
    @step("A")
    def a(self, ctx): ...
    @step("B")
    def b(self, ctx, a): ...
"""
NAMES = ["a", "b", "end", "graph", "Z", "_x", "é"]


def written(folder, code, helper=BASE):
    return write_class(folder, "pass", files={"strategy.py": dedent(code), "helper.py": helper})


def as_it_runs(directory):
    with loaded(directory, code_files(directory)) as strategy:
        return [(step.name, step.title, tuple(step.depends)) for step in steps_of(type(strategy))]


@st.composite
def members(draw, name, earlier, title):
    """One member of a class. Mostly it needs only earlier steps, so that most programs can run."""
    kind = draw(st.sampled_from(["step"] * 8 + ["staticmethod", "classmethod", "plain", "none"]))
    if kind in ("plain", "none"):
        return f"def {name}(self, ctx): ..." if kind == "plain" else f"{name} = None"
    choice = NAMES if draw(st.integers(0, 19)) == 7 else earlier
    needs = draw(st.lists(st.sampled_from(choice), unique=True, max_size=3)) if choice else []
    ways = {need: draw(st.sampled_from(["depends", "parameter", "default"])) for need in needs}
    depends, taken, defaults = ([n for n in needs if ways[n] == way] for way in ("depends", "parameter", "default"))
    first = {"step": ["self"], "classmethod": ["cls"], "staticmethod": []}[kind]
    signature = ", ".join([*first, "ctx", *taken, "*", "other=1", *(f"{need}=None" for need in defaults)])
    binder = "" if kind == "step" else f"@{kind}\n    "
    return f"{binder}@step({title!r}, depends={depends})\n    def {name}({signature}): ..."


@st.composite
def programs(draw):
    """A class over two mixins in a helper module, each of which may define or override any step."""
    names = draw(st.permutations(NAMES))[: draw(st.integers(1, len(NAMES)))]
    bodies = {"Left": [], "Right": [], "Main": []}
    for index, name in enumerate(names):
        for owner in draw(st.lists(st.sampled_from(list(bodies)), min_size=1, max_size=2, unique=True)):
            bodies[owner].append(draw(members(name, names[:index], f"{owner} {index}")))
    left, right, main = ("\n    ".join(["", "pass", *body]) for body in bodies.values())
    imports = draw(st.sampled_from(["import helper", "from . import helper"]))
    bases = ", ".join(draw(st.permutations(["helper.Left", "helper.Right"])))
    helper = f"{HEADER}class Left(Strategy):{left}\nclass Right:{right}\n"
    return f"{HEADER}{imports}\nclass Main({bases}):{main}\n", helper


@settings(max_examples=100)
@given(programs())
def test_the_dag_that_is_drawn_is_the_one_that_runs(tmp_path_factory, program):
    directory = written(tmp_path_factory.mktemp("generated"), *program)
    dag, result = read_dag(directory), run(directory)
    event(result.status)
    assert not dag.unknown
    assert bool(dag.problems) == bool(result.error)
    if result.error:
        assert all(problem.message in result.error for problem in dag.problems)
        return
    chart = flowchart(dag)
    labels = dict(re.findall(r'(s\d+)\["(.*)"\]', chart))
    assert list(labels.values()) == [step["name"] for step in result.trace["steps"]]
    running = as_it_runs(directory)
    titles = {name: title for name, title, _ in running}
    assert {(labels[start], labels[end]) for start, end in re.findall(r"(s\d+) --> (s\d+)", chart)} == {
        (titles[need], title) for _, title, needs in running for need in needs
    }


FOLLOWED = {
    "an imported class": "from helper import Base",
    "a star import": "from helper import *\nclass S(Base):\n @step('C')\n def c(self, ctx, b): ...",
    "a renamed package": "import fracta_strategies as f\nclass S(f.Strategy):\n @f.step('A')\n def a(s, c): ...",
    "an alias of step": f"{HEADER}mark = step\nclass S(Strategy):\n @mark(name='A')\n def a(self, ctx): ...",
    "a constant as title": f"{HEADER}T = 'A'\nclass S(Strategy):\n @step(T)\n def a(self, ctx): ...",
    "a step under two names": f"{HEADER}class S(Strategy):\n @step('A')\n def a(self, ctx): ...\n b = a",
    "a method defined twice": f"{BASE}    @step('Again')\n    def a(self, ctx): ...",
    "a removed step": "from helper import Base\nclass S(Base):\n b = None",
    "a script's ending": f"{BASE}if __name__ == '__main__':\n Base().execute(None)",
    "a variable named step": f"{BASE}    def more(self):\n        return [step for step in range(3)]",
    "a property": f"{BASE}    @property\n    def p(self): ...\n    @p.setter\n    def p(self, value): ...",
    "a constant of the class": f"{BASE}    N = 1\n    M = 'a b'.split()\n    def f(self):\n        return Base.N",
    "a data class beside it": f"import dataclasses\n{BASE}@dataclasses.dataclass\nclass Row:\n n: int = 0",
    "a model beside it": f"import pydantic\n{BASE}class Row(pydantic.BaseModel):\n n: int = 0",
    "an optional import": f"try:\n import nothere\nexcept ImportError:\n nothere = None\n{BASE}",
    "a pattern": f"import re\n{BASE}    WORD = re.compile('a')",
}


@pytest.mark.parametrize("code", FOLLOWED.values(), ids=FOLLOWED)
def test_plain_python_is_followed(tmp_path, code):
    directory = written(tmp_path, code)
    dag = read_dag(directory)
    assert [(step.name, step.title, step.depends) for step in dag.steps] == as_it_runs(directory), dag.reason


WRAP = "def wrap(f):\n return f\n"
UNKNOWABLE = {
    "a step set later": f"{BASE}Base.c = step('C')(lambda self, ctx: 1)",
    "a step deleted later": f"{BASE}del Base.b",
    "setattr": f"{BASE}setattr(Base, 'b', None)",
    "a conditional step": f"{BASE}    if len('x'):\n        b = None",
    "a computed title": f"{BASE}    @step('c'.upper())\n    def c(self, ctx): ...",
    "a list that may change": f"N = ['a']\nN.append('b')\n{BASE}    @step('C', N)\n    def c(self, ctx): ...",
    "a title that the class shadows": f"T = 'x'\n{BASE}    T = 'y'\n    @step(T)\n    def c(self, ctx): ...",
    "a wrapped step": f"{WRAP}{BASE}    @wrap\n    @step('C')\n    def c(self, ctx): ...",
    "a step through a call": f"{WRAP}{BASE}    c = wrap(a)",
    "another class's step": f"{HEADER}import helper\nclass S(Strategy):\n a = helper.Base.a",
    "a mixin's step": f"{HEADER}class M:\n @step('X')\n def x(s, c): ...\nclass S(Strategy):\n a = M.x",
    "an own marker": f"{HEADER}def mine(f):\n return step('C')(f)\n{BASE}    @mine\n    def c(self, ctx): ...",
    "a class decorator": f"{WRAP}from helper import Base\n@wrap\nclass S(Base): ...",
    "a metaclass": "from helper import Base\nclass M(type): ...\nclass S(Base, metaclass=M): ...",
    "a conditional class": "from helper import Base\nif len('x'):\n class S(Base):\n  b = None",
    "a class defined twice": f"{BASE}{BASE}",
    "a class from type()": "import helper\nS = type('S', (helper.Base,), {'b': None})",
    "a foreign base": "from installed import Hunt\nclass S(Hunt): ...",
    "a foreign mixin": "from installed import Mixin\nfrom helper import Base\nclass S(Mixin, Base): ...",
    "a foreign decorator": f"from installed import mark\n{BASE}    @mark\n    def c(self, ctx): ...",
    "exec": f"{BASE}exec('del Base.b')",
    "a mangled name": f"{BASE}    @step('C')\n    def __c(self, ctx): ...",
    "a base that is itself": f"{HEADER}class S(S): ...",
}


@pytest.mark.parametrize("code", UNKNOWABLE.values(), ids=UNKNOWABLE)
def test_code_that_only_running_explains_gives_no_dag_but_a_line(tmp_path, code):
    dag = read_dag(written(tmp_path, code))
    assert not dag.steps
    assert not dag.problems
    assert re.match(r"strategy\.py:\d+: \S", dag.reason)


BROKEN = {
    "a cycle": (f"{BASE}    @step('A', ['b'])\n    def a(self, ctx): ...", "cycle"),
    "a typo": (f"{BASE}    @step('C')\n    def c(self, ctx, bb): ...", "Did you mean 'b'?"),
    "no title": (f"{BASE}    @step\n    def c(self, ctx): ...", "needs a title"),
    "a method for a name": (f"{BASE}    @step('C', [a])\n    def c(self, ctx): ...", "in quotes"),
    "no context": (f"{BASE}    @step('C')\n    def c(self): ...", "must take the context"),
    "async": (f"{BASE}    @step('C')\n    async def c(self, ctx): ...", "async"),
    "no class": ("import duckdb\nclass S: ...", "no Strategy class"),
    "two classes": (f"{BASE}class Other(Strategy): ...", "several"),
    "no steps": (f"{HEADER}class S(Strategy): ...", "no steps"),
    "bad syntax": (f"{BASE}return 1", "SyntaxError"),
}


@pytest.mark.parametrize(("code", "words"), BROKEN.values(), ids=BROKEN)
def test_a_error_is_told_in_the_words_of_the_run(tmp_path, code, words):
    directory = written(tmp_path, code)
    (problem,) = read_dag(directory).problems
    assert words in problem.message
    assert problem.line
    assert problem.message in run(directory).error


def test_a_step_is_placed_in_the_file_that_defines_it(tmp_path):
    dag = read_dag(written(tmp_path, FOLLOWED["a star import"]))
    assert [(step.path.name, step.line) for step in dag.steps] == [
        ("helper.py", 4),
        ("helper.py", 6),
        ("strategy.py", 3),
    ]
