"""Claude Code, in print mode. The gateway is added to the user's own MCP servers, login and settings."""

import json
from collections.abc import Iterator
from typing import Any

from fracta_platform.agents.adapters.base import (
    GIT_COMMANDS,
    SERVER,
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
from fracta_platform.agents.executors.turn import TOKEN_VARIABLE
from fracta_platform.store.agents import Agent, Event

_INPUT_COUNTS = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


class Claude(Adapter):
    program = "claude"
    install_hint = "Install it with `npm install -g @anthropic-ai/claude-code`."

    def invoke(self, context: TurnContext) -> Invocation:
        server = {
            "type": "http",
            "url": context.gateway_url,
            "headers": {"Authorization": f"Bearer ${{{TOKEN_VARIABLE}}}"},
            "alwaysLoad": True,  # or its tools would hide behind a search
        }
        allowed = [f"mcp__{SERVER}", *(f"Bash(git {name} *)" for name in GIT_COMMANDS), *context.allowed_tools]
        return Invocation(
            [
                *context.program,
                *("--print", "--output-format", "stream-json", "--verbose"),
                *("--mcp-config", json.dumps({"mcpServers": {SERVER: server}})),
                *("--setting-sources", "user"),  # a workspace's own settings could run commands
                *("--permission-mode", "acceptEdits", "--permission-prompts", "none"),
                *("--allowedTools", ",".join(allowed)),
                *option("--model", context.agent.model),
                *option("--resume", context.agent.resume_token),
            ]
        )

    def interpret(self, agent: Agent, record: dict[str, Any]) -> Iterator[Event]:
        if record["type"] == "system" and record["subtype"] == "init":
            record_resume_token(agent, record["session_id"])
            for server in record["mcp_servers"]:
                if server["name"] == SERVER and server["status"] not in ("connected", "pending"):
                    yield record_failure(agent, f"The gateway refused or dropped the connection ({server['status']}).")
        elif record["type"] == "assistant":
            for block in record["message"]["content"]:
                if block["type"] == "text":
                    yield from text_event(block["text"])
                elif block["type"] == "tool_use":
                    yield tool_call(block["name"].removeprefix(f"mcp__{SERVER}__"), block["input"])
        elif record["type"] == "result":
            yield from _result(agent, record)


def _result(agent: Agent, record: dict[str, Any]) -> Iterator[Event]:
    """`subtype` says "success" after an API error too. Cost and `modelUsage` count all turns so far."""
    agent.succeeded = not record["is_error"]
    if not agent.succeeded:
        yield record_failure(agent, record.get("result") or "; ".join(record.get("errors", [])) or record["subtype"])
    if models := list(record.get("modelUsage", {}).values()):
        read = sum(model.get(count, 0) for model in models for count in _INPUT_COUNTS)
        record_usage(agent, read, sum(model["outputTokens"] for model in models), record["total_cost_usd"])
