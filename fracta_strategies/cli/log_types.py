"""The `log-types` command."""

from typing import Any

from fracta_strategies.cli.options import JsonOption, StrategiesOption
from fracta_strategies.cli.problems import print_problems
from fracta_strategies.definition.discovery import Roots
from fracta_strategies.definition.log_type_files import LogTypeFile, find_log_types, log_type_folders, readable
from fracta_strategies.errors import Problem
from fracta_strategies.util.terminal import console, print_json, table


def list_log_types(strategies: StrategiesOption = None, as_json: JsonOption = False) -> None:
    """List the log types, shipped and your own, with the kinds of event that each gives."""
    problems: list[Problem] = []
    files = readable(find_log_types(log_type_folders(Roots.chosen(strategies))).values(), problems)
    if as_json:
        print_json({"log_types": list(map(_entry, files)), "problems": [problem.to_dict() for problem in problems]})
        return
    rows = [
        (file.name, "shipped" if file.shipped else "yours", file.kinds, " ".join(file.log_type.description.split()))
        for file in files
    ]
    grid = table(("Log type", "From", "Events", "Description"), rows)
    grid.columns[0].no_wrap = True
    grid.columns[0].style = "bold"
    console().print(grid)
    print_problems(problems)


def _entry(file: LogTypeFile) -> dict[str, Any]:
    described = file.log_type.model_dump(include={"name", "description", "references"})
    return {**described, "events": file.kinds, "path": str(file.path), "shipped": file.shipped, "sha256": file.sha256}
