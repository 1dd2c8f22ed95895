"""Stages files as a run does, with no strategy around them."""

import tempfile
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from fracta_strategies.definition.binding import SourceBinding
from fracta_strategies.definition.contract import Table
from fracta_strategies.execution.database import connect
from fracta_strategies.staging import pipeline
from fracta_strategies.staging.dataset import TableReceipt
from fracta_strategies.staging.plan import FileSource, StagingContext, StagingPlan


class Staged(NamedTuple):
    rows: list[tuple]
    types: dict[str, str]
    receipt: TableReceipt
    warnings: list[str]

    @property
    def values(self):
        return [row[0] for row in self.rows]


def stage_location(location, columns=None, now=None, **binding):
    """`columns` gives each a type, or a full declaration."""
    declared = {name: {"type": of} if isinstance(of, str) else of for name, of in (columns or {}).items()}
    with tempfile.TemporaryDirectory() as scratch, closing(connect()) as db:
        table = Table(columns=declared)
        plan = StagingPlan(
            "t", FileSource(str(location)), table.columns, SourceBinding(**binding), now or datetime.now(UTC)
        )
        staged = pipeline.stage(plan, StagingContext(db, Path(scratch)))
        answer = db.sql(staged.select)
        types = dict(zip(answer.columns, map(str, answer.types), strict=True))
        return Staged(answer.fetchall(), types, staged.receipt, staged.warnings)


def stage(content, columns=None, name="log", **binding):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return stage_location(Path(folder, name), columns, **binding)
