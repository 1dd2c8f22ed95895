"""Descriptions of a strategy for `list`, `describe`, agents and the catalogue. None runs its code."""

import json
from typing import Any

from fracta_strategies.analysis.dag import Dag
from fracta_strategies.definition.contract import Contract, Param

_ALWAYS_SHOWN = {"name", "description", "tags", "version"}


def summary(contract: Contract) -> dict[str, Any]:
    """Enough to choose a strategy from a list."""
    return {
        **contract.model_dump(include=_ALWAYS_SHOWN),
        "params": list(contract.params),
        "tables": list(contract.requires.tables),
    }


def details(contract: Contract, dag: Dag) -> dict[str, Any]:
    """The contract without its default values, plus the `dag`."""
    written = contract.model_dump(mode="json", exclude_defaults=True)
    for name, param in contract.params.items():
        written["params"][name] = {"type": param.type, "required": param.required, **written["params"][name]}
    for name, table in contract.requires.tables.items():
        for column, declared in table.columns.items():
            shown = written["requires"]["tables"][name]["columns"][column]
            shown |= {"type": declared.type, "aliases": table.own_aliases(column)}
            if not shown["aliases"]:
                del shown["aliases"]
    always: dict[str, Any] = contract.model_dump(include=_ALWAYS_SHOWN) | {"params": {}, "requires": {}}
    return always | written | {"dag": dag_details(dag)}


def dag_details(dag: Dag) -> dict[str, Any]:
    """The steps in the order that they run and the one that gives the result, or why they are not `known`."""
    if not dag.steps:
        return {"known": False, "reason": dag.reason}
    steps = [{"name": step.name, "title": step.title, "depends": list(step.depends)} for step in dag.steps]
    return {"known": True, "steps": steps, "result": dag.steps[-1].name}


def default_value(param: Param) -> str:
    if param.default is None:
        return "required" if param.required else ""
    return _shown(param.default)


def allowed_values(param: Param) -> str:
    if param.choices:
        return ", ".join(map(_shown, param.choices))
    if param.min is not None and param.max is not None:
        return f"{param.min} to {param.max}"
    if param.min is not None:
        return f"{param.min} or more"
    return "" if param.max is None else f"{param.max} or less"


def needs(contract: Contract) -> list[str]:
    """What a run uses besides its tables, in words."""
    requires = contract.requires
    uses = {
        "the graph, where there is one": requires.graph,
        "MCP tools": requires.mcp,
        "files outside its tables": requires.external_access,
        f"the backend {contract.pinned_backend}": contract.pinned_backend,
        **{f"the source {source}": True for source in requires.sources},
    }
    return [words for words, used in uses.items() if used]


def _shown(value: object) -> str:
    return value if isinstance(value, str) and value.strip() else json.dumps(value, ensure_ascii=False)
