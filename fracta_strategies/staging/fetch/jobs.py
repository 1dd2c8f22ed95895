"""A query that one tool starts, and that another is polled about until it is done."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from fracta_strategies.connections.mcp.payload import parsed, texts_of
from fracta_strategies.connections.mcp.tools import ToolReply
from fracta_strategies.definition.binding import SourceBinding
from fracta_strategies.definition.paging import PolledJob, placeholders
from fracta_strategies.definition.template_values import TemplateValues
from fracta_strategies.staging.fetch.adapters import embedded_json
from fracta_strategies.staging.fetch.calls import Calls
from fracta_strategies.staging.fetch.replies import QUOTED_CHARACTERS, FailedReplyError, ReplyError
from fracta_strategies.staging.fetch.templates import render
from fracta_strategies.staging.paths import MISSING, find
from fracta_strategies.util.text import clip

# The pause between polls doubles from this, up to the job's poll_interval.
FIRST_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class FinishedJob:
    reply: ToolReply
    """The one that said that it was done."""
    results_tool: str
    results_arguments: dict[str, Any]


def run_job(
    binding: SourceBinding, job: PolledJob, arguments: dict[str, Any], values: TemplateValues, calls: Calls
) -> FinishedJob:
    """Returns once the job is done. The calls' deadline bounds the polling."""
    reply, first, is_done = calls.call(binding.tool, arguments, partial(_read, job, is_first=True), starts_job=True)
    shared = {name: arguments[name] for name in job.shared_args if name in arguments}

    def filled(template: dict[str, Any]) -> dict[str, Any]:
        found = {f"job.{path}": _first_value(first, path) for path in placeholders(template, "job")}
        return {**shared, **render(template, values.including(found))}

    poll_tool, pause = binding.qualified(job.poll_tool), FIRST_POLL_SECONDS
    while not is_done:
        calls.pause(min(pause, job.poll_interval))
        pause = min(pause * 2, job.poll_interval)
        reply, _, is_done = calls.call(poll_tool, filled(job.poll_args), partial(_read, job, is_first=False))
    if job.results_tool:
        return FinishedJob(reply, binding.qualified(job.results_tool), filled(job.results_args))
    return FinishedJob(reply, poll_tool, filled(job.poll_args) if binding.pages_job_results else {})


def _read(job: PolledJob, reply: ToolReply, is_first: bool) -> tuple[ToolReply, Any, bool]:
    """The reply, its document, and whether the job is done. The first reply need not give a state."""
    document = _document(reply)
    state = find(document, job.state_path)
    if state is MISSING and not is_first:
        raise ReplyError(f"a poll has nothing at job.state_path, {job.state_path}. It is: {_quoted(document)}")
    word = str(state).lower()
    if word in map(str.lower, job.done):
        return reply, document, True
    if state is MISSING or word in map(str.lower, job.running):
        return reply, document, False
    message = find(document, job.message_path) if job.message_path else MISSING
    reason = "" if message in (MISSING, None) else f": {clip(str(message), 2 * QUOTED_CHARACTERS).rstrip('.')}"
    raise FailedReplyError(f"its job's state is {clip(str(state), 80)!r}{reason}.")


def _document(reply: ToolReply) -> Any:
    text = "\n".join(texts_of(reply))
    if isinstance(document := parsed(text), dict):
        return document
    try:
        return embedded_json(text)
    except ValueError:
        if reply.structured is None:
            raise ReplyError(f"it holds no JSON about the job. It begins: {_quoted(text)}") from None
        return reply.structured


def _first_value(first: Any, path: str) -> Any:
    if (value := find(first, path)) in (MISSING, None, ""):
        raise ReplyError(f"it has nothing at {path}, which {{{{job.{path}}}}} needs. It is: {_quoted(first)}")
    return value


def _quoted(document: Any) -> str:
    return clip(str(document), QUOTED_CHARACTERS)
