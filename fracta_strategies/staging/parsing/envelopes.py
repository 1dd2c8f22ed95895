"""The documents in which well-known services send many records. Each is told from a record by its other members."""

import json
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
    if is_insights_result(document):
        return None if "results" in record_keys else ("results",)
    for key, marks in _MARKS.items():
        rows = document.get(key)
        if isinstance(rows, list) and not marks.isdisjoint(document) and folded(key) not in record_keys:
            return (key,) if not rows or isinstance(rows[0], dict) else None
    return None


def as_page(document: Any) -> Any:
    """The document with its rows and its total where any other page has them."""
    if isinstance(document, dict):
        if document.get("messageType") == "CONTROL_MESSAGE" and "logEvents" in document:
            return document | {"logEvents": []}  # CloudWatch's test of a subscription holds no record.
        if document.get("kind") == _GOOGLE_PAGE:
            return {"items": []} | document  # Google leaves the list out of an empty page.
        if is_insights_result(document) and (rows := document["results"]) and '"@ptr"' in insights_row(rows[0]):
            # Rows with a pointer are log events, not groups, so there should be one for each match.
            return document | {"total": document["statistics"].get("recordsMatched")}
    return document


def is_insights_result(document: Any) -> bool:
    """CloudWatch Logs Insights gives each row as a list of fields and values."""
    rows = document.get("results") if isinstance(document, dict) and "statistics" in document else None
    return isinstance(rows, list) and isinstance(document["statistics"], dict) and (not rows or _are_cells(rows[0]))


def insights_row(cells: Any) -> str:
    """As an object. Anything else stays as it is, for the reader to report."""
    return json.dumps({cell["field"]: cell.get("value") for cell in cells} if _are_cells(cells) else cells)


def _are_cells(row: Any) -> bool:
    return isinstance(row, list) and all(isinstance(cell, dict) and isinstance(cell.get("field"), str) for cell in row)


def _is_query_result(document: dict[str, Any]) -> bool:
    tables = document.get("tables")
    first = tables[0] if isinstance(tables, list) and tables else None
    return isinstance(first, dict) and all(isinstance(first.get(key), list) for key in ("columns", "rows"))
