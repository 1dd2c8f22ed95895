"""Any program. Its output is the log, and exit code 0 is success."""

from fracta_platform.agents.adapters.base import Adapter, Invocation, TurnContext
from fracta_platform.store.agents import Agent, Event


class Command(Adapter):
    is_agent_cli = False
    install_hint = "Check the runtime's `command` in fracta.yaml."

    def invoke(self, context: TurnContext) -> Invocation:
        model = context.agent.model
        return Invocation(list(context.program), {"FRACTA_MODEL": model} if model else {})

    def read(self, agent: Agent, text: str) -> list[Event]:
        return [Event("text", text.strip("\r\n"))] if text.strip() else []
