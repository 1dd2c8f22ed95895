"""A first look at a table: what it is, what its fields hold, and which strategies can read it."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from duckdb import DuckDBPyConnection, OutOfMemoryException

from fracta_strategies.definition.contract import Column, Contract
from fracta_strategies.definition.log_type_files import NO_LOG_TYPE, find_log_types, named_log_type
from fracta_strategies.errors import FractaError, UsageError
from fracta_strategies.execution import database
from fracta_strategies.execution.activity import time_column
from fracta_strategies.execution.job import Environment
from fracta_strategies.execution.profile_size import fitted
from fracta_strategies.execution.profile_strategies import fitting_strategies
from fracta_strategies.execution.query_tables import QueryTable, stage_chosen, staging_plan
from fracta_strategies.execution.result import bounded_warnings, partial_warning
from fracta_strategies.staging.casting.source_fields import SourceFields
from fracta_strategies.staging.dataset import Dataset
from fracta_strategies.staging.formats.base import FormatContext
from fracta_strategies.staging.log_types.census import Census, take_census
from fracta_strategies.staging.plan import StagingContext, StagingPlan
from fracta_strategies.staging.reader import Reader
from fracta_strategies.staging.wrappers.unwrapping import unwrap
from fracta_strategies.util.json_values import jsonable
from fracta_strategies.util.scratch import scratch_folder
from fracta_strategies.util.sql import identifier
from fracta_strategies.util.text import clip, listing

MAX_PROFILE_BYTES = 8000
MAX_PROFILED_FIELDS = 100
# With few rows, planning a wide view again for each field takes far longer than copying them once.
MAX_COPIED_ROWS = 20_000
TOP_VALUES = 3
MAX_VALUE_CHARACTERS = 60


def profile_table(
    table: QueryTable,
    environment: Environment,
    *,
    name: str = "data",
    contracts: Iterable[Contract] = (),
    fields: Sequence[str] = (),
    max_bytes: int | None = MAX_PROFILE_BYTES,
) -> dict[str, Any]:
    """As strict JSON. `contracts` are the strategies to try, and `fields` are globs. Raises FractaError."""
    plan = staging_plan(name, table, environment)
    with ExitStack() as stack:
        scratch = stack.enter_context(scratch_folder()) if environment.scratch is None else environment.scratch
        db = environment.database or stack.enter_context(closing(database.connect()))
        database.set_limits(db, environment.memory_limit, scratch)
        inspection = _Inspection(plan, StagingContext(db, scratch / "profile"), list(contracts), fields)
        dataset = stage_chosen(plan, inspection.choose, db, scratch / "profile", environment)
        try:
            found = _profile(db, dataset, inspection)
        except OutOfMemoryException:
            hint = database.over_memory(environment.memory_limit)
            raise FractaError("The profile ran out of memory.", code="out_of_memory", hint=hint) from None
    warnings = [partial_warning(name, dataset.receipt)] * dataset.receipt.partial + dataset.warnings
    found["warnings"] = bounded_warnings(warnings, environment.audience)
    return fitted(found, inspection.skipped, max_bytes)


@dataclass
class _Inspection:
    """What can be learnt only while the source is open."""

    plan: StagingPlan
    staging: StagingContext
    contracts: list[Contract]
    globs: Sequence[str]
    formats: list[str] = field(default_factory=list)
    census: Census = field(default_factory=Census)
    strategies: list[dict[str, Any]] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    def choose(self, readers: Sequence[Reader]) -> dict[str, Column]:
        fields = SourceFields(readers, self.plan.binding)
        self.formats = sorted({file.format for reader in readers for file in reader.files} - {""})
        paths = fields.leaves
        if self.globs:
            matches = [path for path in paths if any(fnmatchcase(path.lower(), each.lower()) for each in self.globs)]
            if not (paths := list(dict.fromkeys([*matches, *filter(None, map(fields.find, self._plain_names()))]))):
                message = f"No field matches {listing(self.globs)}."
                raise UsageError(message, code="unknown_column", hint=f"There are: {listing(fields.leaves, 40)}.")
        # An object with very many members differs from record to record, so each of them says little.
        members = Counter(path.partition(".")[0] for path in paths)
        kept = set(sorted(paths, key=lambda path: members[path.partition(".")[0]])[:MAX_PROFILED_FIELDS])
        self.skipped = [path for path in paths if path not in kept]
        columns = fields.columns(path for path in paths if path in kept)
        self._recognise(readers)
        return columns

    def _plain_names(self) -> list[str]:
        return [each for each in self.globs if not re.search(r"[*?\[]", each)]

    def _recognise(self, readers: Sequence[Reader]) -> None:
        forced = self.plan.binding.log_type
        files = {} if forced == NO_LOG_TYPE else find_log_types(self.plan.log_type_folders)
        if forced and files:
            named_log_type(forced, files)
        folder = self.staging.scratch / "copies" / "unwrapped"
        folder.mkdir()
        context = FormatContext(self.plan, StagingContext(self.staging.db, folder))
        unwrapped = [unwrap(reader, context) for reader in readers]
        self.census = take_census(unwrapped, files, forced)
        self.strategies = fitting_strategies(self.contracts, context, self.census, readers, unwrapped)


def _profile(db: DuckDBPyConnection, dataset: Dataset, inspection: _Inspection) -> dict[str, Any]:
    receipt = dataset.receipt
    relation = "TABLE" if receipt.rows <= MAX_COPIED_ROWS else "VIEW"
    db.execute(f"CREATE OR REPLACE TEMP {relation} fracta_profiled AS {dataset.select}")
    names = [name for name in dataset.schema if receipt.rows and name not in receipt.absent]
    fields = [_field(db, name, dataset.schema[name], receipt.rows) for name in names]
    details, time = receipt.to_dict(), time_column(db, "fracta_profiled")
    return {
        "source": clip(receipt.source, 300),
        "format": ", ".join(inspection.formats),
        "rows": receipt.rows,
        "partial": receipt.partial,
        "log_types": dict(inspection.census.log_types.most_common()),
        "events": dict(inspection.census.kinds.most_common()),
        "time_span": time and {"field": time.name, "first": jsonable(time.first), "last": jsonable(time.last)},
        "strategies": inspection.strategies,
        "receipt": {key: details[key] for key in details if key not in ("source", "rows", "fields", "absent")},
        "fields": fields,
    }


def _field(db: DuckDBPyConnection, name: str, kind: str, rows: int) -> dict[str, Any]:
    """The counts are exact. A query for each field keeps the memory low."""
    values = f"SELECT {identifier(name)} AS value FROM fracta_profiled"
    counts = f"SELECT value, count(*) AS n FROM ({values}) WHERE value IS NOT NULL GROUP BY value"
    top = f"min_by((value, n), (-n, value), {TOP_VALUES})"
    [(distinct, filled, commonest)] = db.execute(f"SELECT count(*), sum(n), {top} FROM ({counts})").fetchall()
    share = 1 - (filled or 0) / rows
    nulls = share if share in (0, 1) else min(max(round(share, 3), 0.001), 0.999)  # Never rounded to none or all.
    shown = [[_shown(jsonable(value)), count] for value, count in commonest or ()]
    short_type = re.sub(r"^(STRUCT|MAP|UNION|ENUM)\(.*\)", r"\1", kind, flags=re.DOTALL)
    return {"name": name, "type": short_type, "nulls": nulls, "distinct": distinct, "top": shown}


def _shown(value: Any) -> Any:
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
    if not isinstance(text, str) or len(text) <= MAX_VALUE_CHARACTERS:
        return value
    return f"{text[:MAX_VALUE_CHARACTERS]}..."
