"""GELF messages, and the names that Graylog gives to Winlogbeat's fields."""

import re

from fracta_strategies.staging.wrappers.base import Record, Wrapper, always, lift
from fracta_strategies.staging.wrappers.winlogbeat import ECS_PATHS

_PREFIX = "winlogbeat_"
_DOTTED = {path.replace(".", "_"): path for path in ECS_PATHS}
_OBJECTS = re.compile(r"(?:(winlog)_)?(?:(event_data|user_data)_)?(.*)", re.DOTALL)


def _undo_gelf(record: Record) -> Record | None:
    """The sender's own fields start with an underscore."""
    if "short_message" not in record or "version" not in record:
        return None
    own = {name[1:]: value for name, value in record.items() if name.startswith("_")}
    standard = {name: value for name, value in record.items() if not name.startswith("_")}
    return lift(standard, None, {"message": record.get("full_message") or record["short_message"]} | own)


def _undo_beats(record: Record) -> Record:
    return {_as_shipped(name): value for name, value in record.items()}


def _as_shipped(name: str) -> str:
    """Graylog adds the shipper's name, and writes each dot as an underscore."""
    if not name.startswith(_PREFIX):
        return name
    name = name.removeprefix(_PREFIX)
    return _DOTTED.get(name) or ".".join(filter(None, _OBJECTS.findall(name)[0]))


WRAPPERS = [
    Wrapper("gelf", ("short_message",), _undo_gelf),
    Wrapper(
        "graylog_beats",
        tuple(_PREFIX + name for name in ("winlog_event_id", "event_id", "event_code")),
        _undo_beats,
        always,
    ),
]
