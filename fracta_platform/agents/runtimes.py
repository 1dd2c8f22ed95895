"""A runtime: an adapter with the program, models and variables that fracta.yaml gives it."""

from dataclasses import dataclass

from fracta_platform.agents.adapters import ADAPTERS
from fracta_platform.agents.swarm import Swarm
from fracta_platform.config.secrets import reveal_all
from fracta_platform.errors import BadRequestError, operator_hint
from fracta_strategies.host import clip, listing


@dataclass(frozen=True)
class ResolvedRuntime:
    name: str
    adapter: str
    program: list[str]
    variables: dict[str, str]
    model: str | None


def resolve_runtime(swarm: Swarm, name: str | None, tier: str | None = None) -> ResolvedRuntime:
    """The named runtime, or the default one. Raises if its program is not installed."""
    config = swarm.project.config.agents
    name = name or config.default_runtime
    if (given := config.agent_runtimes.get(name)) is None:
        known = listing(config.agent_runtimes)
        message = f"There is no runtime {clip(name, 80)!r}. agents.agent_runtimes has: {known}."
        raise BadRequestError(message, code="unknown_runtime")
    adapter = ADAPTERS[given.adapter]
    program = given.command or [adapter.program or ""]
    variables = reveal_all(given.env, swarm.project.root)
    if not swarm.executor.has_program(program[0], variables):
        raise BadRequestError(
            f"The runtime {name} needs {program[0]!r}, which is not installed or not on the control plane's PATH.",
            code="runtime_not_installed",
            hint=operator_hint(adapter.install_hint),
        )
    if tier is not None and tier not in given.model_tiers:
        known = listing(given.model_tiers)
        message = f"The runtime {name} has no tier {clip(tier, 80)!r}. Its model_tiers are: {known}."
        raise BadRequestError(message, code="unknown_tier")
    model = given.model_tiers[tier] if tier else given.model
    return ResolvedRuntime(name, given.adapter, list(program), variables, model)
