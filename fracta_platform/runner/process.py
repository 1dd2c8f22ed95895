"""The pool's handle on one run's process: sends one request, and enforces the limits until the answer comes."""

import json
import signal
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from fracta_platform.runner import frames
from fracta_platform.runner.errors import RunAbortedError, interrupted
from fracta_platform.runner.link import CONNECT, RUN, Connector, hand_over
from fracta_platform.runner.replies import HEARTBEAT_SECONDS, PROGRESS, Heartbeat, last_frame, value_of
from fracta_platform.runner.sandbox.messages import Policy
from fracta_platform.runner.task_messages import Limits, Progress
from fracta_platform.runner.usage import RAISE_LIMIT, UsageWatch
from fracta_strategies.errors import FractaError

CHECK_SECONDS = 0.05  # In this time a process can take about 100 MB more.
SOCKET_SECONDS = 30.0  # For the run to take a frame, and for the monitor's reports.
REPORT_SECONDS = 2.0  # A stopped run's error waits this long for its last output.


@dataclass
class RunProcess:
    control: socket.socket
    """Connected to its monitor, which kills the process when this is closed."""
    channel: socket.socket
    policy: Policy
    scratch_parent: Path
    _monitor: psutil.Process | None = None
    _progress: bytes = b""
    _received: bytearray = field(default_factory=bytearray)

    def close(self) -> None:
        self.control.close()
        self.channel.close()

    def ready(self, within: float) -> bool:
        """Whether it is waiting for a request, as opposed to still starting. Raises EOFError if it is dead."""
        if self._monitor is None:
            if not frames.readable(self.channel, within=within):
                return False
            self.channel.settimeout(SOCKET_SECONDS)
            self.control.settimeout(SOCKET_SECONDS)
            frames.receive(self.channel)
            try:
                self._monitor = psutil.Process(int(frames.receive(self.control)))
            except psutil.NoSuchProcess:
                raise EOFError from None
        if frames.readable(self.channel, self.control):
            raise EOFError
        return True

    def ask(
        self,
        request: bytes,
        limits: Limits,
        heartbeat: Heartbeat,
        connect: Connector,
        run_called: Callable[[bytes], bytes],
    ) -> bytes:
        assert self._monitor is not None
        usage = UsageWatch(self._monitor, self.scratch_parent, limits)
        started = heartbeat_at = checked_at = time.monotonic()
        with suppress(OSError):  # A process that has died is found below.
            frames.send(self.channel, request)
        while True:
            frame = self._next_frame(limits)
            if frame.startswith(PROGRESS):
                self._progress = frame[1:]
            elif frame == CONNECT:
                hand_over(self.channel, connect)
            elif frame.startswith(RUN) and self.policy.external_access:
                with suppress(OSError):
                    frames.send(self.channel, last_frame(partial(run_called, frame[1:])))
            elif frame:
                return value_of(frame)
            now = time.monotonic()
            if now - started > limits.timeout:
                what = f"The run took over {limits.timeout:g} s, and was stopped"
                raise self._aborted(what, self._stop(), code="run_timeout", hint=RAISE_LIMIT.format("strategy.timeout"))
            if now - checked_at >= CHECK_SECONDS:
                checked_at = now
                if excess := usage.excess():
                    what = f"The run {excess.what}, and was stopped"
                    raise self._aborted(what, self._stop(), code=excess.code, hint=excess.hint)
            if now - heartbeat_at >= HEARTBEAT_SECONDS:
                heartbeat_at = now
                heartbeat(self._progress)

    def _next_frame(self, limits: Limits) -> bytes:
        """Empty if there is none yet. It never waits for the rest of one, so that the limits hold meanwhile."""
        if (frame := frames.take(self._received)) is not None:
            return frame
        if not (readable := frames.readable(self.channel, self.control, within=CHECK_SECONDS)):
            return b""
        if self.channel in readable:
            with suppress(OSError):
                if chunk := self.channel.recv(frames.CHUNK_BYTES):
                    self._received += chunk
                    if len(self._received) > limits.process_bytes:
                        raise self._aborted("The run's answer was too large, and it was stopped", self._stop())
                    return frames.take(self._received) or b""
        raise self._exit_error()

    def _stop(self) -> str:
        """Have the monitor kill the run. Returns a sentence with what the run last printed, if anything."""
        with suppress(EOFError, OSError):
            self.control.send(b"\0")
            if frames.readable(self.control, within=REPORT_SECONDS):
                return _last_output(json.loads(frames.receive(self.control)))
        return ""

    def _exit_error(self) -> FractaError:
        try:
            exit_report = json.loads(frames.receive(self.control))
        except (EOFError, OSError):
            return interrupted("its process was lost")
        code = exit_report["code"]
        if code == -signal.SIGTERM:
            return interrupted("its process was terminated")
        how = f"exited with code {code}" if code >= 0 else f"was ended by signal {-code} ({signal.strsignal(-code)})"
        return self._aborted(f"The run's process {how} before it answered", _last_output(exit_report))

    def _aborted(self, what: str, detail: str = "", *, code: str | None = None, hint: str = "") -> RunAbortedError:
        staging = not self._progress or Progress.model_validate_json(self._progress).state == "staging"
        when = " before its first step" if staging else ""
        return RunAbortedError(
            f"{what}{when}.{detail}", phase="staging" if staging else "execution", code=code, hint=hint
        )


def _last_output(exit_report: dict[str, Any]) -> str:
    output = exit_report["output"].strip()
    return f" Its last output: {output}" if output else ""
