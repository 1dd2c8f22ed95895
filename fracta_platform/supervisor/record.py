"""What the supervisor tells other processes about itself and its parts, in one file of the state folder."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from fracta_platform.config.project import Project
from fracta_platform.util.files import read_if_exists, write_private
from fracta_platform.util.processes import ProcessId


@dataclass
class PartRecord:
    address: str
    """A URL or a socket's path. The graph's is not known beforehand, and is empty."""
    process: ProcessId | None = None
    restarts: int = 0
    last_error: str | None = None


@dataclass
class SupervisorRecord:
    supervisor: ProcessId
    config_digest: str = ""
    parts: dict[str, PartRecord] = field(default_factory=dict)
    started: bool = False
    """Whether every part that is needed has been ready."""
    error: str | None = None
    """Why the platform did not start."""

    def save(self, project: Project) -> None:
        write_private(record_file(project), json.dumps(asdict(self)))

    @classmethod
    def read(cls, project: Project) -> Self | None:
        """None also for a file that a power cut has left empty: no process is left from then either."""
        try:
            fields = json.loads(read_if_exists(record_file(project)) or "")
        except ValueError:
            return None
        parts = {
            name: PartRecord(**{**part, "process": part["process"] and ProcessId(**part["process"])})
            for name, part in fields["parts"].items()
        }
        return cls(**{**fields, "supervisor": ProcessId(**fields["supervisor"]), "parts": parts})


def record_file(project: Project) -> Path:
    return project.state_path("supervisor.json")


def log_file(project: Project, name: str) -> Path:
    return project.state_path("logs") / f"{name}.log"


def config_digest(project: Project) -> str:
    path = project.config_path
    return hashlib.sha256(path.read_bytes()).hexdigest() if path and path.is_file() else ""
