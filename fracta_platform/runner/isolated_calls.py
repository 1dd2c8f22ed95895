"""A strategy with external access calls one without. That one runs in a confined process of its own."""

import tempfile
from contextlib import closing
from pathlib import Path

from fracta_platform.runner.link import Link
from fracta_platform.runner.results import MAX_STORED_BYTES
from fracta_platform.runner.task_messages import IsolatedCall, RunOutcome, Task
from fracta_strategies.errors import FractaError
from fracta_strategies.host import Dataset, PassedTables, database


def run_isolated(task: Task, call: IsolatedCall, passed: PassedTables, link: Link, scratch: Path) -> RunOutcome:
    """`task` is the caller's, with the called strategy and its params."""
    with tempfile.TemporaryDirectory(dir=scratch) as folder, closing(database.connect()) as db:
        database.set_limits(db, task.limits.memory_limit, Path(folder))
        tables = {}
        for number, (name, table) in enumerate(task.prepared.plan.tables.items()):
            if table.kind == "passed":
                tables[name] = str(Path(folder, f"{number}.parquet"))
                passed(name, Path(folder)).save(db, Path(tables[name]))
        changes = {
            "call": call.model_copy(update={"tables": tables}),
            "limits": task.limits.model_copy(update={"max_result_bytes": MAX_STORED_BYTES}),
            "staged_pages": {},
            "inputs": {},
        }
        outcome = RunOutcome.model_validate_json(link.run(task.model_copy(update=changes)))
    if "next" in outcome.answer:
        raise FractaError(f"The called strategy's result has over {MAX_STORED_BYTES:,} bytes, too many to pass back.")
    return outcome


def passed_tables(call: IsolatedCall) -> PassedTables:
    """In the called strategy's process."""

    def load(name: str, folder: Path) -> Dataset:
        with closing(database.connect()) as db:
            return Dataset.load(db, Path(call.tables[name]))

    return load
