"""The process that keeps the parts running.

A part that dies before the platform has been ready stops the start, and its last log line is the error. One that dies
later is restarted with exponential backoff, indefinitely. Only the graph may fail to start: all else works without it.
Once the platform is up, nothing that the supervisor fails to write stops it.
"""

import logging
import os
import shutil
import signal
import subprocess
import threading
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from fracta_platform.config.project import Project
from fracta_platform.errors import ConflictError, UnavailableError
from fracta_platform.server.http_server import listen
from fracta_platform.supervisor.parts import GRAPH, command_for, end_part, end_parts, is_ready, planned_parts
from fracta_platform.supervisor.record import PartRecord, SupervisorRecord, config_digest, log_file, record_file
from fracta_platform.util.disks import explain_full_disk, full_disk, require_space
from fracta_platform.util.files import file_lock
from fracta_platform.util.processes import ProcessId
from fracta_strategies.errors import FractaError
from fracta_strategies.host import clip

logger = logging.getLogger(__name__)

START_SECONDS = 150.0  # a large graph is replayed from its log at start
_TICK_SECONDS = 0.1
_MIN_BACKOFF, _MAX_BACKOFF = 0.1, 10.0
_STABLE_SECONDS = 30.0  # a part that lasted this long is not in a crash loop, so the backoff is reset
_MAX_LOG_BYTES = 10 * 2**20


@dataclass
class _Child:
    project: Project
    name: str
    record: PartRecord
    process: subprocess.Popen[bytes] | None = None
    since: float = 0.0
    """When it was started, or when it died."""
    backoff: float = 0.0
    log_start: int = 0

    def start(self) -> None:
        path = log_file(self.project, self.name)
        with explain_full_disk(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            log = path.open("ab")
        with log:
            self.log_start = log.tell()
            command = command_for(self.name, self.project)
            self.process = subprocess.Popen(
                command, cwd=self.project.root, stdin=subprocess.PIPE, stdout=log, stderr=log, start_new_session=True
            )
        self.record.process, self.since = ProcessId.of(self.process.pid), time.monotonic()

    def poll(self) -> bool:
        """Clean up if it has died, or start it if its backoff is over. Returns whether anything changed."""
        if self.process is None:
            if time.monotonic() < self.since + self.backoff:
                return False
            try:
                self.start()
                self.record.restarts += 1
            except (OSError, UnavailableError) as error:
                self.record.last_error, self.since, self.backoff = str(error), time.monotonic(), _MAX_BACKOFF
        elif (code := self.process.poll()) is not None:
            self.stop()
            stable = time.monotonic() - self.since > _STABLE_SECONDS
            self.backoff = _MIN_BACKOFF if stable else min(max(1.5 * self.backoff, _MIN_BACKOFF), _MAX_BACKOFF)
            self.record.last_error, self.since = self._cause(code), time.monotonic()
            logger.warning("the %s ended: %s", self.name, self.record.last_error)
        else:
            self._trim_log()
            return False
        return True

    def stop(self) -> None:
        if self.process and self.record.process:
            end_part(self.name, self.record.process)
            self.process.communicate()
        self.process = self.record.process = None

    def _cause(self, code: int) -> str:
        if code < 0:
            return f"it was killed by signal {-code}"
        path = log_file(self.project, self.name)
        if full := full_disk(path):  # its error could not be logged
            return full
        output = path.read_bytes()[self.log_start :].decode(errors="replace").strip() if path.exists() else ""
        return clip(output.rpartition("\n")[2], 1000) or f"it exited with code {code}"

    def _trim_log(self) -> None:
        path = log_file(self.project, self.name)
        if path.exists() and path.stat().st_size > _MAX_LOG_BYTES:
            with suppress(OSError):  # with no room for the older lines, they are dropped
                shutil.copyfile(path, path.with_suffix(".log.1"))
            with suppress(OSError):
                os.truncate(path, 0)
                self.log_start = 0


def serve(project: Project) -> None:
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())
    require_space(project.state_dir)
    with ExitStack() as stack:
        try:
            stack.enter_context(file_lock(project.state_dir / "supervisor.lock", seconds=1))
        except UnavailableError:
            raise ConflictError(
                f"the platform is running in {project.root} already.",
                code="already_running",
                hint="See `fracta status`.",
            ) from None
        if earlier := SupervisorRecord.read(project):
            end_parts(earlier.parts)
        record = SupervisorRecord(ProcessId.of(os.getpid()), config_digest(project), planned_parts(project))
        record.save(project)
        try:
            _supervise(project, record, stop)
        except FractaError as error:
            record.error = str(error)
            _try_to_save(project, record)
            raise
        record_file(project).unlink(missing_ok=True)


def _supervise(project: Project, record: SupervisorRecord, stop: threading.Event) -> None:
    project.config.check_variables()
    with listen(project.config.gateway, "gateway"), listen(project.config.control_plane_api, "control plane"):
        pass
    children = [_Child(project, name, part) for name, part in record.parts.items()]
    try:
        for child in children:
            child.start()
        record.save(project)
        deadline, saved = time.monotonic() + START_SECONDS, True
        # A project whose state folder has been deleted can no longer be stopped by `fracta down`.
        while not stop.wait(_TICK_SECONDS) and record_file(project).exists():
            changed = [child for child in children if child.poll()]
            if not record.started and _has_started(project, record, deadline):
                record.started, changed = True, children
                logger.info("fracta is up: the gateway is at %s/mcp", project.gateway_url)
            if changed or not saved:
                saved = _try_to_save(project, record)
    finally:
        for child in children:
            child.stop()


def _try_to_save(project: Project, record: SupervisorRecord) -> bool:
    try:
        record.save(project)
    except (OSError, UnavailableError):
        return False
    return True


def _has_started(project: Project, record: SupervisorRecord, deadline: float) -> bool:
    for name, part in record.parts.items():
        if part.last_error and name != GRAPH:
            raise UnavailableError(f"the {name} did not start: {part.last_error}\nSee {log_file(project, name)}")
    for name, part in reversed(record.parts.items()):
        if not part.last_error and not is_ready(name, part, project):
            if time.monotonic() > deadline:
                raise UnavailableError(
                    f"the {name} was not ready in {START_SECONDS:g} s. See {log_file(project, name)}"
                )
            return False
    return True
