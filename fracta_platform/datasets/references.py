"""The one kind of table reference: a handle, a path, a source's name, or an object that says more."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from fracta_platform.auth.roles import Caller
from fracta_platform.config.project import Project
from fracta_platform.config.settings import DeclaredSource
from fracta_platform.datasets import records
from fracta_platform.datasets.records import HANDLE
from fracta_platform.proxy.pool import Backends, BackendTool
from fracta_platform.runner.task_messages import TableInput, ToolTraits
from fracta_platform.store.database import Store
from fracta_strategies.errors import UsageError
from fracta_strategies.host import (
    FieldMapping,
    SourceBinding,
    TablePlan,
    clip,
    describe_errors,
    find_preset,
    listing,
    nearest,
)

TableReference = str | dict[str, Any]

MAX_ROWS = 1_000_000
MAX_TABLES = 20

_KINDS = ("dataset", "path", "source", "tool")
CAST_KEYS = {"field_map", "on_invalid", "log_type", "year"}
_SHAPE_KEYS = {"items_path", "columns_path", "single_item", "response_adapter"}
_READING_KEYS = _SHAPE_KEYS | {"response_format", "truncated_path", "total_path", "ignore_signals", "row_cap"}
_FILE_KEYS = CAST_KEYS | _SHAPE_KEYS | {"encoding"}
_FETCH_KEYS = set(SourceBinding.model_fields) - {"fetch_mode", "mcp_server", "mcp_tool", "mcp_args"}
_KEYS = {"dataset": CAST_KEYS, "path": _FILE_KEYS, "source": _FETCH_KEYS, "tool": _FETCH_KEYS | {"arguments"}}
_SHAPES = "A table is a dataset's handle, a path in the data folders, a source's name, or {tool, arguments}."


def handles_in(tables: Mapping[str, TableReference]) -> set[str]:
    named = (each.get("dataset") if isinstance(each, dict) else each for each in map(_from_json, tables.values()))
    return {each for each in named if isinstance(each, str) and HANDLE.fullmatch(each)}


@dataclass(frozen=True)
class ReferenceResolver:
    project: Project
    store: Store
    backends: Backends

    async def resolve(self, caller: Caller, tables: Mapping[str, TableReference]) -> dict[str, TableInput]:
        """Checks that the caller may use each. Nothing is read or fetched."""
        if len(tables) > MAX_TABLES:
            raise _invalid(f"There are {len(tables):,} tables, and the limit is {MAX_TABLES}.")
        return {name: await self._resolve(caller, name, reference) for name, reference in tables.items()}

    def of_reply(self, tool: BackendTool, arguments: dict[str, Any], reply: str) -> TableInput:
        """A call that has been made. Of a preset, only what says how to read a reply applies."""
        keys = {key: value for key, value in self._preset_keys(tool).items() if key in _READING_KEYS}
        table = self._of_tool("data", tool, {"arguments": arguments, "preset": None, **keys})
        return table.model_copy(update={"reply": reply})

    def _preset_keys(self, tool: BackendTool) -> dict[str, Any]:
        preset = self.backends.preset_of(tool)
        return find_preset(preset).tools.get(tool.name, {}) if preset else {}

    def _of_tool(self, name: str, tool: BackendTool, keys: Mapping[str, Any]) -> TableInput:
        given = {key: value for key, value in keys.items() if key != "arguments"}
        entry = {"mcp_server": tool.server, "mcp_tool": tool.name, "mcp_args": keys.get("arguments") or {}}
        preset = {"preset": self.backends.preset_of(tool)} if self._preset_keys(tool) else {}
        binding = _binding(name, {**entry, **preset, "max_rows": MAX_ROWS, **given})
        traits = ToolTraits(input_schema=tool.definition.input_schema, read_only=self.backends.is_read_only(tool))
        return TableInput(plan=TablePlan("fetch", binding), tool=traits)

    async def _resolve(self, caller: Caller, name: str, reference: TableReference) -> TableInput:
        reference = _from_json(reference)
        keys = {self._kind_of(reference): reference} if isinstance(reference, str) else dict(reference)
        kinds = [kind for kind in _KINDS if kind in keys]
        if len(kinds) != 1 or not isinstance(target := keys.pop(kinds[0]), str):
            raise _invalid(f"Table {clip(name, 80)} needs exactly one of {listing(_KINDS)}, as text.", _SHAPES)
        kind, events = kinds[0], keys.pop("events", None)
        if unknown := sorted(keys.keys() - _KEYS[kind]):
            hint = nearest(unknown[0], _KEYS[kind]).strip() or f"It takes: {listing(sorted(_KEYS[kind]), 40)}."
            hint += " The tool's own arguments go in `arguments`." if kind == "tool" else ""
            raise _invalid(f"Table {clip(name, 80)} is a {kind}, which takes no {clip(unknown[0], 80)!r}.", hint)
        if not isinstance(events, str | None):
            raise _invalid(f"Table {clip(name, 80)}: `events` must be the name of an event kind.")
        if kind == "dataset":
            origin = (await self.store.run_read(records.get, caller, target, self.store.now())).description.origin
            has_tags = origin.source in self.project.config.sources and not origin.events
            plan = TablePlan("passed", _binding(name, keys))
            table = TableInput(plan=plan, dataset=target, source=origin.source if has_tags else None)
        elif kind == "path":
            table = self._of_path(name, target, keys)
        elif kind == "source":
            table = self._of_source(name, target, keys)
        else:
            table = self._of_tool(name, await self._tool(target), keys)
        return table.model_copy(update={"events": events})

    def _kind_of(self, text: str) -> str:
        """A file in the data folders wins over a source of the same name."""
        if HANDLE.fullmatch(text):
            return "dataset"
        folders = [self.project.path(folder) for folder in self.project.config.strategy.data_dirs]
        places = [folder / text for folder in folders] + [each for each in folders if each == self.project.root / text]
        return "source" if text in self.project.config.sources and not any(map(os.path.exists, places)) else "path"

    def _of_path(self, name: str, path: str, keys: dict[str, Any]) -> TableInput:
        if tool := self.backends.find(path):
            raise _invalid(
                f"{tool.listed_name} is a tool.", f'Give {{"tool": "{tool.listed_name}", "arguments": {{}}}}.'
            )
        if not self.project.config.strategy.data_dirs:
            message = f"{clip(path, 200)!r} is no dataset or source, and fracta.yaml names no strategy.data_dirs."
            raise UsageError(message, code="no_data_dirs", hint=_SHAPES)
        return TableInput(plan=TablePlan("file", _binding(name, keys), path))

    def _of_source(self, name: str, source_name: str, keys: dict[str, Any]) -> TableInput:
        sources = self.project.config.sources
        if not (source := sources.get(source_name)):
            hint = nearest(source_name, sources).strip() or "data_list shows the sources."
            raise UsageError(f"There is no source {clip(source_name, 80)!r}.", code="unknown_source", hint=hint)
        if source.stager != "fetch":
            raise _invalid(f"The source {source_name!r} is staged by an agent, so the gateway cannot fetch it.")
        declared = source.binding_for({}).model_dump(exclude_unset=True)
        binding = _binding(name, {"max_rows": MAX_ROWS, **declared, **keys})
        binding = binding.model_copy(update={"field_map": _with_declared_formats(source, binding.field_map)})
        return TableInput(plan=TablePlan("fetch", binding), source=source_name)

    async def _tool(self, name: str) -> BackendTool:
        if why := self.backends.withheld(name):
            raise UsageError(f"{clip(name, 140)} is {why} on this gateway.", code=f"tool_{why}")
        if tool := await self.backends.resolve(name):
            return tool
        hint = nearest(name, [each.listed_name for each in self.backends.offered()]).strip()
        message = f"No backend has the tool {clip(name, 140)!r}."
        raise UsageError(message, code="unknown_tool", hint=hint or "search_tool finds them.")


def _from_json(reference: TableReference) -> TableReference:
    """Some clients send an object as a string."""
    if isinstance(reference, str) and reference.startswith("{"):
        with suppress(ValueError, RecursionError):
            return dict(json.loads(reference))
    return reference


def _with_declared_formats(source: DeclaredSource, given: Mapping[str, FieldMapping]) -> dict[str, FieldMapping]:
    """A field is read as its source says, under any name, except where the caller says otherwise."""
    formatted = [
        path for path, field in source.fields.items() if field.model_dump(exclude={"semantic"}, exclude_none=True)
    ]
    declared = source.binding_for({path: path for path in formatted}).field_map
    return declared | {
        column: declared.get(mapping.path or column, mapping).model_copy(update=mapping.model_dump(exclude_none=True))
        for column, mapping in given.items()
    }


def _binding(name: str, keys: Mapping[str, Any]) -> SourceBinding:
    try:
        return SourceBinding.model_validate(keys)
    except ValidationError as error:
        errors = describe_errors(error.errors())
        raise _invalid(f"Table {clip(name, 80)}: {errors}.") from None


def _invalid(message: str, hint: str = "") -> UsageError:
    return UsageError(message, code="invalid_table", hint=hint)
