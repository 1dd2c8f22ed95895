"""Whether the runner confines its processes, and how each is to confine itself."""

from typing import Literal

from fracta_platform.runner.messages import Message


class SandboxStatus(Message):
    """Whether the runner confines what it starts."""

    mode: Literal["auto", "required", "off"]
    unavailable: str | None
    """Why this machine cannot confine, or None if it can."""


class Policy(Message):
    """How a process confines itself. It is the first thing that the process is told."""

    status: SandboxStatus
    external_access: bool = False
    private: list[str]
    """What it can never open."""
    read_only: list[str]
    """What it cannot change, even with external access."""
    spare: bool = True
    """A spare connects to DuckDB before it knows its request. On older kernels, that request can name no file."""

    @property
    def confined(self) -> bool:
        return self.status.mode != "off" and not self.status.unavailable

    @property
    def name(self) -> str:
        """For the receipt."""
        if not self.confined:
            return "none"
        return "external_access" if self.external_access else "confined"
