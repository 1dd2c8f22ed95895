"""`fracta service runner`: answers the gateway on a Unix socket that only this user can reach."""

import logging
import os
import signal
import socket
import socketserver
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial

from fracta_platform.config.project import Project
from fracta_platform.errors import ConflictError
from fracta_platform.runner import frames, requests
from fracta_platform.runner.archive import find_archived, list_archive, remove_strategy
from fracta_platform.runner.case_graphs import serving_case_graphs
from fracta_platform.runner.checks import check_statically
from fracta_platform.runner.messages import CheckReport, ProjectLogTypes
from fracta_platform.runner.pool import MAX_WAITING, Pool, limits_of
from fracta_platform.runner.replies import PROGRESS, CallerGoneError, Heartbeat, last_frame
from fracta_platform.runner.requests import CheckRequest, Request, read_request
from fracta_platform.runner.strategy_files import StrategyFiles
from fracta_platform.runner.strategy_writer import check_draft, write_draft
from fracta_platform.runner.task_messages import DataTask, Task

logger = logging.getLogger(__name__)

SOCKET_SECONDS = 30.0  # For a gateway to send its request, or to take a reply.


class Runner(socketserver.ThreadingUnixStreamServer):
    """A connection carries one request. If the gateway disconnects, the work is cancelled."""

    daemon_threads = True
    request_queue_size = 4 * MAX_WAITING

    def __init__(self, project: Project, pool: Pool) -> None:
        self._files = StrategyFiles(project, pool.private)
        self._limits = limits_of(project.config.strategy)
        self._pool = pool
        super().__init__(str(project.runner_socket), socketserver.BaseRequestHandler)

    def server_bind(self) -> None:
        super().server_bind()
        os.chmod(self.socket.getsockname(), 0o600)  # noqa: PTH101 - before it listens

    def finish_request(self, request: object, client_address: object) -> None:
        assert isinstance(request, socket.socket)
        request.settimeout(SOCKET_SECONDS)
        with suppress(EOFError, OSError, CallerGoneError):
            encoded = frames.receive(request)
            frames.send(request, last_frame(partial(self._answer, encoded, partial(_send_progress, request))))

    def _answer(self, encoded: bytes, heartbeat: Heartbeat) -> bytes:
        def check(caller: str, request: CheckRequest) -> CheckReport:
            with serving_case_graphs() as request.graph_socket:
                reply = self._pool.ask(caller, request, self._limits, heartbeat)
            return CheckReport.model_validate_json(reply)

        received = read_request(encoded)
        if isinstance(received, requests.ReadsStrategy):
            self._pool.keep_private(received.secret_files)
        match received:
            case Task() | DataTask() as task:
                return self._pool.ask(task.caller, task, task.limits, heartbeat)
            case requests.GetSandboxStatus():
                return self._pool.sandbox.encoded()
            case requests.RunTests(caller=caller, name=name, code_sha256=code_sha256) as asked:
                grants = asked.model_dump(include={"trusted", "external_access", "allowed_code"})
                return check(caller, self._files.test_request(name, code_sha256).model_copy(update=grants)).encoded()
            case requests.CheckDraft(caller=caller, draft=draft):
                if self._pool.sandbox.mode == "auto" and (why := self._pool.sandbox.unavailable):
                    return (
                        check_draft(self._files, draft, check_statically).model_copy(update={"untried": why}).encoded()
                    )
                return check_draft(self._files, draft, partial(check, caller)).encoded()
            case other:
                return self._answer_about_files(other)

    def _answer_about_files(self, request: Request | CheckRequest) -> bytes:
        match request:
            case requests.ListAll(digest=digest):
                return self._files.listing(digest).encoded()
            case requests.Find(name=name):
                return self._files.bundle(name).encoded()
            case requests.Describe(name=name):
                return self._files.describe(name)
            case requests.GetLogTypes():
                return ProjectLogTypes(files=self._files.own_log_types()).encoded()
            case requests.ListArchive(name=name):
                return list_archive(self._files, name)
            case requests.FindArchived(name=name, id=wanted):
                return find_archived(self._files, name, wanted).encoded()
            case requests.Remove(name=name, code_sha256=code_sha256):
                return remove_strategy(self._files, name, code_sha256)
            case requests.Write(draft=draft):
                return write_draft(self._files, draft)
            case other:
                raise TypeError(f"the runner takes no {other.kind}")


@contextmanager
def listening(project: Project) -> Iterator[Runner]:
    path = project.runner_socket
    with socket.socket(socket.AF_UNIX) as probe:
        if probe.connect_ex(str(path)) == 0:
            raise ConflictError(f"a runner is already listening on {path}.", code="already_running")
    path.unlink(missing_ok=True)
    runs_here = project.config.strategy.executor == "local"
    with closing(Pool(project, spares=runs_here)) as pool, Runner(project, pool) as runner:
        try:
            yield runner
        finally:
            path.unlink(missing_ok=True)


def serve(project: Project) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with listening(project) as runner:
        logger.info("the runner listens on %s", project.runner_socket)
        runner.serve_forever()


def _send_progress(peer: socket.socket, progress: bytes) -> None:
    try:
        frames.send(peer, PROGRESS + progress)
    except OSError:
        raise CallerGoneError from None
