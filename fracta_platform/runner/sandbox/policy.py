"""Decides how a request is confined, or that it may not run here."""

from fracta_platform.config.project import CONFIG_NAME, Project
from fracta_platform.config.secrets import secret_files
from fracta_platform.runner.sandbox.messages import SandboxStatus
from fracta_strategies.errors import FractaError
from fracta_strategies.host import clip


def private_paths(project: Project) -> frozenset[str]:
    """The state folder, the configuration, the store, the datasets and the configured secret files."""
    paths = [project.state_path(""), project.root / CONFIG_NAME, project.config_path]
    if store := project.config.runtime.state.sqlite.path:
        paths += [project.path(store + suffix) for suffix in ("", "-wal", "-shm", "-journal")]
    if folder := project.config.datasets.folder:
        paths.append(project.path(folder))
    return frozenset(str(path) for path in paths if path) | secret_files(project.config, project.root)


def require_runnable(status: SandboxStatus, name: str | None, *, trusted: bool) -> None:
    """Where a run cannot be confined, only trusted code runs, and under `required` none."""
    if status.mode == "off" or not status.unavailable:
        return
    cause = f"This machine has no sandbox, because {status.unavailable}"
    if status.mode == "required":
        message = f"{cause}, and strategy.sandbox is required."
        hint = "An operator can use a machine that has one, or set strategy.sandbox: auto."
    elif not trusted:
        name = clip(name or "NAME", 140)
        message = f"{cause}. So code that a model wrote does not run until an operator has promoted it."
        hint = f"An operator can read it with `fracta strategy show {name}`, then run `fracta strategy promote {name}`."
    else:
        return
    raise FractaError(message, phase="resolution", code="sandbox_unavailable", hint=hint)
