"""The `test` command."""

from collections import Counter
from textwrap import indent
from typing import Annotated

from typer import Option

from fracta_strategies.cli.options import JsonOption, StrategiesOption
from fracta_strategies.cli.problems import print_problems
from fracta_strategies.cli.run import printing_to_stderr
from fracta_strategies.cli.targets import PathsArgument, targets
from fracta_strategies.definition.discovery import Roots
from fracta_strategies.definition.log_type_files import SHIPPED, log_type_folders, read_log_type
from fracta_strategies.errors import UsageError
from fracta_strategies.testing.log_type_cases import run_log_type_cases
from fracta_strategies.testing.log_type_coverage import untested_fields
from fracta_strategies.testing.runner import CaseResult, run_case
from fracta_strategies.util.terminal import console, print_json, say, styled
from fracta_strategies.util.text import listing

_COLOURS = {"passed": "green", "updated": "yellow", "failed": "bold red", "error": "bold red"}


def run_tests(
    paths: PathsArgument = None,
    update: Annotated[
        bool, Option("--update", help="Rewrite each failing or missing `expect` to what the run gives.")
    ] = False,
    strategies: StrategiesOption = None,
    as_json: JsonOption = False,
) -> int:
    """Run the cases of strategies and log types. Exits 1 if one fails, and 2 if one cannot be read.

    \b
    Examples:
      fracta-strategies test
      fracta-strategies test strategies/noisy-sources/tests/sample.yaml --update
    """
    roots = Roots.chosen(strategies)
    found = targets(paths, roots)
    untested = [str(directory) for directory, cases in found.cases.items() if not cases]
    untested += [str(path) for path, cases in found.log_types.items() if not cases]
    if len(untested) == len(found.cases) + len(found.log_types):
        raise UsageError(f"There is no tests/*.yaml in {listing(untested, 5)}. `run --record` writes one.")
    outcomes = []
    for path in (path for cases in found.cases.values() for path in cases):
        with printing_to_stderr():
            outcomes.append(run_case(path, roots, update=update))
        if not as_json:
            _print_outcome(outcomes[-1])
    for log_type, cases in found.log_types.items():
        if cases:
            outcomes.append(run_log_type_cases(cases, log_type_folders(roots)))
            if outcomes[-1].passed and not log_type.resolve().is_relative_to(SHIPPED):
                found.problems += untested_fields(read_log_type(log_type), cases)
            if not as_json:
                _print_outcome(outcomes[-1])
    counts = Counter(outcome.status for outcome in outcomes)
    code = 2 if counts["error"] else 1 if counts["failed"] else 0
    if as_json:
        more = {"untested": untested, "problems": [problem.to_dict() for problem in found.problems]}
        totals = {status: counts[status] for status in _COLOURS}
        print_json({**totals, "cases": [outcome.to_dict() for outcome in outcomes], **more})
        return code
    print_problems(found.problems)
    if untested:
        say(f"No cases: {listing(untested)}", "yellow")
    total = ", ".join(f"{counts[status]:,} {status}" for status in _COLOURS if counts[status])
    say(f"\n{total}", "bold red" if code else "bold green")
    return code


def _print_outcome(outcome: CaseResult) -> None:
    status, took = styled(outcome.status.ljust(7), _COLOURS[outcome.status]), f"{outcome.duration_ms:,} ms"
    console().print(status, styled(str(outcome.path)), styled(took, "dim"), soft_wrap=True)
    for failure in outcome.failures:
        say(indent(failure, " " * 8))
