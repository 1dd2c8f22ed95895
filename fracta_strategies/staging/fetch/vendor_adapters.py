"""Adapters for the reply shapes of particular servers. Each takes the reply's JSON document, and gives plain rows."""

from datetime import UTC, datetime
from typing import Any


def athena(reply: Any) -> Any:
    """GetQueryResults, as `columns` and `rows`. A SELECT's first page opens with the names of the columns."""
    result = reply["result_set"]
    columns = [column["Name"] for column in result["ResultSetMetadata"]["ColumnInfo"]]
    rows = [[cell.get("VarCharValue") for cell in row["Data"]] for row in result["Rows"]]
    rows = rows[1:] if rows[:1] == [columns] else rows
    return {"columns": columns, "rows": rows, "next_token": reply.get("next_token")}


def cloudtrail_lake(reply: Any) -> Any:
    """Each row is a list of objects, with one column in each."""
    rows = []
    for cells in reply["query_result_rows"]:
        rows.append(row := {name: value for cell in cells for name, value in cell.items()})
        if len(row) < sum(map(len, cells)):
            raise ValueError("a row names a column twice")
    return reply | {"query_result_rows": rows}


def agent_builder(reply: Any) -> Any:
    """ES|QL's `columns` and `values`, from among the results of an Elastic Agent Builder tool."""
    for result in reply["results"]:
        if result.get("type") == "error":
            return {"status": "error", "message": result["data"].get("message"), "columns": [], "values": []}
    tables = [result["data"] for result in reply["results"] if "values" in result["data"]]
    if len(tables) != 1:
        raise ValueError(f"it holds {len(tables)} tables, not one")
    return tables[0]


def loki(reply: Any) -> Any:
    """A log line's time is nanoseconds, with quote marks inside the string. It becomes ISO 8601."""
    if reply.get("streams"):
        raise ValueError("its lines are grouped by stream: leave out format: compact")
    return reply | {"data": [_with_iso_time(entry) for entry in reply["data"]]}


def _with_iso_time(entry: dict[str, Any]) -> dict[str, Any]:
    if not (digits := entry.get("timestamp", "").strip('"')).isdecimal():
        return entry  # a metric's sample, in seconds with a fraction
    seconds, nanoseconds = divmod(int(digits), 10**9)
    return entry | {"timestamp": f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%S}.{nanoseconds:09d}Z"}
