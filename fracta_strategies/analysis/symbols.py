"""What the top-level names of a strategy's modules refer to, read from their syntax trees. Nothing is imported.

A name resolves only if it is bound once, unconditionally. Any other is `None`: its value is known only at run time.
"""

import ast
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from fracta_strategies.definition.links import inside
from fracta_strategies.errors import DefinitionError, Problem

Function = ast.FunctionDef | ast.AsyncFunctionDef
_NEVER_RUN = {"TYPE_CHECKING", "typing.TYPE_CHECKING", "__name__ == '__main__'", "'__main__' == __name__"}
_SDK = "fracta_strategies"


class DynamicCodeError(Exception):
    """The steps cannot be determined without running the code."""

    def __init__(self, path: Path, node: ast.AST, reason: str) -> None:
        super().__init__(reason)
        self.warning = Problem(path, getattr(node, "lineno", 1), reason, "warning")


@dataclass(frozen=True)
class External:
    """Something that is not the strategy's own, by its dotted name."""

    name: str

    @property
    def is_stdlib(self) -> bool:
        return self.name.partition(".")[0] in sys.stdlib_module_names

    @property
    def is_third_party(self) -> bool:
        """Whether it belongs to an installed package other than this one."""
        return not self.is_stdlib and self.name.partition(".")[0] != _SDK


@dataclass(frozen=True)
class Local:
    """A class, a function or a value of the strategy's own."""

    module: "Module"
    node: ast.AST


@dataclass(eq=False)
class Module:
    path: Path
    body: list[ast.stmt]
    names: dict[str, "Symbol"] = field(default_factory=dict)

    def resolve(self, node: ast.AST) -> "Symbol":
        if isinstance(node, ast.Name):
            return self.names.get(node.id, External(f"builtins.{node.id}"))
        if not isinstance(node, ast.Attribute):
            return Local(self, node)
        owner = self.resolve(node.value)
        if isinstance(owner, External):
            return _external(f"{owner.name}.{node.attr}")
        return owner.names.get(node.attr) if isinstance(owner, Module) else None


Symbol = External | Local | Module | None
SDK, STEP, STRATEGY = External(_SDK), External(f"{_SDK}.step"), External(f"{_SDK}.Strategy")


def parse(path: Path) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(path.read_bytes(), str(path))
            compile(tree, str(path), "exec", dont_inherit=True)  # the parser alone lets `return` outside a def pass
            return tree
    except SyntaxError as error:
        raise DefinitionError([Problem(path, error.lineno or 1, f"SyntaxError: {error.msg}")]) from None
    except (OSError, ValueError, RecursionError, MemoryError) as error:
        raise DefinitionError([Problem(path, 1, f"cannot be read as Python: {error}")]) from None


class Program:
    """A strategy.py, and the helper modules that it imports from its folder."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self.modules: dict[Path, Module] = {}
        self.main = self._read(directory / "strategy.py")

    def statements(self) -> list[tuple[Module, ast.stmt]]:
        """The top-level statements of every module."""
        return [(module, statement) for module in self.modules.values() for statement in module.body]

    def _read(self, path: Path) -> Module:
        if path not in self.modules:
            inside(self._directory, path)
            statements = parse(path).body if path.is_file() else []
            body = [node for statement in statements for node in _executed_on_import(statement)]
            module = self.modules[path] = Module(path, body)
            for statement in body:
                for name, symbol in self._bindings(module, statement):
                    module.names[name] = symbol if module.names.get(name, symbol) == symbol else None
        return self.modules[path]

    def _bindings(self, module: Module, statement: ast.AST) -> Iterator[tuple[str, Symbol]]:
        match statement:
            case ast.Import(names=aliases):
                for alias in aliases:
                    imported, first = self._find(alias.name), alias.name.partition(".")[0]
                    yield (alias.asname, imported) if alias.asname else (first, self._find(first))
            case ast.ImportFrom():
                yield from self._imported_names(module, statement)
            case ast.ClassDef(name=name) | ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                yield name, Local(module, statement)
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), value=ast.expr() as value):
                yield name, module.resolve(value)
            case _:
                yield from self._conditional_bindings(module, statement)

    def _conditional_bindings(self, module: Module, statement: ast.AST) -> Iterator[tuple[str, Symbol]]:
        if isinstance(statement, ast.Name) and not isinstance(statement.ctx, ast.Load):
            yield statement.id, None
        for child in ast.iter_child_nodes(statement):
            for name, symbol in self._bindings(module, child):
                if symbol in (SDK, STEP, STRATEGY) or isinstance(symbol, Module):
                    raise DynamicCodeError(module.path, child, f"`{name}` is imported conditionally")
                yield name, None

    def _imported_names(self, module: Module, statement: ast.ImportFrom) -> Iterator[tuple[str, Symbol]]:
        if statement.level > len(module.path.relative_to(self._directory).parts):
            raise DynamicCodeError(module.path, statement, "an import reaches above the strategy's folder")
        base = module.path.parents[statement.level - 1] if statement.level else None
        source = self._find(statement.module or "", base)
        for alias in statement.names:
            if alias.name == "*":
                yield from _public_names(module, statement, source)
            elif isinstance(source, External):
                yield alias.asname or alias.name, _external(f"{source.name}.{alias.name}")
            elif source and alias.name in source.names:
                yield alias.asname or alias.name, source.names[alias.name]
            else:
                yield alias.asname or alias.name, source and self._find(alias.name, source.path.parent)

    def _find(self, dotted: str, base: Path | None = None) -> Module | External | None:
        """The module of an absolute import, or of one relative to `base`."""
        place = (base or self._directory).joinpath(*dotted.split("."))
        package, file = place / "__init__.py", place.with_name(f"{place.name}.py")
        if dotted and not package.is_file() and file.is_file():
            return self._read(file)
        if place.is_dir() and (base or any(place.rglob("*.py"))):
            return self._read(package)
        return None if base else _external(dotted)


def _external(name: str) -> External:
    return External(name.replace(f"{_SDK}.strategy", _SDK, 1) if name.startswith(f"{_SDK}.") else name)


def _public_names(module: Module, statement: ast.ImportFrom, source: Symbol) -> Iterator[tuple[str, Symbol]]:
    if source == SDK:
        yield from {"step": STEP, "Strategy": STRATEGY}.items()
    elif isinstance(source, Module) and "__all__" not in source.names:
        yield from ((name, symbol) for name, symbol in source.names.items() if not name.startswith("_"))
    elif not (isinstance(source, External) and source.is_stdlib):
        raise DynamicCodeError(module.path, statement, "`import *` may bring any name")


def _executed_on_import(statement: ast.stmt) -> list[ast.stmt]:
    """The parts of a statement that run when the module is imported."""
    if isinstance(statement, ast.If) and ast.unparse(statement.test) in _NEVER_RUN:
        return statement.orelse
    return [statement]
