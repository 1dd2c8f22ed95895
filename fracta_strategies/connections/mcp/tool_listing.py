"""A server's tool listing, checked tool by tool.

The mcp library, like most clients, refuses a listing in which one tool is invalid. Here the invalid part of a
definition is removed, so that the tool can still be called. Only a tool with no name is left out.
"""

from typing import Any

from mcp_types.methods import validate_server_result
from pydantic import ValidationError

from fracta_strategies.util.text import clip

# What is valid in this version is valid in the later ones, and the gateway lists tools to clients of every version.
_STRICTEST_VERSION = "2025-11-25"
_SCHEMAS = ("inputSchema", "outputSchema")
_MAX_NAME_CHARACTERS = 100


def repaired_tools(listed: list[Any], version: str, problems: dict[str, str]) -> list[dict[str, Any]]:
    """Valid definitions. What was wrong with a tool is added to `problems`, under its name."""
    tools = []
    for given in listed:
        if not (isinstance(given, dict) and isinstance(given.get("name"), str) and given["name"]):
            problems["(unnamed)"] = "it has no name, so it is left out"
            continue
        tool, changes = _repaired(given, version)
        tools.append(tool)
        if changes:
            problems[clip(tool["name"], _MAX_NAME_CHARACTERS)] = "; ".join(changes)
    return tools


def _repaired(given: dict[str, Any], version: str) -> tuple[dict[str, Any], list[str]]:
    tool = {key: _without_boolean_properties(value) if key in _SCHEMAS else value for key, value in given.items()}
    changes = []
    schema = tool.get("inputSchema")
    if not (isinstance(schema, dict) and schema.get("type") == "object"):
        tool["inputSchema"] = {**(schema if isinstance(schema, dict) else {}), "type": "object"}
        changes.append("its inputSchema is not of type object, and is taken to be")
    for path in _invalid_paths(tool):
        if path == ("outputSchema",) and version > _STRICTEST_VERSION and isinstance(tool["outputSchema"], dict):
            continue  # Later versions allow any schema, such as that of a list.
        holder = tool
        for key in path[:-1]:
            holder = holder[key]
        holder.pop(path[-1], None)
        changes.append(f"its {clip('.'.join(path), _MAX_NAME_CHARACTERS)} is not valid, and is ignored")
    return tool, changes[:5] + ([f"and {len(changes) - 5} more"] if changes[5:] else [])


def _without_boolean_properties(schema: Any) -> Any:
    """A copy that says the same with objects. The TypeScript client refuses `true` as a property's schema."""
    if not isinstance(schema, dict):
        return schema
    if not isinstance(properties := schema.get("properties"), dict):
        return dict(schema)
    as_object: dict[bool, Any] = {True: {}, False: {"not": {}}}
    changed = {name: as_object[each] if isinstance(each, bool) else each for name, each in properties.items()}
    return {**schema, "properties": changed}


def _invalid_paths(tool: dict[str, Any]) -> list[tuple[str, ...]]:
    """The keys to remove: within inputSchema one keyword or property, and elsewhere a top-level key."""
    try:
        validate_server_result("tools/list", _STRICTEST_VERSION, {"tools": [tool]})
    except ValidationError as error:
        paths = [tuple(map(str, each["loc"][2:])) for each in error.errors()]
        return sorted({path[: _depth(path)] for path in paths})
    return []


def _depth(path: tuple[str, ...]) -> int:
    if path[0] != "inputSchema":
        return 1
    return 3 if path[1] == "properties" else 2
