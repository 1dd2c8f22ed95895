"""Agents as processes on this machine. Each turn has a folder in `.fracta/turns/`, and a shim that fills it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict
from pathlib import Path

from fracta_platform.agents.executors import shim
from fracta_platform.agents.executors.base import WORKSPACES, Executor, TurnPhase, TurnState
from fracta_platform.agents.executors.turn import Turn
from fracta_platform.agents.executors.turn_folder import FINISHED, OUTPUT, read_exit_code
from fracta_platform.agents.workspaces.base import Workspace
from fracta_platform.agents.workspaces.directory import Directory
from fracta_platform.agents.workspaces.git import LOCATION_VARIABLES, Git
from fracta_platform.agents.workspaces.links import check_own_checkout, relink
from fracta_platform.agents.workspaces.worktree import Worktree
from fracta_platform.config.project import Project
from fracta_platform.errors import PlatformError
from fracta_platform.util.disks import require_space
from fracta_platform.util.files import read_if_exists, write_private
from fracta_platform.util.processes import ProcessId, end_group
from fracta_strategies.host import clip

_PROCESS = "process.json"
# What an agent CLI sets for its own children. A CLI that inherits them assumes that it is part of that session.
_SESSION_VARIABLES = (
    "CLAUDECODE",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_SSE_PORT",
    "CODEX_SANDBOX",
    "CODEX_SANDBOX_NETWORK_DISABLED",
    "CODEX_THREAD_ID",
    "OPENCODE",
    "OPENCODE_PID",
)


class LocalExecutor(Executor):
    poll_seconds = 0.1

    def __init__(self, project: Project, secret_variables: Callable[[], Collection[str]] = tuple) -> None:
        self._root, self.state_dir = project.root, project.state_dir
        self._project, self._secret_variables = project, secret_variables

    @property
    def environment(self) -> dict[str, str]:
        """Computed each time, because the registry changes while the platform runs."""
        hidden = [*_SESSION_VARIABLES, *LOCATION_VARIABLES, *self._secret_variables()]
        return self._project.environment_without_secrets(hidden)

    def check(self) -> None:
        require_space(self.state_dir, self._root / WORKSPACES, Path(tempfile.gettempdir()))

    def new_workspace(self, name: str) -> Workspace:
        root = self._root
        return self._workspace(name, any((folder / ".git").exists() for folder in (root, *root.parents)))

    def workspace(self, name: str, branch: str | None) -> Workspace:
        workspace = self._workspace(name, branch is not None)
        if isinstance(workspace, Worktree):
            relink(Git(self._root, workspace.environment), workspace.path)
        return workspace

    def has_program(self, program: str, variables: Mapping[str, str]) -> bool:
        if "/" in program and not Path(program).is_absolute():
            return True  # It is in the workspace, where the base branch or the setup command puts it.
        return shutil.which(program, path={**self.environment, **variables}.get("PATH", os.defpath)) is not None

    def start(self, turn: Turn) -> None:
        if self.state(turn.id).phase != TurnPhase.ABSENT:
            return
        folder = self._folder(turn.id)
        self.check()
        folder.mkdir(parents=True, exist_ok=True)
        with subprocess.Popen(
            [sys.executable, "-P", "-m", shim.__name__, str(folder)],
            cwd=folder,
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
        ) as launcher:
            assert launcher.stdout is not None
            errors = b""
            for line in launcher.stdout:
                if line.strip().isdigit():
                    write_private(folder / _PROCESS, json.dumps(asdict(ProcessId.of(int(line)))))
                    errors += launcher.communicate(turn.to_json().encode())[0]
                    break
                errors += line
        if not (folder / OUTPUT).exists():
            self.check()
            raise PlatformError(f"The agent's shim did not start: {clip(errors.decode(errors='replace'), 1000)}")

    def state(self, turn_id: str) -> TurnState:
        folder, process = self._folder(turn_id), self._shim(turn_id)
        alive = process is not None and process.alive()  # first, since a shim writes its files and then exits
        if (code := read_exit_code(folder)) is not None:
            return TurnState(TurnPhase.ENDED, code)
        if alive:
            return TurnState(TurnPhase.RUNNING, finished=(folder / FINISHED).exists())
        if (folder / OUTPUT).exists():
            causes = "it was killed, the machine restarted, or this project is a copy"
            return TurnState(TurnPhase.ENDED, error=f"Its process vanished: {causes}.")
        return TurnState(TurnPhase.ABSENT)

    def stop(self, turn_id: str) -> None:
        if process := self._shim(turn_id):
            end_group(process)

    def _workspace(self, name: str, in_git: bool) -> Workspace:
        path, archives = self._root / WORKSPACES / name, self.state_dir / "saved" / name
        if not in_git:
            return Directory(path, archives)
        environment = self.environment
        check_own_checkout(Git(self._root, environment))
        return Worktree(self._root, path, archives, environment)

    def _shim(self, turn_id: str) -> ProcessId | None:
        """In a copied project, the process on record is the original's, and works in the original's folder."""
        folder = self._folder(turn_id)
        record = read_if_exists(folder / _PROCESS)
        process = ProcessId(**json.loads(record)) if record else None
        return None if process and process.works_outside(folder) else process
