"""The command line's entry point. Each area's module adds its own commands, and imports what is heavy only in them."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from fracta_platform.cli.options import given
from fracta_strategies.errors import FractaError
from fracta_strategies.host import complain

AREAS = [
    "lifecycle",
    "agents",
    "strategies",
    "tokens",
    "gateway",
    "registry",
    "graph",
    "backup",
]

app = typer.Typer(
    name="fracta",
    help="A gateway that gives agents your MCP servers' tools, and strategies that do their counting for them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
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


for _area in AREAS:
    import_module(f"fracta_platform.cli.{_area}").register(app)


def main(arguments: list[str] | None = None) -> None:
    """Exits with 1 when a command fails, and with 2 when it is not understood."""
    try:
        app(arguments, prog_name="fracta")
    except FractaError as error:
        complain(error.text("cli"))
        sys.exit(1)
