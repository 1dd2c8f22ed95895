"""The `fracta_*` tools. Those that need only the store are served wherever they are called."""

from collections.abc import Callable
from typing import Any

from pydantic import Field

from fracta_platform.agents import mail, views
from fracta_platform.agents.spawner import Spawn
from fracta_platform.auth.roles import Caller, Role
from fracta_platform.server.tools import MAX_REPLY_BYTES, Arguments, Tool
from fracta_platform.store.database import Store

_USAGE = ("input_tokens", "output_tokens", "cost_usd")
_LISTED = ("name", "status", "branch", "workspace", "current_intent", "unread_messages", *_USAGE)
_LISTED_IF_KNOWN = ("reason", "parent")
_LIST_BYTES = 2 * MAX_REPLY_BYTES  # some 250 agents
_LOG_BYTES = MAX_REPLY_BYTES - 1000


class Named(Arguments):
    name: str = Field(min_length=1)


class Logs(Arguments):
    task: str = Field(description="The agent's name.")
    lines: int = Field(100, description="How many of the last lines.")


class Say(Named):
    message: str


class Kill(Named):
    keep_files: bool = False


class Send(Arguments):
    to: str = Field(description="An agent's name, or chessmaster for the people in charge.")
    message: str
    sender: str | None = Field(None, alias="from", description="Ignored.")


class Own(Arguments):
    name: str | None = Field(None, description="Ignored.")


class Intent(Own):
    intent: str


def store_tools(store: Store) -> list[Tool]:
    return [
        Tool(
            "fracta_list",
            "List the agents, with status, branch, intent, unread mail and usage.",
            Arguments,
            lambda _, __: [_brief(agent) for agent in views.list_agents(store)],
            read_only=True,
            max_bytes=_LIST_BYTES,
        ),
        Tool(
            "fracta_peek",
            "An agent's status and recent output. It is not disturbed.",
            Named,
            lambda _, given: views.peek(store, given.name),
            read_only=True,
        ),
        Tool(
            "fracta_logs",
            "The end of the raw log of yourself or of an agent that you spawned.",
            Logs,
            lambda caller, given: views.tail(views.log(store, caller, given.task, given.lines), _LOG_BYTES),
            read_only=True,
        ),
        Tool(
            "fracta_send",
            "Leave a message in another's inbox. It does not interrupt or wake them.",
            Send,
            lambda caller, given: mail.send(store, caller, given.to, given.message),
        ),
        Tool(
            "fracta_inbox",
            "Take your unread messages, oldest first. Each is shown once. If `unread` is above 0, call again.",
            Own,
            lambda caller, _: mail.take_inbox(store, caller),
        ),
        Tool(
            "fracta_set_intent",
            "For a spawned agent: tell the others, in a line, what you are working on.",
            Intent,
            lambda caller, given: mail.set_intent(store, caller, given.intent),
        ),
    ]


def lifecycle_tools(
    spawn: Callable[[Caller, Spawn], Any],
    say: Callable[[Caller, Say], Any],
    merge: Callable[[Caller, Named], Any],
    kill: Callable[[Caller, Kill], Any],
) -> list[Tool]:
    """The tools that only a control plane can carry out."""
    return [
        Tool("fracta_spawn", "Start an agent in a workspace of its own. It may be queued at first.", Spawn, spawn),
        Tool("fracta_say", "Resume an agent that you spawned with a message, once its turn has ended.", Say, say),
        Tool("fracta_merge", "Merge the commits of an agent that you spawned.", Named, merge, Role.AUTHOR),
        Tool("fracta_kill", "Stop an agent that you spawned, save its work and remove its workspace.", Kill, kill),
    ]


def _brief(agent: dict[str, Any]) -> dict[str, Any]:
    known = [key for key in _LISTED_IF_KNOWN if agent[key] is not None]
    return {key: agent[key] for key in (*_LISTED, *known)}
