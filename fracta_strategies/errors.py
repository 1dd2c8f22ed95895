"""Every error that a user can fix. Each carries what the result's `structured_error` reports."""

import importlib.util
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

Category = Literal["validation", "permanent", "transient"]
Phase = Literal["resolution", "staging", "execution"]
Audience = Literal["cli", "python", "tool"]
"""Who reads a message: a person at the command line, a Python program, or a model that called a tool."""


class Hint(NamedTuple):
    """Advice that names a setting, worded for each audience. An audience with no wording gets no advice."""

    cli: str = ""
    python: str = ""
    tool: str = ""


class Notice(NamedTuple):
    """A warning with a hint. A warning that reads the same for every audience is a plain string."""

    message: str
    hint: Hint | str = ""

    def __str__(self) -> str:
        return worded(self, "python")


def worded(text: Notice | Hint | str, audience: Audience) -> str:
    """The text that this audience reads. For a notice, that is the message and then the hint."""
    if isinstance(text, Notice):
        separator = "\n" if "\n" in text.message else " "
        return separator.join(filter(None, [text.message, worded(text.hint, audience)]))
    return text if isinstance(text, str) else str(getattr(text, audience))


class FractaError(Exception):
    """The base of all our errors. Only a `transient` one is worth retrying unchanged.

    `message` states the cause, and `hint` what to do about it. Programs test `code`, never the wording.
    """

    code: str = "failed"
    category: Category = "permanent"
    phase: Phase | None = None
    """If None, the pipeline reports its current phase."""

    def __init__(
        self,
        message: str,
        *,
        category: Category | None = None,
        phase: Phase | None = None,
        code: str | None = None,
        hint: Hint | str = "",
    ) -> None:
        super().__init__(message)
        self.message = message
        self.category = category or self.category
        self.phase = phase or self.phase
        self.code = code or self.code
        self.hint = hint

    def __str__(self) -> str:
        return self.text("python")

    def text(self, audience: Audience) -> str:
        """The message, then the hint."""
        return worded(Notice(self.message, self.hint), audience)

    @property
    def stable_code(self) -> str:
        """`code`, as a string for every error, including `MCPToolError`."""
        return self.code


class UsageError(FractaError):
    """An option, a param or a name is wrong."""

    code = "invalid_usage"
    category: Category = "validation"


class Problem(NamedTuple):
    """One error or warning in a file."""

    path: Path | str
    line: int | None
    message: str
    severity: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path
        return f"{place}: {self.message}"

    def to_dict(self) -> dict[str, str | int | None]:
        return {"file": str(self.path), "line": self.line, "message": self.message, "severity": self.severity}


class DefinitionError(UsageError):
    """A contract, binding, case or strategy.py is wrong. Holds every problem that was found."""

    code = "invalid_definition"

    def __init__(self, problems: Iterable[Problem], hint: Hint | str = "") -> None:
        self.problems = list(problems)
        super().__init__("\n".join(map(str, self.problems)), hint=hint)


class InputError(UsageError):
    """A table's data cannot be read as the contract describes it."""

    code = "invalid_input"

    def __init__(
        self,
        message: str,
        *,
        table: str | None = None,
        column: str | None = None,
        code: str | None = None,
        hint: Hint | str = "",
    ) -> None:
        super().__init__(message, code=code, hint=hint)
        self.table = table
        self.column = column


class FetchError(FractaError):
    """A table could not be fetched."""

    code = "fetch_failed"


class MCPToolError(FractaError):
    """A tool call failed. `code` is the JSON-RPC error code, where the server gave one."""

    code: int | None  # type: ignore[assignment]  # the public interface makes it a number

    def __init__(self, message: str, code: int | None = None) -> None:
        super().__init__(message)
        self.code = code

    @property
    def stable_code(self) -> str:
        return "tool_call_failed"


class MCPGatewayConnectionError(FractaError):
    """The gateway, or an MCP server, cannot be reached."""

    code = "unreachable"
    category: Category = "transient"


def require_extra(module: str, extra: str) -> None:
    if importlib.util.find_spec(module) is None:
        hint = f"Install it with: pip install 'fracta-strategies[{extra}]'"
        raise UsageError(f"This needs the {extra} extra.", code="missing_extra", hint=hint)
