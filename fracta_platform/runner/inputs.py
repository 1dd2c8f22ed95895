"""A task's table references, inside its process: files are found, datasets downloaded, and tools' replies examined."""

import json
from collections.abc import Mapping
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from duckdb import DuckDBPyConnection

from fracta_platform.runner.data_dirs import find_input
from fracta_platform.runner.data_messages import DATASETS_PATH, PART_BYTES
from fracta_platform.runner.gateway_requests import GatewayRequests
from fracta_platform.runner.sandbox.state import Sandbox
from fracta_strategies import RunResult
from fracta_strategies.host import Dataset, TablePlan, TemplateValues, ToolDiscovery, ToolReply, database

if TYPE_CHECKING:
    from fracta_strategies.host import Discovered


class Inputs:
    def __init__(self, gateway: GatewayRequests, sandbox: Sandbox) -> None:
        self._gateway, self._task, self._sandbox = gateway, gateway.task, sandbox
        self.tools = ToolDiscovery(gateway.tools())
        self._discovered: dict[str, Discovered] = {}

    def located(self, tables: Mapping[str, TablePlan]) -> dict[str, TablePlan]:
        """The tables with their files listed."""
        located = dict(tables)
        for name, table in tables.items():
            if table.kind == "file":
                location, files = find_input(table.location, self._task.data_dirs, self._sandbox.private)
                located[name] = replace(table, location=location, files=tuple(map(str, files)))
        return located

    def seal(self, located: Mapping[str, TablePlan], *also: str) -> None:
        """From here on, the process can open only these files and its own."""
        self._sandbox.seal([*also, *(file for table in located.values() for file in table.files)])

    def completed(self, name: str, table: TablePlan, values: TemplateValues) -> TablePlan:
        """The table, with where its tool's rows are and how it pages. This makes the tool's first call."""
        given = self._task.inputs.get(name)
        if not given or not given.tool:
            return table
        binding, schema = table.binding, given.tool.input_schema
        if given.reply is None:
            found = self.tools.discover(name, binding, values, schema, given.tool.read_only)
        else:
            sent = json.loads(given.reply)
            reply = ToolReply(sent["content"], sent.get("structuredContent"))
            found = self.tools.of_reply(name, binding, binding.mcp_args, schema, reply, "one call")
        self._discovered[name] = found
        return replace(table, binding=found.binding)

    def dataset(self, name: str, folder: Path, db: DuckDBPyConnection | None = None) -> Dataset:
        path = folder / "dataset.parquet"
        with path.open("wb") as file:
            url = f"{DATASETS_PATH}/{self._task.inputs[name].dataset}"
            while file.write(self._gateway.send("GET", f"{url}?offset={file.tell()}")) == PART_BYTES:
                pass
        with nullcontext(db) if db else closing(database.connect()) as reader:
            return Dataset.load(reader, path)

    def found(self, name: str) -> dict[str, str]:
        return self._discovered[name].found if name in self._discovered else {}

    def warnings(self, name: str) -> list[str]:
        return self._discovered[name].warnings if name in self._discovered else []

    def add_to_receipt(self, result: RunResult) -> None:
        for name, receipt in result.receipt.get("tables", {}).items():
            given = self._task.inputs.get(name)
            receipt |= self.found(name) | ({"dataset": given.dataset} if given and given.dataset else {})
            result.warnings += [warning for warning in self.warnings(name) if warning not in result.warnings]
