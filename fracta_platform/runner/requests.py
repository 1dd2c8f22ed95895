"""The requests that the runner and its processes take."""

from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from fracta_platform.runner.messages import Message, StrategyDraft
from fracta_platform.runner.task_messages import DataTask, Task


class ReadsStrategy(Message):
    """A request that reads a strategy's folder, or runs its code."""

    secret_files: list[str] = []
    """Those of the backends in the registry. The client fills this in."""


class GetSandboxStatus(Message):
    kind: Literal["sandbox"] = "sandbox"


class ListAll(Message):
    kind: Literal["list"] = "list"
    digest: str = ""


class Find(ReadsStrategy):
    kind: Literal["find"] = "find"
    name: str


class Describe(Message):
    kind: Literal["describe"] = "describe"
    name: str


class RunTests(ReadsStrategy):
    kind: Literal["test"] = "test"
    caller: str
    name: str
    code_sha256: str
    trusted: bool = False
    external_access: bool = False
    allowed_code: list[str] | None = None


class ListArchive(Message):
    kind: Literal["list_archive"] = "list_archive"
    name: str


class FindArchived(Message):
    kind: Literal["find_archived"] = "find_archived"
    name: str
    id: str


class Remove(Message):
    kind: Literal["remove"] = "remove"
    name: str
    code_sha256: str


class CheckDraft(ReadsStrategy):
    kind: Literal["check_draft"] = "check_draft"
    caller: str
    draft: StrategyDraft


class Write(Message):
    kind: Literal["write"] = "write"
    draft: StrategyDraft


class GetLogTypes(Message):
    kind: Literal["log_types"] = "log_types"


class CheckRequest(Message):
    """From the runner to a fresh process: validate a directory, run its test cases, or both."""

    kind: Literal["check"] = "check"
    directory: str
    roots: list[str]
    library: bool
    validating: bool
    testing: bool
    trusted: bool = False
    external_access: bool = False
    graph_socket: str | None = None
    """The Unix socket that serves the temporary graphs of its cases."""
    allowed_code: list[str] | None = None
    """The `code_sha256` of each strategy that its cases may run. None allows all."""


Request = (
    GetSandboxStatus
    | ListAll
    | Find
    | Describe
    | RunTests
    | CheckDraft
    | Write
    | ListArchive
    | FindArchived
    | Remove
    | GetLogTypes
    | Task
    | DataTask
)
_REQUESTS: TypeAdapter[Request | CheckRequest] = TypeAdapter(
    Annotated[Request | CheckRequest, Field(discriminator="kind")]
)


def read_request(encoded: bytes) -> Request | CheckRequest:
    return _REQUESTS.validate_json(encoded)
