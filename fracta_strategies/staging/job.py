"""What goes into staging one table, and what comes out, whatever its source."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from duckdb import DuckDBPyConnection

from fracta_strategies.definition.binding import SourceBinding
from fracta_strategies.definition.contract import Table

StopReason = Literal["max_rows", "total_timeout", "source_truncated", "source_changed"]


@dataclass(frozen=True)
class StagingJob:
    name: str
    table: Table
    """In a run, each column's type has been checked, and is spelled as DuckDB spells it."""
    binding: SourceBinding
    """`--map`, `field_overrides` and `--on-invalid` are already folded into it."""
    db: DuckDBPyConnection
    """This job's own cursor on the run's DuckDB, which is not yet locked down. Leave only temporary objects in it."""
    scratch: Path
    """An empty folder of this job's own, removed when the run ends."""
    progress: Callable[[int, int | None], None] = lambda rows, total: None
    """Told after each page how many rows there are so far, and the total where it is known."""
    cancelled: threading.Event = field(default_factory=threading.Event)
    """Set when another table has failed or the user has pressed Ctrl-C."""


@dataclass
class TableReceipt:
    """What the result says about one table. Empty members are left out of it."""

    source: str
    rows: int
    bytes: int | None = None
    arguments: Any = None
    fields: dict[str, str] = field(default_factory=dict)
    """The field that each column was read from, where that is not its own name."""
    absent: list[str] = field(default_factory=list)
    invalid: dict[str, int] = field(default_factory=dict)
    """Nullified values, by column."""
    invalid_rows: int = 0
    """Records that could not be read at all and were left out under `on_invalid: nullify`. They make a run partial."""
    stop_reason: StopReason | None = None
    total: int | None = None

    @property
    def partial(self) -> bool:
        return bool(self.stop_reason or self.invalid_rows)


@dataclass
class StagedTable:
    select: str
    """A query with no parameters that gives exactly the contract's columns."""
    paths: list[str]
    """The files outside `scratch` that the query reads."""
    receipt: TableReceipt
    warnings: list[str] = field(default_factory=list)
