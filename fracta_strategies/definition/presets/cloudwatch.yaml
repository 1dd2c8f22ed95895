server: awslabs.cloudwatch-mcp-server
read_only: [describe_log_groups, execute_log_insights_query, get_logs_insight_query_results]
tools:
  execute_log_insights_query:
    # The tool waits this many seconds, well within a call's timeout, and then answers "Polling Timeout".
    mcp_args: {max_timeout: 10}
    job:
      poll_tool: get_logs_insight_query_results
      poll_args: {query_id: "{{job.queryId}}"}
      state_path: status
      running: [Scheduled, Running, Polling Timeout]
      done: Complete
      message_path: message
      shared_args: [region, profile_name]
    items_path: results
    row_cap: [limit, 10000]
    pagination:
      mode: time
      page_size: 10000
      limit_param: limit
      start_param: start_time
      end_param: end_time
      time_path: "@timestamp"
