"""What a run tells its gateway about the datasets that it makes and the query that it ran."""

from typing import Any

from fracta_platform.runner.messages import Message
from fracta_platform.runner.task_messages import TableInput
from fracta_strategies.host import QueryDefinition

DATASETS_PATH = "/api/v1/run/datasets"
PART_BYTES = 16 * 2**20
"""A run downloads a dataset in parts of this size."""


class DatasetDescription(Message):
    origin: TableInput
    """How to fetch or read it again."""
    rows: int
    profile: dict[str, Any] = {}
    receipt: dict[str, Any]
    partial: bool


class RepeatableQuery(Message):
    """What `strategy_save` needs of a query that has run. It holds no row."""

    definition: QueryDefinition
    tables: dict[str, TableInput]


class NewDataset(Message):
    stored_bytes: int
    description: DatasetDescription
