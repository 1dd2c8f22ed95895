"""`fracta watch`: one agent's events as they happen, or a live table of them all."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fracta_platform.cli.client import ApiClient, control_plane, segment
from fracta_platform.cli.options import JsonFlag
from fracta_platform.errors import UnavailableError
from fracta_strategies.host import terminal

if TYPE_CHECKING:
    from rich.table import Table

REFRESH_SECONDS = 0.5
RECONNECT_SECONDS = 30  # long enough for a control plane to be restarted

_ACTIVE = ("queued", "running")
_STYLES = {"status": "bold", "intent": "cyan", "tool": "dim", "error": "red", "workspace": "bold"}


def watch(
    name: Annotated[str | None, typer.Argument(help="The agent to follow. Without one, all.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Follow an agent until it ends, or watch the whole swarm.

    With a name, the exit code is 0 only if the agent completed.
    """
    client = control_plane()
    if name:
        raise typer.Exit(0 if _follow(client, name, as_json) == "completed" else 1)
    if sys.stdout.isatty() and not as_json:
        _show_live(client)
    else:
        _print_changes(client, as_json)


def agent_table(agents: list[dict[str, Any]]) -> "Table":
    headers = ["name", "status", "branch", "unread", "tokens", "cost", "intent or reason"]
    return terminal.table(headers, map(_row, agents))


def _row(agent: dict[str, Any]) -> list[object]:
    tokens = None if agent["input_tokens"] is None else agent["input_tokens"] + agent["output_tokens"]
    cost = None if agent["cost_usd"] is None else f"${agent['cost_usd']:.2f}"
    return [agent["name"], agent["status"], agent["branch"], agent["unread_messages"], tokens, cost, _note(agent)]


def _note(agent: dict[str, Any]) -> str:
    return agent["reason"] or agent["current_intent"] or ""


def _follow(client: ApiClient, name: str, as_json: bool) -> str:
    """Returns the agent's last status. A broken stream resumes after the last event."""
    after, give_up_at = 0, 0.0
    while True:
        try:
            for line in client.lines(f"/agents/{segment(name)}/watch", after=after):
                give_up_at = time.monotonic() + RECONNECT_SECONDS
                event = json.loads(line.removeprefix("data:")) if line.startswith("data:") else {}
                if "status" in event:
                    return str(event["status"])
                if "id" in event:
                    after = event["id"]
                    _print_event(event, as_json)
        except UnavailableError:
            if time.monotonic() > give_up_at:
                raise
        time.sleep(REFRESH_SECONDS)


def _print_event(event: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(event), flush=True)
    elif event["kind"] == "text":
        terminal.say(event["text"])
    else:
        terminal.say(f"[{event['kind']}] {event['text']}", _STYLES.get(event["kind"], ""))


def _snapshots(client: ApiClient) -> Iterator[list[dict[str, Any]]]:
    give_up_at = 0.0
    while True:
        try:
            yield client.get("/agents")
            give_up_at = time.monotonic() + RECONNECT_SECONDS
        except UnavailableError:
            if time.monotonic() > give_up_at:
                raise
        time.sleep(REFRESH_SECONDS)


def _show_live(client: ApiClient) -> None:
    """Until Ctrl-C. Running agents come first, since a screen may not hold all."""
    from rich.live import Live

    with suppress(KeyboardInterrupt), Live(console=terminal.console(), auto_refresh=False) as live:
        for agents in _snapshots(client):
            agents.sort(key=lambda agent: (agent["status"] != "running", agent["status"] != "queued"))
            live.update(agent_table(agents), refresh=True)


def _print_changes(client: ApiClient, as_json: bool) -> None:
    """A line for each change, until no agent is queued or running."""
    shown: dict[str, str] = {}
    for agents in _snapshots(client):
        for agent in agents:
            line = ": ".join(filter(None, [f"{agent['name']} is {agent['status']}", _note(agent)]))
            if shown.get(agent["name"]) != line:
                shown[agent["name"]] = line
                print(json.dumps(agent) if as_json else terminal.visible(line), flush=True)
        if not any(agent["status"] in _ACTIVE for agent in agents):
            return
