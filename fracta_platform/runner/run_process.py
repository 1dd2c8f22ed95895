"""Inside a run's own process: get ready, take one request, answer it."""

import os
import socket
import tempfile
from contextlib import suppress
from pathlib import Path

from fracta_platform.runner import frames
from fracta_platform.runner.data_task import execute_data_task
from fracta_platform.runner.link import Link
from fracta_platform.runner.messages import CheckReport
from fracta_platform.runner.replies import last_frame
from fracta_platform.runner.requests import CheckRequest, read_request
from fracta_platform.runner.sandbox.messages import Policy
from fracta_platform.runner.sandbox.state import Sandbox
from fracta_platform.runner.scan_task import execute_scan
from fracta_platform.runner.task import execute_task
from fracta_platform.runner.task_messages import DataTask, Task
from fracta_platform.runner.warm_up import rehearse
from fracta_strategies.errors import DefinitionError
from fracta_strategies.host import (
    BINDING,
    CONTRACT,
    LOG_TYPES,
    code_files,
    leads_outside,
    strategy_directories,
)

LINGER_SECONDS = 5.0  # Exiting occupies a core briefly, so the process waits until its answer has been forwarded.


def serve_one(channel: socket.socket, scratch: Path) -> None:
    (scratch / "tmp").mkdir()
    tempfile.tempdir = os.environ["TMPDIR"] = str(scratch / "tmp")  # A strategy's temporary files go with its run.
    link = Link.current = Link(channel)
    try:
        policy = Policy.model_validate_json(frames.receive(channel))
    except (EOFError, OSError):
        return
    sandbox = Sandbox(policy, scratch)
    db = sandbox.connect_early()
    if db is not None:
        rehearse(db)
    try:
        link.send(b"")
        request = read_request(frames.receive(channel))
    except (EOFError, OSError):
        return

    def work() -> bytes:
        if isinstance(request, Task):
            return execute_task(request, db, scratch, link, sandbox).encoded()
        if isinstance(request, DataTask) and request.operation == "scan":
            return execute_scan(request, scratch, link, sandbox).encoded()
        if isinstance(request, DataTask):
            return execute_data_task(request, db, scratch, link, sandbox).encoded()
        assert isinstance(request, CheckRequest)
        return _trial(request, sandbox).encoded()

    link.send(last_frame(work))
    frames.readable(channel, within=LINGER_SECONDS)


def _trial(request: CheckRequest, sandbox: Sandbox) -> CheckReport:
    """Its cases find the strategies that they call on disk, so it may read their code, but not their data."""
    from fracta_platform.runner.checks import check_directory

    roots = [Path(root) for root in request.roots]
    found = [directory for root in roots for directory in strategy_directories(root, [], set())]
    listable = [root for root in roots if not sandbox.private.lie_under(root)]
    sandbox.seal(
        [request.directory, *(root / LOG_TYPES for root in roots), *(path for each in found for path in _code(each))],
        listable=[*listable, *found],
    )
    if listable != roots:  # A root that holds a private file cannot be listed.
        request = request.model_copy(update={"roots": list(map(str, [*roots, *found]))})
    report = check_directory(request)
    if hint := sandbox.hint_for("\n".join(report.errors)):
        report.errors.insert(1, hint)
    return report


def _code(directory: Path) -> list[Path]:
    """What running a strategy reads. Its contract is among them even if the rest cannot be read."""
    names = {CONTRACT, BINDING}
    with suppress(DefinitionError):
        names.update(code_files(directory))
    return [directory / name for name in names if not leads_outside(directory, directory / name)]
