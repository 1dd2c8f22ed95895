"""`fracta backup` and `fracta restore`. They open the stores themselves, so the platform may be up or down."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fracta_platform.cli.client import refuse_agents
from fracta_platform.cli.options import JsonFlag, configured_project
from fracta_platform.cli.output import print_result, print_warning
from fracta_strategies.host import counted

if TYPE_CHECKING:
    from fracta_platform.supervisor.backup import BackupSummary

NoGraph = Annotated[bool, typer.Option("--no-graph", help="Copy the SQL store alone.")]


def backup(file: Path, no_graph: NoGraph = False, as_json: JsonFlag = False) -> None:
    """Save the SQL store and the graph in a new file. The platform may be running.

    Example: fracta backup monday.zip
    """
    from fracta_platform.supervisor.backup import back_up

    refuse_agents("backup")
    _report(back_up(configured_project(), file, with_graph=not no_graph), f"Saved {{}} in {file}.", as_json)


def restore(file: Path, no_graph: NoGraph = False, as_json: JsonFlag = False) -> None:
    """Fill an empty SQLite or PostgreSQL store, and an empty graph, from a backup.

    Example: fracta restore monday.zip
    """
    from fracta_platform.supervisor.backup import restore as restore_file

    refuse_agents("restore")
    _report(restore_file(configured_project(), file, with_graph=not no_graph), f"Restored {{}} from {file}.", as_json)


def _report(copied: "BackupSummary", sentence: str, as_json: bool) -> None:
    for warning in copied.warnings:
        print_warning(warning)
    graph = copied.graph
    of_graph = f"a graph of {counted(graph['nodes'], 'node')} and {counted(graph['edges'], 'edge')}" if graph else None
    print_result(
        asdict(copied),
        as_json,
        sentence.replace("{}", f"{counted(sum(copied.rows.values()), 'row')} and {of_graph or 'no graph'}", 1),
    )
