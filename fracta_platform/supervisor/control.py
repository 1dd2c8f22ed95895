"""Starting, stopping and inspecting the supervisor from another process."""

import subprocess
import threading
import time
from collections.abc import Callable
from typing import Any

from fracta_platform.config.graph_location import embedded_url_file
from fracta_platform.config.project import Project
from fracta_platform.errors import UnavailableError
from fracta_platform.supervisor.parts import GATEWAY, GRAPH, command_for, end_parts, is_ready
from fracta_platform.supervisor.record import PartRecord, SupervisorRecord, config_digest, log_file, record_file
from fracta_platform.util.disks import full_disk, require_space
from fracta_platform.util.files import file_lock, read_if_exists
from fracta_platform.util.processes import end_process

_UP_SECONDS = 200.0  # longer than the supervisor waits for its parts, so that it is the one to say what failed
_DOWN_SECONDS = 60.0  # the supervisor stops its parts one after another
_POLL_SECONDS = 0.05


def ensure_up(project: Project) -> bool:
    """Wait until the platform is ready. Returns whether it had to be started. Concurrent calls are safe."""
    with file_lock(project.state_dir / "up.lock", _UP_SECONDS):
        record = SupervisorRecord.read(project)
        if record and record.supervisor.alive():
            _wait_until_ready(project, record.supervisor.pid, record.supervisor.alive)
            return False
        project.config.check_variables()
        require_space(project.state_dir)
        path = log_file(project, "supervisor")
        path.parent.mkdir(exist_ok=True)
        with path.open("ab") as log:
            command = command_for("supervisor", project)
            process = subprocess.Popen(
                command, cwd=project.root, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )
        # A caller that lives on, as `fracta serve` does, must not leave it a zombie.
        threading.Thread(target=process.wait, daemon=True).start()
        _wait_until_ready(project, process.pid, lambda: process.returncode is None)
        return True


def bring_down(project: Project) -> bool:
    """End the supervisor and its parts, also those of one that was killed. Returns whether any was running."""
    record = SupervisorRecord.read(project)
    if record is None:
        return False
    processes = [record.supervisor, *(part.process for part in record.parts.values())]
    was_running = any(process and process.alive() for process in processes)
    end_process(record.supervisor, _DOWN_SECONDS)
    end_parts((SupervisorRecord.read(project) or record).parts)
    for path in (record_file(project), project.control_plane_file, embedded_url_file(project)):
        path.unlink(missing_ok=True)
    return was_running


def status_of(project: Project) -> dict[str, Any]:
    """It does not read the configuration, so it works when that is broken."""
    record = SupervisorRecord.read(project)
    if record is None or not record.supervisor.alive():
        return {"running": False, "ready": False, "root": str(project.root), "parts": []}
    parts = [_part_status(project, name, part) for name, part in record.parts.items()]
    disk_error = full_disk(record_file(project), project.root)
    return {
        "running": True,
        "disk_error": disk_error,
        "ready": not disk_error and all(part["state"] == "ready" for part in parts),
        "root": str(project.root),
        "pid": record.supervisor.pid,
        "mcp_url": f"{record.parts[GATEWAY].address}/mcp",
        "config_changed": record.config_digest != config_digest(project),
        "parts": parts,
    }


def _part_status(project: Project, name: str, part: PartRecord) -> dict[str, Any]:
    pid = part.process.pid if part.process and part.process.alive() else None
    return {
        "name": name,
        "state": "ready" if is_ready(name, part, project) else "not ready" if pid else "restarting",
        "pid": pid,
        "address": part.address or read_if_exists(embedded_url_file(project)),
        "restarts": part.restarts,
        "last_error": part.last_error,
        "log": str(log_file(project, name)),
    }


def _wait_until_ready(project: Project, pid: int, alive: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _UP_SECONDS
    while time.monotonic() < deadline:
        running, record = alive(), SupervisorRecord.read(project)
        ours = record if record and record.supervisor.pid == pid else None
        if not running:
            fallback = f"the platform ended while it was starting. See {log_file(project, 'supervisor')}"
            raise UnavailableError((ours and ours.error) or full_disk(project.state_dir) or fallback)
        if ours and ours.started and not _unready_parts(project, ours):
            return
        require_space(project.state_dir)
        time.sleep(_POLL_SECONDS)
    raise UnavailableError(f"the platform was not ready in {_UP_SECONDS:g} s. See `fracta status`.")


def _unready_parts(project: Project, record: SupervisorRecord) -> list[str]:
    return [name for name, part in record.parts.items() if name != GRAPH and not is_ready(name, part, project)]
