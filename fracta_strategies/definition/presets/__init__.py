"""What is known of particular MCP servers. Each YAML file in this folder is the preset of that name."""

from functools import cache
from pathlib import Path
from typing import Any

from pydantic import Field

from fracta_strategies.definition.yaml_file import Model, read_yaml
from fracta_strategies.util.text import clip, nearest

_FOLDER = Path(__file__).parent
_MERGED_KEYS = ("mcp_args", "pagination", "job")


class Preset(Model):
    server: str = Field(description="The package or product that this describes.")
    read_only: list[str] = Field([], description="The tools that change nothing, whatever their arguments.")
    tools: dict[str, dict[str, Any]] = Field({}, description="Binding keys, by tool. The first tool is the default.")

    def is_read_only(self, tool: str) -> bool:
        return tool in self.read_only


def preset_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.yaml"))


@cache
def find_preset(name: str) -> Preset:
    """Raises ValueError, so that it can be used in a model's validator."""
    if name not in (names := preset_names()):
        hint = nearest(name, names) or f" There are: {', '.join(names)}."
        raise ValueError(f"there is no preset {clip(name, 80)!r}.{hint}")
    return Preset.model_validate(read_yaml(_FOLDER / f"{name}.yaml").data)


def with_preset(given: dict[str, Any]) -> dict[str, Any]:
    """A binding's keys over those of the preset that it names. Applying it again changes nothing."""
    name = given["preset"]
    tools = find_preset(name).tools
    tool = str(given.get("mcp_tool") or next(iter(tools)))
    defaults = tools.get(tool.rpartition(".")[2])
    if defaults is None:
        raise ValueError(f"the preset {name} does not describe the tool {clip(tool, 80)!r}, only {', '.join(tools)}")
    hints = {"index": given.get("index"), "query": given.get("query_template")}
    given = given | {"mcp_args": given.get("mcp_args") or {key: hint for key, hint in hints.items() if hint}}
    merged = {"mcp_server": None if "." in tool else name} | defaults | given | {"mcp_tool": tool}
    for key in _MERGED_KEYS:
        ours, theirs = defaults.get(key), given.get(key)
        if isinstance(ours, dict) and isinstance(theirs, dict) and not _is_other_mode(key, ours, theirs):
            merged[key] = _merged(ours, theirs)
    if given.get("response_format") and not given.get("response_adapter"):
        merged["response_adapter"] = None
    return merged


def _is_other_mode(key: str, ours: dict[str, Any], theirs: dict[str, Any]) -> bool:
    return key == "pagination" and theirs.get("mode", ours["mode"]) != ours["mode"]


def _merged(ours: Any, theirs: Any) -> Any:
    if not (isinstance(ours, dict) and isinstance(theirs, dict)):
        return theirs
    return ours | {key: _merged(ours.get(key), value) for key, value in theirs.items()}
