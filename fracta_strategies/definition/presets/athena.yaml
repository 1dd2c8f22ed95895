server: awslabs.aws-dataprocessing-mcp-server
# The tool is not listed as read-only: under --allow-write it runs any statement.
tools:
  manage_aws_athena_query_executions:
    mcp_args: {operation: start-query-execution}
    job:
      poll_tool: manage_aws_athena_query_executions
      poll_args: {operation: get-query-execution, query_execution_id: "{{job.query_execution_id}}"}
      state_path: query_execution.Status.State
      running: [QUEUED, RUNNING]
      done: SUCCEEDED
      message_path: query_execution.Status.StateChangeReason
      results_tool: manage_aws_athena_query_executions
      results_args: {operation: get-query-results, query_execution_id: "{{job.query_execution_id}}"}
    response_adapter: athena
    items_path: rows
    columns_path: columns
    pagination:
      mode: cursor
      page_size: 1000
      limit_param: max_results
      cursor_param: next_token
      next_cursor_path: next_token
