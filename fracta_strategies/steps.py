"""Finding a class's steps, and running them in order with a trace."""

import inspect
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from fracta_strategies.definition.step_order import OrderError, step_order
from fracta_strategies.errors import Category, DefinitionError, FractaError, Problem, UsageError
from fracta_strategies.util.text import clip, listing, nearest
from fracta_strategies.util.tracebacks import author_traceback, describe, was_interrupted

MARK = "__fracta_step__"


class Declaration(NamedTuple):
    """The arguments of `@step`."""

    title: str
    depends: tuple[str, ...]


class Step(NamedTuple):
    name: str
    """The method's name."""
    title: str
    depends: tuple[str, ...]
    takes: list[str]
    """The steps whose values it receives."""
    path: Path
    line: int | None


@dataclass
class StepsOutcome:
    result: Any = None
    values: dict[str, Any] = field(default_factory=dict)
    """The values of the steps that finished, by method name."""
    trace: dict[str, Any] = field(default_factory=dict)
    failure: FractaError | None = None
    cause: BaseException | None = None
    """What the failed step raised."""


def steps_of(cls: type, until: str | None = None) -> list[Step]:
    """The steps in the order that they run: all of them, or those that `until` needs."""
    marked = {name: getattr(cls, name) for name in dir(cls) if _is_step(getattr(cls, name, None))}
    steps = {name: _step(cls, name, marked) for name in marked}
    errors: list[tuple[str | None, str]] = [
        (name, f"Step {name!r} {reason}.") for name in steps if (reason := _signature_error(cls, name))
    ]
    try:
        order = [steps[name] for name in step_order({name: step.depends for name, step in steps.items()})]
    except OrderError as error:
        errors += error.errors
    if errors:
        raise DefinitionError(Problem(*_place(cls, name), message) for name, message in errors)
    if until is None:
        return order
    needed = {_find_step(until, steps)}
    for step in reversed(order):
        if step.name in needed:
            needed.update(step.depends)
    return [step for step in order if step.name in needed]


def run_steps(
    strategy: object,
    steps: list[Step],
    ctx: object,
    *,
    after_step: Callable[[Any], None] = lambda value: None,
    to_result: Callable[[Any], Any] = lambda value: value,
    trace_details: Callable[[], dict[str, Any]] = dict,
) -> StepsOutcome:
    """Run the steps, and stop at the first failure.

    `after_step` receives each step's value. `to_result` converts the last value, and is timed as part of that step.
    `trace_details` returns extra members for the trace of the step that just ran.
    """
    outcome, entries, began = StepsOutcome(), [], time.perf_counter()
    for step in steps:
        started = time.perf_counter()
        failure_details = {}
        try:
            value = getattr(strategy, step.name)(ctx, **{name: outcome.values[name] for name in step.takes})
            after_step(value)
            if step is steps[-1]:
                outcome.result = to_result(value)
            outcome.values[step.name] = value
        except (Exception, SystemExit) as error:
            if was_interrupted(error):
                raise KeyboardInterrupt from None
            outcome.failure, outcome.cause = _step_failure(step.title, error), error
            failure_details = {"traceback": author_traceback(error)}
        entry = {"name": step.title, "status": "error" if outcome.failure else "ok", "duration_ms": _ms_since(started)}
        entries.append(entry | trace_details() | failure_details)
        if outcome.failure:
            break
    outcome.trace = {"steps": entries, "total_duration_ms": _ms_since(began)}
    return outcome


def _step_failure(title: str, error: BaseException) -> FractaError:
    """A step's error is permanent, unless it is a transient error of ours or a called strategy's staging error."""
    message = f"Step {clip(title, 200)!r} failed: {describe(error)}"
    if not isinstance(error, FractaError):
        return FractaError(message, phase="execution", code="step_failed")
    if error.phase == "staging":
        return FractaError(message, category=error.category, phase="staging", code=error.stable_code, hint=error.hint)
    category: Category = "transient" if error.category == "transient" else "permanent"
    return FractaError(message, category=category, phase="execution", code="step_failed", hint=error.hint)


def _ms_since(start: float) -> int:
    return round((time.perf_counter() - start) * 1000)


def _is_step(member: object) -> bool:
    return isinstance(getattr(member, MARK, None), Declaration)


def _parameters(cls: type, name: str) -> list[inspect.Parameter]:
    """The method's parameters, without `self`."""
    bound = isinstance(inspect.getattr_static(cls, name), staticmethod | classmethod)
    return list(inspect.signature(getattr(cls, name)).parameters.values())[0 if bound else 1 :]


def _signature_error(cls: type, name: str) -> str | None:
    if inspect.iscoroutinefunction(getattr(cls, name)):
        return "is async, but steps run one at a time: use a plain def"
    return None if _parameters(cls, name) else f"must take the context: def {name}(self, ctx)"


def _step(cls: type, name: str, marked: dict[str, Any]) -> Step:
    declared: Declaration = getattr(marked[name], MARK)
    named = [p for p in _parameters(cls, name)[1:] if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    # A parameter with a default is a dependency only if it names a step.
    implied = [p.name for p in named if p.default is p.empty or p.name in marked]
    depends = tuple(dict.fromkeys([*declared.depends, *implied]))
    return Step(name, declared.title, depends, [p.name for p in named if p.name in marked], *_place(cls, name))


def _find_step(wanted: str, steps: dict[str, Step]) -> str:
    """A step by its method name, or by the title that the trace shows."""
    found = [wanted] if wanted in steps else [name for name, step in steps.items() if step.title == wanted]
    if len(found) != 1:
        hint = f"{nearest(wanted, steps)} Steps: {listing(steps)}.".strip()
        raise UsageError(f"Cannot run until {wanted!r}, which names no single step.", code="unknown_step", hint=hint)
    return found[0]


def _place(cls: type, name: str | None) -> tuple[Path, int | None]:
    """The file and line of a method, or else the file of the class."""
    if name and (code := getattr(inspect.unwrap(getattr(cls, name)), "__code__", None)):
        return Path(code.co_filename), code.co_firstlineno
    return Path(getattr(inspect.getmodule(cls), "__file__", None) or cls.__name__), None
