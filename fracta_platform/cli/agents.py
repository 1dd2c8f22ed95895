"""The commands that start, inspect, message and stop agents."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from fracta_platform.cli.client import control_plane, segment
from fracta_platform.cli.options import JsonFlag
from fracta_platform.cli.output import print_result
from fracta_platform.cli.watch import agent_table
from fracta_platform.errors import BadRequestError
from fracta_strategies.host import counted, listing, terminal

Name = Annotated[str, typer.Argument(help="The agent's name.", show_default=False)]
Text = Annotated[str, typer.Argument(help="The message.", show_default=False)]


def spawn(
    name: Annotated[str | None, typer.Argument(help="The agent's name.", show_default=False)] = None,
    task: Annotated[str | None, typer.Option(help="The same as NAME.")] = None,
    contract: Annotated[str, typer.Option(help="What to do: the text, or a file that holds it.")] = "",
    runtime: Annotated[str | None, typer.Option(help="claude, codex, opencode, or one from fracta.yaml.")] = None,
    model: Annotated[str | None, typer.Option(help="The model, as the runtime names it.")] = None,
    tier: Annotated[str | None, typer.Option(help="One of the runtime's model_tiers.")] = None,
    base: Annotated[str | None, typer.Option(help="The branch or commit to start from.")] = None,
    mode: Annotated[str | None, typer.Option(hidden=True)] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the command and prompt, and start nothing.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Start an agent in a workspace of its own.

    Example: fracta spawn ssh-triage --contract "Find who brute-forced SSH, and commit a report."
    """
    if (name is None) == (task is None):
        raise BadRequestError("Name the agent once: `fracta spawn NAME`, or `fracta spawn --task NAME`.")
    request = {"task": task if name is None else name, "contract": _text_or_file(contract), "dry_run": dry_run}
    agent = control_plane().post("/agents", request | {"runtime": runtime, "model": model, "tier": tier, "base": base})
    place = agent["workspace"] + (f" on {agent['branch']}" if agent["branch"] else "")
    if dry_run:
        print_result(agent, as_json, f"Would run in {place}:", shlex.join(agent["command"]), "", agent["prompt"])
    else:
        print_result(agent, as_json, f"{agent['name']} is {agent['status']} in {place}.")


def list_agents(as_json: JsonFlag = False) -> None:
    """List the agents."""
    agents = control_plane().get("/agents")
    if agents and not as_json:
        terminal.console().print(agent_table(agents))
    else:
        print_result(agents, as_json, "There are no agents. Start one with `fracta spawn`.")


def peek(name: Name, as_json: JsonFlag = False) -> None:
    """Show an agent's status and recent output."""
    seen = control_plane().get(_path(name, "peek"))
    status = f"{name} is {seen['status']}" + (f": {seen['reason']}" if seen["reason"] else ".")
    print_result(seen, as_json, status, *filter(None, [seen["output"]]))


def logs(
    name: Name,
    lines: Annotated[int | None, typer.Option("--lines", "-n", min=1, help="Only this many of the last lines.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show an agent's raw log."""
    found = control_plane().get(_path(name, "logs"), lines=lines)
    _print_raw(found, as_json, found["log"])


def say(name: Name, text: Text, as_json: JsonFlag = False) -> None:
    """Resume an agent with a message. One that is running gets it when its turn ends."""
    said = control_plane().post(_path(name, "say"), {"message": text})
    when = "when its turn ends" if said["status"] == "running" else "as soon as a slot is free"
    print_result(said, as_json, f"{name} will get the message {when}.")


def send(name: Name, text: Text, as_json: JsonFlag = False) -> None:
    """Leave a message in an agent's inbox, without waking it."""
    print_result(control_plane().post("/messages", {"to": name, "message": text}), as_json, f"Sent to {name}.")


def inbox(
    again: Annotated[bool, typer.Option("--again", help="Show the messages that were read last.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Read your new messages. Each is shown once."""
    taken = control_plane().get("/inbox/read") if again else control_plane().post("/inbox")
    lines = [f"{each['sent_at']} {each['from']}: {_indented(each['message'])}" for each in taken["messages"]]
    if taken["unread"]:
        lines.append(f"{counted(taken['unread'], 'more message')} to read: run `fracta inbox`.")
    print_result(taken, as_json, *(lines or ["No messages."]))


def diff(name: Name, as_json: JsonFlag = False) -> None:
    """Show what an agent has changed, committed or not."""
    changes = control_plane().get(_path(name, "diff"))
    _print_raw(changes, as_json, changes["patch"] and changes["patch"] + "\n")


def merge(name: Name, as_json: JsonFlag = False) -> None:
    """Merge an agent's commits into the branch that is checked out."""
    merged = control_plane().post(_path(name, "merge"))
    if merged["commit"]:
        print_result(merged, as_json, f"Merged {merged['branch']} into {merged['into']}: {listing(merged['files'])}.")
    else:
        print_result(merged, as_json, f"{merged['branch']} has no commit that {merged['into']} lacks.")
    if merged["uncommitted"]:
        terminal.warn(f"{name} has not committed {listing(merged['uncommitted'])}, which the merge leaves out.")


def kill(
    name: Name,
    keep_files: Annotated[bool, typer.Option("--keep-files", help="Leave the workspace and the branch.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Stop an agent, save its unmerged work, and remove its workspace."""
    killed = control_plane().delete(_path(name), keep_files=keep_files)
    kept = f" Its files are in {killed['workspace']}." if killed["workspace"] else ""
    print_result(killed, as_json, f"{name} is stopped.{kept}", *(f"Saved: {place}" for place in killed["saved"]))


def _path(name: str, *rest: str) -> str:
    if not name:
        raise BadRequestError("The agent's name is empty.")
    return "/".join(["/agents", segment(name), *rest])


def _text_or_file(contract: str) -> str:
    if not os.path.isfile(contract):  # noqa: PTH113 (Path's own raises for a text too long to be a name)
        if contract.endswith((".md", ".txt")) and len(contract.split()) == 1:
            raise BadRequestError(f"--contract: there is no file {contract}.")
        return contract
    try:
        return Path(contract).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise BadRequestError(f"--contract: {contract} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise BadRequestError(f"--contract: cannot read {contract}: {error.strerror}.") from None


def _indented(message: str) -> str:
    """Indent continuation lines, so that none looks like the start of another message."""
    return message.strip("\n").replace("\n", "\n    ")


def _print_raw(value: object, as_json: bool, text: str) -> None:
    """Tabs stay, so that a patch can be applied. Other control characters are escaped."""
    if as_json:
        terminal.print_json(value)
    else:
        print("\t".join(terminal.visible(part, lines=True) for part in text.split("\t")), end="")
