"""Finds code that could add, change or remove a step in a way that no class statement shows."""

import ast
from collections.abc import Collection, Iterator

from fracta_strategies.analysis.symbols import SDK, STEP, STRATEGY, DynamicCodeError, Function, Program, Symbol

_REFLECTION = {"exec", "eval", "globals", "__import__", "import_module", "__subclasses__"}
_HOOKS = {"__init_subclass__", "__set_name__"}
_NAMELESS = (ast.Constant, ast.expr_context, ast.operator, ast.cmpop)
_HARMLESS_CALLS = {"super", "isinstance", "issubclass"}


def refuse_indirection(program: Program, classes: Collection[Symbol]) -> None:
    """Raise unless `step`, `Strategy` and the strategy's own `classes` are used in plain ways only."""
    watched = {SDK, STEP, STRATEGY, *classes}
    for module, statement in program.statements():
        plain = set(_followed_uses(statement))
        for node, functions in _with_enclosing_functions(statement):
            plain.update(_reading_uses(node))
            if name := _reflection(node, nested=node is not statement):
                raise DynamicCodeError(module.path, node, f"`{name}` may change the steps")
            if isinstance(node, ast.Name | ast.Attribute) and node not in plain and module.resolve(node) in watched:
                name = ast.unparse(node)
                if not any(name.partition(".")[0] in _bound_in(each) for each in functions):  # `for step in ...`
                    raise DynamicCodeError(module.path, node, f"this use of `{name}` may change the steps")


def _with_enclosing_functions(statement: ast.stmt) -> Iterator[tuple[ast.AST, tuple[Function, ...]]]:
    """Each node that can hold or be a name, parents first, with the functions whose bodies it is in."""
    waiting: list[tuple[ast.AST, tuple[Function, ...]]] = [(statement, ())]
    while waiting:
        node, functions = waiting.pop()
        yield node, functions
        if isinstance(node, Function):
            inner = (*functions, node)
            waiting += [(child, inner if child in node.body else functions) for child in ast.iter_child_nodes(node)]
        elif not isinstance(node, ast.Name):
            waiting += [(child, functions) for child in ast.iter_child_nodes(node) if not isinstance(child, _NAMELESS)]


def _bound_in(function: Function) -> Iterator[str]:
    for node in ast.walk(function):
        if isinstance(node, ast.arg):
            yield node.arg
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id


def _followed_uses(statement: ast.stmt) -> Iterator[ast.AST]:
    """Aliases, bases and the decorators of methods, all of which `read_dag` follows."""
    match statement:
        case ast.Assign(targets=[ast.Name() as name], value=value):
            yield from (name, value)
        case ast.ClassDef(bases=bases, body=body):
            yield from bases
            for method in body:
                if isinstance(method, Function):
                    yield from (call.func if isinstance(call, ast.Call) else call for call in method.decorator_list)


def _reading_uses(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
        yield node.value
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in _HARMLESS_CALLS:
        yield from node.args
    for annotation in (getattr(node, "annotation", None), getattr(node, "returns", None)):
        yield from ast.walk(annotation) if annotation else ()


def _reflection(node: ast.AST, *, nested: bool) -> str | None:
    match node:
        case ast.FunctionDef(name=name) if name in _HOOKS:
            return name
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name in _REFLECTION:
            return name
        case ast.ImportFrom(module="fracta_strategies", names=aliases) if nested:
            return next((f"import {alias.name}" for alias in aliases if alias.name in ("step", "Strategy")), None)
        case ast.Import(names=aliases) if nested:
            return next((f"import {alias.name}" for alias in aliases if alias.name == SDK.name), None)
    return None
