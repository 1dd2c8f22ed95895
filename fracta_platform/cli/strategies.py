"""`fracta strategy`."""

import re
import shlex
import sys
from typing import Annotated, Any

import typer

from fracta_platform.cli.client import control_plane, segment
from fracta_platform.cli.options import JsonFlag
from fracta_platform.cli.output import print_result, print_rows, print_text, print_warning
from fracta_strategies.errors import UsageError
from fracta_strategies.host import counted, visible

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
def show(name: str, as_json: JsonFlag = False) -> None:
    """Print a strategy's code and binding, with its hash, its author, and the access that promoting it grants."""
    review = control_plane().get(f"/strategies/{segment(name)}")
    print_result(review, as_json, *_summary(review), *(line for file in review["files"] for line in _numbered(file)))


@commands.command()
def diff(
    name: str,
    archived: Annotated[
        str | None, typer.Option(help="Compare with this archived code: `latest`, or its version, hash or id.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Print how a strategy's code differs from its last promoted code, or from an archived one.

    Example: fracta strategy diff rare-logins --archived 1.0.0
    """
    found = control_plane().get(f"/strategies/{segment(name)}/diff", archived=archived)
    heading = [f"from  {found['against_sha256']}  {found['against']}", f"to    {found['code_sha256']}  on disk now"]
    print_result(found, as_json, *heading, found["patch"].removesuffix("\n") or "The code is the same.")


@commands.command()
def promote(
    name: str,
    version: Annotated[str | None, typer.Option(help="Refuse unless this is the version on disk.")] = None,
    code_sha256: Annotated[
        str | None, typer.Option(help="Refuse unless this is the hash of its code, as `show` and `diff` print it.")
    ] = None,
    binding_sha256: Annotated[
        str | None, typer.Option(help="Refuse unless this is the hash of its binding, or `none`, as `show` prints it.")
    ] = None,
    reason: Reason = "",
    yes: Annotated[bool, typer.Option("--yes", help="At a terminal, do not ask before granting access.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Recommend a strategy for routine use, and grant its code the access that it asks for. Its test cases must pass.

    Example: fracta strategy promote login-brute-force --reason "checked against March's incidents"
    """
    path = f"/strategies/{segment(name)}"
    review = control_plane().get(path)
    if not as_json:
        print_text("\n".join(_summary(review)))
    if review["trial_warning"]:
        print_warning(review["trial_warning"])
    if review["grants"] and not (review["promoted_by_hand"] or yes or as_json) and sys.stdin.isatty():
        typer.confirm("Promote it?", abort=True)
    body = {"version": version, "reason": reason, "code_sha256": code_sha256 or review["code_sha256"]}
    body["binding_sha256"] = binding_sha256 or review["binding_sha256"] or "none"
    done = control_plane().post(f"{path}/promote", body)
    unchanged = done["was"] == done["status"] and review["promoted_by_hand"]
    print_result(done, as_json, f"{name} {done['version']} {'was promoted already' if unchanged else 'is promoted'}.")


@commands.command()
def remove(name: str, reason: Reason = "", as_json: JsonFlag = False) -> None:
    """Move a strategy's files to the archive, and take back the access that promotions granted it."""
    done = control_plane().post(f"/strategies/{segment(name)}/remove", {"reason": reason})
    print_result(done, as_json, f"{name} is removed. Its files are in {done['archived']}, in the strategy folder.")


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


@commands.command(hidden=True, add_help_option=False, context_settings={"ignore_unknown_options": True})
def run(arguments: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    command = shlex.join(["fracta-strategies", "run", *(arguments or ["NAME"])])
    hint = f"Use `{command}`. On the gateway, call the tool strategy_run."
    raise UsageError("`fracta strategy` runs no strategy.", hint=hint)


def _summary(review: dict[str, Any]) -> list[str]:
    author = "a model" if review["written_by_model"] else "fracta" if review["shipped"] else "an operator"
    facts = [
        ("strategy", f"{review['name']} {review['version']}, {review['status']}"),
        ("path", review["path"]),
        ("written by", author),
        ("code_sha256", review["code_sha256"]),
        ("binding", review["binding_sha256"] or "none"),
        *(
            ("granted" if review["promoted_by_hand"] else "would grant", access)
            for access in review["grants"] or ["no more access than any strategy has"]
        ),
    ]
    return [f"{label:<12} {visible(value)}" for label, value in facts]


def _numbered(file: dict[str, Any]) -> list[str]:
    """The numbers keep a file's text from passing for a heading."""
    heading = f"\n== {visible(file['path'])}"
    if file["text"] is None:
        return [f"{heading} (binary, {counted(file['size'], 'byte')})"]
    lines = re.split(r"\r\n|\r|\n", file["text"].rstrip("\r\n"))  # Python ends a line at each of these
    return [heading, *(f"{number:>4}  {line}" for number, line in enumerate(lines, 1))]
