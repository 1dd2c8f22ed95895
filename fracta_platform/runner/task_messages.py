"""What a run is given, what it asks its gateway for, and what it reports."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from fracta_platform.runner.messages import Bundle, Message
from fracta_strategies import Contract
from fracta_strategies.host import Plan, QueryDefinition, SourceBinding, TablePlan

CALLS_PATH = "/api/v1/run/calls"
ROWS_PATH = "/api/v1/run/rows"
GRAPH_PATH = "/api/v1/run/graph"
"""Where a run asks its gateway for a strategy that it calls, for the rows that an agent staged, and for `ctx.graph`."""

Revision = tuple[str, str, str, str | None, str | None]
"""A strategy's name and version, and the hashes of its code, binding and log types."""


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
