"""A run's inputs: the `Job` is what to run, and the `Environment` is what it runs with."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from duckdb import DuckDBPyConnection

from fracta_strategies.connections.mcp.tools import ToolCaller
from fracta_strategies.definition.files import Definition
from fracta_strategies.errors import Audience
from fracta_strategies.execution.plan import Plan

if TYPE_CHECKING:
    from fracta_strategies.execution.result import RunResult
    from fracta_strategies.execution.tables import PassedTables
    from fracta_strategies.staging.sigma.rule_files import RuleFiles

MAX_RESULT_ROWS = 10_000
DEFAULT_MEMORY_LIMIT = "400MB"


@dataclass(frozen=True)
class Job:
    definition: Definition
    params: Mapping[str, Any]
    """As the caller gave them. The pipeline checks them."""
    plan: Plan
    rows: Mapping[str, Any] = field(default_factory=dict)
    """For each table of kind `rows` or `agent`: its rows, or a function that returns them."""
    until: str | None = None


class RunObserver:
    """Receives the progress of a run and of the strategies that it calls. By default it does nothing."""

    def progress(self, table: str, rows: int, total: int | None) -> None:
        """Called after each page of a table, on the thread that fetches it."""

    def staged(self, job: Job, db: DuckDBPyConnection, depth: int) -> None:
        """Called before the first step. `db` has the tables, and can still write files. `depth` is 0 at the top."""


@dataclass(frozen=True)
class Environment:
    prepare: Callable[[str, Mapping[str, Any], Collection[str]], Job]
    """The job for `ctx.run_strategy`, from a name, params, and the table names that the caller can pass."""
    tools: ToolCaller | None = None
    """For fetching tables."""
    step_tools: ToolCaller | None = None
    """For `ctx.mcp`."""
    graph: Callable[[], Any] = lambda: None
    """Called for each strategy that requires the graph. None means that there is none; an error fails the run."""
    warns_without_graph: bool = True
    """False where the user has no way to give one."""
    run_elsewhere: "Callable[[Job, tuple[str, ...], PassedTables], RunResult | None]" = lambda *_: None
    """The result of a called strategy that must not share this process, or else None."""
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    memory_limit: str = DEFAULT_MEMORY_LIMIT
    log_type_folders: tuple[Path, ...] = ()
    """Where the project's own log types are."""
    cache_folder: Path | None = None
    """Where parsed Sigma rules are kept between runs."""
    rule_files: "Mapping[str, RuleFiles]" = field(default_factory=dict)
    """Sigma rules that have been read already, by their location."""
    audience: Audience = "python"
    """Who reads the result. It selects the wording of the hints in errors and warnings."""
    observer: RunObserver = field(default_factory=RunObserver)
    database: DuckDBPyConnection | None = None
    """From `database.connect`, opened in advance for the top-level run. Its owner closes it."""
    scratch: Path | None = None
    """An empty folder for this run, which its owner removes. By default the run makes and removes its own."""
