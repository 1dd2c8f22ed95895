"""Validates a strategy's directory and runs its test cases, in a disposable process."""

from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any

from fracta_platform.runner.link import connect_to_platform
from fracta_platform.runner.messages import CheckReport, CheckRequest
from fracta_strategies.errors import DefinitionError, FractaError, Problem
from fracta_strategies.host import (
    CaseHost,
    Definition,
    Roots,
    clip,
    code_files,
    code_sha256,
    loaded,
    run_cases,
    steps_of,
    validate_directory,
)

MAX_FAILURE_CHARACTERS = 600


def check_directory(request: CheckRequest) -> CheckReport:
    directory = Path(request.directory)
    problems = _problems(directory) if request.validating else []
    errors = [str(problem) for problem in problems if problem.severity == "error"]
    roots = Roots(tuple(map(Path, request.roots)), request.library)
    host = CaseHost(_empty_graph, partial(_check_call, request))
    cases = run_cases(directory, roots, host) if request.testing and not errors else []
    errors += [
        clip(f"tests/{case.path.name}: {'; '.join(case.failures)}", MAX_FAILURE_CHARACTERS)
        for case in cases
        if not case.passed
    ]
    warnings = [str(problem) for problem in problems if problem.severity == "warning"]
    return CheckReport(errors=errors, warnings=warnings, cases=len(cases))


def _empty_graph() -> AbstractContextManager[Any]:
    from fracta_platform.runner.case_graphs import case_graph

    return case_graph(connect_to_platform())


def _check_call(request: CheckRequest, called: Definition) -> None:
    """A called strategy runs in this process, with whatever access the trial has."""
    allowed = request.callable_code
    if allowed is not None and code_sha256(code_files(called.directory)) not in allowed:
        raise FractaError(
            f"{called.name} would run with access outside the sandbox, which no operator has granted it.",
            code="callee_not_promoted",
            hint=f"An operator must promote {called.name} first.",
        )


def _problems(directory: Path) -> list[Problem]:
    """Also imports the code, because it will run in this environment."""
    problems = validate_directory(directory)
    if any(problem.severity == "error" for problem in problems):
        return problems
    try:
        with loaded(directory, code_files(directory)) as strategy:
            steps_of(type(strategy))
    except DefinitionError as error:
        return error.problems
    return problems
