"""The documents in which well-known services send many records. Each is told from a record by its other members."""

import re
from collections.abc import Collection
from typing import Any

from fracta_strategies.staging.paths import Step, folded

TABLE_ROWS: tuple[Step, ...] = ("tables", 0, "rows")
TABLE_COLUMNS = "tables.0.columns"
QUERY_TABLES = re.compile(r'\[\s*\{\s*(?:"name"\s*:\s*"PrimaryResult"|"columns"\s*:)')
"""The start of Log Analytics' `tables`, as its API sends them or with sorted keys."""

# The key of the rows, and the members of which at least one stands beside it.
_MARKS = {
    "logEvents": {"messageType", "logGroup"},  # a CloudWatch Logs subscription
    "events": {"searchedLogStreams", "nextForwardToken"},  # CloudWatch Logs' filter-log-events and get-log-events
    "Events": {"NextToken", "ResponseMetadata"},  # CloudTrail's lookup-events
    "value": {"@odata.context", "@odata.nextLink", "@odata.deltaLink", "nextLink"},  # Microsoft Graph and Azure
    "results": {"init_offset", "schema"},  # Splunk; Defender's hunting through Graph
    "Results": {"Schema"},  # Defender's own hunting API
}
_GOOGLE_PAGE = "admin#reports#activities"


def known_location(document: dict[str, Any], record_keys: Collection[str]) -> tuple[Step, ...] | None:
    """The steps to the rows of a known envelope, unless a column is read from their key."""
    if _is_query_result(document):
        return None if "tables" in record_keys else TABLE_ROWS
    if document.get("kind") == _GOOGLE_PAGE:
        return None if "items" in record_keys else ("items",)
    for key, marks in _MARKS.items():
        rows = document.get(key)
        if isinstance(rows, list) and not marks.isdisjoint(document) and folded(key) not in record_keys:
            return (key,) if not rows or isinstance(rows[0], dict) else None
    return None


def with_records_only(document: Any) -> Any:
    """CloudWatch's test of a subscription holds no record, and Google leaves the list out of an empty page."""
    if isinstance(document, dict):
        if document.get("messageType") == "CONTROL_MESSAGE" and "logEvents" in document:
            return document | {"logEvents": []}
        if document.get("kind") == _GOOGLE_PAGE:
            return {"items": []} | document
    return document


def _is_query_result(document: dict[str, Any]) -> bool:
    tables = document.get("tables")
    first = tables[0] if isinstance(tables, list) and tables else None
    return isinstance(first, dict) and all(isinstance(first.get(key), list) for key in ("columns", "rows"))
