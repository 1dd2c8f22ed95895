"""Prints problems in files, one per line as `file:line: message`, which editors and CI turn into links."""

from collections.abc import Iterable

from fracta_strategies.errors import Problem
from fracta_strategies.util.terminal import console, styled


def print_problems(problems: Iterable[Problem], *, stderr: bool = True) -> None:
    screen = console(stderr=stderr)
    for problem in problems:
        place = f"{problem.path}:{problem.line}:" if problem.line else f"{problem.path}:"
        is_error = problem.severity == "error"
        label = [] if is_error else [styled("warning:", "yellow")]
        screen.print(styled(place, "bold red" if is_error else "bold"), *label, styled(problem.message), soft_wrap=True)
