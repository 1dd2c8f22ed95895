"""What the control plane needs from whatever runs its agents.

An agent lives in turns: one run of its program for each prompt. An executor keeps no turn in memory, so any
control plane can take one over by its id, and every method is idempotent. An executor that cannot be reached raises
`UnavailableError`, and is retried. Any other error from `start` fails the turn with that message.
"""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from fracta_platform.agents.executors.turn import Turn
from fracta_platform.agents.executors.turn_folder import OUTPUT, read_plain_file
from fracta_platform.agents.workspaces.base import Workspace

WORKSPACES = ".worktrees"


class TurnPhase(Enum):
    ABSENT = auto()  # never started, or forgotten
    RUNNING = auto()  # or waiting for a machine to run on
    ENDED = auto()


@dataclass(frozen=True)
class TurnState:
    phase: TurnPhase
    exit_code: int | None = None
    error: str | None = None
    """Why a turn that has ended has no exit code."""
    finished: bool = False
    """The program of a running turn has exited, and its output or exit code waits for disk space."""


class Executor(ABC):
    poll_seconds: float
    """How often to check on a running turn."""
    state_dir: Path
    """Shared by exactly those control planes that see the same workspaces and turns."""

    @property
    def environment(self) -> Mapping[str, str]:
        """The variables that every agent inherits, as far as they are known here."""
        return {}

    @abstractmethod
    def check(self) -> None:
        """Raise if no agent could be run right now."""

    @abstractmethod
    def new_workspace(self, name: str) -> Workspace:
        """The workspace that a new agent would get. Nothing is created yet."""

    def workspace(self, name: str, branch: str | None) -> Workspace:
        """The workspace of an existing agent."""
        return self.new_workspace(name)

    def has_program(self, program: str, variables: Mapping[str, str]) -> bool:
        """False only if an agent with these variables certainly could not start it. Otherwise the turn finds out."""
        return True

    @abstractmethod
    def start(self, turn: Turn) -> None:
        """Start `run_turn` in a process that outlives this one, unless it has been started already."""

    @abstractmethod
    def state(self, turn_id: str) -> TurnState: ...

    @abstractmethod
    def stop(self, turn_id: str) -> None:
        """End all of the turn's processes, and return once they are gone."""

    def output(self, turn_id: str, offset: int, limit: int) -> bytes:
        """Up to `limit` bytes of standard output and error from `offset`. Fewer only at the current end."""
        return read_plain_file(self._folder(turn_id) / OUTPUT, offset, limit)

    def forget(self, turn_id: str) -> None:
        """Delete the files of a stopped turn."""
        shutil.rmtree(self._folder(turn_id), ignore_errors=True)

    def _folder(self, turn_id: str) -> Path:
        return self.state_dir / "turns" / turn_id
