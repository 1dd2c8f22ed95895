"""A Windows event that still has the shape of its XML, or whose data are in one field."""

from typing import Any

from fracta_strategies.staging.parsing.windows_events import data_fields, flatten, from_xml
from fracta_strategies.staging.wrappers.base import Record, Wrapper, as_object, lift, member

_PARTS = ("System", "EventData", "UserData", "RenderingInfo")


def nested(record: Record, name: str) -> tuple[Record, Record]:
    """The object under a name, whether it is one field or many dotted ones, and the record without it."""
    prefix = f"{name}."
    inner = dict(as_object(record.get(name)) or {})
    outer = {}
    for key, value in record.items():
        if not key.startswith(prefix):
            if key != name:
                outer[key] = value
        elif value is not None:  # In a table, the columns of other events are empty.
            *parents, last = key.removeprefix(prefix).split(".")
            place = inner
            for parent in parents:
                child = place.get(parent)
                place[parent] = child = dict(child) if isinstance(child, dict) else {}
                place = child
            place[last] = value
    return inner, outer


def _undo_event(record: Record) -> Record | None:
    if isinstance(text := record.get("Event"), str) and (flat := from_xml(text.strip())):
        return lift(record, "Event", flat)
    if not any(key.startswith(("Event.", "System.")) or key in ("Event", "System") for key in record):
        return None  # Such as ECS, with its `event`.
    event, outer = nested(record, "Event")
    if not event:
        outer = record
        for part in _PARTS:
            event[part], outer = nested(outer, part)
    flat = flatten(event)
    return lift(outer, None, flat) if "EventID" in flat else None


def _undo_data(record: Record) -> Record | None:
    """Log Analytics' `EventData`, as XML or an object, and EvtxECmd's `Payload`."""
    if member(record, "EventID") is None and member(record, "EventCode") is None:
        return None
    if (payload := as_object(record.get("Payload"))) and (flat := flatten(payload)):
        return lift(record, "Payload", flat)
    for key in ("EventData", "UserData"):
        if isinstance(text := record.get(key), str) and (from_text := from_xml(text.strip())):
            return lift(record, key, from_text)
        data, outer = nested(record, key)
        if flat := flatten({key: data}):
            return lift(outer, None, flat)
    return None


def _undo_wazuh(record: Record) -> Record | None:
    """Wazuh starts each name in lower case, and doubles the backslashes of the data."""
    event = nested(nested(record, "data")[0] or record, "win")[0]
    if not isinstance(system := event.get("system"), dict) or "eventID" not in system:
        return None
    flat = flatten({"System": system | {"Provider": system.get("providerName")}})
    flat["TimeCreated"] = system.get("systemTime")
    for name, data in event.items():
        if name != "system" and isinstance(data, dict):
            flat |= data_fields({key[:1].upper() + key[1:]: _unescaped(value) for key, value in data.items()})
    return lift(record, None, flat)


def _unescaped(value: Any) -> Any:
    return value.replace("\\\\", "\\").replace('\\"', '"') if isinstance(value, str) else value


WRAPPERS = [
    Wrapper("windows_xml", ("event", "system"), _undo_event),
    Wrapper("windows_data", ("eventdata", "userdata", "payload"), _undo_data),
    Wrapper("wazuh", ("data", "win"), _undo_wazuh),
]
