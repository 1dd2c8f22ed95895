"""The command line's entry point. To start quickly, each command imports heavy modules only when it runs."""

import sys
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from fracta_platform.cli import agents, backup, gateway, graph, lifecycle, registry, runs, strategies, tokens, ui, watch
from fracta_platform.cli.options import given
from fracta_strategies.errors import FractaError
from fracta_strategies.host import print_error

app = typer.Typer(
    name="fracta",
    help="A gateway that gives agents your MCP servers' tools, and strategies that do their counting for them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(requested: bool) -> None:
    if requested:
        from importlib.metadata import version

        print(f"fracta {version('fracta-strategies')}")
        raise typer.Exit


@app.callback()
def _global_options(
    root: Annotated[Path | None, typer.Option(help="The project's folder. By default, the nearest one above.")] = None,
    config: Annotated[Path | None, typer.Option(help="A file to read in place of ROOT/fracta.yaml.")] = None,
    _: Annotated[bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print it.")] = False,
) -> None:
    given.root, given.config = root, config


_COMMANDS: list[tuple[Callable[..., None], ...]] = [
    (lifecycle.init, lifecycle.up, lifecycle.down, lifecycle.status, lifecycle.service, lifecycle.doctor),
    (agents.spawn, agents.list_agents, agents.peek, agents.logs, watch.watch, agents.say, agents.send),
    (agents.inbox, agents.diff, agents.merge, agents.kill),
    (ui.ui, runs.runs, gateway.serve, gateway.audit, backup.backup, backup.restore),
]
for _command in chain(*_COMMANDS):
    app.command("list" if _command is agents.list_agents else None)(_command)
app.add_typer(lifecycle.aliases, name="controlplane")
app.add_typer(strategies.commands, name="strategy")
app.add_typer(tokens.commands, name="token")
app.add_typer(registry.commands, name="registry")
app.add_typer(graph.commands, name="graph")


def main(arguments: list[str] | None = None) -> None:
    """Exits with 1 when a command fails, and with 2 on a usage error."""
    try:
        app(arguments, prog_name="fracta")
    except FractaError as error:
        print_error(error.text("cli"))
        sys.exit(1)
