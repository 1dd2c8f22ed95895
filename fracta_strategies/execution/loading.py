"""A table staged with all of its columns, for a dataset that later queries will read."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from duckdb import DuckDBPyConnection

from fracta_strategies.definition.contract import Column, Table
from fracta_strategies.definition.event_kinds import event_kind
from fracta_strategies.execution.job import Environment
from fracta_strategies.execution.query_tables import QueryTable, stage_chosen, staging_plan
from fracta_strategies.staging.casting.source_fields import SourceFields
from fracta_strategies.staging.dataset import Dataset
from fracta_strategies.staging.reader import Reader


def load_table(name: str, table: QueryTable, environment: Environment, db: DuckDBPyConnection, folder: Path) -> Dataset:
    """`folder` is made here, and holds the dataset's files."""
    plan, canonical = staging_plan(name, table, environment), {}
    if table.events:
        columns = {column: {"optional": True} for column in event_kind(table.events).columns}
        canonical = Table.model_validate({"events": table.events, "columns": columns}).columns

    def choose(readers: Sequence[Reader]) -> dict[str, Column]:
        fields = SourceFields(readers, plan.binding)
        return canonical or fields.columns(fields.names)

    return stage_chosen(replace(plan, columns=canonical), choose, db, folder, environment)
