"""Which strategies another one calls, as far as its files tell without being run."""

import ast
from collections.abc import Iterator
from contextlib import suppress

from fracta_platform.runner.messages import Bundle


def names_it_may_call(bundle: Bundle) -> set[str]:
    """A name can reach `ctx.run_strategy` through a constant, a list or a param, so all of their text counts."""
    sources = [content for name, content in bundle.files.items() if name.endswith(".py")]
    if not any(b"run_strategy" in source for source in sources):
        return set()
    names: set[str] = set()
    for param in bundle.contract.params.values():
        names.update(_strings([param.default, param.choices]))
    for source in sources:
        with suppress(SyntaxError, ValueError, RecursionError):  # such a file cannot be imported either
            constants = [node.value for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant)]
            names.update(_strings(constants))
    return names


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _strings(item)
