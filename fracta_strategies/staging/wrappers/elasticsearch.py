"""Elasticsearch's and OpenSearch's hits, and the CSV files that Kibana's Discover writes."""

import re
from collections.abc import Callable
from typing import Any

from fracta_strategies.staging.wrappers.base import Record, Wrapper, as_object, lift

# An export of either kind has a time, or one of ECS's usual objects.
_USUAL_NAMES = ("@timestamp", "timestamp", "time", "event", "source", "destination", "user", "process", "winlog")
_KIBANA_TIME = re.compile(r"[A-Z][a-z]{2} \d\d?, \d{4} @ \d\d:\d\d:\d\d(\.\d+)?")
_GROUPED_NUMBER = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_POINT = re.compile(r"POINT \((\S+) (\S+)\)")


def _undo_hit(record: Record) -> Record | None:
    if (source := as_object(record.get("_source"))) is not None:
        return lift(record, "_source", source)
    if any(name.startswith("_source.") for name in record):
        return {name.removeprefix("_source."): value for name, value in record.items()}
    # Beats have a `fields` of their own, whose values are not all lists.
    fields = record.get("fields")
    return (
        lift(record, "fields", _converted(fields, _only_item))
        if isinstance(fields, dict) and _all_lists(fields)
        else None
    )


def _undo_fields(record: Record) -> Record | None:
    """A hit's `fields`, saved without the hit."""
    return _converted(record, _only_item) if _all_lists(record) else None


def _all_lists(fields: Record) -> bool:
    return bool(fields) and all(isinstance(value, list) for name, value in fields.items() if not name.startswith("_"))


def _only_item(value: Any) -> Any:
    if not isinstance(value, list) or len(value) != 1:
        return value
    return _place(value[0]) or (value if isinstance(value[0], dict | list) else value[0])


def _undo_kibana(record: Record) -> Record | None:
    texts = (value for value in record.values() if isinstance(value, str))
    return _converted(record, _cell) if any(" @ " in text and _KIBANA_TIME.fullmatch(text) for text in texts) else None


def _cell(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if value.strip() in ("-", "(empty)"):
        return None
    if _GROUPED_NUMBER.fullmatch(value):
        return value.replace(",", "")
    # Kibana puts an apostrophe before what a spreadsheet would take for a formula.
    if value.startswith(("'-", "'+", "'=", "'@")):
        return _cell(value[1:])
    return _place(value) or value


def _place(value: Any) -> Record | None:
    """A geo_point as ECS writes it, from well-known text or GeoJSON."""
    if isinstance(value, str) and (point := _POINT.fullmatch(value)):
        return {"lon": point[1], "lat": point[2]}
    match as_object(value):
        case {"type": "Point", "coordinates": [lon, lat]}:
            return {"lon": lon, "lat": lat}
    return None


def _converted(record: Record, convert: Callable[[Any], Any]) -> Record:
    """`name.keyword` is a second index of `name`, which leaves long values out."""
    converted = {name: convert(value) for name, value in record.items()}
    for name in [name for name in converted if name.endswith(".keyword")]:
        value = converted.pop(name)
        if converted.get(field := name.removesuffix(".keyword")) is None:
            converted[field] = value
    return converted


WRAPPERS = [
    Wrapper("elasticsearch", ("_source", "fields"), _undo_hit),
    Wrapper("elasticsearch_fields", _USUAL_NAMES, _undo_fields),
    Wrapper(
        "kibana",
        _USUAL_NAMES,
        _undo_kibana,
        assumed="Kibana writes times in the browser's zone and does not name it. They are read as UTC, unless the "
        "binding gives a timezone.",
    ),
]
