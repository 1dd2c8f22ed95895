"""`fracta strategy` and `fracta runs`."""

from typing import Annotated

import typer

from fracta_platform.cli.client import control_plane, segment
from fracta_platform.cli.options import JsonFlag
from fracta_platform.cli.output import print_result, print_rows, print_text
from fracta_strategies.host import counted

commands = typer.Typer(help="How far each strategy is trusted, and changing that.", no_args_is_help=True)

Reason = Annotated[str, typer.Option(help="Why. It is kept in the strategy's history.")]


@commands.command("list")
def list_strategies(
    status: Annotated[str | None, typer.Option(help="Only these, such as validated,promoted.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """List the strategies, with their status and scores."""
    columns = ["name", "version", "status", "run_count", "reliability", "composite_score", "last_run_at"]
    print_rows(control_plane().get("/strategies", status=status), columns, as_json)


@commands.command()
def promote(
    name: str,
    version: Annotated[str | None, typer.Option(help="Refuse unless this is the version on disk.")] = None,
    reason: Reason = "",
    as_json: JsonFlag = False,
) -> None:
    """Recommend a strategy, as its files are now, for routine use. Its test cases must pass.

    Example: fracta strategy promote login-brute-force --reason "checked against March's incidents"
    """
    done = control_plane().post(f"/strategies/{segment(name)}/promote", {"version": version, "reason": reason})
    outcome = "was promoted already" if done["was"] == done["status"] else "is promoted"
    print_result(done, as_json, f"{name} {done['version']} {outcome}.")


@commands.command()
def deprecate(name: str, reason: Reason = "", as_json: JsonFlag = False) -> None:
    """Make a strategy warn at each run, and retire after 30 days without one."""
    done = control_plane().post(f"/strategies/{segment(name)}/deprecate", {"reason": reason})
    print_result(done, as_json, f"{name} is deprecated.")


@commands.command()
def restore(name: str, reason: Reason = "", as_json: JsonFlag = False) -> None:
    """Give a deprecated or retired strategy back the status that it had earned."""
    done = control_plane().post(f"/strategies/{segment(name)}/restore", {"reason": reason})
    print_result(done, as_json, f"{name} is restored.")


@commands.command()
def history(name: str, as_json: JsonFlag = False) -> None:
    """List every change of a strategy's status, with who made it and why."""
    changes = control_plane().get(f"/strategies/{segment(name)}/history")
    rows = changes if as_json else [{**each, "code": (each["code_sha256"] or "")[:8]} for each in changes]
    print_rows(rows, ["time", "event", "actor", "version", "code", "reason"], as_json, empty="No change yet.")


def runs(
    strategy: Annotated[str | None, typer.Argument(help="Only this strategy's.")] = None,
    limit: Annotated[int, typer.Option(help="How many of the latest to show.")] = 50,
    as_json: JsonFlag = False,
) -> None:
    """List the latest runs, with the bytes that each kept out of its caller's context."""
    found = control_plane().get("/runs", strategy=strategy, limit=limit)
    columns = ["time", "name", "caller", "outcome", "seconds", "rows", "returned_bytes", "bytes_kept_out", "note"]
    print_rows(found, columns, as_json, empty="No run yet.")
    if found and not as_json:
        kept_out = counted(sum(run["bytes_kept_out"] for run in found), "byte")
        print_text(f"{counted(len(found), 'run')} kept {kept_out} out of the context.")
