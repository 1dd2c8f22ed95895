"""The `validate` command."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Option

from fracta_strategies.analysis.validation import in_order, name_clashes, validate_directory
from fracta_strategies.cli.options import JsonOption, StrategiesOption
from fracta_strategies.cli.problems import print_problems
from fracta_strategies.cli.targets import PathsArgument, targets
from fracta_strategies.definition.discovery import Roots
from fracta_strategies.definition.files import read_definition
from fracta_strategies.errors import DefinitionError, Problem
from fracta_strategies.testing.cases import read_case
from fracta_strategies.testing.log_type_cases import log_type_problems
from fracta_strategies.util.terminal import print_json, say
from fracta_strategies.util.text import counted


def validate(
    paths: PathsArgument = None,
    strict: Annotated[bool, Option("--strict", help="Count warnings, such as an unknown key, as errors.")] = False,
    strategies: StrategiesOption = None,
    as_json: JsonOption = False,
) -> int:
    """Find every problem in contracts, bindings, steps, log types and cases. Runs no code. Exits 1 on an error.

    \b
    Examples:
      fracta-strategies validate
      fracta-strategies validate strategies/noisy-sources --strict
    """
    found = targets(paths, Roots.chosen(strategies))
    problems = [*found.problems, *name_clashes(found.cases)]
    for directory, cases in found.cases.items():
        problems += [*validate_directory(directory), *_case_problems(directory, cases)]
    problems += [problem for each in found.log_types.items() for problem in log_type_problems(*each)]
    problems = [problem._replace(severity="error") if strict else problem for problem in in_order(problems)]
    errors = sum(problem.severity == "error" for problem in problems)
    if as_json:
        listed = [problem.to_dict() for problem in problems]
        print_json(
            {"valid": not errors, "checked": list(map(str, [*found.cases, *found.log_types])), "problems": listed}
        )
    else:
        print_problems(problems, stderr=False)
        checked = "1 strategy" if len(found.cases) == 1 else f"{len(found.cases):,} strategies"
        if found.log_types:
            checked = f"{checked} and " * bool(found.cases) + counted(len(found.log_types), "log type")
        counts = f"{counted(errors, 'error')}, {counted(len(problems) - errors, 'warning')}"
        summary = counts if problems else "no problems"
        say(f"Checked {checked}: {summary}.", "red" if errors else "yellow" if problems else "green")
    return 1 if errors else 0


def _case_problems(directory: Path, cases: list[Path]) -> Iterator[Problem]:
    with suppress(DefinitionError):  # the contract's own problems are already reported
        contract = read_definition(directory).contract
        for path in cases:
            try:
                read_case(path, contract)
            except DefinitionError as error:
                yield from error.problems
