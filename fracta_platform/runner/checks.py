"""Validating a directory and running its test cases, in a process that is thrown away afterwards."""

from pathlib import Path

from fracta_platform.runner.messages import CheckReport, CheckRequest
from fracta_strategies.errors import DefinitionError, Problem
from fracta_strategies.host import Roots, clip, code_files, loaded, run_cases, steps_of, validate_directory

MAX_FAILURE_CHARACTERS = 600


def try_out(trial: CheckRequest) -> CheckReport:
    directory = Path(trial.directory)
    problems = _problems(directory) if trial.validating else []
    errors = [str(problem) for problem in problems if problem.severity == "error"]
    roots = Roots(tuple(map(Path, trial.roots)), trial.library)
    cases = run_cases(directory, roots) if trial.testing and not errors else []
    errors += [
        clip(f"tests/{case.path.name}: {'; '.join(case.failures)}", MAX_FAILURE_CHARACTERS)
        for case in cases
        if not case.passed
    ]
    warnings = [str(problem) for problem in problems if problem.severity == "warning"]
    return CheckReport(errors=errors, warnings=warnings, cases=len(cases))


def _problems(directory: Path) -> list[Problem]:
    """The code is imported too, as this is where it will run."""
    problems = validate_directory(directory)
    if any(problem.severity == "error" for problem in problems):
        return problems
    try:
        with loaded(directory, code_files(directory)) as strategy:
            steps_of(type(strategy))
    except DefinitionError as error:
        return error.problems
    return problems
