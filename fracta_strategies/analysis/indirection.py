"""Finds code that could add, change or remove a step in a way that no class statement shows."""

import ast
from collections.abc import Collection, Iterator

from fracta_strategies.analysis.symbols import SDK, STEP, STRATEGY, DynamicCodeError, Function, Module, Program, Symbol

_REFLECTION = {"exec", "eval", "globals", "__import__", "import_module", "__subclasses__"}
_HOOKS = {"__init_subclass__", "__set_name__"}
_MAY_REFLECT = {ast.FunctionDef, ast.Call, ast.ImportFrom, ast.Import}
_NAMELESS = (ast.Constant, ast.expr_context, ast.operator, ast.cmpop)
_MAY_HOLD_NAMES = {
    kind
    for kind in vars(ast).values()
    if isinstance(kind, type) and issubclass(kind, ast.AST) and not issubclass(kind, _NAMELESS)
}
_HARMLESS_CALLS = {"super", "isinstance", "issubclass"}


def refuse_indirection(program: Program, classes: Collection[Symbol]) -> None:
    """Raise unless `step`, `Strategy` and the strategy's own `classes` are used in plain ways only."""
    watched = {SDK, STEP, STRATEGY, *classes}
    for module in program.modules.values():
        leads = {name for name, symbol in module.names.items() if symbol in watched or isinstance(symbol, Module)}
        for statement in module.body:
            nodes = _nodes(statement)
            for node in nodes:
                if type(node) in _MAY_REFLECT and (name := _reflection(node, nested=node is not statement)):
                    raise DynamicCodeError(module.path, node, f"`{name}` may change the steps")
            uses = [node for node in nodes if _first_name(node) in leads and module.resolve(node) in watched]
            if use := _indirect_use(uses, statement, nodes):
                raise DynamicCodeError(module.path, use, f"this use of `{ast.unparse(use)}` may change the steps")


def _nodes(statement: ast.stmt) -> list[ast.AST]:
    """As `ast.walk` gives them, without those that cannot hold a name, and in a third of its time."""
    nodes: list[ast.AST] = [statement]
    for node in nodes:
        for value in vars(node).values():
            if type(value) is list:
                nodes += [each for each in value if type(each) in _MAY_HOLD_NAMES]
            elif type(value) in _MAY_HOLD_NAMES:
                nodes.append(value)
    return nodes


def _first_name(node: ast.AST) -> str | None:
    """The `a` of `a` or `a.b.c`."""
    while type(node) is ast.Attribute:
        node = node.value
    return node.id if type(node) is ast.Name else None


def _indirect_use(uses: list[ast.AST], statement: ast.stmt, nodes: list[ast.AST]) -> ast.AST | None:
    plain = set(_followed_uses(statement))
    if not plain.issuperset(uses):
        plain.update(use for node in nodes for use in _reading_uses(node))
    return next((use for use in uses if use not in plain and not _is_shadowed(use, nodes)), None)


def _is_shadowed(use: ast.AST, nodes: list[ast.AST]) -> bool:
    """Whether a function around it has a variable of that name, as after `for step in ...`."""
    functions = (node for node in nodes if isinstance(node, Function) and _first_name(use) in set(_bound_in(node)))
    return any(use in _nodes(statement) for function in functions for statement in function.body)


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
