"""The record wrappers.

To add one, write a module in this package that defines `WRAPPERS`, a list, and name it here. They are tried in this
order, again and again until none applies, and each is undone at most once in a record.
"""

from collections.abc import Collection, Iterable
from functools import lru_cache
from importlib import import_module

from fracta_strategies.staging.paths import folded
from fracta_strategies.staging.wrappers.base import Record, Wrapper

_MODULES = (
    "elasticsearch",
    "splunk",
    "azure",
    "athena",
    "journald",
    "graylog",
    "snare",
    "embedded_text",
    "windows",
    "winlogbeat",
    "windows_message",
)
WRAPPERS: list[Wrapper] = [
    wrapper for module in _MODULES for wrapper in import_module(f"{__package__}.{module}").WRAPPERS
]


def names_for(wrapper: Wrapper, names: Iterable[str]) -> list[str]:
    """Those of the names that are the wrapper's keys."""
    return [name for name in names if folded(name) in wrapper.keys or _stem(name) in wrapper.keys]


def _stem(name: str) -> str:
    """Of `winlog.channel`, or of `TimeGenerated [UTC]`."""
    return folded(name).partition(".")[0].partition(" [")[0]


def unwrap_record(record: Record, keep: Collection[str] = ()) -> tuple[Record, list[Wrapper]]:
    """The record with every wrapper undone, and those wrappers. No case-folded name in `keep` is removed."""
    undone: list[Wrapper] = []
    while step := _undo_one(record, undone):
        wrapper, inner = step
        kept = {name: value for name, value in record.items() if name not in inner and folded(name) in keep}
        record = inner | kept if kept else inner
        undone.append(wrapper)
    return record, undone


def _undo_one(record: Record, undone: list[Wrapper]) -> tuple[Wrapper, Record] | None:
    for wrapper in _candidates(tuple(record)):
        if wrapper not in undone and (inner := wrapper.undo(record)) is not None:
            return wrapper, inner
    return None


@lru_cache(maxsize=512)
def _candidates(names: tuple[str, ...]) -> list[Wrapper]:
    return [wrapper for wrapper in WRAPPERS if not wrapper.keys or names_for(wrapper, names)]
