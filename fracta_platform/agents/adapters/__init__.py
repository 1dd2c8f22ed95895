"""How each kind of agent program is started, and how its output is understood."""

from fracta_platform.agents.adapters.base import Adapter
from fracta_platform.agents.adapters.claude import Claude
from fracta_platform.agents.adapters.codex import Codex
from fracta_platform.agents.adapters.command import Command
from fracta_platform.agents.adapters.opencode import OpenCode

ADAPTERS: dict[str, Adapter] = {"claude": Claude(), "codex": Codex(), "opencode": OpenCode(), "command": Command()}
