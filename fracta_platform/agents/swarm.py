"""`Swarm`: the store, executor and per-agent locks that a control plane manages agents with."""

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

_LOCK_SECONDS = 600  # the holder may be saving a large workspace


@dataclass(frozen=True)
class Swarm:
    project: Project
    store: Store
    executor: Executor
    changed: threading.Event = field(default_factory=threading.Event)
    """Wakes this process's scheduler. Other control planes notice at their next round."""

    @contextmanager
    def lock(self, name: str, seconds: float = _LOCK_SECONDS) -> Iterator[None]:
        """Lock the agent, so that no other request or control plane on this disk changes its processes or workspace."""
        folder = self.executor.state_dir / "locks"
        with explain_full_disk(folder):
            folder.mkdir(parents=True, exist_ok=True)
            with file_lock(folder / name, seconds):
                yield

    @cached_property
    def site(self) -> str:
        """Identifies the disk on which this control plane keeps workspaces."""
        file = self.executor.state_dir / "site"
        with self.lock(".site"):
            if not file.exists():
                write_private(file, secrets.token_hex(6) + "\n")
            return read_if_exists(file) or ""

    def manages(self, agent: Agent) -> bool:
        """Control planes on separate disks share the agent limit and the mail, but each runs only its own agents."""
        return (self.store.embedded or agent.site == self.site) and not self._belongs_to_original(agent)

    def _belongs_to_original(self, agent: Agent) -> bool:
        """A copied project may share an external store with the original, whose agents it must not touch."""
        project, recorded = self.project, Path(agent.workspace)
        if project.config.runtime.backend != "local" or recorded.parent.name != WORKSPACES:
            return False
        if self.store.embedded and project.sqlite_path.resolve().is_relative_to(project.root):
            return False
        return recorded.exists() and not recorded.parent.parent.samefile(project.root)

    def workspace(self, agent: Agent) -> Workspace:
        if agent.site == self.site and self._belongs_to_original(agent):
            raise ConflictError(
                f"{agent.name} belongs to another project on this store: see {agent.workspace}.", code="agent_elsewhere"
            )
        if not self.manages(agent):
            raise ConflictError(
                f"{agent.name} is {agent.status}, and its workspace is on the disk of another control plane: the one "
                f"whose .fracta/site reads {agent.site}.",
                code="agent_elsewhere",
                hint="Ask that one.",
            )
        return self.executor.workspace(agent.name, agent.branch)
