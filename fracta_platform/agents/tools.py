"""The `fracta_*` tools. Those that need only the store are served wherever they are called."""

from collections.abc import Callable, Mapping
from typing import Any

from pydantic import Field

from fracta_platform.agents import mail, service, spawner, views
from fracta_platform.agents.spawner import SpawnArguments
from fracta_platform.agents.swarm import Swarm
from fracta_platform.auth.roles import Caller
from fracta_platform.config.project import Project
from fracta_platform.config.roles import Role
from fracta_platform.server.api_client import ApiClient, segment
from fracta_platform.server.tools import MAX_REPLY_BYTES, Arguments, Tool
from fracta_platform.store.database import Store

_USAGE = ("input_tokens", "output_tokens", "cost_usd")
_LISTED = ("name", "status", "branch", "workspace", "current_intent", "unread_messages", *_USAGE)
_LISTED_IF_KNOWN = ("reason", "parent")
_LIST_BYTES = 2 * MAX_REPLY_BYTES  # some 250 agents
_LOG_BYTES = MAX_REPLY_BYTES - 1000


class AgentArguments(Arguments):
    name: str = Field(min_length=1)


class LogsArguments(Arguments):
    task: str = Field(description="The agent")
    lines: int = 100


class SayArguments(AgentArguments):
    message: str


class KillArguments(AgentArguments):
    keep_files: bool = False


class SendArguments(Arguments, defer_build=False):  # also a route's body
    to: str = Field(description="An agent, or chessmaster for the people")
    message: str
    sender: str | None = Field(None, alias="from", description="Ignored")


class InboxArguments(Arguments):
    name: str | None = Field(None, description="Ignored")


class IntentArguments(InboxArguments, defer_build=False):  # also a route's body
    intent: str


def control_plane_tools(swarm: Swarm) -> list[Tool]:
    return _store_tools(swarm.store) + _lifecycle_tools(
        spawn=lambda caller, given: spawner.spawn(swarm, caller, given),
        say=lambda caller, given: service.say(swarm, caller, given.name, given.message),
        merge=lambda caller, given: service.merge(swarm, caller, given.name),
        kill=lambda caller, given: service.kill(swarm, caller, given.name, given.keep_files),
    )


def gateway_tools(store: Store, project: Project) -> list[Tool]:
    """The same tools. Those that need a control plane are forwarded to it with the caller's own token."""

    def api(caller: Caller) -> ApiClient:
        return ApiClient(project.control_plane_url, caller.token)

    return _store_tools(store) + _lifecycle_tools(
        spawn=lambda caller, given: api(caller).post("/agents", given.model_dump()),
        say=lambda caller, given: api(caller).post(f"/agents/{segment(given.name)}/say", {"message": given.message}),
        merge=lambda caller, given: api(caller).post(f"/agents/{segment(given.name)}/merge"),
        kill=lambda caller, given: api(caller).delete(f"/agents/{segment(given.name)}", keep_files=given.keep_files),
    )


def _store_tools(store: Store) -> list[Tool]:
    return [
        Tool(
            "fracta_list",
            "List the agents.",
            Arguments,
            lambda _, __: [_brief(agent) for agent in views.list_agents(store)],
            read_only=True,
            max_bytes=_LIST_BYTES,
        ),
        Tool(
            "fracta_peek",
            "An agent's status and recent output.",
            AgentArguments,
            lambda _, given: views.peek(store, given.name),
            read_only=True,
        ),
        Tool(
            "fracta_logs",
            "The end of your log, or your agent's.",
            LogsArguments,
            lambda caller, given: views.tail(views.log(store, caller, given.task, given.lines), _LOG_BYTES),
            read_only=True,
        ),
        Tool(
            "fracta_send",
            "Mail someone. It wakes no one.",
            SendArguments,
            lambda caller, given: mail.send(store, caller, given.to, given.message),
        ),
        Tool(
            "fracta_inbox",
            "Take your mail. Repeat while unread > 0.",
            InboxArguments,
            lambda caller, _: mail.take_inbox(store, caller),
        ),
        Tool(
            "fracta_set_intent",
            "Tell other agents what you work on.",
            IntentArguments,
            lambda caller, given: mail.set_intent(store, caller, given.intent),
        ),
    ]


def _lifecycle_tools(
    spawn: Callable[[Caller, SpawnArguments], Any],
    say: Callable[[Caller, SayArguments], Any],
    merge: Callable[[Caller, AgentArguments], Any],
    kill: Callable[[Caller, KillArguments], Any],
) -> list[Tool]:
    """The tools that need a control plane."""
    return [
        Tool(
            "fracta_spawn",
            "Start an agent named `task`, from git ref `base`. It sees only `contract`, its full brief.",
            SpawnArguments,
            spawn,
        ),
        Tool("fracta_say", "Resume your agent with a message.", SayArguments, say),
        Tool("fracta_merge", "Merge your agent's commits.", AgentArguments, merge, Role.AUTHOR),
        Tool(
            "fracta_kill",
            "Stop your agent and remove its workspace, saving its work.",
            KillArguments,
            kill,
        ),
    ]


def _brief(agent: Mapping[str, Any]) -> dict[str, Any]:
    known = [key for key in _LISTED_IF_KNOWN if agent[key] is not None]
    return {key: agent[key] for key in (*_LISTED, *known)}
