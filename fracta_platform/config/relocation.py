"""Noticing that a state folder is a copy, whose process ids and addresses are those of the original's platform."""

import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fracta_platform.errors import ConfigError, UnavailableError
from fracta_platform.util.files import file_lock, write_private

if TYPE_CHECKING:
    from fracta_platform.config.project import Project

_LOCATION = "location.json"
_SUPERVISOR = "supervisor.json"
_RUNTIME_FILES = (_SUPERVISOR, "control-plane.url", "graph.url")
_LOCK_SECONDS = 10


def record_location(folder: Path) -> None:
    """A folder that cannot be written just now gets its record from a later command."""
    with suppress(OSError, UnavailableError):
        write_private(folder / _LOCATION, json.dumps(_location(folder)))


def detach_if_copied(project: "Project") -> None:
    """Make a copy forget the original's platform. A folder that was renamed is the same folder, and forgets nothing."""
    folder = project.state_path(_LOCATION).parent
    if not folder.is_dir() or _read(folder / _LOCATION) == _location(folder):
        return
    try:
        if _is_copy(project, folder):
            with file_lock(folder / "location.lock", _LOCK_SECONDS):
                if _is_copy(project, folder):
                    for name in (*_RUNTIME_FILES, _LOCATION):
                        (folder / name).unlink(missing_ok=True)
    except OSError as error:
        raise ConfigError(f"{folder} is a copy of another project's, and cannot be changed: {error}.") from None
    record_location(folder)


def _is_copy(project: "Project", folder: Path) -> bool:
    if recorded := _read(folder / _LOCATION):
        return all(recorded.get(key) != value for key, value in _location(folder).items())
    # Release 0.1.0 recorded no location, but the address of its runner follows from its root.
    runner = _read(folder / _SUPERVISOR).get("parts", {}).get("runner")
    return runner is not None and runner["address"] != str(project.runner_socket)


def _location(folder: Path) -> dict[str, Any]:
    found = folder.stat()
    return {"path": str(folder.resolve()), "inode": [found.st_dev, found.st_ino]}


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError):
        return {}
