"""The `data_*` tools, and `strategy_save`."""

from typing import Any

from fracta_platform.auth.roles import Caller
from fracta_platform.config.roles import Role
from fracta_platform.datasets.queries import LoadArguments, QueryArguments, QueryService
from fracta_platform.datasets.saving import QuerySaver, SaveArguments
from fracta_platform.datasets.service import DatasetService
from fracta_platform.server.tools import MAX_REPLY_BYTES, Arguments, Tool

_LIST = "The files, sources and datasets that you can query."
_LOAD = "Fetch every page of a tool's rows, or read a file, once. Gives a dataset's handle and profile, not the rows."
_QUERY = "Count, join or rank tables with SQL. receipt.partial means that rows are missing."
_SAVE = "Keep a data_query as a strategy that repeats its fetches, for strategy_run."


def dataset_tools(datasets: DatasetService, queries: QueryService, saver: QuerySaver) -> list[Tool]:
    max_bytes = max(datasets.project.config.strategy.max_result_bytes, MAX_REPLY_BYTES)

    def listing(caller: Caller, _: Arguments) -> dict[str, Any]:
        return datasets.listing(caller).model_dump(exclude_none=True)

    return [
        Tool("data_list", _LIST, Arguments, listing, read_only=True),
        Tool("data_load", _LOAD, LoadArguments, queries.load, max_bytes=max_bytes),
        Tool("data_query", _QUERY, QueryArguments, queries.query, max_bytes=max_bytes),
        Tool("strategy_save", _SAVE, SaveArguments, saver.save, role=Role.AUTHOR),
    ]
