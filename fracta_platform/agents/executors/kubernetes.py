"""Agents in a Kubernetes cluster: a Job for each turn.

The control planes mount one volume at `.worktrees/`. A pod gets three folders of it: its workspace; its home, where an
agent CLI keeps the conversation; and its turn's folder. Output goes there, because a pod's log is rotated and dies with
the pod.
"""

import os
import shutil
import time
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from fracta_platform.agents.executors.base import WORKSPACES, Executor, TurnPhase, TurnState
from fracta_platform.agents.executors.jobs import TURN_LABEL, PodLayout, job_for, job_name, secret_for, state_of
from fracta_platform.agents.executors.kube_api import KubeApi
from fracta_platform.agents.executors.turn import Turn
from fracta_platform.agents.executors.turn_folder import OUTPUT, read_exit_code
from fracta_platform.agents.workspaces.base import Workspace
from fracta_platform.agents.workspaces.directory import Directory
from fracta_platform.config.project import STATE_NAME, Project
from fracta_platform.errors import UnavailableError

STOP_SECONDS = 30  # the pod's grace period, and time for its node to remove it
_STOP_POLL_SECONDS = 0.2
_NOBODY = 65534


@dataclass(frozen=True, kw_only=True)
class _PodDirectory(Directory):
    home: Path

    def remove(self) -> list[str]:
        saved = super().remove()
        shutil.rmtree(self.home, ignore_errors=True)
        return saved


class KubernetesExecutor(Executor):
    poll_seconds = 1.0

    def __init__(self, project: Project) -> None:
        self._config = project.config.runtime.kubernetes
        self._api = KubeApi(self._config.namespace)
        self._volume = project.root / WORKSPACES
        self.state_dir = self._volume / STATE_NAME

    def check(self) -> None:
        self._api.get("jobs", job_name("none"))
        self._api.labelled("pods", TURN_LABEL, "none")

    def new_workspace(self, name: str) -> Workspace:
        return _PodDirectory(self._volume / name, self.state_dir / "saved" / name, home=self._home(name))

    def start(self, turn: Turn) -> None:
        """The Job comes first, as it owns the Secret. Its pod waits until that is there."""
        if read_exit_code(self._folder(turn.id)) is not None:
            return
        manifest = job_for(turn, self._prepare(turn), self._config)
        job = self._api.create("jobs", manifest) or self._api.get("jobs", job_name(turn.id))
        if job is None:
            raise UnavailableError(f"The Job {job_name(turn.id)} was being deleted.")
        self._api.create("secrets", secret_for(turn, job))

    def state(self, turn_id: str) -> TurnState:
        job = self._api.get("jobs", job_name(turn_id))
        pods = self._api.labelled("pods", TURN_LABEL, turn_id) if job else []
        if (code := read_exit_code(self._folder(turn_id))) is not None:  # last, since a pod writes it and then ends
            return TurnState(TurnPhase.ENDED, code)
        if job is None:
            return TurnState(TurnPhase.ABSENT)
        created = datetime.fromisoformat(job["metadata"]["creationTimestamp"])
        return state_of(job, pods, time.time() - created.timestamp())

    def stop(self, turn_id: str) -> None:
        name, deadline = job_name(turn_id), time.monotonic() + STOP_SECONDS
        self._api.delete("jobs", name)
        while self._api.get("jobs", name) or self._api.labelled("pods", TURN_LABEL, turn_id):
            if time.monotonic() > deadline:
                raise UnavailableError(f"The pod of the Job {name} is still there after {STOP_SECONDS} s. Try again.")
            time.sleep(_STOP_POLL_SECONDS)

    def _prepare(self, turn: Turn) -> PodLayout:
        """A pod runs as the control plane's user, so that each can change the other's files; but never as root."""
        folder = self._folder(turn.id)
        user, group = (os.getuid(), os.getgid()) if os.getuid() else (_NOBODY, _NOBODY)
        layout = PodLayout(self._volume, Path(turn.workspace), self._home(turn.agent), folder, user, group)
        for path in layout.folders:
            path.mkdir(parents=True, exist_ok=True)
        if not os.path.lexists(folder / OUTPUT):
            (folder / OUTPUT).touch(exist_ok=False)
        for path in [*layout.folders, folder / OUTPUT] if user != os.getuid() else []:
            os.chown(path, user, group, follow_symlinks=False)
        return layout

    def _home(self, name: str) -> Path:
        return self.state_dir / "homes" / name
