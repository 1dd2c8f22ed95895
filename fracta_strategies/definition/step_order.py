"""The order in which steps run: dependencies first, and among those that are ready, the first by name."""

import heapq
from collections.abc import Collection, Mapping
from graphlib import CycleError, TopologicalSorter

from fracta_strategies.util.text import listing, nearest

MAX_STEPS = 1000


class OrderError(ValueError):
    """The steps cannot be put in order. `errors` pairs each message with the step that it is about, if any."""

    def __init__(self, errors: list[tuple[str | None, str]]) -> None:
        super().__init__(" ".join(message for _, message in errors))
        self.errors = errors


def step_order(depends: Mapping[str, Collection[str]]) -> list[str]:
    """Takes each step's dependencies, by method name. The last step's value is the result."""
    if not depends:
        raise OrderError([(None, 'The strategy has no steps. Mark a method with @step("Title").')])
    if len(depends) > MAX_STEPS:
        raise OrderError([(None, f"The strategy has {len(depends):,} steps, over the limit of {MAX_STEPS:,}.")])
    errors: list[tuple[str | None, str]] = [
        (name, f"Step {name!r} depends on {need!r}, which is not a step.{_suggestion(need, name, depends)}")
        for name, needs in depends.items()
        for need in needs
        if need not in depends
    ]
    sorter = TopologicalSorter({name: sorted(depends[name]) for name in sorted(depends)})
    try:
        sorter.prepare()
    except CycleError as error:
        cycle = error.args[1]
        errors.append((cycle[0], f"The steps form a cycle: {' -> '.join(cycle)}."))
    if errors:
        raise OrderError(errors)

    order: list[str] = []
    ready: list[str] = []
    while sorter.is_active():
        for name in sorter.get_ready():
            heapq.heappush(ready, name)
        order.append(heapq.heappop(ready))
        sorter.done(order[-1])
    return order


def _suggestion(need: str, name: str, depends: Mapping[str, Collection[str]]) -> str:
    others = [other for other in depends if other != name]
    return nearest(need, others) or f" The other steps are: {listing(others)}."
