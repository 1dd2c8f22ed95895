"""Validates a strategy's directory and runs its test cases, in a disposable process."""

from pathlib import Path

from fracta_platform.runner.messages import CheckReport, CheckRequest
from fracta_strategies.errors import DefinitionError, Problem
from fracta_strategies.host import Roots, clip, code_files, loaded, run_cases, steps_of, validate_directory

MAX_FAILURE_CHARACTERS = 600


def check_directory(request: CheckRequest) -> CheckReport:
    directory = Path(request.directory)
    problems = _problems(directory) if request.validating else []
    errors = [str(problem) for problem in problems if problem.severity == "error"]
    roots = Roots(tuple(map(Path, request.roots)), request.library)
    cases = run_cases(directory, roots) if request.testing and not errors else []
    errors += [
        clip(f"tests/{case.path.name}: {'; '.join(case.failures)}", MAX_FAILURE_CHARACTERS)
        for case in cases
        if not case.passed
    ]
    warnings = [str(problem) for problem in problems if problem.severity == "warning"]
    return CheckReport(errors=errors, warnings=warnings, cases=len(cases))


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
