"""Importing a module's names on first use."""

import ast
from collections.abc import Callable
from pathlib import Path
from typing import Any


def lazy_names(file: str) -> Callable[[str], Any]:
    """A module's `__getattr__`, for the names that it imports under `if TYPE_CHECKING`. So they are listed once."""
    imports = [node for node in ast.walk(ast.parse(Path(file).read_bytes())) if isinstance(node, ast.ImportFrom)]
    modules = {alias.name: str(node.module) for node in imports for alias in node.names}

    def find(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"{Path(file).stem} has no attribute {name!r}")
        return getattr(__import__(modules[name], fromlist=[name]), name)

    return find
