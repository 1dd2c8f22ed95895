"""The `Catalogue` group of a Mintlify docs.json. Every byte outside that group's list of pages stays as it is."""

import json
import re
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fracta_strategies.errors import UsageError

GROUP = "Catalogue"
_NEW_FILE = {
    "$schema": "https://mintlify.com/docs.json",
    "name": "Strategies",
    "theme": "mint",
    "colors": {"primary": "#0f766e"},
    "navigation": {"groups": [{"group": "Strategies", "pages": [{"group": GROUP, "pages": []}]}]},
}
_LIST_START = re.compile(r'"(?:pages|groups)"\s*:\s*\[')


class NavigationError(UsageError):
    code = "invalid_navigation"


def with_catalogue(path: Path, pages: list[Any]) -> str:
    """The text of the file at `path`, or of a new one, with `pages` as the pages of the catalogue's group."""
    try:
        text = path.read_bytes().decode() if path.exists() else json.dumps(_NEW_FILE, indent=2) + "\n"
        document = _parse(text)
    except ValueError as error:
        raise NavigationError(f"{path} is not JSON: {error}") from None
    navigation = document.get("navigation") if isinstance(document, dict) else None
    if (listed := next(_lists(navigation, GROUP), None)) is not None:
        return text if listed == pages else _replace(text, document, listed, pages)
    parent = next(_lists(navigation, "Strategies"), None)
    if parent is None:
        parent = next(_lists(navigation, None), None)
    if parent is None:
        group = json.dumps({"group": GROUP, "pages": []})
        raise NavigationError(f"{path} has no place for the catalogue.", hint=f"Add {group} to its navigation.")
    return _replace(text, document, parent, [*parent, {"group": GROUP, "pages": pages}])


def _parse(text: str) -> Any:
    return json.loads(text.removeprefix("\ufeff"))


def _lists(node: Any, group: str | None) -> Iterator[list[Any]]:
    """The lists of pages or groups below `node`, outermost first: those of one group or tab, or all."""
    if isinstance(node, dict):
        if group is None or group in (node.get("group"), node.get("tab")):
            yield from (node[key] for key in ("groups", "pages") if isinstance(node.get(key), list))
        node = list(node.values())
    for child in node if isinstance(node, list) else ():
        yield from _lists(child, group)


def _replace(text: str, document: Any, target: list[Any], items: list[Any]) -> str:
    """Rewrite one list of the document in its text. The parser keeps no positions, so a probe finds the list."""
    probe = uuid.uuid4().hex
    target[:] = [probe]
    for match in _LIST_START.finditer(text):
        start = match.end() - 1
        end = json.JSONDecoder().raw_decode(text, start)[1]
        if _parse(f'{text[:start]}["{probe}"]{text[end:]}') == document:
            return text[:start] + _format_like(items, text, start) + text[end:]
    raise NavigationError(f"Cannot find the pages of {GROUP} in the navigation file.", hint="Is a key given twice?")


def _format_like(items: list[Any], text: str, position: int) -> str:
    """`items` as JSON, with the indentation and line ends that `text` has at `position`."""
    line = text[text.rfind("\n", 0, position) + 1 : position]
    margin = line[: len(line) - len(line.lstrip())]
    unit = re.search(r"^[ \t]+", text, re.MULTILINE)
    newline = "\r\n" if "\r\n" in text else "\n"
    return json.dumps(items, indent=unit[0] if unit else None, ensure_ascii=False).replace("\n", newline + margin)
