"""Event kinds: the columns and values that log types map records to. Each is a file in `kinds/`.

Those files are ours, and are read on every run that uses events, so they are loaded without validation.
"""

import re
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

import yaml

from fracta_strategies.definition.yaml_tree import LOADER

KindName = Literal["authentication", "network_connection", "dns", "process_start", "cloud_api", "http"]
KIND_NAMES: tuple[KindName, ...] = get_args(KindName)


class KindColumn(NamedTuple):
    type: str
    semantic: str
    description: str
    ocsf: str = ""
    ecs: str = ""
    aliases: list[str] = []
    """Tried after the column's name, in a record of no known log type."""
    values: list[str] = []
    """If there are any, every other value becomes NULL."""
    canonical: str = ""
    """SQL over the columns as cast. It applies whatever gave the value, and must be idempotent."""
    derived: str = ""
    """The same, over the canonical values."""
    follows: str = ""
    """If the user maps that column, a log type's value for this one is ignored."""
    lenient: bool = False
    """In a record of no known log type, a value that does not fit is NULL and counted, rather than an error."""


class EventKind(NamedTuple):
    name: str
    description: str
    ocsf: str
    ecs: str
    columns: dict[str, KindColumn]
    generic: dict[str, str] = {}
    """`when` and `fallback` for records of no known log type, over the text of their columns."""
    if_any: list[dict[str, Any]] = []
    """If any event meets `row`, the columns in `set` are replaced in all of them."""
    notes: list[dict[str, str]] = []
    """A `warning` for events that meet `when`, over the columns as cast."""

    def columns_in(self, sql: str) -> list[str]:
        """The columns that one of this kind's own expressions reads."""
        words = set(re.findall(r"\w+", re.sub(r"'[^']*'", "", sql)))
        return [name for name in self.columns if name in words]


@cache
def event_kind(name: str) -> EventKind:
    data = yaml.load((Path(__file__).parent / "kinds" / f"{name}.yaml").read_bytes(), LOADER)
    columns = {key: KindColumn(**each | {"lenient": "lenient" in each}) for key, each in data["columns"].items()}
    return EventKind(**data | {"columns": columns})
