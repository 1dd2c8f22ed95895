"""What the control plane works on agents with."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from fracta_platform.agents.executors.base import WORKSPACES, Executor
from fracta_platform.agents.workspaces.base import Workspace
from fracta_platform.config.project import Project
from fracta_platform.errors import ConflictError
from fracta_platform.store.agents import Agent
from fracta_platform.store.database import Store
from fracta_platform.util.disks import explain_full_disk
from fracta_platform.util.files import file_lock, read_if_exists, write_private

_HOLD_SECONDS = 600  # the holder may be saving a large workspace


@dataclass(frozen=True)
class Swarm:
    project: Project
    store: Store
    backend: Executor
    changed: threading.Event = field(default_factory=threading.Event)
    """Wakes this process's scheduler. Other control planes notice at their next round."""

    @contextmanager
    def holding(self, name: str, seconds: float = _HOLD_SECONDS) -> Iterator[None]:
        """Be alone with an agent's processes and workspace, among the control planes that share its disk."""
        folder = self.backend.state_dir / "locks"
        with explain_full_disk(folder):
            folder.mkdir(parents=True, exist_ok=True)
            with file_lock(folder / name, seconds):
                yield

    @cached_property
    def site(self) -> str:
        """Names the disk on which this control plane keeps workspaces."""
        file = self.backend.state_dir / "site"
        with self.holding(".site"):
            if not file.exists():
                write_private(file, secrets.token_hex(6) + "\n")
            return read_if_exists(file) or ""

    def sees(self, agent: Agent) -> bool:
        """Control planes with disks of their own share the cap and the mail, but each runs only its own agents."""
        return (self.store.embedded or agent.site == self.site) and not self._belongs_to_original(agent)

    def _belongs_to_original(self, agent: Agent) -> bool:
        """A copy of a project shares a store that lies outside it, but the agents in that store stay the original's."""
        project, recorded = self.project, Path(agent.workspace)
        if project.config.runtime.backend != "local" or recorded.parent.name != WORKSPACES:
            return False
        if self.store.embedded and project.sqlite_path.resolve().is_relative_to(project.root):
            return False
        return recorded.exists() and not recorded.parent.parent.samefile(project.root)

    def workspace(self, agent: Agent) -> Workspace:
        if agent.site == self.site and self._belongs_to_original(agent):
            raise ConflictError(f"{agent.name} belongs to another project on this store: see {agent.workspace}.")
        if not self.sees(agent):
            raise ConflictError(
                f"{agent.name} is {agent.status}, and its workspace is on the disk of another control plane: the one "
                f"whose .fracta/site reads {agent.site}. Ask that one."
            )
        return self.backend.workspace(agent.name, agent.branch)
