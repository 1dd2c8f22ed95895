"""Mocks of the servers that have presets. Each keeps its server's arguments, defaults, caps and reply shape."""

import json
import re
from datetime import UTC, datetime, timedelta

from tests.sdk.staging.fetching import text_reply

START = datetime(2025, 3, 1, tzinfo=UTC)
RANGE = "2025-03-01T00:00:00Z", "2025-03-02T00:00:00Z"


def time_of(n):
    """Synthetic. Rows come in threes that share a time, some of them on the hour."""
    return START + timedelta(minutes=n // 3 % 1440)


class KnownServers:
    """Every method is a tool, over the rows n = 0 to count - 1. It takes no argument that the real tool lacks."""

    def __init__(self, count=250, end_state=None):
        self.numbers, self.calls = list(range(count)), []
        self._end_state, self._polls, self._found = end_state, 0, []

    def call(self, name, arguments, timeout):
        self.calls.append((name, arguments))
        answer = getattr(self, name.partition(".")[2])(**arguments)
        blocks = answer if isinstance(answer, tuple) else (answer,)
        return text_reply(*(block if isinstance(block, str) else json.dumps(block) for block in blocks))

    def _rows(self, start=0, size=None):
        return [{"n": n} for n in self.numbers[start:][:size]]

    def _token_page(self, token, size):
        start = int(token or 0)
        return self._rows(start, size), str(start + size) if start + size < len(self.numbers) else None

    def _state(self, running, done):
        self._polls += 1
        return running if self._polls % 2 else self._end_state or done

    # elastic/mcp-server-elasticsearch
    def search(self, index, query_body):
        rows = self._rows(query_body.get("from", 0), query_body.get("size", 10))
        prose = f"Total results: {len(self.numbers)}, showing {len(rows)}."
        return (prose, rows) if rows else prose

    def esql(self, query):
        return "Results", self._rows(0, _limit_of(query, 1000))

    # Elastic Agent Builder
    def platform_core_execute_esql(self, query, limit=100):
        if self._end_state:
            return {"results": [{"type": "error", "data": {"message": "Unknown index [nope]"}}]}
        after = int(found[1]) if (found := re.search(r"n > (-?\d+)", query)) else -1
        values = [[n] for n in self.numbers if n > after][: min(limit, _limit_of(query, 10_000))]
        table = {"source": "esql", "query": query, "columns": [{"name": "n", "type": "long"}], "values": values}
        return {"results": [{"type": "query", "data": {"esql": query}}, {"type": "esql_results", "data": table}]}

    # Splunk MCP Server, as its clients describe it
    def splunk_run_query(self, query, earliest_time="-24h", latest_time="now", row_limit=100):
        rows = self._rows(0, min(row_limit, 1000))
        return {"results": rows, "total_rows": len(rows)}

    # mcp-clickhouse with a ClickHouse server
    def run_query(self, query):
        return {"columns": ["n"], "rows": [[n] for n in self.numbers]}

    # grafana/mcp-grafana: newest first, from the start and up to the end
    def query_loki_logs(self, **given):
        start, end = (datetime.fromisoformat(given[name]) for name in ("startRfc3339", "endRfc3339"))
        found = [n for n in reversed(self.numbers) if start <= time_of(n) < end]
        limit = min(given.get("limit", 10), 100)
        data = [
            {"timestamp": f'"{int(time_of(n).timestamp())}000000007"', "line": "up", "labels": {"n": str(n)}}
            for n in found[:limit]
        ]
        return {"data": data, "metadata": {"linesReturned": len(data), "resultsTruncated": len(found) > limit}}

    # awslabs CloudTrail
    def lookup_events(self, start_time=None, end_time=None, max_results=10, next_token=None, region="us-east-1"):
        assert not next_token or (start_time, end_time) == RANGE
        rows, token = self._token_page(next_token, min(max_results, 50))
        return {"events": rows, "next_token": token, "query_params": {"start_time": RANGE[0], "end_time": RANGE[1]}}

    def lake_query(self, sql, wait_for_completion=True, region="us-east-1"):
        return {"query_id": f"{region}/1", "query_status": "QUEUED", "query_result_rows": None}

    def get_query_status(self, query_id, region="us-east-1"):
        assert query_id == f"{region}/1"
        state = self._state("RUNNING", "FINISHED")
        return {"query_id": query_id, "query_status": state, "error_message": self._end_state and "no such column"}

    def get_query_results(self, query_id, max_results=50, next_token=None, region="us-east-1"):
        assert query_id == f"{region}/1"
        rows, token = self._token_page(next_token, min(max_results, 50))
        cells = [[{"n": str(row["n"])}, {"name": "x"}] for row in rows]
        return {"query_status": "FINISHED", "query_result_rows": cells, "next_token": token, "error_message": None}

    # awslabs CloudWatch: both ends are included
    def execute_log_insights_query(self, log_group_names, start_time, end_time, query_string, limit, max_timeout):
        start, end = map(datetime.fromisoformat, (start_time, end_time))
        self._found = [n for n in self.numbers if start <= time_of(n) <= end][:limit]
        return {"queryId": "q", "status": "Polling Timeout", "message": "Query q did not complete", "results": []}

    def get_logs_insight_query_results(self, query_id):
        rows = [{"@timestamp": f"{time_of(n):%Y-%m-%d %H:%M:%S}.000", "n": str(n)} for n in self._found]
        state = self._state("Running", "Complete")
        return {
            "queryId": query_id,
            "status": state,
            "statistics": {},
            "results": rows[: 1 if state == "Running" else None],
        }

    # awslabs Athena: the header is the first row of the first page
    def manage_aws_athena_query_executions(
        self, operation, query_string=None, query_execution_id=None, max_results=1000, next_token=None
    ):
        if operation == "start-query-execution":
            return "Successfully started query execution", {"query_execution_id": "q", "operation": operation}
        assert query_execution_id == "q"
        if operation == "get-query-execution":
            status = {"State": self._state("RUNNING", "SUCCEEDED"), "StateChangeReason": "no such column"}
            return "Successfully retrieved query execution q", {"query_execution": {"Status": status}}
        rows, token = self._token_page(next_token, max_results - 1)
        header = [] if next_token else [{"Data": [{"VarCharValue": "n"}, {"VarCharValue": "empty"}]}]
        result = {
            "Rows": header + [{"Data": [{"VarCharValue": str(row["n"])}, {}]} for row in rows],
            "ResultSetMetadata": {"ColumnInfo": [{"Name": "n"}, {"Name": "empty"}]},
        }
        return "Successfully retrieved query results for q", {"result_set": result, "next_token": token}

    # opensearch-mcp-server-py
    def SearchIndexTool(self, index, query_dsl, size=10):  # noqa: N802
        found = self.search_documents(index, query_dsl | {"size": min(size, 100)})
        return f"Search results from {index} (JSON format):\n{json.dumps(found)}"

    # elasticsearch-mcp-server
    def search_documents(self, index, body):
        rows = self._rows(body.get("from", 0), body.get("size", 10))
        hits = [{"_index": index, "_id": str(row["n"]), "_source": row} for row in rows]
        return {"timed_out": False, "hits": {"total": {"value": len(self.numbers), "relation": "eq"}, "hits": hits}}

    # mcp-server-motherduck
    def execute_query(self, sql):
        rows = [[n] for n in self.numbers[:1024]]
        cut = {"truncated": True} if len(rows) < len(self.numbers) else {}
        return {"success": True, "columns": ["n"], "rows": rows, "rowCount": len(rows), **cut}

    # mcp-server-sqlite
    def read_query(self, query):
        return repr(self._rows())

    # @modelcontextprotocol/server-postgres
    def query(self, sql):
        return [{"n": str(n)} for n in self.numbers]

    # @modelcontextprotocol/server-filesystem
    def read_text_file(self, path):
        return json.dumps(self._rows())


def _limit_of(query, default):
    return int(found[1]) if (found := re.search(r"LIMIT (\d+)", query)) else default
