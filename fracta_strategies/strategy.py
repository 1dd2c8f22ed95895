"""The base of a strategy.py: one `Strategy` class whose `@step` methods form a DAG."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

from fracta_strategies.steps import MARK, Declaration, run_steps, steps_of

if TYPE_CHECKING:
    from fracta_strategies.context import StrategyContext

Method = TypeVar("Method", bound=Callable[..., Any])


def step(name: str, depends: Iterable[str] | None = None) -> Callable[[Method], Method]:
    """Make a method a step, titled `name` in the trace.

    It runs after the methods named in `depends`, and after those named by its parameters, whose values it receives.
    """
    if not isinstance(name, str):
        raise TypeError('@step needs a title: write @step("What it does")')
    needs = (depends,) if isinstance(depends, str) else tuple(depends or ())
    if not all(isinstance(need, str) for need in needs):
        raise TypeError('depends takes method names in quotes: depends=["counts"]')

    def mark(method: Method) -> Method:
        setattr(method, MARK, Declaration(name, needs))
        return method

    return mark


class Strategy:
    """Steps run one at a time in dependency order, ties by method name. The last one's value is the result."""

    def execute(self, ctx: "StrategyContext") -> dict[str, Any]:
        """Run only the steps, with no contract and no staging. If one fails, the dict has `error` too."""
        outcome = run_steps(self, steps_of(type(self)), ctx)
        answer = {"result": outcome.result, "trace": outcome.trace}
        if outcome.failure:
            answer |= {"error": str(outcome.failure), "partial_results": outcome.values}
        return answer
