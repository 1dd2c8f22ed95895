"""A query as a strategy's files. Nothing is written here."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from fracta_strategies.definition.binding import SourceBinding
from fracta_strategies.definition.contract import Table
from fracta_strategies.definition.event_kinds import event_kind
from fracta_strategies.definition.files import BINDING, CODE, CONTRACT
from fracta_strategies.definition.presets import with_preset
from fracta_strategies.execution.query import QueryDefinition
from fracta_strategies.scaffold.query_case import Rows, first_case
from fracta_strategies.testing.yaml_text import yaml_text
from fracta_strategies.util.text import clip

CASE = "tests/first.yaml"

_CODE = """from fracta_strategies import Strategy, step

SQL = {sql}


class SavedQuery(Strategy):
    @step("Query")
    def rows(self, ctx):
        return ctx.rows(SQL, ctx.params)
"""
_CASE_HEADER = "# {} rows. `fracta-strategies test --update` rewrites `expect` after an intended change.\n"


def strategy_files(
    name: str,
    definition: QueryDefinition,
    now: datetime,
    *,
    bindings: Mapping[str, SourceBinding] | None = None,
    description: str = "",
    tags: Sequence[str] = (),
    sample: Mapping[str, Rows] | None = None,
) -> dict[str, str]:
    """Each file's text by its relative path. This runs the query's SQL, to find what its case expects.

    `sample` is from `sample_rows`. Without it, the files hold no value of the data.
    """
    contract = {
        "name": name,
        "version": "0.1.0",
        "description": description or f"Answers: {clip(' '.join(definition.sql.split()), 300)}",
        "tags": list(tags) or ["query"],
        "params": {
            key: {"type": param.type} | ({} if param.default is None else {"default": param.default})
            for key, param in definition.params.items()
        },
        "requires": {"tables": {key: _table(table) for key, table in definition.tables.items()}},
    }
    case = first_case(definition, now, sample)
    is_real = sample and any(row in sample[key] for key, rows in case["tables"].items() for row in rows)
    files = {
        CONTRACT: yaml_text({key: value for key, value in contract.items() if value}),
        CODE: _CODE.format(sql=_python_text(definition.sql)),
        CASE: _CASE_HEADER.format("Real" if is_real else "Synthetic") + yaml_text(case),
    }
    entries = {key: _entry(each) for key, each in (bindings or {}).items() if key in definition.tables}
    return files | ({BINDING: yaml_text({"source_bindings": entries})} if entries else {})


def _table(table: Table) -> dict[str, Any]:
    canonical = event_kind(table.events).columns if table.events else {}
    columns = {
        name: ({} if name in canonical else {"type": column.type}) | ({"optional": True} if column.optional else {})
        for name, column in table.columns.items()
    }
    return ({"events": table.events} if table.events else {}) | {"columns": columns}


def _entry(binding: SourceBinding) -> dict[str, Any]:
    """Without defaults, except those whose absence means something else: a preset would replace them, for one."""
    entry, full = binding.model_dump(mode="json", exclude_defaults=True), binding.model_dump(mode="json")
    if "row_cap" in binding.model_fields_set:
        entry["row_cap"] = binding.row_cap
    if binding.pagination and binding.pagination.knows_first_page:
        entry["pagination"]["first_page"] = binding.pagination.first_page
    for key, value in with_preset(entry).items() if binding.preset else ():
        if key not in entry and value != full[key]:
            entry[key] = full[key]
        elif key in ("pagination", "job") and key in entry:
            entry[key] = {name: full[key][name] for name in value}
    return entry


def _python_text(sql: str) -> str:
    """A literal for the text: a block that is easy to edit, unless the text could end or alter one."""
    if '"""' in sql or not sql.replace("\n", "").replace("\t", "").isprintable():
        return repr(sql)
    prefix = "r" if "\\" in sql else ""
    return f'{prefix}"""\n{sql}\n"""'
