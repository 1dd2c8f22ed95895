"""Writes YAML for people to read and edit, which our reader parses back to the same values."""

import io
import re
from typing import Any

import yaml

from fracta_strategies.definition.yaml_file import parse_yaml
from fracta_strategies.errors import DefinitionError

_WIDTH = 120
_TEXT = "tag:yaml.org,2002:str"
_LIKE_A_NUMBER = re.compile(r"-?[0-9.]+[eE][-+]?[0-9]+")  # PyYAML itself quotes every other spelling


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = '"' if _LIKE_A_NUMBER.fullmatch(data) or not data.isprintable() else None
        return self.represent_scalar(_TEXT, data, style)

    def represent_list(self, data: Any) -> yaml.SequenceNode:
        return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=_fits_a_line(data, data))

    def represent_dict(self, data: Any) -> yaml.MappingNode:
        members = [item for value in data.values() for item in (value if isinstance(value, list) else [value])]
        return self.represent_mapping("tag:yaml.org,2002:map", data, flow_style=_fits_a_line(data, members))


_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_representer(list, _Dumper.represent_list)
_Dumper.add_representer(dict, _Dumper.represent_dict)


def _fits_a_line(collection: object, members: Any) -> bool:
    return not any(isinstance(member, dict | list) for member in members) and len(str(collection)) < _WIDTH - 10


def yaml_text(members: dict[str, Any]) -> str:
    """A mapping of JSON values, with a line of its own for each key."""
    dumper = _Dumper(io.StringIO(), sort_keys=False)
    root = dumper.represent_data(members)
    root.flow_style = False  # type: ignore[attr-defined]
    text: str = yaml.serialize(root, Dumper=_Dumper, allow_unicode=True, width=_WIDTH)
    return text


def with_member(content: bytes, key: str, value: Any) -> bytes:
    """A YAML file with one top-level member set. Comments and layout outside that member are kept where possible."""
    document = parse_yaml(content, key)
    data = document.data or {}
    wanted = {**data, key: value}
    lines = content.splitlines(keepends=True)
    start = document.line_of(key) - 1 if key in data else len(lines)
    end = min((line - 1 for other in data if (line := document.line_of(other)) - 1 > start), default=len(lines))
    while end > start and (not lines[end - 1].strip() or lines[end - 1].startswith(b"#")):
        end -= 1
    newline = b"\r\n" if b"\r\n" in content else b"\n"
    before = b"".join(line if line.endswith(b"\n") else line + newline for line in lines[:start])
    spliced = before + yaml_text({key: value}).encode().replace(b"\n", newline) + b"".join(lines[end:])
    return spliced if _reads_as(spliced, wanted) else yaml_text(wanted).encode()


def _reads_as(content: bytes, wanted: Any) -> bool:
    """False if the file is one flow mapping, or if an anchor in the old member is used elsewhere."""
    try:
        return bool(parse_yaml(content, "").data == wanted)
    except DefinitionError:
        return False
