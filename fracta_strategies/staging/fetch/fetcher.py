"""A table from an MCP tool: the calls, their time-outs and retries, and the receipt.

Only one reply is in memory at a time. A fetch returns every row of its source, or says on its receipt that it did not,
or fails: the pages before a failure are never returned as if they were the table.
"""

import json
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

from fracta_strategies.connections.mcp.call_errors import INTERNAL_ERROR, REQUEST_TIMEOUT
from fracta_strategies.connections.mcp.payload import successful
from fracta_strategies.connections.mcp.tools import ToolReply
from fracta_strategies.definition.binding import Pagination, SourceBinding
from fracta_strategies.errors import FetchError, FractaError, Hint, MCPGatewayConnectionError, MCPToolError, UsageError
from fracta_strategies.staging.fetch.adapters import find_adapter
from fracta_strategies.staging.fetch.paginator import Page, Paginator, PagingError, limit_param, position_param
from fracta_strategies.staging.fetch.replies import FailedReplyError, ReplyError, ReplyReader
from fracta_strategies.staging.fetch.templates import TemplateValues, render
from fracta_strategies.staging.parsing.signals import is_ignored
from fracta_strategies.staging.paths import MISSING, find
from fracta_strategies.staging.plan import StagingContext, StagingPlan, ToolSource
from fracta_strategies.util.text import clip

# The pause before each retry of a page.
RETRY_PAUSES = (0.5, 2.0)
# How soon a call in flight is abandoned once the run is cancelled.
CANCEL_POLL_SECONDS = 0.1
# The receipt goes to an LLM with every result.
MAX_SHOWN_ARGUMENTS = 1000

# MCP has no field for "try again", so a tool's failure is classified by the server's message.
_TRANSIENT_FAILURE = re.compile(
    r"timed out|rate.?limit|too many requests|temporar(?:y|ily)\b|try again|service unavailable|bad gateway"
    r"|gateway time-?out|connection (?:reset|refused|closed|error)|(?:http|status|code|error)\W{0,3}(?:429|50[234])\b",
    re.IGNORECASE,
)


def fetch_arguments(name: str, binding: SourceBinding, values: TemplateValues) -> dict[str, Any]:
    """What every page's call has in common. Raises whatever can be refused before any tool is called."""
    hints = {"index": binding.index, "query": binding.query_template}
    try:
        if binding.response_adapter:
            find_adapter(binding.response_adapter)
        arguments: dict[str, Any] = render(binding.mcp_args or {key: v for key, v in hints.items() if v}, values)
        if binding.pagination:
            _check_no_paging_arguments(arguments, binding.pagination)
            for param in (limit_param(binding.pagination), position_param(binding.pagination)):
                _with_argument(arguments, param, None)
    except UsageError as error:
        raise UsageError(f"Table {name}: {error.message}", code=error.code, hint=error.hint) from None
    return arguments


def _check_no_paging_arguments(arguments: dict[str, Any], pagination: Pagination) -> None:
    """A cursor is allowed: the first call sends it unchanged."""
    params = [limit_param(pagination), *([] if pagination.mode == "cursor" else [position_param(pagination)])]
    for param in params:
        if find(arguments, param) is not MISSING:
            start = " and pagination.first_page for where to start" if pagination.mode == "page" else ""
            raise UsageError(
                f"mcp_args sets {param}, which paging sets on every call.",
                hint=f"Remove it. Use pagination.page_size for one call's rows, max_rows for the rows in all{start}.",
            )


def _with_argument(arguments: dict[str, Any], param: str, value: Any) -> dict[str, Any]:
    """A copy with `param` set. A dotted name is nested, unless the arguments already have that exact key."""
    outer, dot, inner = param.partition(".")
    if not dot or param in arguments:
        return arguments | {param: value}
    nested = arguments.get(outer, {})
    if not isinstance(nested, dict):
        raise UsageError(f"paging cannot set {inner} inside the argument {outer}, which is not a mapping.")
    return arguments | {outer: _with_argument(nested, inner, value)}


def shown_arguments(arguments: dict[str, Any]) -> Any:
    text = json.dumps(arguments, ensure_ascii=False)
    return arguments if len(text) <= MAX_SHOWN_ARGUMENTS else clip(text, MAX_SHOWN_ARGUMENTS)


class _OutOfTimeError(Exception):
    """`total_timeout` has passed."""


class Fetch:
    """One table's calls. Afterwards, `paginator` knows whether they brought all the rows."""

    def __init__(self, plan: StagingPlan, staging: StagingContext, source: ToolSource, reader: ReplyReader) -> None:
        paging = plan.binding.pagination
        trusts_cursor = not is_ignored((paging and paging.next_cursor_path) or "", plan.binding.ignore_signals)
        self.paginator = Paginator(paging, plan.binding.max_rows, follow_empty_pages=trusts_cursor)
        self._name, self._binding = plan.name, plan.binding
        self._staging, self._source, self._reader = staging, source, reader
        self._deadline = time.monotonic() + plan.binding.total_timeout

    def pages(self) -> list[Path]:
        """The spooled pages that hold rows to keep."""
        kept: list[Path] = []
        while not self.paginator.done:
            rows_before, number = self.paginator.rows, self.paginator.pages + 1
            try:
                if not (answer := self._probe() if self.paginator.is_probing else self._page()):
                    self.paginator.skip_page_zero()
                    continue
                path, page = answer
                self.paginator.take(page)
            except (ReplyError, PagingError) as error:
                raise self._failure(number, f"{self._binding.tool} sent a reply, but {error}") from None
            except (_OutOfTimeError, MCPToolError, MCPGatewayConnectionError) as error:
                self._stop_or_raise(number, error)
            else:
                kept += [path] if self.paginator.rows > rows_before or number == self.paginator.pages == 1 else []
                total = self.paginator.total
                self._staging.progress(self.paginator.rows, total and min(total, self._binding.max_rows))
        if self._filled_its_own_limit():
            self.paginator.stop("max_rows")
        return kept

    def _filled_its_own_limit(self) -> bool:
        """One call with `size: 10000` that brings 10,000 rows cannot show that there are no others."""
        limit = re.compile(rf"(?<![\w.]){self._binding.max_rows}(?![\w.])")
        unpaged = not self._binding.pagination
        return unpaged and self.paginator.is_full and bool(limit.search(json.dumps(self._source.arguments)))

    def _stop_or_raise(self, number: int, error: Exception) -> None:
        if self.paginator.is_full:
            self.paginator.stop("max_rows")
            if isinstance(error, FractaError):
                self.paginator.warnings.append(f"a request for rows beyond max_rows failed: {clip(error.message, 300)}")
        elif isinstance(error, FractaError):
            raise self._failure(number, error.message, self._is_transient(error), error.hint) from None
        elif self.paginator.rows:
            self.paginator.stop("total_timeout")
        else:
            reason = f"{self._binding.tool} timed out: no rows within total_timeout ({self._binding.total_timeout:g}s)."
            raise self._failure(number, reason, transient=True) from None

    def _failure(self, number: int, reason: str, transient: bool = False, hint: Hint | str = "") -> FetchError:
        place = f"Table {self._name}, page {number}" if self._binding.pagination else f"Table {self._name}"
        message = f"{place}: {reason}"
        return FetchError(message, category="transient" if transient else "permanent", phase="staging", hint=hint)

    def _probe(self) -> tuple[Path, Page] | None:
        """Page 0, or None where the source refuses it. It is tried twice, since one error may be a coincidence."""
        for _ in range(2):
            try:
                return self._page()
            except ReplyError:
                continue
            except MCPToolError as error:
                if self._is_transient(error):
                    raise
        return None

    def _page(self) -> tuple[Path, Page]:
        arguments = self._source.arguments
        for param, value in self.paginator.arguments().items():
            arguments = _with_argument(arguments, param, value)
        for pause in RETRY_PAUSES:
            try:
                return self._attempt(arguments)
            except (MCPToolError, MCPGatewayConnectionError) as error:
                if not self._is_transient(error) or time.monotonic() + pause >= self._deadline:
                    raise
            self._staging.cancelled.wait(pause)
        return self._attempt(arguments)

    def _attempt(self, arguments: dict[str, Any]) -> tuple[Path, Page]:
        """One call, in a thread that can be abandoned, since it may block until its time-out."""
        binding = self._binding
        self._check_cancel_and_deadline()
        answer = _in_background(lambda: self._source.tools.call(binding.tool, arguments, binding.timeout))
        while not wait([answer], CANCEL_POLL_SECONDS).done:
            self._check_cancel_and_deadline()
        try:
            return self._reader.spool(successful(binding.tool, answer.result()), arguments)
        except FailedReplyError as error:
            raise MCPToolError(f"{binding.tool} failed: {error}", INTERNAL_ERROR) from None

    def _check_cancel_and_deadline(self) -> None:
        if self._staging.cancelled.is_set():
            raise FetchError(f"Table {self._name}: the fetch was cancelled.")
        if time.monotonic() >= self._deadline:
            raise _OutOfTimeError

    def _is_transient(self, error: FractaError) -> bool:
        if isinstance(error, MCPToolError):
            reason = error.message.replace(self._binding.tool, "", 1)  # A tool may be named `rate_limits`.
            return error.code == REQUEST_TIMEOUT or bool(_TRANSIENT_FAILURE.search(reason))
        return error.category == "transient"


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
