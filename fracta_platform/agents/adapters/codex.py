"""Codex, through `codex exec`. Our settings are a profile, which Codex lays over the user's own configuration."""

import json
from collections.abc import Iterator
from typing import Any

from fracta_platform.agents.adapters.base import (
    SERVER,
    TOOL_SECONDS,
    Adapter,
    Invocation,
    TurnContext,
    option,
    record_failure,
    record_resume_token,
    record_usage,
    text_event,
    tool_call,
)
from fracta_platform.agents.executors.turn import TOKEN_VARIABLE, SettingsFile
from fracta_platform.store.agents import Agent, Event

_PROFILE = """\
approval_policy = "never"
sandbox_mode = "workspace-write"

[sandbox_workspace_write]
writable_roots = {writable}

[mcp_servers.{server}]
url = {url}
bearer_token_env_var = "{token_variable}"
required = true
default_tools_approval_mode = "approve"
tool_timeout_sec = {seconds}
"""


class Codex(Adapter):
    program = "codex"
    install_hint = "Install it with `npm install -g @openai/codex`."

    def invoke(self, context: TurnContext) -> Invocation:
        agent = context.agent
        profile = f"fracta-{agent.id}"
        text = _PROFILE.format(
            writable=_toml([str(path) for path in context.writable]),
            server=SERVER,
            url=_toml(context.gateway_url),
            token_variable=TOKEN_VARIABLE,
            seconds=TOOL_SECONDS,
        )
        command = [
            *context.program,
            *("exec", "--json", "--skip-git-repo-check", "--profile", profile),
            *option("--model", agent.model),
            *option("resume", agent.resume_token),
            "-",
        ]
        return Invocation(command, settings=SettingsFile("CODEX_HOME", ".codex", f"{profile}.config.toml", text))

    def interpret(self, agent: Agent, record: dict[str, Any]) -> Iterator[Event]:
        match record["type"]:
            case "thread.started":
                record_resume_token(agent, record["thread_id"])
            case "item.completed":
                yield from _item(record["item"])
            case "error":  # also sent for a request that is then tried again
                yield Event("error", str(record["message"]))
            case "turn.failed":
                yield record_failure(agent, record["error"]["message"])
            case "turn.completed":
                agent.succeeded = True
                record_usage(agent, record["usage"]["input_tokens"], record["usage"]["output_tokens"])


def _item(item: dict[str, Any]) -> Iterator[Event]:
    match item["type"]:
        case "agent_message":
            yield from text_event(item["text"])
        case "mcp_tool_call":
            yield tool_call(item["tool"], item["arguments"])
        case "command_execution":
            yield tool_call("shell", item["command"])
        case "file_change":
            yield tool_call("edit", [change["path"] for change in item["changes"]])


def _toml(value: str | list[str]) -> str:
    """JSON's strings and lists are TOML's too, as long as no character is escaped as a surrogate pair."""
    return json.dumps(value, ensure_ascii=False)
