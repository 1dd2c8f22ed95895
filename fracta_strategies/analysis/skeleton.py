"""Stub copies of a strategy's classes, built from their syntax trees.

They have the real classes' bases, method signatures and `@step` marks, and none of their code. The runtime's own
functions then choose the class and order its steps, so the documented DAG cannot differ from the one that runs.
"""

import ast
import inspect
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

from fracta_strategies.analysis.symbols import (
    STEP,
    STRATEGY,
    DynamicCodeError,
    External,
    Function,
    Local,
    Module,
    Program,
    Symbol,
)
from fracta_strategies.errors import DefinitionError, Problem
from fracta_strategies.strategy import Strategy, step

_BINDERS: dict[Symbol, Any] = {External(f"builtins.{kind.__name__}"): kind for kind in (staticmethod, classmethod)}
_HARMLESS = {
    External(name)
    for name in (
        *("builtins.object", "abc.ABC", "abc.ABCMeta", "abc.abstractmethod", "dataclasses.dataclass"),
        *("typing.Generic", "typing.final", "typing.override", "functools.cache", "functools.lru_cache"),
    )
}


class Skeleton:
    """Raises `DynamicCodeError` wherever a stub might differ from the real class."""

    def __init__(self, program: Program) -> None:
        self._classes: dict[Local, type] = {}
        self._program = program
        for module, node in program.statements():
            if isinstance(node, ast.ClassDef):
                self._class(Local(module, node))

    def main_module(self) -> ModuleType:
        """strategy.py, with nothing in it but classes."""
        main = self._program.main
        module = ModuleType(str(main.path))
        for name, symbol in main.names.items():
            if isinstance(symbol, Local) and symbol in self._classes and not name.startswith("__"):
                setattr(module, name, self._classes[symbol])
        return module

    def strategies(self) -> list[Local]:
        return [symbol for symbol, cls in self._classes.items() if issubclass(cls, Strategy)]

    def ancestors(self, cls: type) -> list[Local]:
        return [symbol for symbol, ancestor in self._classes.items() if ancestor in cls.__mro__]

    def fill(self, cls: type) -> None:
        """Give a class and its ancestors their members."""
        for symbol in self.ancestors(cls):
            assert isinstance(symbol.node, ast.ClassDef)
            _reject_unknown_bases(symbol.module, symbol.node, self._classes)
            for name, member in _ClassBody(symbol.module, symbol.node).members.items():
                if not (name.startswith("__") and name.endswith("__")):
                    setattr(self._classes[symbol], name, member)

    def _class(self, symbol: Local) -> type:
        module, node = symbol.module, symbol.node
        assert isinstance(node, ast.ClassDef)
        if symbol not in self._classes:
            try:
                cls = type(node.name, tuple(self._bases(module, node)), {"__module__": str(module.path)})
            except TypeError as error:
                raise DefinitionError([Problem(module.path, node.lineno, f"TypeError: {error}")]) from None
            if issubclass(cls, Strategy) and module.names.get(node.name) != symbol:
                raise DynamicCodeError(module.path, node, f"`{node.name}` is bound more than once")
            self._classes[symbol] = cls
        return self._classes[symbol]

    def _bases(self, module: Module, node: ast.ClassDef) -> Iterator[type]:
        for base in node.bases:
            symbol = module.resolve(_without_subscript(base))
            if symbol is None:
                raise DynamicCodeError(module.path, base, f"`{ast.unparse(base)}` may be any class")
            if symbol == STRATEGY:
                yield Strategy
            elif isinstance(symbol, Local) and isinstance(symbol.node, ast.ClassDef):
                yield self._class(symbol)


def _without_subscript(node: ast.expr) -> ast.expr:
    return node.value if isinstance(node, ast.Subscript) else node


def _callee(decorator: ast.expr) -> ast.expr:
    return decorator.func if isinstance(decorator, ast.Call) else decorator


def _reject_unknown_bases(module: Module, node: ast.ClassDef, own: dict[Local, type]) -> None:
    bases = list(map(_without_subscript, node.bases))
    for part in [*bases, *map(_callee, node.decorator_list), *(word.value for word in node.keywords)]:
        symbol = module.resolve(part)
        is_own_base = symbol in own and part in bases
        if not (is_own_base or symbol == STRATEGY or symbol in _HARMLESS):
            raise DynamicCodeError(module.path, part, f"`{ast.unparse(part)}` may add or change steps")


class _ClassBody:
    """The members that one class statement defines. Any member that is not a method is None."""

    def __init__(self, module: Module, node: ast.ClassDef) -> None:
        self._module = module
        self.members: dict[str, Any] = {}
        for statement in node.body:
            self._read(statement)

    def _read(self, statement: ast.stmt) -> None:
        match statement:
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                self.members[name] = self._method(statement)
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), value=ast.expr() as value):
                self.members[name] = self._value(value)
            case ast.ClassDef(name=name):
                self.members[name] = None
            case ast.Pass() | ast.Expr(value=ast.Constant()) | ast.AnnAssign(value=None):
                pass
            case _:
                raise self._dynamic(statement, "this statement in the class may add or change steps")

    def _value(self, value: ast.expr) -> Any:
        if isinstance(value, ast.Name) and value.id in self.members:
            return self.members[value.id]
        for node in ast.walk(value):
            if isinstance(node, ast.Name) and self.members.get(node.id):
                raise self._dynamic(node, f"this use of `{node.id}` may make a step")
            if isinstance(node, ast.Name | ast.Attribute) and self._resolve(node) is None and _is_dotted(node):
                raise self._dynamic(node, f"`{ast.unparse(node)}` may be a step")
        return None

    def _method(self, node: Function) -> Any:
        method = _stub(self._module, node)
        symbols = [self._resolve(_callee(decorator)) for decorator in node.decorator_list]
        if STEP in symbols and node.name.startswith("__"):
            raise self._dynamic(node, f"Python gives `{node.name}` another name or a meaning of its own")
        for decorator, symbol in reversed(list(zip(node.decorator_list, symbols, strict=True))):
            if symbol == STEP:
                method = self._mark(decorator)(method)
            elif symbol in _BINDERS:
                method = _BINDERS[symbol](method)
            elif symbol not in _HARMLESS and (STEP in symbols or self._may_mark(decorator)):
                raise self._dynamic(decorator, f"`@{ast.unparse(_callee(decorator))}` may make or change a step")
        return method

    def _may_mark(self, decorator: ast.expr) -> bool:
        """Whether a decorator might apply `step`. The strategy's own cannot: `refuse_indirection` checks them."""
        callee = _callee(decorator)
        if isinstance(callee, ast.Attribute) and callee.attr in ("setter", "deleter"):
            return False
        symbol = self._resolve(callee)
        return symbol is None or (isinstance(symbol, External) and not symbol.is_stdlib)

    def _mark(self, decorator: ast.expr) -> Callable[[Any], Any]:
        call = decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [ast.Constant(None)], [])
        if any(word.arg is None for word in call.keywords):
            raise self._dynamic(decorator, "the arguments of `@step` are computed")
        try:
            named = {str(word.arg): self._constant(word.value) for word in call.keywords}
            return step(*map(self._constant, call.args), **named)
        except TypeError as error:
            raise DefinitionError([Problem(self._module.path, decorator.lineno, f"TypeError: {error}")]) from None

    def _constant(self, node: ast.expr) -> Any:
        """A literal, or the name of one that nothing can change."""
        if isinstance(node, ast.List | ast.Tuple):
            return [self._constant(item) for item in node.elts]
        symbol = self._resolve(node)
        if isinstance(symbol, Local) and isinstance(symbol.node, ast.Constant):
            return symbol.node.value
        if isinstance(node, ast.Name) and callable(self.members.get(node.id)):
            return self.members[node.id]  # `depends=[counts]`, which `step` rejects with its own message
        raise self._dynamic(node, "an argument of `@step` is computed")

    def _resolve(self, node: ast.expr) -> Symbol:
        return None if isinstance(node, ast.Name) and node.id in self.members else self._module.resolve(node)

    def _dynamic(self, node: ast.AST, reason: str) -> DynamicCodeError:
        return DynamicCodeError(self._module.path, node, reason)


def _is_dotted(node: ast.AST) -> bool:
    """`Base.counts`, but not the `.split` of `"a b".split()` or a constant of the class."""
    return isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name | ast.Attribute)


def _stub(module: Module, node: Function) -> Any:
    """A function that does nothing, with the method's signature, file and line."""

    def plain() -> None: ...

    async def awaited() -> None: ...

    stub: Any = awaited if isinstance(node, ast.AsyncFunctionDef) else plain
    line = min(part.lineno for part in (node, *node.decorator_list))
    stub.__code__ = stub.__code__.replace(co_filename=str(module.path), co_firstlineno=line)
    stub.__signature__ = inspect.Signature(list(_parameters(node.args)))
    return stub


def _parameters(given: ast.arguments) -> Iterator[inspect.Parameter]:
    kind = inspect.Parameter
    positional = [*given.posonlyargs, *given.args]
    defaults = [None] * (len(positional) - len(given.defaults)) + given.defaults
    for argument, default in zip(positional, defaults, strict=True):
        yield kind(argument.arg, kind.POSITIONAL_OR_KEYWORD, default=default or kind.empty)
    if given.vararg:
        yield kind(given.vararg.arg, kind.VAR_POSITIONAL)
    for argument, default in zip(given.kwonlyargs, given.kw_defaults, strict=True):
        yield kind(argument.arg, kind.KEYWORD_ONLY, default=default or kind.empty)
    if given.kwarg:
        yield kind(given.kwarg.arg, kind.VAR_KEYWORD)
