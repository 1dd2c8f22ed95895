"""The `catalogue` command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from fracta_strategies.catalogue.pages import Format
from fracta_strategies.catalogue.site import plan_catalogue
from fracta_strategies.cli.options import JsonOption, StrategiesOption
from fracta_strategies.cli.problems import print_problems
from fracta_strategies.cli.targets import own_roots
from fracta_strategies.definition.discovery import Roots, scan
from fracta_strategies.definition.log_type_files import log_types_under
from fracta_strategies.util.terminal import print_json, say
from fracta_strategies.util.text import counted


def catalogue(
    out: Annotated[Path, Option(metavar="DIR", help="Where the pages go.")] = Path("docs/strategies/catalogue"),
    kind: Annotated[Format, Option("--format", help="mdx for a docs site, md for a code host.")] = "mdx",
    nav: Annotated[
        Path | None, Option(metavar="docs.json", help="A Mintlify docs.json whose Catalogue group lists the pages.")
    ] = None,
    check: Annotated[bool, Option("--check", help="Write nothing, and exit 1 naming what is stale.")] = False,
    strategies: StrategiesOption = None,
    as_json: JsonOption = False,
) -> int:
    """Write a page for each of your strategies and log types, and an index. Runs none of their code.

    \b
    Examples:
      fracta-strategies catalogue --format md
      fracta-strategies catalogue --nav docs/docs.json --check
    """
    roots = own_roots(Roots.chosen(strategies))
    changes = plan_catalogue(scan(roots), out, kind, nav, log_types_under(roots.folders))
    written, removed = list(map(str, changes.to_write)), list(map(str, changes.to_remove))
    stale = written + removed if check else []
    if not check:
        changes.apply()
    if as_json:
        done = {"stale": stale} if check else {"written": written, "removed": removed}
        print_json({"pages": changes.pages, **done, "problems": [problem.to_dict() for problem in changes.problems]})
    else:
        verbs = {"stale  ": stale} if check else {"wrote  ": written, "removed": removed}
        if lines := [f"{verb} {path}" for verb, paths in verbs.items() for path in paths]:
            say("\n".join(lines))
        print_problems(changes.problems)
        if stale:
            say("The catalogue is out of date. Run this again without --check.", "bold red")
        elif changes.has_errors:
            say("The catalogue is incomplete. Fix the errors above.", "bold red")
        else:
            say(f"The catalogue is up to date: {counted(changes.pages, 'page')} in {out}.", "green")
    return 1 if stale or changes.has_errors else 0
