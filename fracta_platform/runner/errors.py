"""The ways in which a run can end without an answer of its own."""

from fracta_strategies.errors import FractaError


class RunAbortedError(FractaError):
    """The run's process died or passed a limit. Once its steps have begun, that counts against the strategy."""


def busy(why: str) -> FractaError:
    return FractaError(f"The runner is busy: {why}. Run it again shortly.", category="transient", phase="resolution")


def interrupted(why: str) -> FractaError:
    """Never repeated by us, as the run may have written to the graph or called a tool."""
    message = f"The run was interrupted: {why}. It may have done part of its work. Run it again without session_id."
    return FractaError(message, category="transient", phase="execution")
