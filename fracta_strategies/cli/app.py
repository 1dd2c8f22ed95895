"""The command line's entry point. Every command ends with a message or one JSON document, and an exit code.

A command is a function that returns its exit code, or raises a FractaError. Only the requested command is imported.
"""

import gc
import os
import sys
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from fracta_strategies.cli.signals import interrupt_on_signals
from fracta_strategies.errors import FractaError, UsageError
from fracta_strategies.util.terminal import print_error, print_json

PROGRAM = "fracta-strategies"
ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000  # At Python's 700, a run scans its later imports again and again.
COMMANDS = {
    "scan": "scan:scan",
    "run": "run:run",
    "profile": "profile:profile",
    "query": "query:query",
    "list": "listing:list_strategies",
    "log-types": "log_types:list_log_types",
    "describe": "describe:describe",
    "validate": "validate:validate",
    "new": "new:new",
    "test": "testing:run_tests",
    "catalogue": "catalogue:catalogue",
    "schema": "schema:schema",
}
"""Each command's module and function."""
_USE_DUCKDB = ("scan", "run", "profile", "query")

_HELP = """Count, join and rank log rows in DuckDB, and get a small answer with a receipt.

Exit codes: 0 complete; 1 a step, a fetch or a check failed; 2 bad usage, params, definition or input file;
3 complete, on partial data."""


def build_app(names: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        help=_HELP,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_global_options)
    for name in names:
        module, function = COMMANDS[name].split(":")
        app.command(name)(getattr(import_module(f"{__package__}.{module}"), function))
    return app


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    given = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    # Pydantic would search every installed package for plugins, which takes longer than reading a contract.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    gc.disable()  # imports make no garbage, yet scanning them, now and at exit, costs a tenth of a short run
    app = _app_for(given[0])
    gc.freeze()
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    gc.enable()
    as_json = "--json" in given
    with interrupt_on_signals() as received:
        try:
            code = typer.main.get_command(app).main(given, PROGRAM, standalone_mode=False, windows_expand_args=False)
        except typer.TyperException as error:
            command = " ".join([PROGRAM, *given[:1]]) if given[0] in COMMANDS else PROGRAM
            code = _report(UsageError(error.format_message(), hint=f"See {command} --help"), as_json)
        except FractaError as error:
            code = _report(error, as_json)
        except KeyboardInterrupt:
            code = None
        except Exception as error:
            from fracta_strategies.util.tracebacks import unexpected

            # DuckDB turns a signal during a query into an error of its own.
            code = None if received else _report(unexpected(error), as_json)
    if received:
        message = f"Stopped by {received[0].name} before it had finished."
        _report(FractaError(message, category="transient", code="interrupted"), as_json)
        code = 128 + received[0]
    sys.exit(code or 0)


def _app_for(command: str) -> typer.Typer:
    if command not in _USE_DUCKDB:
        return build_app([command] if command in COMMANDS else COMMANDS)
    from fracta_strategies.execution.database import connecting_ahead

    with connecting_ahead():
        return build_app([command])


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"{PROGRAM} {version(PROGRAM)}")
        raise typer.Exit


def _global_options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def _report(error: FractaError, as_json: bool) -> int:
    if as_json:
        from fracta_strategies.execution.result import failed

        print_json(failed(error, audience="cli").to_dict())
    else:
        print_error(error.text("cli"))
    return 2 if error.category == "validation" else 1
