"""The JSON messages between the gateway, the runner and a run's process."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from fracta_strategies import Contract
from fracta_strategies.host import Plan, QueryDefinition, SourceBinding, TablePlan

CALLS_PATH = "/api/v1/run/calls"
ROWS_PATH = "/api/v1/run/rows"
GRAPH_PATH = "/api/v1/run/graph"
"""Where a run asks its gateway for a strategy that it calls, for the rows that an agent staged, and for `ctx.graph`."""

Revision = tuple[str, str, str, str | None, str | None]
"""A strategy's name and version, and the hashes of its code, binding and log types."""


class Message(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", ser_json_inf_nan="constants")

    def encoded(self) -> bytes:
        return self.model_dump_json().encode()


class StrategyInfo(Message):
    """A strategy as the runner found it."""

    contract: Contract
    relative_path: str
    shipped: bool = False
    code_sha256: str
    binding: bytes | None = None
    """Its own binding.yaml."""
    log_types_hash: str | None = None
    """Of the log types that can affect its tables."""
    log_types: dict[str, list[str]] = {}
    """For each event kind in its contract, the log types that give it."""
    readme: str = ""
    """The start of its README. Only a listing has it."""


class Listing(Message):
    digest: str
    entries: list[StrategyInfo] | None
    """None if the digest in the request is still current."""


class Bundle(StrategyInfo):
    """A strategy with every file that `code_sha256` covers."""

    files: dict[str, bytes]
    log_type_files: dict[str, bytes] = {}
    """The project's own, if it has a table of events."""
    warnings: list[str] = []


class Limits(Message):
    timeout: float
    memory_limit: str
    """DuckDB's."""
    process_bytes: int
    """For the process and its children together."""
    max_result_bytes: int


class Prepared(Message):
    """A strategy with its tables planned. The bundle's binding is the active one."""

    bundle: Bundle
    plan: Plan
    graph_name: str = ""
    trusted: bool = False
    """It may run unconfined, on a machine that cannot confine."""
    external_access: bool = False
    """An operator granted this code its `requires.external_access`."""


class StrategyCall(Message):
    """A run's request to the gateway for `ctx.run_strategy`."""

    name: str
    passed: list[str]
    caller: Revision
    """That of the top-level strategy."""


class TableProgress(Message):
    rows: int = 0
    pages: int = 0
    total: int | None = None


class Progress(Message):
    state: Literal["staging", "executing"] = "staging"
    tables: dict[str, TableProgress] = {}


class RunOutcome(Message):
    """How a run ended."""

    answer: dict[str, Any]
    full_result: str | None = None
    """The result object as JSON, if the answer had to be shortened."""
    metrics: dict[str, Any]
    """The fields of the result that the ledger reads. They are never shortened."""
    seconds: float = 0.0
    uncounted_reason: str | None = None
    repeatable: str | None = None
    """For a query that succeeded, its `RepeatableQuery` as JSON."""


class StrategyDraft(Message):
    """The files of `strategy_create`, by their paths in the strategy's directory."""

    files: dict[str, str]
    force: bool
    by_operator: bool


class CheckedDraft(Message):
    entry: StrategyInfo
    warnings: list[str]
    cases: int
    untried: str | None = None
    """Why none of its code was run, if so."""


class SandboxStatus(Message):
    """Whether the runner confines what it starts."""

    mode: Literal["auto", "required", "off"]
    unavailable: str | None
    """Why this machine cannot confine, or None if it can."""


class Policy(Message):
    """How a process confines itself. It is the first thing that the process is told."""

    status: SandboxStatus
    external_access: bool = False
    private: list[str]
    """What it can never open."""
    read_only: list[str]
    """What it cannot change, even with external access."""
    spare: bool = True
    """A spare connects to DuckDB before it knows its request. On older kernels, that request can name no file."""

    @property
    def confined(self) -> bool:
        return self.status.mode != "off" and not self.status.unavailable

    @property
    def name(self) -> str:
        """For the receipt."""
        if not self.confined:
            return "none"
        return "external_access" if self.external_access else "confined"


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


class IsolatedCall(Message):
    """Where a called strategy comes from, when it has a process of its own."""

    top: Revision
    callers: tuple[str, ...]
    tables: dict[str, str] = {}
    """The saved dataset of each table that is passed."""


class ToolTraits(Message):
    input_schema: dict[str, Any]
    read_only: bool


class TableInput(Message):
    """A table reference that the gateway has resolved."""

    plan: TablePlan
    """Of kind `file`, `fetch`, or `passed` for a dataset."""
    dataset: str | None = None
    source: str | None = None
    events: str | None = None
    tool: ToolTraits | None = None
    """Set where the run has to find the rows and the paging."""
    reply: str | None = None
    """A captured reply, as JSON. The tool is then not called."""


class BaseTask(Message):
    """One run. Its process needs none of the gateway's files, and asks the gateway for anything else."""

    caller: str
    """The key for fair queueing."""
    session_id: str
    params: dict[str, Any]
    now: datetime
    limits: Limits
    gateway_url: str
    token: str = Field(repr=False)
    data_dirs: list[str]
    secret_files: list[str] = []
    """Those of the backends in the registry, which the runner's configuration may not name."""
    inputs: dict[str, TableInput] = {}


class Task(BaseTask):
    """A strategy's run."""

    kind: Literal["run"] = "run"
    prepared: Prepared
    gateway_access: bool
    staged_pages: dict[str, int]
    call: IsolatedCall | None = None


class SaveOptions(Message):
    name: str
    description: str
    tags: list[str]
    sample: bool
    definition: QueryDefinition
    bindings: dict[str, SourceBinding]


SCAN_RULES = "rules"
"""The input of a scan that is no evidence."""


class ScanChoice(Message):
    strategies: list[str] = []
    left_out: dict[str, str] = {}
    """Why, by name."""


class DataTask(BaseTask):
    """Work on tables that runs only our own code. `operation` is `scan`, or one of `data_task.OPERATIONS`."""

    kind: Literal["data"] = "data"
    operation: str
    sql: str = ""
    save: SaveOptions | None = None
    scan: ScanChoice = ScanChoice()
    strategies: list[Contract] = []
    """Those that a profile may name."""
    log_type_files: dict[str, bytes] = {}


class GetLogTypes(Message):
    kind: Literal["log_types"] = "log_types"


class ProjectLogTypes(Message):
    files: dict[str, bytes]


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


class CheckReport(Message):
    errors: list[str]
    warnings: list[str]
    cases: int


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
