server: Splunk MCP Server
# splunk_run_query is not listed: an administrator may allow commands that write, such as collect.
read_only: [splunk_get_info, splunk_get_indexes, splunk_get_index_info, splunk_get_metadata]
tools:
  splunk_run_query:
    mcp_args: {row_limit: 1000}
    items_path: results
    # The server's source is not public, so the usual limits all count as a cut.
    row_cap: [row_limit, 100, 1000]
