"""One run's process, seen from outside: it gets one request, and is held to its limits until it answers."""

import json
import signal
import socket
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

from fracta_platform.runner import frames
from fracta_platform.runner.errors import RunAbortedError, interrupted
from fracta_platform.runner.messages import Limits, Progress
from fracta_platform.runner.replies import HEARTBEAT_SECONDS, PROGRESS, Heartbeat, value_of
from fracta_strategies.errors import FractaError

WATCH_SECONDS = 0.05  # In this time a process can take about 100 MB more.
WIRE_SECONDS = 30.0  # For the rest of a frame that has begun, and for the keeper's last word.


@dataclass
class RunProcess:
    control: socket.socket
    """To its keeper, which ends the process when this is closed."""
    channel: socket.socket
    _keeper: psutil.Process | None = None
    _progress: bytes = b""

    def close(self) -> None:
        self.control.close()
        self.channel.close()

    def ready(self, within: float) -> bool:
        """Whether it has said that it waits for a request. False if it is still starting; EOFError if it is dead."""
        if self._keeper is None:
            if not frames.readable(self.channel, within=within):
                return False
            self.channel.settimeout(WIRE_SECONDS)
            self.control.settimeout(WIRE_SECONDS)
            frames.receive(self.channel)
            try:
                self._keeper = psutil.Process(int(frames.receive(self.control)))
            except psutil.NoSuchProcess:
                raise EOFError from None
        if frames.readable(self.channel, self.control):
            raise EOFError
        return True

    def ask(self, request: bytes, limits: Limits, pulse: Heartbeat) -> bytes:
        started = pulsed = watched = time.monotonic()
        with suppress(OSError):  # A process that has died is found below.
            frames.send(self.channel, request)
        while True:
            frame = self._next_frame()
            if frame.startswith(PROGRESS):
                self._progress = frame[1:]
            elif frame:
                return value_of(frame)
            now = time.monotonic()
            if now - started > limits.timeout:
                raise self._fault(f"The run took over {limits.timeout:g} s, and was stopped", "strategy.timeout")
            if now - watched >= WATCH_SECONDS:
                watched = now
                self._check_memory(limits)
            if now - pulsed >= HEARTBEAT_SECONDS:
                pulsed = now
                pulse(self._progress)

    def _next_frame(self) -> bytes:
        """Empty if there is none yet."""
        if not (talking := frames.readable(self.channel, self.control, within=WATCH_SECONDS)):
            return b""
        if self.channel in talking:
            with suppress(EOFError, OSError):
                return frames.receive(self.channel)
        raise self._death()

    def _check_memory(self, limits: Limits) -> None:
        assert self._keeper is not None
        used = 0
        with suppress(psutil.Error):
            for member in self._keeper.children(recursive=True):
                with suppress(psutil.Error):
                    used += member.memory_info().rss
        if used > limits.process_bytes:
            what = f"The run took over {limits.process_bytes // 10**6} MB of memory, and was stopped"
            raise self._fault(what, "strategy.memory_limit")

    def _death(self) -> FractaError:
        try:
            ending = json.loads(frames.receive(self.control))
        except (EOFError, OSError):
            return interrupted("its process was lost")
        code, output = ending["code"], ending["output"].strip()
        if code == -signal.SIGTERM:
            return interrupted("its process was told to stop")
        how = f"exited with code {code}" if code >= 0 else f"was ended by signal {-code} ({signal.strsignal(-code)})"
        said = f" Its last output: {output}" if output else ""
        return self._fault(f"The run's process {how} before it answered", then=said)

    def _fault(self, what: str, setting: str = "", then: str = "") -> RunAbortedError:
        staging = not self._progress or Progress.model_validate_json(self._progress).state == "staging"
        if setting:
            then = f" Give it less data, or have an operator raise {setting}."
        when = " before its first step" if staging else ""
        return RunAbortedError(
            f"{what}{when}.{then}", category="permanent", phase="staging" if staging else "execution"
        )
