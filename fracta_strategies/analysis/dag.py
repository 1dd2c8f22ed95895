"""A strategy's steps, read from its syntax tree and never by importing it.

The DAG given is the one that runs. Where the code is too dynamic to be sure of that, none is given, with the reason.
"""

import ast
import inspect
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from fracta_strategies.analysis.indirection import refuse_indirection
from fracta_strategies.analysis.skeleton import Skeleton
from fracta_strategies.analysis.symbols import Defined, Module, Outside, Program, UnknowableError
from fracta_strategies.definition.files import CODE
from fracta_strategies.errors import DefinitionError, Problem
from fracta_strategies.execution.loader import strategy_class
from fracta_strategies.steps import steps_of


@dataclass(frozen=True)
class Step:
    name: str
    """The method's."""
    title: str
    depends: tuple[str, ...]
    path: Path
    line: int


@dataclass(frozen=True)
class Dag:
    """Has steps, or says why it cannot be known, or has the faults that would stop a run."""

    steps: tuple[Step, ...] = ()
    """In the order that they run. The last gives the result."""
    unknown: Problem | None = None
    problems: tuple[Problem, ...] = ()

    @property
    def reason(self) -> str:
        """Why there are no steps, in words that are the same on every machine."""
        causes = [self.unknown] if self.unknown else self.problems
        return " ".join(f"{Path(cause.path).name}:{cause.line}: {cause.message}" for cause in causes)

    def ends(self) -> list[Step]:
        """The steps that no other depends on."""
        import networkx

        needs: dict[str, Iterable[str]] = {step.name: step.depends for step in self.steps}
        needed_by = networkx.DiGraph(needs).in_degree
        return [step for step in self.steps if not needed_by[step.name]]


def read_dag(directory: Path) -> Dag:
    """That of the strategy in `directory`. It never raises."""
    try:
        return Dag(steps=_steps(Program(directory)))
    except UnknowableError as error:
        return Dag(unknown=Problem(error.path, error.line, error.reason, "warning"))
    except RecursionError:
        return Dag(unknown=Problem(directory / CODE, 1, "the code nests too deeply to be followed", "warning"))
    except DefinitionError as error:
        return Dag(problems=tuple(_placed(problem, directory) for problem in error.problems))


def _steps(program: Program) -> tuple[Step, ...]:
    skeleton = Skeleton(program)
    try:
        cls = strategy_class(skeleton.main_module(), program.main.path)
    except DefinitionError:
        _refuse_indirection(program, skeleton.strategies())
        if not skeleton.strategies():
            _refuse_foreign_classes(program.main)
        raise
    if cls.__module__ != str(program.main.path):
        _refuse_foreign_classes(program.main)
    _refuse_indirection(program, [*skeleton.strategies(), *skeleton.lineage(cls)])
    skeleton.fill(cls)
    found = [(step, inspect.unwrap(getattr(cls, step.method)).__code__) for step in steps_of(cls)]
    return tuple(
        Step(step.method, step.title, tuple(step.depends), Path(code.co_filename), code.co_firstlineno)
        for step, code in found
    )


def _refuse_indirection(program: Program, classes: list[Defined]) -> None:
    for module in program.modules.values():
        refuse_indirection(module, classes)


def _refuse_foreign_classes(main: Module) -> None:
    """Where strategy.py plainly defines no Strategy, an installed package may still supply one."""
    for node in main.body:
        if isinstance(node, ast.ClassDef):
            symbols = [main.meaning(base) for base in node.bases]
        elif isinstance(node, ast.ImportFrom) and not any(isinstance(other, ast.ClassDef) for other in main.body):
            symbols = [main.names.get(alias.asname or alias.name) for alias in node.names]
        else:
            continue
        for symbol in symbols:
            if isinstance(symbol, Outside) and symbol.is_foreign:
                raise UnknowableError(main.path, node, f"`{symbol.name}` may be a Strategy")
            if isinstance(symbol, Defined) and isinstance(symbol.node, ast.Call):
                raise UnknowableError(main.path, node, "a class is computed")


def _placed(problem: Problem, directory: Path) -> Problem:
    """A fault of the class as a whole has no line of its own."""
    return problem if problem.line else problem._replace(path=directory / CODE, line=1)
