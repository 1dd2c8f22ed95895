import ast
from pathlib import Path

import fracta_strategies.host as host

PLATFORM = Path(__file__).parents[2] / "fracta_platform"


def imports_in(path):
    return [node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.ImportFrom)]


def test_host_offers_exactly_what_the_platform_imports():
    offered = {alias.name for node in imports_in(Path(host.__file__)) if node.col_offset for alias in node.names}
    from_host = [node for path in PLATFORM.rglob("*.py") for node in imports_in(path) if node.module == host.__name__]
    assert offered == {alias.name for node in from_host for alias in node.names}
