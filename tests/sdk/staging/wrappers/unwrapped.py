"""Stages a file with its wrappers undone, and no log type."""

import json
import tempfile
from contextlib import closing
from pathlib import Path

from fracta_strategies.definition.binding import SourceBinding
from fracta_strategies.definition.contract import Column
from fracta_strategies.execution.database import connect
from fracta_strategies.staging import pipeline
from fracta_strategies.staging.plan import FileSource, StagingContext, StagingPlan
from tests.sdk.staging.staging import Staged


def unwrapped(content, paths, name="log", **binding):
    """`content` is text, bytes or a list of records. Each of `paths` gives a column of text."""
    if isinstance(content, list):
        content = "".join(f"{json.dumps(record)}\n" for record in content)
    columns = {f"c{number}": Column(aliases=[path], optional=True) for number, path in enumerate(paths)}
    with tempfile.TemporaryDirectory() as folder, closing(connect()) as db:
        file, scratch = Path(folder, name), Path(folder, "scratch")
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        scratch.mkdir()
        plan = StagingPlan("t", FileSource(str(file)), columns, SourceBinding(**binding), unwrap=True)
        staged = pipeline.stage(plan, StagingContext(db, scratch))
        return Staged(db.sql(staged.select).fetchall(), staged.schema, staged.receipt, staged.warnings)
