"""What `stage` is given: a plan, which is data, and a context, which holds the resources to work with."""

import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from duckdb import DuckDBPyConnection

from fracta_strategies.connections.mcp.tools import ToolCaller
from fracta_strategies.definition.binding import SourceBinding
from fracta_strategies.definition.contract import Column
from fracta_strategies.definition.event_kinds import event_kind
from fracta_strategies.definition.template_values import TemplateValues
from fracta_strategies.staging.dataset import Dataset, TableReceipt
from fracta_strategies.staging.paths import first_keys
from fracta_strategies.staging.reader import SourceFile

if TYPE_CHECKING:
    from fracta_strategies.sigma import RuleSet


class FileSource(NamedTuple):
    location: str
    """A file, a folder or a glob. It is never changed."""
    files: tuple[str, ...] = ()
    """Its files, if they have been listed already. A confined run may read them, but not list their folders."""


class RowSource(NamedTuple):
    rows: Any
    """Dicts, an Arrow table or a data frame."""
    label: str = "rows"
    """What the receipt calls them."""


class ToolSource(NamedTuple):
    """The replies of the binding's tool."""

    tools: ToolCaller
    arguments: dict[str, Any]
    """What every page's call has in common, from `fetch_arguments`."""
    values: TemplateValues | None = None
    """The params that `fetch_arguments` was given, for what is filled in anew for each page or job."""


class OpenedFiles(NamedTuple):
    """Files that are already unpacked and parsed, so that several tables can share that work."""

    files: Sequence[SourceFile]
    receipt: TableReceipt
    """What opening them lost or assumed."""


TableSource = FileSource | RowSource | ToolSource | OpenedFiles | Dataset


@dataclass(frozen=True)
class StagingPlan:
    name: str
    """What messages call the table."""
    source: TableSource
    columns: Mapping[str, Column] = field(default_factory=dict)
    """With none, the table has whatever its source has."""
    binding: SourceBinding = field(default_factory=SourceBinding)
    """`--map`, `field_overrides` and `--on-invalid` are already merged into it."""
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    events: str | None = None
    """An event kind. `columns` are then those of a `Table` with the same `events`."""
    also_events: Collection[str] = ()
    """Codes of records that are events even where their log type says otherwise."""
    log_type_folders: Sequence[Path] = ()
    """The project's own. The shipped log types are always used."""
    unwrap: bool = False
    """Whether to undo the wrappers that an export put round each record."""
    sigma_rules: "RuleSet | None" = None
    """With these, the table has raw records with the fields that they read, and `columns` is not used."""

    @cached_property
    def wanted_names(self) -> set[str]:
        """The headers or top-level keys that the columns may be read from, case-folded."""
        mapped = {name: mapping.path for name, mapping in self.binding.field_map.items() if mapping.path}
        named = [path for name, each in self.columns.items() if name not in mapped for path in (name, *each.aliases)]
        return first_keys([*mapped.values(), *named])

    @cached_property
    def chosen_names(self) -> set[str]:
        """Those of `wanted_names` that the user or the contract chose, rather than the event kind."""
        kind = event_kind(self.events).columns if self.events else {}
        paths = [mapping.path for mapping in self.binding.field_map.values() if mapping.path]
        for name, column in self.columns.items():
            usual = (name, *kind[name].aliases) if name in kind else ()
            paths += [path for path in (name, *column.aliases) if path not in usual]
        return first_keys(paths)


@dataclass(frozen=True)
class StagingContext:
    db: DuckDBPyConnection
    """A connection or cursor that can read and write files, and that no other thread uses."""
    scratch: Path
    """An empty folder. The dataset's files are written here, and its owner removes it."""
    progress: Callable[[int, int | None], None] = lambda rows, total: None
    """Called after each fetched page, with the rows so far and the total where it is known."""
    cancelled: threading.Event = field(default_factory=threading.Event)
    """Set it to stop a fetch."""
