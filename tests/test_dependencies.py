"""Every package that the source imports directly is declared in pyproject.toml and pinned in constraints.txt."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parent.parent
PACKAGES = ("fracta_strategies", "fracta_platform")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
DISTRIBUTIONS = packages_distributions()


def name_of(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def declared(*extras):
    requirements = [*PROJECT["dependencies"], *(requirement for extra in extras for requirement in EXTRAS[extra])]
    return set(map(name_of, requirements))


def imported_by(package):
    modules = set()
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module)
    return {module.partition(".")[0] for module in modules} - {*sys.stdlib_module_names, *PACKAGES}


def undeclared(package, names):
    """A module that is not installed here is taken to have the name of its distribution."""
    return {
        module for module in imported_by(package) if names.isdisjoint(map(name_of, DISTRIBUTIONS.get(module, [module])))
    }


def test_the_sdk_imports_only_what_it_declares():
    assert undeclared("fracta_strategies", declared("mcp", "graph", "sigma", "test")) == set()


def test_the_platform_imports_only_what_it_declares():
    assert undeclared("fracta_platform", declared(*EXTRAS.keys() - {"test"})) == set()


def test_every_declared_package_is_pinned():
    pinned = set(map(name_of, re.findall(r"^\w.*", (ROOT / "constraints.txt").read_text(), re.MULTILINE)))
    assert declared(*EXTRAS) - pinned == {PROJECT["name"]}
