"""The platform's parts: how each is run, where it listens, how to tell that it is ready, and how it is ended."""

import gc
import logging
import socket
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from urllib.parse import unquote, urljoin, urlsplit

from fracta_platform.config.graph_location import embedded_url_file, embeds_graph
from fracta_platform.config.project import Project
from fracta_platform.supervisor.record import PartRecord
from fracta_platform.util.files import read_if_exists
from fracta_platform.util.processes import ProcessId, end_service
from fracta_strategies.host import http_request

CONTROL_PLANE, GATEWAY, RUNNER, GRAPH = "control-plane", "gateway", "runner", "graph"

_MODULES = {
    CONTROL_PLANE: "fracta_platform.apps.control_plane",
    GATEWAY: "fracta_platform.apps.gateway",
    RUNNER: "fracta_platform.runner.service",
    GRAPH: "fracta_platform.supervisor.graph",
    "worker": "fracta_platform.runner.worker",
    "supervisor": "fracta_platform.supervisor.supervisor",
}
_ALLOCATIONS_BETWEEN_COLLECTIONS = 700  # Python's default, unlike a command's: a cycle may hold a large reply
_PROBE_SECONDS = 5.0
_STOP_SECONDS = 10.0  # covers a service's wait for open requests, and then for its backends to end


def run_part(name: str, project: Project) -> None:
    """Run one part, until SIGTERM."""
    logging.Formatter.converter = time.gmtime
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%Y-%m-%dT%H:%M:%SZ")
    logging.getLogger("fracta_platform").setLevel(logging.INFO)
    gc.disable()  # imports make little garbage, yet scanning them costs a third of the start
    module = import_module(_MODULES[name])
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    gc.enable()
    module.serve(project)


def command_for(name: str, project: Project) -> list[str]:
    """With -P, a file in the project's folder is never imported in place of a library."""
    config = [str(project.config_path)] if project.config_path else []
    return [sys.executable, "-P", "-m", "fracta_platform.supervisor", name, str(project.root), *config]


def planned_parts(project: Project) -> dict[str, PartRecord]:
    """In the order in which they are stopped: each before those that it needs."""
    addresses = {
        CONTROL_PLANE: project.config.control_plane_api.local_url,
        GATEWAY: project.config.gateway.local_url,
        RUNNER: str(project.runner_socket),
    }
    if embeds_graph(project):
        addresses[GRAPH] = ""
    return {name: PartRecord(address) for name, address in addresses.items()}


def is_ready(name: str, part: PartRecord, project: Project) -> bool:
    if part.process is None or not part.process.alive():
        return False
    if name == GRAPH:
        url = read_if_exists(embedded_url_file(project))
        return url is not None and _accepts(socket_path(url))
    return _accepts(part.address) if name == RUNNER else answers_ready(part.address)


def end_parts(parts: Mapping[str, PartRecord]) -> None:
    for name, part in parts.items():
        if part.process is not None:
            end_part(name, part.process)


def end_part(name: str, process: ProcessId) -> None:
    """The control plane's children are agents, which keep running without it."""
    end_service(process, _STOP_SECONDS, spare_other_groups=name == CONTROL_PLANE)


def socket_path(url: str) -> str:
    return unquote(urlsplit(url).path)


def answers_ready(url: str) -> bool:
    with suppress(OSError):
        return http_request("GET", urljoin(url, "/readyz"), _PROBE_SECONDS).status == 200
    return False


def _accepts(path: str) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(_PROBE_SECONDS)
        return probe.connect_ex(path) == 0
