"""The tool calls of one table: their time-outs and retries, within one deadline."""

import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from fracta_strategies.connections.mcp.call_errors import INTERNAL_ERROR, REQUEST_TIMEOUT, CallNotDeliveredError
from fracta_strategies.connections.mcp.payload import successful
from fracta_strategies.connections.mcp.tools import ToolCaller, ToolReply
from fracta_strategies.errors import FetchError, FractaError, MCPGatewayConnectionError, MCPToolError
from fracta_strategies.staging.fetch.replies import FailedReplyError
from fracta_strategies.staging.plan import StagingPlan

T = TypeVar("T")

# The pause before each retry of a call.
RETRY_PAUSES = (0.5, 2.0)
# A server that says how long to wait is believed this many times for one call.
MAX_TOLD_PAUSES = 10
# How soon a call in flight is abandoned once the run is cancelled.
CANCEL_POLL_SECONDS = 0.1

# MCP has no field for "try again", so a tool's failure is classified by the server's message.
_THROTTLED = re.compile(
    r"rate.?limit|too.?many.?requests|(?:http|status|code|error)\W{0,3}429\b|throttl(?:ed|ing)|rate exceeded"
    r"|RequestLimitExceeded|ThroughputExceeded|\bSlowDown\b|concurrent quer(?:y|ies) limit|MaxConcurrentQueries",
    re.IGNORECASE,
)
_UNAVAILABLE = re.compile(
    r"timed out|temporar(?:y|ily)\b|try again|service ?unavailable|bad gateway|gateway time-?out"
    r"|connection (?:reset|refused|closed|error)|(?:http|status|code|error)\W{0,3}50[234]\b",
    re.IGNORECASE,
)
_RETRY_AFTER = re.compile(
    r"retry[-_ ]?after\W{0,4}(\d{1,9}(?:\.\d+)?)(?![\d:-])(?: ?(ms|milli|m(?=\b|in)|h(?=\b|our)))?", re.IGNORECASE
)
_UNIT_SECONDS = {"": 1, "ms": 0.001, "milli": 0.001, "m": 60, "h": 3600}


class OutOfTimeError(Exception):
    """`total_timeout` has passed."""


class Calls:
    def __init__(self, plan: StagingPlan, tools: ToolCaller, cancelled: threading.Event) -> None:
        self._name, self._binding, self._tools, self._cancelled = plan.name, plan.binding, tools, cancelled
        self._deadline = time.monotonic() + plan.binding.total_timeout

    def call(self, tool: str, arguments: dict[str, Any], read: Callable[[ToolReply], T], starts_job: bool = False) -> T:
        """What `read` makes of the reply. A call that starts a job is repeated only if it was turned away."""
        pauses, told_pauses = list(RETRY_PAUSES), 0
        while True:
            try:
                return read(successful(tool, self._answer(tool, arguments)))
            except FailedReplyError as failure:
                error: FractaError = MCPToolError(f"{tool} failed: {failure}", INTERNAL_ERROR)
            except (MCPToolError, MCPGatewayConnectionError) as failure:
                error = failure
            if not self.is_transient(error) or (starts_job and not self._was_turned_away(error)):
                raise error
            if (told := retry_after(error.message)) is not None and told_pauses < MAX_TOLD_PAUSES:
                pause, told_pauses = max(told, RETRY_PAUSES[0]), told_pauses + 1
            elif told is None and pauses:
                pause = pauses.pop(0)
            else:
                raise error
            if time.monotonic() + pause >= self._deadline:
                raise error
            self.pause(pause)

    def pause(self, seconds: float) -> None:
        """Ends early at the deadline or if the run is cancelled, which the next call reports."""
        self._cancelled.wait(min(seconds, self._deadline - time.monotonic()))

    def is_transient(self, error: FractaError) -> bool:
        if not isinstance(error, MCPToolError):
            return error.category == "transient"
        return error.code == REQUEST_TIMEOUT or self._was_turned_away(error) or self._says(error, _UNAVAILABLE)

    def _was_turned_away(self, error: FractaError) -> bool:
        return isinstance(error, CallNotDeliveredError) or self._says(error, _THROTTLED, _RETRY_AFTER)

    def _says(self, error: FractaError, *wordings: re.Pattern[str]) -> bool:
        reason = error.message
        for tool in self._binding.tools:
            reason = reason.replace(tool, "", 1)  # A tool may be named `rate_limits`.
        return any(wording.search(reason) for wording in wordings)

    def _answer(self, tool: str, arguments: dict[str, Any]) -> ToolReply:
        """One call, in a thread that can be abandoned, since it may block until its time-out."""
        self._check_cancel_and_deadline()
        answer = _in_background(lambda: self._tools.call(tool, arguments, self._binding.timeout))
        while not wait([answer], CANCEL_POLL_SECONDS).done:
            self._check_cancel_and_deadline()
        return answer.result()

    def _check_cancel_and_deadline(self) -> None:
        if self._cancelled.is_set():
            raise FetchError(f"Table {self._name}: the fetch was cancelled.")
        if time.monotonic() >= self._deadline:
            raise OutOfTimeError


def retry_after(message: str) -> float | None:
    """The seconds that an error asks for. It is text, since the error may be a tool's or come through a gateway."""
    found = _RETRY_AFTER.search(message)
    return float(found[1]) * _UNIT_SECONDS[(found[2] or "").lower()] if found else None


def _in_background(call: Callable[[], ToolReply]) -> Future[ToolReply]:
    """Not an executor, whose threads would hold up the exit of the process."""
    answer: Future[ToolReply] = Future()

    def run() -> None:
        try:
            answer.set_result(call())
        except BaseException as error:
            answer.set_exception(error)

    threading.Thread(target=run, name="tool-call", daemon=True).start()
    return answer
