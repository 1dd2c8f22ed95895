"""YAML parsed into JSON values, with the line number of each.

Only JSON's numbers, `true`, `false` and `null` are converted, so `NO`, `012345`, `22:30` and dates stay strings,
as does every key. A duplicate key is an error, and size is bounded before and after aliases.
"""

import itertools
import re
from pathlib import Path
from typing import Any

import yaml

from fracta_strategies.errors import DefinitionError, Problem

MAX_BYTES = 1024 * 1024
MAX_NODES = 100_000
MAX_DEPTH = 100  # libyaml composes by recursion in C, where too deep a file would crash the process

Location = tuple[str | int, ...]

LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
# A file with few of these cannot nest deeply enough for a crash, so its limits can wait until it is composed.
_OPENS_A_LEVEL = b"[{-:?"
_SAFE_DEPTH = 400
_KEYWORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,99})((?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,2})?)")


class YamlTree:
    """One file's `data`, with the line and the written text of each value in it."""

    def __init__(self, content: bytes, path: Path | str) -> None:
        self.path = path
        self.lines: dict[Location, int] = {}
        self.written: dict[Location, str] = {}
        self._node_count = itertools.count(1)
        root = self._compose(content)
        self.data: Any = self._value(root, ()) if root else None

    def _error(self, line: int | None, message: str) -> DefinitionError:
        return DefinitionError([Problem(self.path, line, message)])

    def _compose(self, content: bytes) -> yaml.Node | None:
        if len(content) > MAX_BYTES:
            raise self._error(None, "the file is over the limit of 1 MB")
        try:
            if sum(map(content.count, _OPENS_A_LEVEL)) > _SAFE_DEPTH:
                self._check_shape(content)
            root: yaml.Node | None = yaml.compose(content, LOADER)
        except yaml.MarkedYAMLError as error:
            start = error.context_mark.line + 1 if error.context_mark else None
            line = error.problem_mark.line + 1 if error.problem_mark else start
            context = f" ({error.context}, from line {start})" if error.context and start else ""
            tabs = b"\t" in b"".join(content.splitlines()[line - 1 : line]) if line else False
            advice = ". Indent with spaces, not tabs" if tabs else ""
            raise self._error(line, f"not valid YAML: {error.problem}{context}{advice}") from None
        except yaml.reader.ReaderError as error:
            line = content.count(b"\n", 0, error.position) + 1
            raise self._error(line, f"not UTF-8 text: {error.reason}. Save the file as UTF-8") from None
        return root

    def _check_shape(self, content: bytes) -> None:
        depth = nodes = 0
        for event in yaml.parse(content, LOADER):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            nodes += isinstance(event, yaml.NodeEvent)
            self._check_limits(depth, nodes)

    def _check_limits(self, depth: int, nodes: int) -> None:
        if depth > MAX_DEPTH:
            raise self._error(None, f"the file nests beyond the limit of {MAX_DEPTH} levels")
        if nodes > MAX_NODES:
            raise self._error(None, f"the file expands beyond the limit of {MAX_NODES:,} nodes")

    def _value(self, node: yaml.Node, at: Location) -> Any:
        self._check_limits(len(at), next(self._node_count))
        self.lines.setdefault(at, _line(node))
        if node.tag.startswith("!"):
            raise self._error(_line(node), f"{node.tag} reads as a YAML tag. Put the value in quotes")
        if isinstance(node, yaml.ScalarNode):
            self.written[at] = node.value
            return node.value if node.style else _plain(node.value)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*at, index)) for index, item in enumerate(node.value)]
        members = self._members(node, len(at))
        self.lines.update({(*at, name): _line(key) for name, (key, _) in members.items()})
        return {name: self._value(value, (*at, name)) for name, (_, value) in members.items()}

    def _members(self, node: yaml.Node, depth: int) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        """A mapping's members. Its own override those that `<<` merges in."""
        if not isinstance(node, yaml.MappingNode):
            raise self._error(_line(node), "<< takes a mapping, or a list of them")
        own: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for key, value in node.value:
            self._check_limits(depth, next(self._node_count))
            if not isinstance(key, yaml.ScalarNode):
                raise self._error(_line(key), 'a key must be text. A template needs quotes: "{{name}}"')
            if key.value == "<<" and not key.style:
                for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    merged = self._members(source, depth + 1) | merged
            elif key.value in own:
                lines = f"lines {_line(own[key.value][0])} and {_line(key)}"
                raise self._error(_line(key), f"duplicate key {key.value!r}, on {lines}. Keep one")
            else:
                own[key.value] = (key, value)
        return merged | own


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


def _plain(text: str) -> object:
    if text in _KEYWORDS:
        return _KEYWORDS[text]
    if number := _NUMBER.fullmatch(text):
        return float(text) if number[1] else int(text)
    return text
