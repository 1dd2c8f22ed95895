"""Staging a source as events, with no strategy."""

from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

from fracta_strategies.definition.binding import SourceBinding
from fracta_strategies.definition.contract import Table
from fracta_strategies.execution import database
from fracta_strategies.staging.pipeline import stage
from fracta_strategies.staging.plan import FileSource, RowSource, StagingContext, StagingPlan
from fracta_strategies.util.json_values import records
from fracta_strategies.util.scratch import scratch_folder


def stage_events(kind, source, columns=None, *, binding=None, **plan):
    """`source` is a path or a list of records, and `columns` is as in a contract. Gives rows, receipt and warnings."""
    table = Table(events=kind, columns=columns or {})
    source = FileSource(str(source)) if isinstance(source, str | Path) else RowSource(source)
    plan = StagingPlan("t", source, table.columns, SourceBinding(**binding or {}), events=kind, **plan)
    with closing(database.connect()) as db, scratch_folder() as scratch:
        dataset = stage(plan, StagingContext(db, scratch))
        rows = records(list(dataset.schema), db.execute(dataset.select).fetchall())
    return SimpleNamespace(rows=rows, receipt=dataset.receipt, warnings=list(map(str, dataset.warnings)))
