"""What the adapters share. They do no I/O: one method says what to run, and another reads what it printed."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fracta_platform.agents.executors.turn import SettingsFile
from fracta_platform.store.agents import Agent, Event
from fracta_strategies.host import clip

SERVER = "fracta"
"""The name of the gateway among a CLI's MCP servers."""
GIT_COMMANDS = ("add", "commit", "diff", "log", "merge", "mv", "rm", "show", "status")
"""What an agent may always do in its worktree."""
TOOL_SECONDS = 660
"""How long a CLI waits for a tool. The gateway has time-outs of its own, whose errors say more."""

_RESUME_TOKEN = re.compile(r"\w[\w-]{0,199}", re.ASCII)
_LARGEST_COUNT = 2**53


@dataclass(frozen=True)
class TurnContext:
    """All that a turn's command line depends on."""

    agent: Agent
    program: Sequence[str]
    gateway_url: str
    allowed_tools: Sequence[str] = ()
    writable: Sequence[Path] = ()
    environment: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Invocation:
    command: list[str]
    variables: dict[str, str] = field(default_factory=dict)
    settings: SettingsFile | None = None


class Adapter(ABC):
    is_agent_cli = True
    """Whether it is an agent CLI: one that needs the gateway, prints JSON events and resumes a conversation."""
    program: str | None = None
    install_hint = ""

    @abstractmethod
    def invoke(self, context: TurnContext) -> Invocation: ...

    def interpret(self, agent: Agent, record: dict[str, Any]) -> Iterator[Event]:
        """What one JSON line means. Also updates the agent's resume token, usage and outcome."""
        yield from ()

    def read(self, agent: Agent, text: str) -> list[Event]:
        """The events in complete lines of output. A line that is not one of the CLI's events becomes plain text."""
        found: list[Event] = []
        for line in filter(str.strip, text.split("\n")):
            try:
                found += self.interpret(agent, json.loads(line))
            except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
                found.append(Event("text", line))
        return found


def record_resume_token(agent: Agent, token: str) -> None:
    """It goes onto a command line later, so anything that looks like an option is ignored."""
    if _RESUME_TOKEN.fullmatch(token):
        agent.resume_token = token


def record_usage(agent: Agent, input_tokens: int, output_tokens: int, cost_usd: float | None = None) -> None:
    """Set the agent's totals."""
    if not all(0 <= figure < _LARGEST_COUNT for figure in (input_tokens, output_tokens, cost_usd or 0)):
        raise ValueError("no real usage")
    agent.input_tokens, agent.output_tokens, agent.cost_usd = int(input_tokens), int(output_tokens), cost_usd


def record_failure(agent: Agent, reason: object) -> Event:
    """Keep the first reason, because later ones tend to follow from it."""
    agent.reason = agent.reason or str(reason)
    return Event("error", str(reason))


def text_event(text: str) -> Iterator[Event]:
    if text.strip():
        yield Event("text", text.strip())


def tool_call(name: str, arguments: object) -> Event:
    """Any agent may see an event, so one never holds a tool's reply, or a message meant for another agent."""
    if name.endswith(("fracta_send", "fracta_say")) and isinstance(arguments, dict):
        arguments = {key: value for key, value in arguments.items() if key in ("to", "name")}
    return Event("tool", f"{name} {clip(json.dumps(arguments, ensure_ascii=False), 200)}")


def option(flag: str, value: str | None) -> list[str]:
    return [flag, value] if value else []
