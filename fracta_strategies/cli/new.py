"""The `new` command."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fracta_strategies.cli.options import JsonOption, pairs
from fracta_strategies.definition.discovery import Roots
from fracta_strategies.errors import UsageError
from fracta_strategies.scaffold.writer import create_strategy
from fracta_strategies.util.terminal import print_json, say, warn


def new(
    name: Annotated[str, Argument(metavar="NAME", help="Such as noisy-hosts.")],
    from_file: Annotated[
        list[str] | None, Option(metavar="TABLE=PATH", help="Draft the table's columns and its fixture from a file.")
    ] = None,
    strategies: Annotated[
        Path | None, Option(metavar="DIR", help="Where it goes. By default FRACTA_STRATEGIES, else ./strategies.")
    ] = None,
    as_json: JsonOption = False,
) -> int:
    """Start a strategy that runs and has a passing case. Overwrites nothing.

    \b
    Examples:
      fracta-strategies new noisy-hosts
      fracta-strategies new noisy-hosts --from-file conn=conn.log
    """
    sources = list(pairs(from_file, "--from-file", "TABLE=PATH").items())
    if len(sources) > 1 or (sources and not sources[0][1]):
        raise UsageError("--from-file takes one TABLE=PATH. Add further tables in contract.yaml.")
    root = strategies.expanduser() if strategies else Roots.chosen().folders[0]
    directory, warnings = create_strategy(name, root, sources[0] if sources else None)
    files = sorted(path.relative_to(directory).as_posix() for path in directory.rglob("*") if path.is_file())
    if as_json:
        print_json({"strategy": name, "directory": str(directory), "files": files, "warnings": warnings})
        return 0
    target = str(directory) if strategies else name
    tables = [word for given in from_file or () for word in ("--table", given)]
    say(f"Wrote {directory}: {', '.join(files)}", "green")
    for warning in warnings:
        warn(warning)
    say(f"\nEdit strategy.py, then:\n  fracta-strategies {shlex.join(['run', target, *tables])}")
    say(f"  fracta-strategies {shlex.join(['test', target])}")
    return 0
