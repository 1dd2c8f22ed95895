"""OpenCode, through `opencode run`. Our settings come in a variable, which OpenCode lays over the user's own."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from fracta_platform.agents.adapters.base import (
    GIT_COMMANDS,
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
from fracta_platform.agents.executors.turn import TOKEN_VARIABLE
from fracta_platform.errors import ConfigError
from fracta_platform.store.agents import Agent, Event

_CONTENT = "OPENCODE_CONFIG_CONTENT"
_RULE = re.compile(r"(\w+)\((.*)\)")


class OpenCode(Adapter):
    program = "opencode"
    install_hint = "Install it with `npm install -g opencode-ai`."

    def invoke(self, context: TurnContext) -> Invocation:
        agent = context.agent
        server = {
            "type": "remote",
            "url": context.gateway_url,
            "oauth": False,
            "headers": {"Authorization": f"Bearer {{env:{TOKEN_VARIABLE}}}"},
            "timeout": TOOL_SECONDS * 1000,
        }
        try:
            content = json.loads(context.environment.get(_CONTENT) or "{}")
            content["mcp"] = {**content.get("mcp", {}), SERVER: server}
            content["permission"] = {**content.get("permission", {}), **_permissions(context.allowed_tools)}
        except (ValueError, TypeError, AttributeError):
            raise ConfigError(f"{_CONTENT} is not a JSON object that the gateway can be added to.") from None
        command = [
            *context.program,
            *("run", "--format", "json", "--dir", agent.workspace),
            *option("--model", agent.model),
            *(option("--session", agent.resume_token) or ["--title", agent.name]),
        ]
        return Invocation(command, {_CONTENT: json.dumps(content), "OPENCODE_DISABLE_PROJECT_CONFIG": "1"})

    def interpret(self, agent: Agent, record: dict[str, Any]) -> Iterator[Event]:
        record_resume_token(agent, record["sessionID"])
        match record["type"]:
            case "text":
                yield from text_event(record["part"]["text"])
            case "tool_use":
                yield tool_call(record["part"]["tool"].removeprefix(f"{SERVER}_"), record["part"]["state"]["input"])
            case "error":
                yield record_failure(agent, record["error"].get("data", {}).get("message") or record["error"]["name"])
            case "step_finish":
                _finish_step(agent, record["part"])


def _permissions(allowed_tools: Sequence[str]) -> dict[str, Any]:
    """The last rule that matches wins. None may be `ask`, which would end the run, as nobody is there to answer."""
    rules: dict[str, dict[str, str]] = {
        f"{SERVER}_*": {"*": "allow"},
        "edit": {"*": "allow"},
        "external_directory": {"*": "deny"},
        "bash": {"*": "deny"} | {f"git {name} *": "allow" for name in GIT_COMMANDS},
    }
    for tool in allowed_tools:
        rule = _RULE.fullmatch(tool)
        name, pattern = (rule[1].lower(), rule[2].replace(":*", " *")) if rule else (tool.lower(), "*")
        if name == "bash" or not rule:
            rules.setdefault(name, {})[pattern] = "allow"
    return {name: rule if name == "bash" else rule["*"] for name, rule in rules.items()}


def _finish_step(agent: Agent, step: dict[str, Any]) -> None:
    agent.succeeded = step["reason"] == "stop"
    tokens = step["tokens"]
    record_usage(
        agent,
        (agent.input_tokens or 0) + tokens["input"] + tokens["cache"]["read"] + tokens["cache"]["write"],
        (agent.output_tokens or 0) + tokens["output"] + tokens["reasoning"],
        (agent.cost_usd or 0) + step["cost"],
    )
