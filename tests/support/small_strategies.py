"""Strategies of a few lines, written for one test."""

from textwrap import dedent, indent

HEADER = "from fracta_strategies import *\n"
EVENTS = "requires: {tables: {events: {columns: {user: {type: VARCHAR}, n: {type: BIGINT}}}}}"
ROWS = [{"user": "ann", "n": 1}, {"user": "bob", "n": 2}, {"user": "ann", "n": 4}]


def write_files(directory, texts):
    """Write each text at its path under `directory`, and return the directory."""
    for path, text in texts.items():
        (directory / path).parent.mkdir(parents=True, exist_ok=True)
        (directory / path).write_text(text, encoding="utf-8")
    return directory


def write_class(root, members, contract="", *, name="probe", top="", files=None):
    """A strategy whose class has these members. `contract` is what follows its name, and `top` goes above the class."""
    code = f"{HEADER}{dedent(top)}\nclass Probe(Strategy):\n{indent(dedent(members), '    ')}\n"
    texts = {"contract.yaml": f"name: {name}\n{dedent(contract)}", "strategy.py": code}
    return write_files(root / name, texts | (files or {}))


def write_step(root, body, contract="", **more):
    """A strategy of one step, titled Only, with this body."""
    return write_class(root, f'@step("Only")\ndef only(self, ctx):\n{indent(dedent(body), "    ")}', contract, **more)
