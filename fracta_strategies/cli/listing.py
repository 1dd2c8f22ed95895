"""The `list` command."""

from fracta_strategies.analysis.dag import Dag
from fracta_strategies.analysis.dag_cache import read_dags
from fracta_strategies.analysis.summaries import dag_details, summary
from fracta_strategies.cli.options import JsonOption, StrategiesOption
from fracta_strategies.cli.problems import print_problems
from fracta_strategies.definition.discovery import discover
from fracta_strategies.definition.files import Definition
from fracta_strategies.execution.api import cache_folder
from fracta_strategies.util.terminal import console, print_json, say, table


def list_strategies(strategies: StrategiesOption = None, as_json: JsonOption = False) -> None:
    """List the strategies, and the errors of any that cannot run. Runs none of their code."""
    found = discover(strategies)
    listed = list(zip(found, read_dags([each.directory for each in found], cache_folder()), strict=True))
    problems = [*found.problems, *(problem for _, dag in listed for problem in dag.problems)]
    if as_json:
        entries = [
            {**summary(each.contract), "path": str(each.directory), "shipped": each.shipped, "dag": dag_details(dag)}
            for each, dag in listed
        ]
        print_json({"strategies": entries, "problems": [problem.to_dict() for problem in problems]})
        return
    if listed:
        grid = table(("Strategy", "Tables", "Steps", "Description"), [_row(*pair) for pair in listed])
        grid.columns[0].no_wrap = True
        grid.columns[0].style = "bold"
        grid.columns[1].max_width = 16
        console().print(grid)
    else:
        say("There are no strategies here. Make one with: fracta-strategies new NAME")
    if any(dag.unknown for _, dag in listed):
        say("\n? The steps cannot be known without running the code. `describe` says why.", "dim")
    print_problems(problems)


def _row(definition: Definition, dag: Dag) -> tuple[object, ...]:
    contract = definition.contract
    steps = "?" if dag.unknown else "broken" if dag.problems else len(dag.steps)
    first_sentence = " ".join(contract.description.split()).partition(". ")[0].removesuffix(".")
    return contract.name, list(contract.requires.tables), steps, first_sentence
