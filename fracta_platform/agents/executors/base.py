"""What the control plane needs from whatever runs its agents.

An agent lives in turns: one run of its program for each prompt. A backend keeps nothing in memory about a turn, so any
control plane can take one over by its id, and each method may be called twice. A backend that cannot be reached just
now raises `UnavailableError`, and is asked again; any other error from `start` fails the turn with those words.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Protocol

from fracta_platform.agents.executors.turn import Turn
from fracta_platform.agents.workspaces.base import Workspace

WORKSPACES = ".worktrees"


class Phase(Enum):
    ABSENT = auto()  # never started, or forgotten
    RUNNING = auto()  # or waiting for a machine to run on
    ENDED = auto()


@dataclass(frozen=True)
class TurnState:
    phase: Phase
    exit_code: int | None = None
    fault: str | None = None
    """Why a turn that has ended has no exit code."""
    finished: bool = False
    """The program of a running turn has exited, and its output or exit code waits for disk space."""


class Executor(Protocol):
    @property
    def poll_seconds(self) -> float:
        """How often a running turn is worth asking about."""

    @property
    def environment(self) -> Mapping[str, str]:
        """The variables that every agent inherits, as far as they are known here."""

    @property
    def state_dir(self) -> Path:
        """A folder that is shared by just those control planes that see the same workspaces and turns."""

    def check(self) -> None:
        """Raise if no agent could be run just now."""

    def new_workspace(self, name: str) -> Workspace:
        """The workspace that a new agent would get. Nothing is made yet."""

    def workspace(self, name: str, branch: str | None) -> Workspace:
        """The workspace of an agent that exists."""

    def has_program(self, program: str, variables: Mapping[str, str]) -> bool:
        """False only if it is certain that an agent with these variables could not start the program."""

    def start(self, turn: Turn) -> None:
        """Have `turn.perform` carry the turn out, in a way that outlives this process, unless it is started already."""

    def state(self, turn_id: str) -> TurnState: ...

    def output(self, turn_id: str, offset: int, limit: int) -> bytes:
        """Up to `limit` bytes of standard output and error from `offset` on; fewer only at the end of what there is."""

    def stop(self, turn_id: str) -> None:
        """End all of the turn's processes, and return once they are gone."""

    def forget(self, turn_id: str) -> None:
        """Remove what is kept about a turn that has been stopped."""
