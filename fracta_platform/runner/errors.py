"""Errors for a run that ends without a result of its own."""

from fracta_strategies.errors import FractaError


class RunAbortedError(FractaError):
    """The run's process died or exceeded a limit. Once its steps have begun, that counts against the strategy."""

    code = "run_crashed"


def busy(why: str) -> FractaError:
    message, hint = f"The runner is busy: {why}.", "Run it again shortly."
    return FractaError(message, category="transient", phase="resolution", code="runner_busy", hint=hint)


def interrupted(why: str) -> FractaError:
    """The platform never retries such a run, because it may have written to the graph or called a tool."""
    message = f"The run was interrupted: {why}. It may have done part of its work."
    hint = "Run it again without session_id."
    return FractaError(message, category="transient", phase="execution", code="run_interrupted", hint=hint)
