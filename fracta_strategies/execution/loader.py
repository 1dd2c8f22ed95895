"""Importing a strategy.py and its helper modules, fresh for each run and isolated from other runs.

The directory becomes a package with a name of its own, and `import helper` inside it is read as `from . import helper`.
So nothing is added to `sys.path`, two strategies may each have a `helpers.py`, and no cached bytecode can be stale.
"""

import builtins
import importlib
import importlib.util
import itertools
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from fracta_strategies.definition.files import CODE
from fracta_strategies.errors import DefinitionError, FractaError, Problem
from fracta_strategies.strategy import Strategy
from fracta_strategies.util.tracebacks import author_frames, describe

_numbers = itertools.count(1)


class _Package:
    """Finds and loads one run's modules, from the exact bytes that its `code_sha256` covers."""

    def __init__(self, directory: Path, files: Mapping[str, bytes]) -> None:
        self.name = f"_fracta_run_{next(_numbers)}"
        self._directory = directory.absolute()
        self._files = {name: content for name, content in files.items() if name.endswith(".py")}
        self._builtins = {**vars(builtins), "__import__": self._import}

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        top, *parts = name.split(".")
        if top != self.name:
            return None
        stem = "/".join(parts)
        source = next((file for file in (f"{stem}/__init__.py", f"{stem}.py") if file in self._files), None)
        if source is None and parts and not self._has_modules(stem):
            return None
        origin = source and str(self._directory / source)
        spec = ModuleSpec(name, self, origin=origin, loader_state=source, is_package=source != f"{stem}.py")  # type: ignore[arg-type]
        spec.has_location = source is not None
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if (spec := module.__spec__) and spec.origin:
            vars(module)["__builtins__"] = self._builtins
            exec(compile(self._files[spec.loader_state], spec.origin, "exec", dont_inherit=True), vars(module))

    def _has_modules(self, folder: str) -> bool:
        return any(file.startswith(f"{folder}/") for file in self._files)

    def _is_own(self, top: str) -> bool:
        """As in Python, a folder with no `__init__.py` loses to an installed module."""
        if f"{top}.py" in self._files or f"{top}/__init__.py" in self._files:
            return True
        return self._has_modules(top) and importlib.util.find_spec(top) is None

    def _import(
        self, name: str, scope: Any = None, local: Any = None, fromlist: Sequence[str] = (), level: int = 0
    ) -> ModuleType:
        if level == 0 and self._is_own(name.partition(".")[0]):
            scope, level = {"__package__": self.name}, 1
        return builtins.__import__(name, scope, local, fromlist, level)


@contextmanager
def loaded(directory: Path, files: Mapping[str, bytes]) -> Iterator[Strategy]:
    """An instance of the strategy's class. Its modules stay importable until the context ends."""
    package = _Package(directory, files)
    sys.meta_path.append(package)  # last, so that an insertion or removal in another thread shifts no standard finder
    try:
        yield _instance(package, directory / CODE)
    finally:
        sys.meta_path = [finder for finder in sys.meta_path if finder is not package]
        for name in list(sys.modules):
            if name.partition(".")[0] == package.name:
                del sys.modules[name]


def _instance(package: _Package, path: Path) -> Strategy:
    try:
        return strategy_class(importlib.import_module(f"{package.name}.{path.stem}"), path)()
    except DefinitionError:
        raise
    except SyntaxError as error:
        raise DefinitionError([Problem(error.filename or path, error.lineno, f"SyntaxError: {error.msg}")]) from None
    except (Exception, SystemExit) as error:
        frames = author_frames(error)
        message = describe(error).replace(f"{package.name}.", "").replace(package.name, path.parent.name)
        hint = error.hint if isinstance(error, FractaError) else ""
        file, line = (frames[-1].filename, frames[-1].lineno) if frames else (str(path), None)
        raise DefinitionError([Problem(file, line, message)], hint) from None


def strategy_class(module: ModuleType, path: Path) -> type[Strategy]:
    """Prefer a class that the module defines to one that it imports. Base classes of other candidates do not count."""
    found = {item for item in vars(module).values() if isinstance(item, type) and Strategy in item.__mro__[1:]}
    candidates = {cls for cls in found if cls.__module__ == module.__name__} or found
    classes = {cls for cls in candidates if not any(cls in other.__mro__[1:] for other in candidates)}
    if len(classes) == 1:
        return classes.pop()
    names = ", ".join(sorted(cls.__name__ for cls in classes))
    message = f"defines several Strategy classes ({names}): keep one" if classes else "defines no Strategy class"
    raise DefinitionError([Problem(path, None, message)])
