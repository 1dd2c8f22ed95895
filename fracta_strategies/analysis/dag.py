"""A strategy's steps, read from its syntax tree and never by importing it.

The result always matches what runs. If the code is too dynamic to guarantee that, it has a reason and no steps.
"""

import ast
from dataclasses import dataclass
from pathlib import Path

from fracta_strategies.analysis.indirection import refuse_indirection
from fracta_strategies.analysis.skeleton import Skeleton
from fracta_strategies.analysis.symbols import DynamicCodeError, External, Local, Module, Program
from fracta_strategies.definition.files import CODE
from fracta_strategies.errors import DefinitionError, Problem
from fracta_strategies.execution.loader import strategy_class
from fracta_strategies.steps import Step, steps_of


@dataclass(frozen=True)
class Dag:
    """Holds one of: the steps, the reason why they are unknown, or the errors that would stop a run."""

    steps: tuple[Step, ...] = ()
    """In the order that they run. The last gives the result."""
    unknown: Problem | None = None
    problems: tuple[Problem, ...] = ()

    @property
    def reason(self) -> str:
        """Why there are no steps, in words that are the same on every machine."""
        causes = [self.unknown] if self.unknown else self.problems
        return " ".join(f"{Path(cause.path).name}:{cause.line}: {cause.message}" for cause in causes)


def read_dag(directory: Path) -> Dag:
    """The DAG of the strategy in `directory`. Never raises."""
    try:
        return Dag(steps=_steps(Program(directory)))
    except DynamicCodeError as error:
        return Dag(unknown=error.warning)
    except RecursionError:
        return Dag(unknown=Problem(directory / CODE, 1, "the code nests too deeply to be followed", "warning"))
    except DefinitionError as error:
        # An error about the entire class has no line, so report it at the top of strategy.py.
        located = (each if each.line else each._replace(path=directory / CODE, line=1) for each in error.problems)
        return Dag(problems=tuple(located))


def _steps(program: Program) -> tuple[Step, ...]:
    skeleton = Skeleton(program)
    try:
        cls = strategy_class(skeleton.main_module(), program.main.path)
    except DefinitionError:
        refuse_indirection(program, skeleton.strategies())
        if not skeleton.strategies():
            _reject_third_party_classes(program.main)
        raise
    if cls.__module__ != str(program.main.path):
        _reject_third_party_classes(program.main)
    refuse_indirection(program, [*skeleton.strategies(), *skeleton.ancestors(cls)])
    skeleton.fill(cls)
    return tuple(steps_of(cls))


def _reject_third_party_classes(main: Module) -> None:
    """If strategy.py itself defines no Strategy, an installed package may still supply one."""
    for node in main.body:
        if isinstance(node, ast.ClassDef):
            symbols = [main.resolve(base) for base in node.bases]
        elif isinstance(node, ast.ImportFrom) and not any(isinstance(other, ast.ClassDef) for other in main.body):
            symbols = [main.names.get(alias.asname or alias.name) for alias in node.names]
        else:
            continue
        for symbol in symbols:
            if isinstance(symbol, External) and symbol.is_third_party:
                raise DynamicCodeError(main.path, node, f"`{symbol.name}` may be a Strategy")
            if isinstance(symbol, Local) and isinstance(symbol.node, ast.Call):
                raise DynamicCodeError(main.path, node, "a class is computed")
