"""An MCP server as a child process.

Unlike the mcp library's own transport, this one knows why the process ended, stops reading at the reply limit, and
ends the process group even when its leader has exited. Leaving the context reaps it, under cancellation too,
and it does not outlive this process, however that dies.
"""

import json
import os
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import anyio
from anyio.abc import ObjectSendStream, Process
from anyio.streams.buffered import BufferedByteReceiveStream
from mcp.client.stdio import get_default_environment
from mcp.shared.message import SessionMessage
from mcp_types import jsonrpc_message_adapter

from fracta_strategies.connections.mcp.call_errors import MAX_REPLY_BYTES
from fracta_strategies.connections.mcp.servers import LocalServer
from fracta_strategies.util.exit_with_parent import watchdog

# A server should exit when its input closes; most take a few milliseconds.
EXIT_GRACE_SECONDS = 1.0
# How long each signal is given to work.
SIGNAL_GRACE_SECONDS = 2.0
# Process.wait() also waits for the pipes, which a grandchild may hold open, so the exit code is polled.
EXIT_POLL_SECONDS = 0.01

KEPT_OUTPUT_BYTES = 16_384
SHOWN_OUTPUT_CHARACTERS = 800

_PIPE_ERRORS = (anyio.BrokenResourceError, anyio.ClosedResourceError, OSError)

Streams = tuple[AsyncIterator[SessionMessage], ObjectSendStream[SessionMessage]]


class ServerProcess:
    """The transport to one run of a local server."""

    def __init__(self, server: LocalServer) -> None:
        self._server = server
        self._output = b""
        self._output_ended = anyio.Event()
        self._exit_code: int | None = None
        self.overflowed = False

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Streams]:
        if os.name != "posix":
            raise OSError("a server with a command needs Linux or macOS. Give it by its url")
        with watchdog() as watchdog_pipe:
            with anyio.CancelScope(shield=True):
                process = await self._start()
            os.write(watchdog_pipe, b"%d\n" % process.pid)
            async with anyio.create_task_group() as pipes:
                pipes.start_soon(self._read_errors, process)
                try:
                    yield self._messages(process), _Input(process)
                finally:
                    with anyio.CancelScope(shield=True):
                        await _stop(process)
                    pipes.cancel_scope.cancel()

    def exit_reason(self) -> str:
        """How the process ended, to follow its name in a message."""
        if self._exit_code is None:
            return "closed its output"
        if self._exit_code < 0:
            return f"was killed by signal {-self._exit_code}"
        return f"exited with code {self._exit_code}"

    def output_tail(self) -> str:
        """The end of what it printed besides MCP messages."""
        text = self._server.masked(self._output.decode(errors="replace")).strip()
        return f" Its last output:\n{text[-SHOWN_OUTPUT_CHARACTERS:]}" if text else ""

    async def _start(self) -> Process:
        server = self._server
        environment = {**get_default_environment(), **server.env}
        return await anyio.open_process(
            [server.command, *server.args], env=environment, cwd=server.cwd, start_new_session=True
        )

    def _record_output(self, output: bytes) -> None:
        self._output = (self._output + output)[-KEPT_OUTPUT_BYTES:]

    async def _read_errors(self, process: Process) -> None:
        assert process.stderr
        with suppress(*_PIPE_ERRORS):
            async for chunk in process.stderr:
                self._record_output(chunk)
        self._output_ended.set()

    async def _messages(self, process: Process) -> AsyncIterator[SessionMessage]:
        assert process.stdout
        lines = BufferedByteReceiveStream(process.stdout)
        with suppress(*_PIPE_ERRORS):
            try:
                while True:
                    if message := self._parse(await lines.receive_until(b"\n", MAX_REPLY_BYTES)):
                        yield message
            except anyio.DelimiterNotFound:
                self.overflowed = True
            except anyio.IncompleteRead:
                self._record_output(lines.buffer)
                await _wait_for_exit(process, EXIT_GRACE_SECONDS)
                self._exit_code = process.returncode
                with anyio.move_on_after(EXIT_GRACE_SECONDS):
                    await self._output_ended.wait()

    def _parse(self, line: bytes) -> SessionMessage | None:
        """A line's message. Invalid UTF-8 is kept, so that staging can report which row holds it."""
        try:
            raw = json.loads(line.decode(errors="surrogateescape"))
            return SessionMessage(jsonrpc_message_adapter.validate_python(raw, by_name=False))
        except (ValueError, RecursionError):
            self._record_output(line + b"\n")
            return None


@dataclass
class _Input(ObjectSendStream[SessionMessage]):
    """The caller's own task writes each line directly. A queue and a task between would slow every call."""

    process: Process

    async def send(self, item: SessionMessage) -> None:
        assert self.process.stdin
        line = json.dumps(item.message.model_dump(mode="json", by_alias=True, exclude_unset=True))
        # When the process has gone, the reader says why.
        with suppress(*_PIPE_ERRORS):
            await self.process.stdin.send(line.encode() + b"\n")

    async def aclose(self) -> None:
        """The pipe is closed as the process is stopped."""


async def _wait_for_exit(process: Process, seconds: float) -> None:
    with anyio.move_on_after(seconds):
        while process.returncode is None:
            await anyio.sleep(EXIT_POLL_SECONDS)


async def _stop(process: Process) -> None:
    assert process.stdin
    with anyio.move_on_after(EXIT_GRACE_SECONDS), suppress(*_PIPE_ERRORS):
        await process.stdin.aclose()
        await _wait_for_exit(process, EXIT_GRACE_SECONDS)
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, number)
        await _wait_for_exit(process, SIGNAL_GRACE_SECONDS)
    with anyio.move_on_after(SIGNAL_GRACE_SECONDS), suppress(*_PIPE_ERRORS):
        await process.aclose()
