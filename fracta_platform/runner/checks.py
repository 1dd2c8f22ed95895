"""Validates a strategy's directory and runs its test cases, in a disposable process."""

import tempfile
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from fracta_platform.runner.link import connect_to_platform
from fracta_platform.runner.messages import CheckReport
from fracta_platform.runner.printed import keeping_printed
from fracta_platform.runner.requests import CheckRequest
from fracta_strategies.errors import DefinitionError, FractaError, Problem
from fracta_strategies.host import (
    BINDING,
    CaseHost,
    Job,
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
    host = CaseHost(_empty_graph, partial(_allowed_job, request))
    with keeping_printed(MAX_FAILURE_CHARACTERS) as printed:
        cases = run_cases(directory, roots, host) if request.testing and not errors else []
    errors += [
        clip(f"tests/{case.path.name}: {'; '.join(case.failures)}", MAX_FAILURE_CHARACTERS)
        for case in cases
        if not case.passed
    ]
    if errors and printed.total:
        errors.append(f"The cases printed: {printed.text()}")
    warnings = [str(problem) for problem in problems if problem.severity == "warning"]
    return CheckReport(errors=errors, warnings=warnings, cases=len(cases))


def check_statically(request: CheckRequest) -> CheckReport:
    """Reads the code without running any of it, so the runner itself may call this."""
    problems = validate_directory(Path(request.directory))
    errors = [str(problem) for problem in problems if problem.severity == "error"]
    warnings = [str(problem) for problem in problems if problem.severity == "warning"]
    return CheckReport(errors=errors, warnings=warnings, cases=0)


def _empty_graph() -> AbstractContextManager[Any]:
    from fracta_platform.runner.case_graphs import case_graph

    return case_graph(connect_to_platform())


def _allowed_job(request: CheckRequest, job: Job) -> Job:
    """In a trial with access outside the sandbox, run a copy of the checked bytes, since the folder may change."""
    if request.allowed_code is None:
        return job
    name, files = job.definition.name, code_files(job.definition.directory)
    if code_sha256(files) not in request.allowed_code:
        raise FractaError(
            f"{name} would run with access outside the sandbox, which no operator has granted it.",
            code="callee_not_promoted",
            hint=f"An operator must promote {name} first.",
        )
    copy = Path(tempfile.mkdtemp(), job.definition.directory.name)  # It is deleted with the process's scratch folder.
    if (binding := job.definition.directory / BINDING).exists():
        files[BINDING] = binding.read_bytes()
    for path, content in files.items():
        (copy / path).parent.mkdir(parents=True, exist_ok=True)
        (copy / path).write_bytes(content)
    return replace(job, definition=replace(job.definition, directory=copy))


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
