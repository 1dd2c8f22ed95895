"""What `stage` returns: Parquet files, a schema and a receipt. It holds no connection, so any DuckDB can query it."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from duckdb import DuckDBPyConnection

from fracta_strategies.staging.parquet_files import file_list, parquet_scan, write_parquet
from fracta_strategies.util.json_values import jsonable
from fracta_strategies.util.sql import identifier, literal
from fracta_strategies.util.text import clip

if TYPE_CHECKING:
    from fracta_strategies.sigma.records import StagedRecords

StopReason = Literal["max_rows", "total_timeout", "source_truncated", "source_changed"]

MAX_ASSUMED = 10
MAX_ASSUMED_CHARACTERS = 500

_METADATA_KEY = "fracta_dataset"


@dataclass
class TableReceipt:
    """Where a dataset's rows came from, and what was left out."""

    source: str = ""
    rows: int = 0
    bytes: int | None = None
    arguments: Any = None
    fields: dict[str, str] = field(default_factory=dict)
    """The field that each column was read from, where that is not its own name."""
    absent: list[str] = field(default_factory=list)
    invalid: dict[str, int] = field(default_factory=dict)
    """Nullified values, by column."""
    invalid_rows: int = 0
    """Records that could not be read at all and were left out under `on_invalid: nullify`."""
    log_types: dict[str, int] = field(default_factory=dict)
    """The rows that each log type gave."""
    other_events: int = 0
    """Records that are not events of the table's kind."""
    duplicates: int = 0
    """Further copies of an event, told by the identity that its log type declares."""
    assumed: list[str] = field(default_factory=list)
    unparsed: int = 0
    """Lines of a text log that are not in its format, and were left out."""
    stop_reason: StopReason | None = None
    total: int | None = None

    @property
    def partial(self) -> bool:
        return bool(self.stop_reason or self.invalid_rows or self.unparsed)

    def assume(self, sentence: str) -> None:
        """Each sentence is kept once. Past the limit, the last one says that there are more."""
        if (sentence := clip(sentence, MAX_ASSUMED_CHARACTERS)) in self.assumed:
            return
        if len(self.assumed) < MAX_ASSUMED:
            self.assumed.append(sentence)
        else:
            self.assumed[-1] = "More assumptions are left out."

    def to_dict(self) -> dict[str, Any]:
        """As strict JSON, without the empty members."""
        return dict(jsonable({key: value for key, value in asdict(self).items() if value or key == "rows"}))


@dataclass(frozen=True)
class Dataset:
    files: list[Path]
    """Every file that `select` reads: those that staging wrote, and the user's Parquet where it is read in place."""
    select: str
    """A query over `files` alone, with no parameters, that gives exactly the columns of `schema`."""
    schema: dict[str, str]
    """Each column's type, as DuckDB spells it."""
    receipt: TableReceipt
    warnings: list[str] = field(default_factory=list)
    events: str | None = None
    """The kind of its rows, if they are events."""
    log_types: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each log type that recognised a record."""
    sigma: "StagedRecords | None" = None
    """Set if it was staged for Sigma rules."""

    def save(self, db: DuckDBPyConnection, path: Path) -> None:
        """Write one Parquet file that holds all of the dataset, and so outlives its sources and its scratch folder."""
        description: dict[str, Any] = {
            "schema": self.schema,
            "receipt": self.receipt.to_dict(),
            "warnings": self.warnings,
        }
        description |= {"events": self.events, "log_types": self.log_types}
        write_parquet(db, f"({self.select})", path, huge="VARCHAR", metadata={_METADATA_KEY: json.dumps(description)})

    @classmethod
    def load(cls, db: DuckDBPyConnection, path: Path) -> "Dataset":
        """From a file that `save` wrote, wherever it is now. The file stores no SQL."""
        scan = f"parquet_kv_metadata({file_list([path])})"
        [(text,)] = db.execute(f"SELECT value FROM {scan} WHERE key = {literal(_METADATA_KEY)}").fetchall()
        saved = json.loads(text)
        schema = {name: str(db.sqltype(kind)) for name, kind in saved["schema"].items()}
        dataset = cls.from_parquet(path, schema, TableReceipt(**saved["receipt"]), saved["warnings"])
        return replace(dataset, events=saved["events"], log_types=saved["log_types"])

    @classmethod
    def from_parquet(
        cls, path: Path, schema: Mapping[str, str], receipt: TableReceipt, warnings: list[str] | None = None
    ) -> "Dataset":
        """Over a file whose columns are those of `schema`, in order."""
        columns = (f"CAST(#{at} AS {kind}) AS {identifier(name)}" for at, (name, kind) in enumerate(schema.items(), 1))
        select = f"SELECT {', '.join(columns)} FROM {parquet_scan([path.absolute()])}"
        return cls([path.absolute()], select, dict(schema), receipt, warnings or [])
