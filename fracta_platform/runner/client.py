"""The gateway's side of the runner's socket. Each request has a connection, so no answer can reach another caller."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from fracta_platform.errors import UnavailableError, operator_hint
from fracta_platform.runner import frames
from fracta_platform.runner.errors import interrupted
from fracta_platform.runner.replies import Heartbeat, read_reply
from fracta_platform.runner.requests import ReadsStrategy, Request
from fracta_platform.runner.task_messages import BaseTask, DataTask, Task
from fracta_strategies.errors import Hint

CONNECT_SECONDS = 10.0  # Time for a runner that has died to be started again.
RETRY_SECONDS = 0.1
SILENCE_SECONDS = 40.0  # Many heartbeats, and long enough to read thousands of contracts for the first time.


class RunTransport(Protocol):
    """Delivers a task to a fresh process. Cancelling the call ends that process."""

    async def ask(self, request: Task | DataTask, on_progress: Heartbeat | None = None) -> bytes: ...


class RunnerClient:
    def __init__(self, socket_path: Path, secret_files: Callable[[], list[str]]) -> None:
        self._path, self._secret_files = socket_path, secret_files

    async def ask(self, request: Request, on_progress: Heartbeat | None = None) -> bytes:
        if isinstance(request, ReadsStrategy):
            request = request.model_copy(update={"secret_files": self._secret_files()})
        reader, writer = await self._connect()

        async def receive() -> bytes:
            async with asyncio.timeout(SILENCE_SECONDS):
                return await frames.receive_async(reader)

        try:
            writer.write(frames.framed(request.encoded()))
            return await read_reply(receive, on_progress)
        except (EOFError, OSError):
            if isinstance(request, BaseTask):
                raise interrupted("the runner stopped") from None
            raise _unavailable("The runner stopped before it answered.", "Try again.") from None
        finally:
            writer.transport.abort()

    async def not_ready(self) -> str | None:
        with suppress(OSError):
            _, writer = await asyncio.open_unix_connection(self._path)
            writer.close()
            return None
        return "the strategy runner is not running"

    async def _connect(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        deadline = time.monotonic() + CONNECT_SECONDS
        while time.monotonic() < deadline:
            with suppress(OSError):
                return await asyncio.open_unix_connection(self._path)
            await asyncio.sleep(RETRY_SECONDS)
        raise _unavailable(
            "The strategy runner is not running. Try again shortly.", operator_hint("See `fracta status`.")
        )


def _unavailable(message: str, hint: Hint | str) -> UnavailableError:
    return UnavailableError(message, category="transient", code="runner_unavailable", hint=hint)
