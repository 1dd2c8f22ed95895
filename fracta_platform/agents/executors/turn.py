"""Runs one turn of an agent, in the place where the agent runs: on this machine, or in a pod.

Everything goes to standard output, so an executor has one stream to store. Two marker lines in it are for the control
plane: one says that the agent's program has begun, and the other why it could not.
"""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

BEGUN = "::fracta:: begun"
FAILED = "::fracta:: failed: "
URL_VARIABLE = "FRACTA_GATEWAY_URL"
TOKEN_VARIABLE = "FRACTA_GATEWAY_TOKEN"

GATEWAY_SECONDS = 30  # after a restart, queued agents may start a little before the gateway does
_RETRY_SECONDS = 0.5


@dataclass(frozen=True)
class SettingsFile:
    """A file that exists during the turn, in the folder that a variable names or else in a default one."""

    folder_variable: str
    default_folder: str
    name: str
    text: str


@dataclass(frozen=True)
class Turn:
    id: str
    """Unique, and fit for a file or a Kubernetes object: at most 24 of `a-z`, `0-9` and `-`."""
    agent: str
    workspace: str
    command: list[str]
    prompt: str
    variables: dict[str, str] = field(repr=False)
    """Added to the environment. They hold the agent's token, so the entire turn is a secret."""
    seconds: float
    """After this long the turn ends itself. The reaper, if there is one, has stopped it by then."""
    setup: str | None = None
    needs_gateway: bool = False
    settings: SettingsFile | None = None

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Turn":
        fields = json.loads(text)
        return cls(**{**fields, "settings": fields["settings"] and SettingsFile(**fields["settings"])})


class _CannotBeginError(Exception):
    pass


def run_turn(turn: Turn) -> int:
    """Set the workspace up if need be, and run the program with the prompt on standard input. Returns its exit code."""
    environment = {**os.environ, **turn.variables, "PWD": turn.workspace}
    try:
        if turn.setup:
            _set_up(turn.setup, turn.workspace, environment)
        _check_program(turn.command[0], turn.workspace, environment)
        if turn.needs_gateway:
            _check_gateway(environment[URL_VARIABLE], environment[TOKEN_VARIABLE])
        with _settings_in_place(turn.settings, environment), tempfile.TemporaryFile() as prompt:
            prompt.write(turn.prompt.encode())
            prompt.seek(0)
            print(BEGUN, flush=True)
            code = _run(turn.command, turn.workspace, environment, prompt.fileno())
    except (_CannotBeginError, OSError) as error:
        print(FAILED + " ".join(str(error).split()), flush=True)
        return 1
    return code if code >= 0 else 128 - code


def _run(command: list[str], folder: str, environment: dict[str, str], stdin: int) -> int:
    return subprocess.run(command, cwd=folder, env=environment, stdin=stdin, stderr=1, check=False).returncode


def _set_up(command: str, folder: str, environment: dict[str, str]) -> None:
    code = _run(["/bin/sh", "-c", command], folder, environment, subprocess.DEVNULL)
    print(flush=True)  # its last line may have no end
    if code:
        raise _CannotBeginError(f"The setup command (project.setup) exited with code {code}. Its output is in the log.")


def _check_program(program: str, folder: str, environment: dict[str, str]) -> None:
    executable = Path(folder, program) if "/" in program else program
    if shutil.which(executable, path=environment.get("PATH", os.defpath)) is None:
        raise _CannotBeginError(f"{program!r} is not installed where the agent runs, or is not executable.")


def _check_gateway(url: str, token: str) -> None:
    """An agent CLI that the gateway rejects may continue without our tools and report success, so check first."""
    from fracta_strategies.errors import FractaError
    from fracta_strategies.host import GatewayCaller

    deadline = time.monotonic() + GATEWAY_SECONDS
    while True:
        try:
            GatewayCaller(url, token).list_tools()
            return
        except FractaError as error:
            if error.category != "transient":
                raise _CannotBeginError(f"The gateway refused the agent's token or request. {error}") from None
            if time.monotonic() > deadline:
                raise _CannotBeginError(str(error)) from None
        time.sleep(_RETRY_SECONDS)


@contextmanager
def _settings_in_place(settings: SettingsFile | None, environment: dict[str, str]) -> Iterator[None]:
    if settings is None:
        yield
        return
    home = Path(environment.get("HOME") or Path.home())
    folder = Path(environment.get(settings.folder_variable) or home / settings.default_folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / settings.name).write_text(settings.text, encoding="utf-8")
    try:
        yield
    finally:
        (folder / settings.name).unlink(missing_ok=True)
