"""docs/results.md lists every code that a failed run or an SDK command can have, and no other.

docs/platform/errors.md lists the rest.
"""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
RUN_SOURCES = ("fracta_strategies/**/*.py", "fracta_platform/runner/*.py", "fracta_platform/strategies/resolver.py")
COMPOSED_CODES = {"tool_disabled", "tool_denied", "strategy_deprecated", "strategy_retired"}


def code_expressions(node):
    """The value of `code=...`, of `code = ...` in a class or on an error, or of a `stable_code` property."""
    match node:
        case ast.keyword(arg="code") | ast.Assign(targets=[ast.Attribute(attr="code")]):
            yield node.value
        case ast.FunctionDef(name="stable_code"):
            yield node.body[-1].value
        case ast.Assign(targets=[ast.Name(id="code")]) | ast.AnnAssign(target=ast.Name(id="code")):
            yield node.value
        case ast.Assign(targets=[ast.Tuple(elts=[ast.Name(id="code"), *_])], value=ast.Tuple(elts=[first, *_])):
            yield first


def literals(expression):
    match expression:
        case ast.Constant(value=str(text)) if re.fullmatch(r"[a-z_]+", text):
            yield text
        case ast.IfExp():
            yield from literals(expression.body)
            yield from literals(expression.orelse)


def codes_in(*patterns):
    trees = [ast.parse(path.read_bytes()) for pattern in patterns for path in ROOT.glob(pattern)]
    nodes = [node for tree in trees for node in ast.walk(tree)]
    return {code for node in nodes for expression in code_expressions(node) for code in literals(expression)}


def documented_codes():
    section = (ROOT / "docs/results.md").read_text(encoding="utf-8").split("\n## Error codes\n")[1].split("\n## ")[0]
    return codes_listed(section)


def codes_listed(section):
    first_cells = re.findall(r"^\| (.+?) \|", section, re.MULTILINE)
    return set(re.findall(r"`(\w+)`", " ".join(first_cells)))


def test_every_code_is_documented():
    assert sorted(codes_in(*RUN_SOURCES) - documented_codes()) == [], "add these to docs/results.md"


def test_every_documented_code_exists():
    assert sorted(documented_codes() - codes_in("fracta_strategies/**/*.py", "fracta_platform/**/*.py")) == []


def test_the_platforms_page_lists_its_other_codes():
    listed = codes_listed((ROOT / "docs/platform/errors.md").read_text(encoding="utf-8"))
    assert listed == (codes_in("fracta_platform/**/*.py") | COMPOSED_CODES) - documented_codes()
