"""Deciding where each table comes from. Nothing is read or fetched here, and a plan can be sent as JSON."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from fracta_strategies.definition.binding import FieldMapping, OnInvalid, SourceBinding
from fracta_strategies.definition.contract import Contract, Table
from fracta_strategies.definition.files import BindingFile
from fracta_strategies.errors import Hint, UsageError
from fracta_strategies.util.text import clip, listing, nearest

Kind = Literal["file", "rows", "passed", "fetch", "agent", "native", "absent", "missing"]
"""`passed` by a calling strategy. With no source, an optional table is `absent` and any other `missing`."""
_GIVEN_KINDS = ("file", "rows", "passed")


@dataclass(frozen=True)
class TablePlan:
    kind: Kind
    binding: SourceBinding = field(default_factory=SourceBinding)
    location: str = ""
    """A file, folder or glob."""
    files: tuple[str, ...] = ()
    """The files at `location`, if they have been listed already."""


@dataclass(frozen=True)
class Plan:
    tables: dict[str, TablePlan]
    sample: bool = False
    binding_sha256: str | None = None
    warnings: tuple[str, ...] = ()


class Sources(NamedTuple):
    """The table sources that the caller provides."""

    tables: Mapping[str, Any] = {}
    """A path, or rows in memory."""
    fixtures: Path | None = None
    passed: Collection[str] = ()
    """The names under which a calling strategy can pass tables."""
    fields: Mapping[str, str] = {}
    """`TABLE.COLUMN` to a field."""
    on_invalid: OnInvalid | None = None
    log_types: Mapping[str, str] = {}
    """By table."""
    year: int | None = None
    binding_reads_files: bool = False
    """Whether the binding was named for this run, and so applies to given tables too."""
    resolved: Mapping[str, SourceBinding] = {}
    """Sources for tables that the binding does not cover."""
    samples: Path | None = None
    """The strategy's own fixtures, used when there is no binding and nothing is given."""


def plan_tables(contract: Contract, binding: BindingFile | None, sources: Sources) -> Plan:
    tables = contract.requires.tables
    check_table_names(contract, sources.tables)
    _check_log_type_tables(contract, sources.log_types)
    chosen = _chosen_fields(contract, sources.fields)
    in_folder = _files_in(sources.fixtures, tables) if sources.fixtures else {}
    given = {**in_folder, **sources.tables}
    sample = False
    if sources.samples and not (binding or given or sources.fixtures or tables.keys() & set(sources.passed)):
        given = _files_in(sources.samples, tables) if sources.samples.is_dir() else {}
        sample = bool(given)

    plans = {}
    for name, table in tables.items():
        offered = name in given or name in sources.passed
        applies = binding if sources.binding_reads_files or not offered else None
        entry = applies.binding.source_bindings.get(name) if applies else None
        entry = entry or (None if offered else sources.resolved.get(name))
        overrides = _overrides(applies, name, table)
        merged = _merge_binding(entry or SourceBinding(), overrides, chosen[name], sources.on_invalid)
        options = {"log_type": sources.log_types.get(name), "year": sources.year}
        merged = merged.model_copy(update={key: value for key, value in options.items() if value})
        if name in sources.passed:
            plans[name] = TablePlan("passed", merged)
        elif isinstance(given.get(name), str | os.PathLike):
            plans[name] = TablePlan("file", merged, os.fspath(given[name]))
        elif name in given:
            plans[name] = TablePlan("rows", merged)
        else:
            plans[name] = TablePlan(entry.stager if entry else "absent" if table.optional else "missing", merged)

    binding_used = binding is not None and (
        sources.binding_reads_files or not tables or any(plan.kind not in _GIVEN_KINDS for plan in plans.values())
    )
    warnings = _binding_warnings(contract, binding) if binding else []
    return Plan(plans, sample, binding.sha256 if binding and binding_used else None, tuple(warnings))


def check_table_names(contract: Contract, names: Collection[str]) -> None:
    tables = contract.requires.tables
    for name in names:
        if name not in tables:
            hint = nearest(name, tables).strip() or f"Its tables are: {listing(tables)}."
            raise UsageError(f"{contract.name} has no table {clip(name, 140)!r}.", code="unknown_table", hint=hint)


def _check_log_type_tables(contract: Contract, names: Collection[str]) -> None:
    check_table_names(contract, names)
    for name in names:
        if not contract.requires.tables[name].uses_log_types:
            message = f"Table {name!r} of {contract.name} has no `events`, so no log type applies to it."
            raise UsageError(message, code="wrong_log_type")


def _files_in(folder: Path, tables: Collection[str]) -> dict[str, Path]:
    """Each table's `<table>.<ext>`, or its folder."""
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise UsageError(f"Cannot list the fixtures folder {folder}: {error.strerror}.") from None
    found = {}
    for name in tables:
        matches = [entry for entry in entries if name in (entry.name, Path(entry.name.removesuffix(".gz")).stem)]
        if len(matches) > 1:
            hint = Hint(cli="Choose with --table.", python="Choose with tables.")
            raise UsageError(f"Several files could be table {name!r}: {listing(map(str, matches))}.", hint=hint)
        if matches:
            found[name] = matches[0]
    return found


def _chosen_fields(contract: Contract, fields: Mapping[str, str]) -> dict[str, dict[str, str]]:
    tables = contract.requires.tables
    chosen: dict[str, dict[str, str]] = {name: {} for name in tables}
    columns = {f"{name}.{column}": (name, column) for name, table in tables.items() for column in table.columns}
    for key, path in fields.items():
        if key not in columns:
            hint = nearest(key, columns).strip() or f"There are: {listing(columns)}."
            message = f"{contract.name} has no column {clip(key, 140)!r} to map."
            raise UsageError(message, code="unknown_column", hint=hint)
        name, column = columns[key]
        chosen[name][column] = path
    return chosen


def _overrides(binding: BindingFile | None, name: str, table: Table) -> dict[str, str]:
    by_semantic = binding.binding.field_overrides if binding else {}
    return {
        column: path
        for column, declared in table.columns.items()
        if (path := by_semantic.get(declared.semantic or "", {}).get(name))
    }


def _merge_binding(
    entry: SourceBinding, overrides: dict[str, str], chosen: dict[str, str], on_invalid: OnInvalid | None
) -> SourceBinding:
    """The entry with one `field_map`: the caller's map first, then its own, then `field_overrides`."""
    field_map = dict(entry.field_map)
    for column in overrides | chosen:
        mapping = field_map.get(column) or FieldMapping()
        path = chosen.get(column) or mapping.path or overrides.get(column)
        field_map[column] = mapping.model_copy(update={"path": path})
    return entry.model_copy(update={"field_map": field_map, "on_invalid": on_invalid or entry.on_invalid})


def _binding_warnings(contract: Contract, binding: BindingFile) -> list[str]:
    tables = contract.requires.tables
    warnings = list(map(str, binding.warnings))
    for name, entry in binding.binding.source_bindings.items():
        if name not in tables:
            warnings.append(f"The binding's table {name!r} is not in the contract.{nearest(name, tables)}")
        elif columns := tables[name].columns:
            warnings += [
                f"The binding maps {name}.{column}, which is not in the contract.{nearest(column, columns)}"
                for column in entry.field_map
                if column not in columns
            ]
    return warnings
